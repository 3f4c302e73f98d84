// A few of a pool's envs, each playing its latest whole episode at a pace for people.
//
// A browser on the trainer's machine takes its time from the trainer. So a tick only draws on one
// canvas, and the captions change once a second, with the rest of the page.

import { Board, Canvas, lastSecond } from "./board.js";
import { button, h, write } from "./dom.js";
import { PlayButton, prefersStillness, speedPicker } from "./player.js";
import { counted, decimal, ENDINGS } from "./words.js";

const TILES = 6;

export class LiveEnvs {
  #play;
  #canvas;
  #tiles;

  /**
   * @param {(episode: EpisodeReply) => void} open
   * @param {AbortSignal} signal
   */
  constructor(open, signal) {
    const [speed, canvas] = [speedPicker(), new Canvas(signal)];
    const play = new PlayButton(() => {
      for (const tile of this.#tiles) tile.advance(Number(speed.value));
    }, signal);
    play.set(!prefersStillness);
    this.#play = play;
    this.#canvas = canvas;
    this.#tiles = Array.from({ length: TILES }, (_, env) => new Tile(env, canvas, open));
    const about = h(
      "p",
      { class: "muted" },
      "Whole episodes, sampled as they end. Pick one to look closer.",
    );
    this.element = h(
      "section",
      { class: "card live" },
      h("header", {}, h("div", {}, h("h2", {}, "Playing now"), about), speed, play.element),
      h("div", { class: "tiles" }, canvas.element, ...this.#tiles.map((tile) => tile.element)),
    );
  }

  /** Forgets the episodes of an earlier pool. */
  clear() {
    for (const tile of this.#tiles) tile.clear();
  }

  /** The envs that are ready for another episode. */
  waitingEnvs() {
    const waiting = this.#tiles.filter(
      (tile) => !tile.episode || (tile.isResting && this.#play.isPlaying),
    );
    return waiting.map((tile) => tile.env);
  }

  /** @param {PoolReply} pool */
  show({ followed, latest }) {
    const toggled = this.#tiles.filter(({ env, element }) => element.hidden !== env >= followed);
    for (const { element } of toggled) element.hidden = !element.hidden;
    if (toggled.length) this.#canvas.refit();
    for (const tile of this.#tiles) tile.update(latest[tile.env]);
  }
}

class Tile {
  /** @type {EpisodeReply | null} */
  episode = null;
  /** Whether the caption tells the end, which then stays in view until the next update. */
  isResting = false;
  #caption = h("span");
  #board;

  /**
   * @param {number} env
   * @param {Canvas} canvas
   * @param {(episode: EpisodeReply) => void} open
   */
  constructor(env, canvas, open) {
    this.env = env;
    this.#board = new Board(canvas);
    const pick = () => this.episode && open(this.episode);
    this.element = button(this.#board.element, pick, { class: "tile", hidden: true });
    this.element.append(h("small", {}, h("b", {}, `Env ${env}`), this.#caption));
  }

  clear() {
    this.episode = null;
    this.#caption.className = "";
    this.#board.show(null, 0);
  }

  /** @param {number} moves */
  advance(moves) {
    const { timeline, second } = this.#board;
    if (timeline && second < lastSecond(timeline)) this.#board.show(timeline, second + moves);
  }

  /** @param {EpisodeReply | null | undefined} next */
  update(next) {
    if (next) {
      this.episode = next;
      // An env that has no whole episode yet is shown as it stands.
      this.#board.show(next.timeline, next.result ? 0 : Infinity);
    }
    if (!this.episode) {
      write(this.#caption, next === null ? "Too large to draw" : "No episode yet");
      return;
    }
    const [{ result, timeline }, { second }] = [this.episode, this.#board];
    const isOver = result && second === result.moves;
    const length = result ? counted(result.moves, "move") : `${decimal(second)} so far`;
    this.isResting = second === lastSecond(timeline);
    write(this.#caption, isOver ? ENDINGS[result.ending] : length);
    this.#caption.className = isOver ? `ending ${result.ending}` : "";
  }
}
