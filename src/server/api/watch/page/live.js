// A few of a pool's envs, each playing its latest whole episode at a pace for people.

import { Board, lastSecond } from "./board.js";
import { button, h, write } from "./dom.js";
import { everyTick, PlayButton, prefersStillness, speedPicker } from "./player.js";
import { Refusal } from "./server.js";
import { decimal, ENDINGS } from "./words.js";

const TILES = 6;
/** How long the end of an episode stays in view. */
const REST_TICKS = 10;

/** @typedef {(env: number) => Promise<EpisodeReply>} Load */

export class LiveEnvs {
  /** @type {Tile[]} */
  #tiles;

  /**
   * @param {Load} load
   * @param {(episode: EpisodeReply) => void} open
   * @param {AbortSignal} signal
   */
  constructor(load, open, signal) {
    const [play, speed] = [new PlayButton(), speedPicker()];
    play.set(!prefersStillness);
    this.#tiles = Array.from({ length: TILES }, (_, env) => new Tile(env, load, open, signal));
    const about = h(
      "p",
      { class: "muted" },
      "Whole episodes, sampled as they end. Pick one to look closer.",
    );
    this.element = h(
      "section",
      { class: "card live" },
      h("header", {}, h("div", {}, h("h2", {}, "Playing now"), about), speed, play.element),
      h("div", { class: "tiles" }, ...this.#tiles.map((tile) => tile.element)),
    );
    everyTick(() => {
      for (const tile of this.#tiles) tile.tick(play.isPlaying ? Number(speed.value) : 0);
    }, signal);
  }

  /** @param {number} count How many envs the server follows. */
  setCount(count) {
    for (const [env, tile] of this.#tiles.entries()) tile.element.hidden = env >= count;
  }
}

class Tile {
  /** @type {EpisodeReply | null} */
  #episode = null;
  #caption = h("span");
  #restTicks = 0;
  #isLoading = false;
  #board;
  #load;

  /**
   * @param {number} env
   * @param {Load} load
   * @param {(episode: EpisodeReply) => void} open
   * @param {AbortSignal} signal
   */
  constructor(env, load, open, signal) {
    this.#board = new Board(signal);
    this.#load = () => load(env);
    const pick = () => this.#episode && open(this.#episode);
    this.element = button(this.#board.element, pick, { class: "tile", hidden: true });
    this.element.append(h("small", {}, h("b", {}, `Env ${env}`), this.#caption));
  }

  /** @param {number} moves */
  tick(moves) {
    const episode = this.#episode;
    if (this.element.hidden || this.#isLoading || (episode && !moves)) return;
    if (episode && this.#board.second < lastSecond(episode.timeline)) {
      this.#show(episode, this.#board.second + moves);
    } else if (this.#restTicks-- <= 0) {
      this.#next();
    }
  }

  async #next() {
    [this.#isLoading, this.#restTicks] = [true, REST_TICKS];
    try {
      const episode = await this.#load();
      // An env that has no whole episode yet is shown as it stands.
      this.#show(episode, episode.result ? 0 : Infinity);
    } catch (error) {
      const isTooLarge = error instanceof Refusal && error.status === 413;
      if (!this.#episode) write(this.#caption, isTooLarge ? "Too large to draw" : "No episode yet");
    }
    this.#isLoading = false;
  }

  /**
   * @param {EpisodeReply} episode
   * @param {number} wanted
   */
  #show(episode, wanted) {
    this.#episode = episode;
    this.#board.show(episode.timeline, wanted);
    const [{ result, timeline }, second] = [episode, this.#board.second];
    const isOver = result && second === result.moves;
    const progress = result
      ? `${decimal(second)} / ${decimal(result.moves)}`
      : `${decimal(lastSecond(timeline))} so far`;
    write(this.#caption, isOver ? ENDINGS[result.ending] : progress);
    this.#caption.className = isOver ? `ending ${result.ending}` : "";
  }
}
