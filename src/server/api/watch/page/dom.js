// Builds elements. Strings only ever become text, never markup.

/** @typedef {Record<string, string | number | boolean>} Attributes */

/**
 * @param {Element} element
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  element.append(...children);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  fill(element, attributes, children);
  return element;
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  fill(element, attributes, children);
  return element;
}

/**
 * @param {Node | string} content
 * @param {() => void} act
 * @param {Attributes} attributes
 */
export function button(content, act, attributes = {}) {
  const element = h("button", { type: "button", ...attributes }, content);
  element.addEventListener("click", act);
  return element;
}

/**
 * @param {Record<string, string>} labels By value.
 * @param {Attributes} attributes
 */
export function select(labels, attributes = {}) {
  const options = Object.entries(labels).map(([value, label]) => h("option", { value }, label));
  return h("select", attributes, ...options);
}

/**
 * Leaves equal text alone, so that it stays selected and costs no layout.
 * @param {Element} element
 * @param {string} text
 */
export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * The same for children.
 * @param {Element} parent
 * @param {Element[]} children
 */
export function writeChildren(parent, children) {
  for (const [index, child] of children.entries()) {
    const old = parent.children[index];
    if (!old) parent.append(child);
    else if (!old.isEqualNode(child)) old.replaceWith(child);
  }
  while (parent.children.length > children.length) parent.lastElementChild?.remove();
}

/**
 * A figure under its label.
 * @param {string} label
 */
export function stat(label) {
  const [value, note] = [h("strong", {}, "–"), h("small")];
  return {
    element: h("div", { class: "card stat" }, h("span", {}, label), value, note),
    /**
     * @param {string} figure
     * @param {string} remark
     */
    set(figure, remark) {
      write(value, figure);
      write(note, remark);
    },
  };
}

/**
 * Calls `draw` when the element's size or the theme changes.
 * @param {Element} element
 * @param {() => void} draw
 * @param {AbortSignal} signal
 */
export function onAppearance(element, draw, signal) {
  const observer = new ResizeObserver(draw);
  observer.observe(element);
  signal.addEventListener("abort", () => observer.disconnect());
  window.addEventListener("theme", draw, { signal });
}
