// Controls that play, pause, step and scrub through the seconds of a game.

import { button, h, select, svg, write } from "./dom.js";
import { decimal } from "./words.js";

const TICK_MILLIS = 125;
export const prefersStillness = matchMedia("(prefers-reduced-motion: reduce)").matches;

const ICONS = {
  play: "M8 5v14l11-7z",
  pause: "M7 5h4v14H7zm6 0h4v14h-4z",
  back: "M7 6h2v12H7zm11 0v12l-8-6z",
  forward: "M15 6h2v12h-2zM6 6v12l8-6z",
};

/** @param {keyof typeof ICONS} name */
const icon = (name) =>
  svg("svg", { viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));

/** Its value is the number of moves in a tick. */
export const speedPicker = () =>
  select({ 1: "1×", 4: "4×", 16: "16×", 128: "128×" }, { "aria-label": "Speed" });

/** Calls `tick` for as long as it is playing. */
export class PlayButton {
  isPlaying = false;
  #timer = 0;
  #tick;

  /**
   * @param {() => void} tick
   * @param {AbortSignal} signal
   */
  constructor(tick, signal) {
    this.#tick = () => document.hidden || tick();
    this.element = button("", () => this.set(!this.isPlaying), { class: "icon primary" });
    this.set(false);
    signal.addEventListener("abort", () => this.set(false));
  }

  /** @param {boolean} isPlaying */
  set(isPlaying) {
    this.isPlaying = isPlaying;
    clearInterval(this.#timer);
    if (isPlaying) this.#timer = setInterval(this.#tick, TICK_MILLIS);
    this.element.ariaLabel = isPlaying ? "Pause" : "Play";
    this.element.replaceChildren(icon(isPlaying ? "pause" : "play"));
  }
}

export class Player {
  second = 0;
  #last = 0;
  #slider = h("input", { type: "range", min: 0, max: 0, value: 0, "aria-label": "Move" });
  #counter = h("span", { class: "counter" });
  #play;
  #show;

  /**
   * @param {(second: number) => void} show
   * @param {AbortSignal} signal
   */
  constructor(show, signal) {
    this.#show = show;
    const speed = speedPicker();
    this.#play = new PlayButton(() => {
      this.#go(this.second + Number(speed.value));
      if (this.second === this.#last) this.#play.set(false);
    }, signal);
    this.#play.element.addEventListener("click", () => {
      if (this.#play.isPlaying && this.second === this.#last) this.#go(0);
    });
    /** @type {(name: "back" | "forward", by: number) => HTMLElement} */
    const stepper = (name, by) =>
      button(icon(name), () => this.seek(this.second + by), {
        class: "icon",
        "aria-label": `Step ${name}`,
      });
    const buttons = [stepper("back", -1), this.#play.element, stepper("forward", 1)];
    this.element = h("div", { class: "player" }, ...buttons, this.#slider, this.#counter, speed);
    this.#slider.addEventListener("input", () => this.seek(this.#slider.valueAsNumber));
  }

  /** @param {number} last The last second that there is to show. */
  setLength(last) {
    this.#last = last;
    this.#slider.max = String(last);
    this.#go(this.second);
  }

  /**
   * @param {number} second
   * @param {boolean} thenPlay
   */
  seek(second, thenPlay = false) {
    this.#play.set(thenPlay);
    this.#go(second);
  }

  /** @param {number} second */
  #go(second) {
    this.second = Math.max(0, Math.min(second, this.#last));
    this.#slider.value = String(this.second);
    write(this.#counter, `${decimal(this.second)} / ${decimal(this.#last)}`);
    this.#show(this.second);
  }
}
