// One pool: its curves, its envs at play, and its best and worst episodes.

import { Board, lastSecond } from "./board.js";
import { EndingsChart, LineChart } from "./chart.js";
import { button, h, stat, write } from "./dom.js";
import { LiveEnvs } from "./live.js";
import { Player, prefersStillness } from "./player.js";
import { call, messageOf, poll, Refusal } from "./server.js";
import * as words from "./words.js";
import { workbenchAddress } from "./workbench.js";

const RANKS = /** @type {const} */ (["best", "worst"]);
const RANKED = 4;

/** @typedef {(typeof RANKS)[number]} Rank */

/** @param {PoolKey} key */
export function poolAddress({ instance, number, name }) {
  const query = { ...(name ? { name } : {}), number: String(number), instance };
  return `#/pool?${new URLSearchParams(query)}`;
}

/**
 * @param {URLSearchParams} query
 * @param {AbortSignal} signal
 */
export function pool(query, signal) {
  /** @type {PoolKey} */
  let key = {
    instance: query.get("instance") ?? "",
    number: Number(query.get("number")) || 0,
    name: query.get("name") ?? "",
  };
  const [title, chips] = [h("h1", {}, key.name || "Pool"), h("ul", { class: "chips" })];
  const problem = h("p", { class: "problem", role: "status", hidden: true });
  const [pace, steps] = [stat("Steps a second"), stat("Steps")];
  const [episodes, memory] = [stat("Episodes"), stat("Memory")];
  const [returns, lengths] = [
    new LineChart("Mean return", signal),
    new LineChart("Mean episode length", signal),
  ];
  const endings = new EndingsChart("Endings", signal);
  /** @type {(rank: Rank, index: number) => Promise<EpisodeReply>} */
  const load = (rank, index) => call("episode", { pool: key, rank, index }, signal);
  const viewer = new Viewer(signal);
  const live = new LiveEnvs((episode) => viewer.open("Sampled", episode), signal);
  const ranking = new Ranking(load, viewer);
  const content = h(
    "div",
    { class: "stack", hidden: true },
    h("div", { class: "stats" }, ...[pace, steps, episodes, memory].map(({ element }) => element)),
    h("div", { class: "charts" }, returns.element, lengths.element, endings.element),
    live.element,
    h("div", { class: "episodes" }, ranking.element, viewer.element),
  );

  /** @param {PoolReply} pool */
  function show(pool) {
    if (content.hidden || pool.number !== key.number || pool.instance !== key.instance) {
      key = { instance: pool.instance, number: pool.number, name: pool.name };
      history.replaceState(null, "", poolAddress(key));
      write(title, words.titleOf(pool));
      document.title = `${words.titleOf(pool)} · dummy-snake`;
      const settings = [...words.mainSettings(pool), ...words.otherSettings(pool)];
      chips.replaceChildren(...settings.map((setting) => h("li", {}, setting)));
      live.clear();
      content.hidden = false;
    }
    const envs = `over ${words.counted(pool.num_envs, "env")}`;
    pace.set(pool.steps_per_sec ? words.compact(pool.steps_per_sec) : "idle", envs);
    steps.set(words.compact(pool.steps), `in ${words.duration(pool.age_secs)}`);
    episodes.set(words.compact(pool.episodes), "have ended");
    memory.set(words.bytes(pool.memory_bytes), "reserved");
    returns.set(pool.curves.steps, pool.curves.returns);
    lengths.set(pool.curves.steps, pool.curves.moves);
    endings.set(pool.curves.steps, pool.curves.endings);
    live.show(pool);
    ranking.show(pool);
  }

  poll(async () => {
    try {
      show(await call("pool", { pool: key, envs: live.waitingEnvs() }, signal));
      problem.hidden = true;
    } catch (error) {
      const isGone = error instanceof Refusal && error.status === 404;
      const wait = key.name ? " The page will show the next pool that has this name." : "";
      write(problem, isGone ? `This pool is not on the server now.${wait}` : messageOf(error));
      problem.hidden = !(error instanceof Refusal);
    }
    live.element.hidden = !problem.hidden;
  }, signal);
  return [h("div", { class: "title" }, title, chips), problem, content];
}

/**
 * Saves episodes as JSON Lines, which `dummy-snake replay` and `score` read.
 * @param {string} name
 * @param {EpisodeReply[]} episodes
 */
function download(name, episodes) {
  const lines = episodes.flatMap(({ row }) => (row ? [`${row}\n`] : []));
  const href = URL.createObjectURL(new Blob(lines, { type: "application/jsonl" }));
  h("a", { href, download: `${name}.jsonl` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** One episode, to pause and scrub. */
class Viewer {
  /** @type {EpisodeReply | null} */
  episode = null;
  #title = h("h2", {}, "Episode");
  #about = h("p", { class: "muted" }, "No episode has been picked.");
  #toWorkbench = h("a", { class: "button", hidden: true }, "Open in the workbench");
  #save = button("Download row", () => this.episode && download("episode", [this.episode]), {
    hidden: true,
  });
  #player;

  /** @param {AbortSignal} signal */
  constructor(signal) {
    const board = Board.alone(signal);
    this.#player = new Player(
      (second) => board.show(this.episode?.timeline ?? null, second),
      signal,
    );
    this.element = h(
      "section",
      { class: "card viewer", "aria-label": "Episode", tabindex: -1 },
      h("header", {}, h("div", {}, this.#title, this.#about)),
      board.element,
      this.#player.element,
      h("footer", {}, this.#save, this.#toWorkbench),
    );
  }

  /**
   * Shows its end.
   * @param {string} kind
   * @param {EpisodeReply} episode
   */
  set(kind, episode) {
    const { env, level, result, row, start, timeline } = episode;
    const last = lastSecond(timeline);
    const cut =
      result && result.moves > last ? `. Its first ${words.counted(last, "move")} are kept` : "";
    this.episode = episode;
    write(this.#title, `${kind}: env ${env}, level ${level}`);
    write(this.#about, result ? `${words.resultText(result)}${cut}` : "It is still being played");
    [this.#save.hidden, this.#toWorkbench.hidden] = [!row, !start];
    if (start) this.#toWorkbench.href = workbenchAddress(start, timeline.headings.slice(1));
    this.#player.setLength(last);
    this.#player.seek(last);
  }

  /**
   * Brings it into view, and plays it.
   * @param {string} kind
   * @param {EpisodeReply} episode
   */
  open(kind, episode) {
    this.set(kind, episode);
    this.#player.seek(0, !prefersStillness);
    this.element.focus({ preventScroll: true });
    this.element.scrollIntoView({ block: "nearest" });
  }

  /** @param {unknown} error */
  fail(error) {
    write(this.#about, messageOf(error));
  }
}

/** The recent best and worst episodes. */
class Ranking {
  #about = h("p", { class: "muted" });
  #hasOffered = false;
  #offerBest;
  #buttons;
  #save;

  /**
   * @param {(rank: Rank, index: number) => Promise<EpisodeReply>} load
   * @param {Viewer} viewer
   */
  constructor(load, viewer) {
    const titles = { best: "Best", worst: "Worst" };
    /** @param {unknown} error */
    const fail = (error) => viewer.fail(error);
    this.#buttons = RANKS.flatMap((rank) =>
      Array.from({ length: RANKED }, (_, index) => {
        const open = () => load(rank, index).then((one) => viewer.open(titles[rank], one), fail);
        const cells = /** @type {const} */ ([h("strong"), h("span"), h("small")]);
        const element = button("", open, { class: "ranked", hidden: true });
        element.append(...cells);
        return { rank, index, element, cells };
      }),
    );
    this.#offerBest = () =>
      load("best", 0).then((one) => viewer.episode ?? viewer.set("Best", one), fail);
    const saveAll = () => {
      const shown = this.#buttons.filter(({ element }) => !element.hidden);
      Promise.all(shown.map(({ rank, index }) => load(rank, index))).then(
        (all) => download("episodes", all),
        fail,
      );
    };
    this.#save = button("Download all rows", saveAll);
    const lists = RANKS.map((rank) => {
      const own = this.#buttons.filter((one) => one.rank === rank).map(({ element }) => element);
      return h(
        "div",
        { role: "group", "aria-label": titles[rank] },
        h("h3", {}, titles[rank]),
        ...own,
      );
    });
    const head = h("header", {}, h("div", {}, h("h2", {}, "Recent episodes"), this.#about));
    this.element = h(
      "section",
      { class: "card ranking" },
      head,
      ...lists,
      h("footer", {}, this.#save),
    );
  }

  /** @param {PoolReply} pool */
  show(pool) {
    const among =
      pool.followed < pool.num_envs ? `, among those of the first ${pool.followed} envs` : "";
    write(this.#about, pool.best.length ? `By return${among}` : "None has been sampled yet");
    this.#save.hidden = pool.best.length === 0;
    for (const { rank, index, element, cells } of this.#buttons) {
      const result = pool[rank][index];
      element.hidden = !result;
      if (!result) continue;
      write(cells[0], words.decimal(result.episode_return));
      write(cells[1], words.ENDINGS[result.ending]);
      cells[1].className = `ending ${result.ending}`;
      write(
        cells[2],
        `${words.counted(result.apples, "apple")} in ${words.counted(result.moves, "move")}`,
      );
    }
    if (pool.best.length && !this.#hasOffered) {
      this.#hasOffered = true;
      this.#offerBest();
    }
  }
}
