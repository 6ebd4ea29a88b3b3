// Building the page. A string is always a text node, so nothing that a host says can become markup.

/** @typedef {Node | string | number | false | null | undefined | Children} Child */
/** @typedef {Child[]} Children */

/**
 * Makes an element. An attribute that is false or undefined is left out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | undefined>} attributes
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function el(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false && value !== undefined) {
      node.setAttribute(name, value === true ? "" : String(value));
    }
  }
  fill(node, children);
  return node;
}

/**
 * Replaces an element's children.
 * @param {Element} node
 * @param {Child} content
 */
export function fill(node, content) {
  const fragment = document.createDocumentFragment();
  append(fragment, content);
  node.replaceChildren(fragment);
}

/**
 * @param {DocumentFragment} fragment
 * @param {Child} child
 */
function append(fragment, child) {
  if (Array.isArray(child)) {
    child.forEach((inner) => append(fragment, inner));
  } else if (typeof child === "number") {
    fragment.append(String(child));
  } else if (child) {
    fragment.append(child);
  }
}

/** @param {string} id */
export function byId(id) {
  const node = document.getElementById(id);
  if (!node) {
    throw new Error(`the page has no #${id}`);
  }
  return node;
}

/** @type {WeakMap<Element, string>} */
const shown = new WeakMap();

/**
 * Draws a part of the page again if its data changed. The keyboard's focus and open details stay as they were.
 * @param {HTMLElement} node
 * @param {unknown} data
 * @param {() => Child} draw
 */
export function redraw(node, data, draw) {
  const key = JSON.stringify(data);
  if (shown.get(node) === key) {
    return;
  }
  shown.set(node, key);
  const active = document.activeElement;
  const focused = active && node.contains(active) ? identity(active) : undefined;
  const opened = new Set([...node.querySelectorAll("details[open] > summary")].map(identity));
  fill(node, draw());
  for (const summary of node.querySelectorAll("details > summary")) {
    if (opened.has(identity(summary))) {
      summary.parentElement?.setAttribute("open", "");
    }
  }
  if (focused !== undefined) {
    const again = [...node.querySelectorAll("a, button, summary")].find((other) => identity(other) === focused);
    if (again instanceof HTMLElement) {
      again.focus({ preventScroll: true });
    }
  }
}

/** @param {Element} node */
function identity(node) {
  return `${node.className} ${node.getAttribute("data-key") ?? node.getAttribute("href") ?? node.textContent}`;
}

/**
 * @param {string} label
 * @param {() => void} action
 * @param {string} [kind]
 */
export function button(label, action, kind = "") {
  const node = el("button", { type: "button", class: kind }, label);
  node.addEventListener("click", action);
  return node;
}

/**
 * Sizes an element. The content policy forbids style attributes, but not this.
 * @template {HTMLElement} T
 * @param {T} node
 * @param {Record<string, string>} properties
 */
export function styled(node, properties) {
  for (const [name, value] of Object.entries(properties)) {
    node.style.setProperty(name, value);
  }
  return node;
}

/**
 * Groups items by a key, in order of first appearance.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => string} keyOf
 * @returns {[T, ...T[]][]}
 */
export function groupBy(items, keyOf) {
  /** @type {Map<string, [T, ...T[]]>} */
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) {
      group.push(item);
    } else {
      groups.set(key, [item]);
    }
  }
  return [...groups.values()];
}
