// Curves over a pool's steps.

import { h, onAppearance, svg, write, writeChildren } from "./dom.js";
import { compact, decimal, ENDINGS } from "./words.js";

const HEIGHT = 168;
const MARGIN = { left: 42, right: 8, top: 8, bottom: 22 };

/** @typedef {(value: number) => number} Scale */

/** @type {(from: number, to: number, start: number, end: number) => Scale} */
const scale = (from, to, start, end) => (value) =>
  start + ((value - from) / (to - from || 1)) * (end - start);

/** @type {(xs: number[], ys: number[]) => string[]} */
const points = (xs, ys) => xs.map((x, index) => `${x.toFixed(1)},${(ys[index] ?? 0).toFixed(1)}`);

/**
 * Round numbers, from one at or below `low` to one at or above `high`.
 * @param {number} low
 * @param {number} high
 */
function ticks(low, high) {
  const largest = Math.max(-low, high) || 1;
  // Labels have two or three digits, so those of a finer grid would repeat.
  const finest = 10 ** (Math.floor(Math.log10(largest)) - (largest < 1 ? 1 : 2));
  const rough = Math.max((high - low || largest) / 4, finest);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((times) => times * power >= rough) ?? 10);
  const first = Math.floor(low / step);
  const length = Math.max(2, Math.ceil(high / step) - first + 1);
  return Array.from({ length }, (_, index) => (first + index) * step);
}

/** The axes, and a cursor that reads a point out under the pointer or by the arrow keys. */
class Chart {
  plot = svg("svg", { class: "plot", height: HEIGHT, role: "img", tabindex: 0 });
  figure = h("strong");
  #where = h("small");
  /** @type {number[]} */
  steps = [];
  /** @type {number[]} */
  xs = [];
  /** @type {number | null} */
  #cursor = null;
  /** It is kept, since asking for it makes the browser lay the page out. */
  #width = 0;

  /**
   * @param {string} title
   * @param {AbortSignal} signal
   */
  constructor(title, signal) {
    this.title = title;
    const head = h("header", {}, h("h2", {}, title), h("p", {}, this.figure, this.#where));
    this.element = h("section", { class: "card chart" }, head, this.plot);
    const refit = () => {
      this.#width = this.plot.clientWidth;
      this.draw();
    };
    onAppearance(this.element, refit, signal);
    /** @param {number | null} index */
    const point = (index) => {
      this.#cursor = index;
      this.draw();
    };
    this.plot.addEventListener("pointermove", ({ clientX }) => {
      const left = this.plot.getBoundingClientRect().left;
      const distances = this.xs.map((x) => Math.abs(left + x - clientX));
      point(distances.indexOf(Math.min(...distances)));
    });
    this.plot.addEventListener("keydown", ({ key }) => {
      const by = { ArrowLeft: -1, ArrowRight: 1 }[key];
      if (by) point(Math.max(0, this.#index() + by));
    });
    for (const event of ["pointerleave", "blur"]) {
      this.plot.addEventListener(event, () => point(null));
    }
  }

  #index() {
    return Math.min(this.#cursor ?? Infinity, this.steps.length - 1);
  }

  draw() {
    const [width, bottom, last] = [this.#width, HEIGHT - MARGIN.bottom, this.steps.at(-1)];
    if (last === undefined) {
      const middle = { x: "50%", y: "50%", "text-anchor": "middle" };
      writeChildren(this.plot, [svg("text", middle, "No episode has ended yet")]);
      this.plot.ariaLabel = `${this.title}: no episode has ended yet`;
      write(this.figure, "–");
      write(this.#where, "");
      return;
    }
    const levels = this.levels();
    const x = scale(0, last, MARGIN.left, width - MARGIN.right);
    const y = scale(levels[0] ?? 0, levels.at(-1) ?? 1, bottom, MARGIN.top);
    this.xs = this.steps.map(x);
    const grid = levels.flatMap((level) => [
      svg("path", { class: "grid", d: `M${MARGIN.left},${y(level)}H${x(last)}` }),
      svg("text", { x: MARGIN.left - 8, y: y(level) + 4, "text-anchor": "end" }, this.label(level)),
    ]);
    const marks = ticks(0, last)
      .filter((steps) => Number.isInteger(steps) && x(steps) < width - 18)
      .map((at) => svg("text", { x: x(at), y: HEIGHT - 4, "text-anchor": "middle" }, compact(at)));
    const index = this.#index();
    const cursor = svg("path", {
      class: "cursor",
      d: `M${this.xs[index] ?? 0},${MARGIN.top}V${bottom}`,
    });
    const shapes = [...grid, ...marks, ...this.shapes(y, index)];
    writeChildren(this.plot, this.#cursor === null ? shapes : [...shapes, cursor]);
    write(this.#where, `at ${compact(this.steps[index] ?? 0)} steps`);
    this.plot.ariaLabel = `${this.title}: ${this.figure.textContent} ${this.#where.textContent}`;
  }

  /** The values that get a line of the grid. */
  levels() {
    return [0, 0.5, 1];
  }

  /** @param {number} level */
  label(level) {
    return `${100 * level}%`;
  }

  /**
   * Draws the data, and reads out the point at this index.
   * @type {(y: Scale, index: number) => SVGElement[]}
   */
  shapes(_y, _index) {
    return [];
  }
}

export class LineChart extends Chart {
  /** @type {number[]} */
  values = [];

  /**
   * @param {number[]} steps
   * @param {number[]} values
   */
  set(steps, values) {
    [this.steps, this.values] = [steps, values];
    this.draw();
  }

  levels() {
    return ticks(Math.min(...this.values), Math.max(...this.values));
  }

  /** @param {number} level */
  label(level) {
    return Math.abs(level) >= 1000 ? compact(level) : decimal(level);
  }

  /** @type {Chart["shapes"]} */
  shapes(y, index) {
    write(this.figure, decimal(this.values[index]));
    const [ys, bottom] = [this.values.map(y), HEIGHT - MARGIN.bottom];
    const line = `M${points(this.xs, ys).join("L")}`;
    return [
      svg("path", { class: "area", d: `${line}V${bottom}H${this.xs[0]}z` }),
      svg("path", { class: "line", d: line }),
      svg("circle", { class: "point", cx: this.xs[index] ?? 0, cy: ys[index] ?? 0, r: 3.5 }),
    ];
  }
}

export class EndingsChart extends Chart {
  /** @type {[Ending, number[]][]} */
  shares = [];
  #legend = this.element.appendChild(h("ul", { class: "legend" }));

  /**
   * @param {number[]} steps
   * @param {Record<Ending, number[]>} shares
   */
  set(steps, shares) {
    const endings = /** @type {Ending[]} */ (Object.keys(ENDINGS));
    this.steps = steps;
    this.shares = endings
      .filter((one) => shares[one].some(Boolean))
      .map((one) => [one, shares[one]]);
    if (!steps.length) writeChildren(this.#legend, []);
    this.draw();
  }

  /** @type {Chart["shapes"]} */
  shapes(y, index) {
    const now = this.shares.map(([ending, shares]) => ({ ending, share: shares[index] ?? 0 }));
    /** @param {number} share */
    const percent = (share) => `${Math.round(100 * share)}%`;
    const entries = now.map(({ ending, share }) =>
      h("li", { class: `ending ${ending}` }, `${ENDINGS[ending]} ${percent(share)}`),
    );
    writeChildren(this.#legend, entries);
    const [most] = now.toSorted((first, second) => second.share - first.share);
    write(this.figure, most ? `${percent(most.share)} ${ENDINGS[most.ending].toLowerCase()}` : "–");

    // The first point stands for all steps until then.
    const xs = [MARGIN.left, ...this.xs];
    let below = xs.map(() => 0);
    return this.shares.map(([ending, shares]) => {
      const above = below.map((sum, at) => sum + (shares[Math.max(0, at - 1)] ?? 0));
      const outline = [...points(xs, above.map(y)), ...points(xs, below.map(y)).reverse()];
      below = above;
      return svg("path", { class: `band ${ending}`, d: `M${outline.join("L")}z` });
    });
  }
}

/** @param {number[]} values */
export function sparkline(values) {
  const y = scale(Math.min(...values), Math.max(...values), 22, 2);
  const xs = values.map((_, index) => 2 + (92 * index) / (values.length - 1));
  const d = values.length > 1 && `M${points(xs, values.map(y)).join("L")}`;
  const frame = { class: "spark", viewBox: "0 0 96 24", "aria-hidden": "true" };
  return svg("svg", frame, svg("path", { class: "line", d }));
}
