// Draws one second of a timeline.

import { h, onAppearance } from "./dom.js";

/** Of a larger board, only this many rows and columns around the head are drawn. */
const PLACES_MAX = 34;
/** @type {Record<string, number>} */
const QUARTER_TURNS = { R: 0, D: 1, L: 2, U: 3 };
const COLOURS = /** @type {const} */ ([
  "card",
  "sunk",
  "wall",
  "floor",
  "tile",
  "snake",
  "head",
  "apple",
  "crash",
]);
/** The radius of a board's corners, in CSS pixels. */
const CORNER = 10;
/** Boards that share a canvas have no sliders, so a bar shows how far each game has got. */
const PROGRESS_HEIGHT = 0.014;

/** @typedef {Record<(typeof COLOURS)[number], string>} Palette */
/** @typedef {CanvasRenderingContext2D} Pen */
/** @typedef {(place: number) => [x: number, y: number]} Locate */

/** @param {Timeline} timeline */
export const lastSecond = (timeline) => timeline.lengths.length - 1;

/** A canvas that lies behind some boards, and draws them all. */
export class Canvas {
  element = h("canvas", { "aria-hidden": "true" });
  /** @type {Board[]} */
  boards = [];
  /** @type {Palette | null} */
  palette = null;
  // A frame of such a canvas skips the page's layout and painting, which cost far more than it does.
  pen = this.element.getContext("2d", { alpha: false, desynchronized: true });

  /** @param {AbortSignal} signal */
  constructor(signal) {
    onAppearance(this.element, () => this.refit(), signal);
  }

  /** Must be called when its boards have moved. */
  refit() {
    const [style, whole] = [getComputedStyle(this.element), this.element.getBoundingClientRect()];
    const colours = COLOURS.map((name) => [name, style.getPropertyValue(`--${name}`)]);
    /** @param {number} length */
    const pixels = (length) => Math.round(length * devicePixelRatio);
    this.palette = Object.fromEntries(colours);
    this.element.width = pixels(whole.width) || 1;
    this.element.height = pixels(whole.height) || 1;
    if (!this.pen || !this.palette) return;
    this.pen.fillStyle = this.palette.card;
    this.pen.fillRect(0, 0, this.element.width, this.element.height);
    for (const board of this.boards) {
      const { left, top, width } = board.element.getBoundingClientRect();
      board.frame = [pixels(left - whole.left), pixels(top - whole.top), pixels(width)];
      board.show(board.timeline, board.second);
    }
  }
}

export class Board {
  element = h("div", { class: "board", role: "img", "aria-label": "An empty board" });
  /** @type {Timeline | null} */
  timeline = null;
  second = 0;
  /** @type {[left: number, top: number, side: number]} In the canvas's pixels. */
  frame = [0, 0, 0];
  #canvas;

  /** @param {Canvas} canvas */
  constructor(canvas) {
    this.#canvas = canvas;
    canvas.boards.push(this);
  }

  /**
   * A board with a canvas of its own.
   * @param {AbortSignal} signal
   */
  static alone(signal) {
    const canvas = new Canvas(signal);
    const board = new Board(canvas);
    board.element.append(canvas.element);
    return board;
  }

  /**
   * @param {Timeline | null} timeline
   * @param {number} second Past its end, a timeline shows its last second.
   */
  show(timeline, second) {
    this.timeline = timeline;
    this.second = timeline ? Math.min(second, lastSecond(timeline)) : 0;
    const [{ pen, palette }, [left, top, side]] = [this.#canvas, this.frame];
    if (!pen || !palette || !side) return;
    pen.save();
    pen.transform(side, 0, 0, side, left, top);
    pen.beginPath();
    pen.rect(0, 0, 1, 1);
    pen.clip();
    pen.fillStyle = palette.sunk;
    if (!timeline) pen.fillRect(0, 0, 1, 1);
    this.element.ariaLabel = timeline
      ? draw(pen, palette, timeline, this.second)
      : "An empty board";
    if (timeline && this.#canvas.boards.length > 1) {
      pen.fillStyle = palette.snake;
      pen.fillRect(0, 1, this.second / (lastSecond(timeline) || 1), -PROGRESS_HEIGHT);
    }
    // Covering the corners is cheaper than a round clip.
    pen.beginPath();
    pen.rect(0, 0, 1, 1);
    pen.roundRect(0, 0, 1, 1, (CORNER * devicePixelRatio) / side);
    pen.fillStyle = palette.card;
    pen.fill("evenodd");
    pen.restore();
  }
}

/**
 * Fills a square of side 1, and returns the same in words.
 * @param {Pen} pen
 * @param {Palette} palette
 * @param {Timeline} timeline
 * @param {number} second
 */
function draw(pen, palette, timeline, second) {
  const side = timeline.size + 2;
  /** @type {Locate} */
  const locate = (place) => [(place % side) + 0.5, Math.floor(place / side) + 0.5];
  const length = timeline.lengths[second] ?? 1;
  const end = Math.min(second + 1, timeline.path.length);
  const snake = timeline.path.slice(end - length, end).map(locate);
  const [x, y] = snake.at(-1) ?? [0, 0];

  // Only the inner part of the wall is shown, as a frame.
  const hidden = 0.45;
  const span = Math.min(side, PLACES_MAX) - 2 * hidden;
  /** @param {number} centre */
  const edge = (centre) => Math.max(hidden, Math.min(centre - span / 2, side - hidden - span));
  const [left, top] = [edge(x), edge(y)];
  pen.save();
  pen.transform(1 / span, 0, 0, 1 / span, -left / span, -top / span);
  drawFloor(pen, palette, timeline.size, left, top, span);

  pen.fillStyle = palette.apple;
  for (const [place, from, until] of timeline.apples) {
    if (second < from || (until !== null && second >= until)) continue;
    const [across, down] = locate(place);
    const distance = Math.max(Math.abs(across - x), Math.abs(down - y));
    if (distance <= span) dot(pen, across, down, 0.3);
  }
  drawSnake(pen, palette, snake, QUARTER_TURNS[timeline.headings.charAt(second)] ?? 0);

  let words = `Move ${second}: length ${length}, head on row ${y - 0.5}, column ${x - 0.5}`;
  if (timeline.crash !== null && second === lastSecond(timeline)) {
    const [crashX, crashY] = locate(timeline.crash);
    drawCrash(pen, palette, (x + crashX) / 2, (y + crashY) / 2, Math.max(0.42, span / 36));
    words += `, crashed into row ${crashY - 0.5}, column ${crashX - 0.5}`;
  }
  pen.restore();
  if (side > PLACES_MAX) drawMap(pen, palette, x / side, y / side);
  return words;
}

/**
 * @param {Pen} pen
 * @param {Palette} palette
 * @param {number} size
 * @param {number} left
 * @param {number} top
 * @param {number} span
 */
function drawFloor(pen, palette, size, left, top, span) {
  pen.fillStyle = palette.wall;
  pen.fillRect(left, top, span, span);
  pen.fillStyle = palette.floor;
  pen.fillRect(1, 1, size, size);
  pen.fillStyle = palette.tile;
  for (let row = Math.max(1, Math.floor(top)); row <= Math.min(size, top + span); row++) {
    for (
      let column = Math.max(1, Math.floor(left));
      column <= Math.min(size, left + span);
      column++
    ) {
      if ((row + column) % 2) pen.fillRect(column, row, 1, 1);
    }
  }
}

/**
 * @param {Pen} pen
 * @param {Palette} palette
 * @param {[number, number][]} snake From the tail to the head.
 * @param {number} quarterTurns
 */
function drawSnake(pen, palette, snake, quarterTurns) {
  pen.lineCap = pen.lineJoin = "round";
  pen.lineWidth = 0.66;
  pen.strokeStyle = palette.snake;
  pen.beginPath();
  for (const [x, y] of snake) pen.lineTo(x, y);
  pen.stroke();
  pen.save();
  pen.translate(...(snake.at(-1) ?? [0, 0]));
  pen.rotate((quarterTurns * Math.PI) / 2);
  pen.fillStyle = palette.head;
  dot(pen, 0, 0, 0.44);
  pen.fillStyle = palette.floor;
  for (const eye of [-0.18, 0.18]) dot(pen, 0.15, eye, 0.095);
  pen.restore();
}

/**
 * A cross in a ring, so that it differs from an apple by more than its colour.
 * @param {Pen} pen
 * @param {Palette} palette
 * @param {number} x
 * @param {number} y
 * @param {number} radius
 */
function drawCrash(pen, palette, x, y, radius) {
  pen.fillStyle = palette.crash;
  pen.strokeStyle = "#fff";
  pen.lineWidth = radius / 4.5;
  dot(pen, x, y, radius);
  for (const slope of [-0.38, 0.38]) {
    pen.moveTo(x - 0.38 * radius, y - slope * radius);
    pen.lineTo(x + 0.38 * radius, y + slope * radius);
  }
  pen.stroke();
}

/**
 * Where the head is on the whole board, given as parts of its side.
 * @param {Pen} pen
 * @param {Palette} palette
 * @param {number} x
 * @param {number} y
 */
function drawMap(pen, palette, x, y) {
  const [side, corner] = [0.18, 0.78];
  pen.save();
  pen.transform(side, 0, 0, side, x > 0.9 && y > 0.9 ? 0.04 : corner, corner);
  pen.fillStyle = palette.wall;
  pen.fillRect(-0.05, -0.05, 1.1, 1.1);
  pen.fillStyle = palette.floor;
  pen.fillRect(0, 0, 1, 1);
  pen.fillStyle = palette.head;
  dot(pen, x, y, 0.06);
  pen.restore();
}

/**
 * @param {Pen} pen
 * @param {number} x
 * @param {number} y
 * @param {number} radius
 */
function dot(pen, x, y, radius) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fill();
}
