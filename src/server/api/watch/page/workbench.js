// A game of one's own, beside the shortest solution and a built-in agent.

import { Board, lastSecond } from "./board.js";
import { button, h, select, write } from "./dom.js";
import { Player } from "./player.js";
import { call, messageOf, poll, Refusal } from "./server.js";
import { counted, decimal, ENDINGS } from "./words.js";

const TYPING_MILLIS = 200;
const EXAMPLE_GAME = "6\n3\n3 4\n2 5\n5 3\n3\n3 D\n15 L\n17 D\n";
/** @type {Record<string, [letter: string, sign: string, name: string]>} */
const ARROWS = {
  ArrowLeft: ["L", "←", "Move left"],
  ArrowUp: ["U", "↑", "Move up"],
  ArrowDown: ["D", "↓", "Move down"],
  ArrowRight: ["R", "→", "Move right"],
};

/**
 * @param {NonNullable<EpisodeReply["start"]>} start
 * @param {string} moves In the absolute notation.
 */
export function workbenchAddress(start, moves) {
  const fields = Object.entries({ ...start, moves }).map(([name, value]) => [name, String(value)]);
  return `#/workbench?${new URLSearchParams(fields)}`;
}

/** The fields, which the address mirrors so that a link reopens the game. */
class Form {
  fields = {
    source: select({ level: "A level", game: "A pasted game" }),
    size: h("input", { type: "number", min: 2, max: 1024, value: 8 }),
    apples: h("input", { type: "number", min: 0, value: 5 }),
    level: h("input", { type: "number", min: 0, value: 7 }),
    game: h("textarea", { rows: 7, spellcheck: "false" }, EXAMPLE_GAME),
    notation: select({
      absolute: "Absolute: U R D L",
      relative: "Relative: S L R",
      turns: "The judge's turns: 3 D",
    }),
    moves: h("textarea", {
      rows: 3,
      spellcheck: "false",
      placeholder: "Type moves, or press the arrow keys",
    }),
    agent: select(
      { greedy: "greedy", expert: "expert", cycle: "cycle", random: "random" },
      { "aria-label": "Agent" },
    ),
  };
  respawn = h("input", { type: "checkbox" });
  problem = h("div", { class: "problem", role: "alert", hidden: true });

  /** @param {URLSearchParams} query */
  constructor(query) {
    for (const [name, field] of Object.entries(this.fields)) {
      const usual = field.value;
      field.value = query.get(name) ?? usual;
      if (field instanceof HTMLSelectElement) field.value ||= usual;
    }
    this.respawn.checked = query.get("respawn") === "true";
    const { source, size, apples, level, game, notation, moves } = this.fields;
    /** @type {(text: string, field: HTMLElement) => HTMLElement} */
    const labelled = (text, field) => {
      field.ariaLabel = text;
      return h("label", {}, text, field);
    };
    this.levelPart = h(
      "div",
      { class: "numbers" },
      labelled("Size", size),
      labelled("Apples", apples),
      labelled("Level", level),
      h("label", { class: "check" }, this.respawn, "Apples respawn"),
    );
    this.gamePart = labelled("Game in the judge's format", game);
    const parts = [
      labelled("Board", source),
      this.levelPart,
      this.gamePart,
      labelled("Notation", notation),
      labelled("Moves", moves),
    ];
    this.element = h("section", { class: "card form" }, ...parts, this.problem);
  }

  /** Shows the fields that count, writes them to the address, and gives the game's start. */
  commit() {
    const { source, size, apples, level, game, notation, moves, agent } = this.fields;
    const isPasted = source.value === "game";
    [this.levelPart.hidden, this.gamePart.hidden] = [isPasted, !isPasted];
    const counting = {
      ...(isPasted ? { source, game } : { size, apples, level }),
      notation,
      moves,
      agent,
    };
    const query = new URLSearchParams(
      Object.entries(counting).map(([name, { value }]) => [name, value]),
    );
    if (!isPasted && this.respawn.checked) query.set("respawn", "true");
    history.replaceState(null, "", `#/workbench?${query}`);
    if (isPasted) return { game: game.value };
    const numbers = Object.entries({ size, apples, level }).map(([name, field]) => [
      name,
      field.valueAsNumber,
    ]);
    return { ...Object.fromEntries(numbers), respawn: this.respawn.checked };
  }

  /** @param {unknown} error Null when all is well. */
  report(error) {
    const place = error instanceof Refusal ? error.place : undefined;
    for (const name of /** @type {const} */ (["game", "moves"])) {
      this.fields[name].ariaInvalid = String(place?.field === name);
    }
    this.problem.hidden = !error;
    this.problem.replaceChildren(error ? messageOf(error) : "");
    if (place) this.problem.append(...pointAt(this.fields[place.field], place));
  }
}

/**
 * The line with the mistake marked, and a button that puts the caret there.
 * @param {HTMLTextAreaElement} field
 * @param {TextPlace} place
 */
function pointAt(field, { line, column }) {
  const lines = field.value.split("\n");
  const characters = [...(lines[line - 1] ?? "")];
  const before = characters.slice(0, column - 1).join("");
  const [, word = "", after = ""] =
    /^(\S{0,24})(.{0,16})/u.exec(characters.slice(column - 1).join("")) ?? [];
  const offset = lines
    .slice(0, line - 1)
    .reduce((sum, text) => sum + text.length + 1, before.length);
  const go = () => {
    field.focus();
    field.setSelectionRange(offset, offset + word.length);
  };
  return [
    h("pre", {}, before.slice(-16), h("mark", {}, word || " "), after),
    button("Go to the mistake", go),
  ];
}

/** One player's board, and how its game went. */
class Lane {
  /** @type {PlayReply | null} */
  reply = null;
  #verdict = h("p", { class: "verdict" });
  #now = h("small");

  /**
   * @param {string} title
   * @param {AbortSignal} signal
   * @param {Node[]} controls
   */
  constructor(title, signal, ...controls) {
    this.board = Board.alone(signal);
    const head = h("header", {}, h("h2", {}, title), ...controls);
    const parts = [head, this.board.element, this.#now, this.#verdict];
    this.element = h("section", { class: "lane", "aria-label": title }, ...parts);
  }

  /** @param {PlayReply | string} reply Or why there is none. */
  set(reply) {
    this.reply = typeof reply === "string" ? null : reply;
    write(this.#verdict, typeof reply === "string" ? reply : verdict(reply));
  }

  /** @param {number} wanted */
  show(wanted) {
    const timeline = this.reply?.timeline ?? null;
    this.board.show(timeline, wanted);
    const second = this.board.second;
    const isOver = timeline && second === lastSecond(timeline);
    const ending = isOver && timeline.ending !== "running" ? timeline.ending : null;
    const state = ending ? ENDINGS[ending] : `Length ${decimal(timeline?.lengths[second])}`;
    write(this.#now, timeline ? `${state} at move ${decimal(second)}` : "");
    this.#now.className = ending ? `ending ${ending}` : "";
  }
}

/** @param {PlayReply} reply */
function verdict({ timeline, written, proved }) {
  const { ending, cleared_at, lengths } = timeline;
  const last = lastSecond(timeline);
  if (written === 0) return "No moves yet. Press an arrow key.";
  const cleared = cleared_at === null ? "" : `Clears the board in ${counted(cleared_at, "move")}.`;
  if (proved !== null && cleared) {
    return `${cleared} ${proved ? "No script is shorter." : "A shorter script may exist."}`;
  }
  const eaten = cleared || `Eats ${counted((lengths.at(-1) ?? 1) - 1, "apple")}.`;
  if (ending === "cleared") return eaten;
  if (ending === "running") return `${eaten} Only the first ${counted(last, "move")} are shown.`;
  const fate = { wall: "hits the wall", body: "hits its body", timeout: "times out" }[ending];
  const subject = written !== null && written < last ? "Left to go straight on, it" : "It";
  return `${eaten} ${subject} ${fate} at move ${decimal(last)}.`;
}

/**
 * @param {URLSearchParams} query
 * @param {AbortSignal} signal
 */
export function workbench(query, signal) {
  document.title = "Workbench · dummy-snake";
  const form = new Form(query);
  const { moves, notation, agent } = form.fields;
  const [own, shortest, rival] = [
    new Lane("Your game", signal),
    new Lane("Shortest", signal),
    new Lane("Agent", signal, agent),
  ];
  const lanes = [own, shortest, rival];
  const player = new Player((second) => {
    for (const lane of lanes) lane.show(second);
  }, signal);
  /** @type {Map<Lane, {asked: string, controller: AbortController, isOpen: boolean}>} */
  const requests = new Map();
  let typing = 0;

  /**
   * Asks unless the lane has, or is getting, the answer to this very request.
   * @param {Lane} lane
   * @param {object} request
   */
  async function fill(lane, request) {
    const [asked, controller] = [JSON.stringify(request), new AbortController()];
    if (requests.get(lane)?.asked === asked) return;
    requests.get(lane)?.controller.abort();
    const entry = { asked, controller, isOpen: true };
    requests.set(lane, entry);
    if (lane !== own) lane.set("Thinking…");
    lane.show(player.second);
    const wanted = AbortSignal.any([signal, controller.signal]);
    try {
      lane.set(await call(lane === own ? "play" : "rival", request, wanted));
      if (lane === own) form.report(null);
    } catch (error) {
      if (wanted.aborted) return;
      if (lane === own) form.report(error);
      const isInText = error instanceof Refusal && error.place;
      lane.set(lane === own || isInText ? "There is no game to show." : messageOf(error));
      // A server that is down or full is asked again.
      if (!(error instanceof Refusal) || error.status === 503) entry.asked = "";
    }
    entry.isOpen = false;
    player.setLength(
      Math.max(...lanes.map(({ reply }) => (reply ? lastSecond(reply.timeline) : 0))),
    );
    if (lane === own && own.reply) {
      const last = lastSecond(own.reply.timeline);
      player.seek(Math.min(own.reply.written ?? last, last));
    }
  }

  function update() {
    clearTimeout(typing);
    if (signal.aborted) return;
    const start = form.commit();
    fill(own, { start, moves: moves.value, notation: notation.value });
    fill(shortest, { start });
    fill(rival, { start, agent: agent.value });
  }

  /**
   * Makes a move from the second that is shown, in place of the later ones.
   * @param {string | null} letter Null takes the last move back.
   */
  function press(letter) {
    if (!own.reply) return;
    const { timeline } = own.reply;
    // Keys can come faster than replies, and then the text is ahead of the board.
    const isAhead =
      requests.get(own)?.isOpen && notation.value === "absolute" && /^[URDL]*$/.test(moves.value);
    const made = isAhead ? moves.value : timeline.headings.slice(1, own.board.second + 1);
    const hasCrashed = !isAhead && timeline.crash !== null && made.length === lastSecond(timeline);
    if (letter && hasCrashed) return;
    notation.value = "absolute";
    // A blank field would bring a pasted game's own turns back.
    const none = form.fields.source.value === "game" ? "0" : "";
    const text = (letter ? made + letter : made.slice(0, -1)) || none;
    if (text === moves.value && !isAhead) player.seek(own.reply.written ?? 0);
    moves.value = text;
    update();
  }

  form.element.addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(update, TYPING_MILLIS);
  });
  agent.addEventListener("change", update);
  /** @param {KeyboardEvent} event */
  const onKey = (event) => {
    const isInField =
      event.target instanceof Element && event.target.matches("input, textarea, select");
    const letter = event.key === "Backspace" ? null : ARROWS[event.key]?.[0];
    if (isInField || letter === undefined || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    press(letter);
  };
  window.addEventListener("keydown", onKey, { signal });
  update();
  // This also keeps the server's condition up to date.
  poll(async () => {
    const isUp = await call("server", {}, signal).then(
      () => true,
      () => false,
    );
    if (isUp && [...requests.values()].some(({ asked }) => !asked)) update();
  }, signal);

  const keys = Object.values(ARROWS).map(([letter, sign, name]) =>
    button(sign, () => press(letter), { class: "icon", "aria-label": name }),
  );
  const copy = button("Copy link", async () => {
    // Browsers keep the clipboard from a page that is not on TLS or loopback.
    const copied = navigator.clipboard?.writeText(location.href).then(
      () => true,
      () => false,
    );
    write(copy, (await copied) ? "Copied" : "Copy it from the address bar");
    setTimeout(() => write(copy, "Copy link"), 2000);
  });
  const about =
    "Pick a level or paste a game, and see it beside the shortest solution and an agent.";
  const stage = h(
    "div",
    { class: "card stage" },
    h("div", { class: "lanes" }, ...lanes.map((lane) => lane.element)),
    h(
      "footer",
      {},
      ...keys,
      button("Undo", () => press(null)),
    ),
    player.element,
  );
  return [
    h(
      "div",
      { class: "title with-action" },
      h("h1", {}, "Workbench"),
      copy,
      h("p", { class: "muted" }, about),
    ),
    h("div", { class: "workbench" }, form.element, stage),
  ];
}
