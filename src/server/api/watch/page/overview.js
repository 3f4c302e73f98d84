// The server at a glance.

import { sparkline } from "./chart.js";
import { button, h, stat, write } from "./dom.js";
import { poolAddress } from "./pool.js";
import { call, messageOf, poll, Refusal } from "./server.js";
import { bytes, compact, counted, decimal, mainSettings, titleOf } from "./words.js";

const COLUMNS = { envs: "Envs", pace: "Steps a second", trend: "Mean return", memory: "Memory" };

/**
 * @param {URLSearchParams} _query
 * @param {AbortSignal} signal
 */
export function overview(_query, signal) {
  document.title = "Pools · dummy-snake";
  const [pace, pools] = [stat("Steps a second"), stat("Pools")];
  const [memory, connections] = [stat("Memory"), stat("Connections")];
  const meter = memory.element.appendChild(
    h("progress", { value: 0, "aria-label": "Memory used" }),
  );
  const [about, problem] = [h("p", { class: "muted" }), h("p", { class: "problem", hidden: true })];
  const filter = h("input", {
    type: "search",
    placeholder: "Find by name",
    "aria-label": "Find by name",
  });
  const [body, range, empty] = [h("tbody"), h("span", { class: "muted" }), firstPoolAdvice()];
  let page = 0;
  /** @param {number} to */
  const turn = (to) => {
    page = to;
    update();
  };
  const [previous, next] = [
    button("Previous", () => turn(page - 1)),
    button("Next", () => turn(page + 1)),
  ];
  const titles = Object.entries(COLUMNS).map(([name, title]) => h("th", { class: name }, title));
  const list = h(
    "section",
    { class: "card pools", hidden: true },
    h("header", {}, h("h2", {}, "Pools"), filter),
    h("table", {}, h("thead", {}, h("tr", {}, h("th", {}, "Name"), ...titles)), body),
    h("footer", {}, range, previous, next),
  );
  /** @type {Map<string, Row>} */
  let rows = new Map();
  let asked = 0;

  /** @param {ServerReply} server */
  function show(server) {
    write(about, `${location.host} · version ${server.version}`);
    pace.set(compact(server.steps_per_sec), "over all pools");
    pools.set(decimal(server.pool_count), `with ${counted(server.envs, "env")}`);
    memory.set(bytes(server.memory_bytes), `of ${bytes(server.memory_max_bytes)}`);
    meter.value = server.memory_bytes / server.memory_max_bytes;
    connections.set(decimal(server.connections), `of ${decimal(server.connections_max)}`);
    [list.hidden, empty.hidden] = [server.pool_count === 0, server.pool_count > 0];
    page = server.page;
    write(
      range,
      `${counted(server.matches, "pool")}${server.pages > 1 ? `, page ${page + 1} of ${server.pages}` : ""}`,
    );
    [previous.disabled, next.disabled] = [page === 0, page === server.pages - 1];
    previous.hidden = next.hidden = server.pages === 1;

    // A row that stays is kept, and with it the keyboard's focus.
    const [kept, focused] = [rows, document.activeElement];
    rows = new Map();
    for (const pool of server.pools) {
      const address = poolAddress({
        instance: server.instance,
        number: pool.number,
        name: pool.name,
      });
      rows.set(address, (kept.get(address) ?? new Row(pool, address)).update(pool));
    }
    const wanted = [...rows.values()].map((row) => row.element);
    if (wanted.length !== body.rows.length || wanted.some((row, at) => row !== body.rows[at])) {
      body.replaceChildren(...wanted);
      if (focused instanceof HTMLElement && body.contains(focused)) focused.focus();
    }
  }

  async function update() {
    const number = ++asked;
    try {
      const server = await call("server", { filter: filter.value, page }, signal);
      if (number === asked) show(server);
      problem.hidden = true;
    } catch (error) {
      problem.hidden = !(error instanceof Refusal);
      write(problem, messageOf(error));
    }
  }

  filter.addEventListener("input", () => turn(0));
  poll(update, signal);
  const stats = [pace, pools, memory, connections].map(({ element }) => element);
  const title = h("div", { class: "title" }, h("h1", {}, "Server"), about);
  return [title, problem, h("div", { class: "stats" }, ...stats), list, empty];
}

class Row {
  #pace = h("td", { class: "pace" });
  #trend = h("div");
  #memory = h("td", { class: "memory" });

  /**
   * @param {PoolSummary} pool
   * @param {string} address
   */
  constructor(pool, address) {
    const link = h("a", { href: address }, titleOf(pool));
    const name = h("td", {}, link, h("small", {}, mainSettings(pool).join(" · ")));
    const envs = h("td", { class: "envs" }, decimal(pool.num_envs));
    const trend = h("td", { class: "trend" }, this.#trend);
    this.element = h("tr", {}, name, envs, this.#pace, trend, this.#memory);
  }

  /** @param {PoolSummary} pool */
  update(pool) {
    this.element.classList.toggle("idle", pool.steps_per_sec === 0);
    write(this.#pace, pool.steps_per_sec ? compact(pool.steps_per_sec) : "idle");
    this.#trend.replaceChildren(sparkline(pool.trend), h("span", {}, decimal(pool.mean_return)));
    write(this.#memory, bytes(pool.memory_bytes));
    return this;
  }
}

function firstPoolAdvice() {
  const port = location.port || (location.protocol === "https:" ? 443 : 80);
  const code = `import gymnasium as gym
import dummy_snake

envs = gym.make_vec("DummySnake-v0", 64, name="first",
                    address="${location.hostname}:${port}")
envs.reset()
while True:
    envs.step(envs.unwrapped.agent_actions("greedy"))`;
  const workbench = h("a", { href: "#/workbench" }, "play a game in the workbench");
  return h(
    "section",
    { class: "card empty", hidden: true },
    h("h2", {}, "No pools yet"),
    h(
      "p",
      { class: "muted" },
      "A pool is a batch of envs that a client steps. Run this in Python, and it will show here.",
    ),
    h("pre", { tabindex: 0 }, code),
    h("p", { class: "muted" }, "Or ", workbench, "."),
  );
}
