/** DOM construction. Strings only ever become text nodes or attribute values, never markup. */

/** @typedef {Node | string | false | null | undefined} Leaf */
/** @typedef {Leaf | (Leaf | Leaf[])[]} Child */

/**
 * An element. Attributes named on… are listeners; those that are false or missing are left out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>}
 *   [attributes]
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, String(value));
  }
  return setChildren(element, ...children);
}

/**
 * Replaces an element's children.
 * @template {Element} Parent
 * @param {Parent} parent
 * @param {...Child} children
 */
export function setChildren(parent, ...children) {
  const present = children.flat(2).filter((child) => child !== false && child != null);
  parent.replaceChildren(...present);
  return parent;
}

/**
 * An element that index.html is known to have.
 * @param {string} selector
 */
export function findElement(selector) {
  return /** @type {HTMLElement} */ (document.querySelector(selector));
}

let idCount = 0;

export function createUniqueId() {
  return `element-${++idCount}`;
}
