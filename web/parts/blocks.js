/** Headings, cards, tables and messages. */

import { h, setChildren } from "../lib/dom.js";
import { formatCount } from "../lib/format.js";

/** @typedef {import("../lib/dom.js").Child} Child */

const INITIAL_ROW_COUNT = 12;

/**
 * A view's title, which also names the browser's tab.
 * @param {string} title
 * @param {Child} [about]
 * @param {Child} [actions]
 */
export function renderHeading(title, about, actions) {
  document.title = `${title} · Escapement`;
  return h(
    "header",
    { class: "heading" },
    h("div", {}, h("h1", {}, title), about && h("p", {}, about)),
    actions && h("div", { class: "row" }, actions),
  );
}

/**
 * @param {string} title
 * @param {...Child} content
 */
export function renderCard(title, ...content) {
  return h("section", { class: "card" }, title !== "" && h("h2", {}, title), ...content);
}

/** @param {...Child} content */
export function renderStack(...content) {
  return h("div", { class: "stack" }, ...content);
}

/** @param {...Child} content */
export function renderRow(...content) {
  return h("div", { class: "row" }, ...content);
}

/**
 * @param {string} label
 * @param {string} href
 */
export function renderLinkButton(label, href, primary = false) {
  return h("a", { href, class: primary ? "button primary" : "button" }, label);
}

/**
 * @param {string} title
 * @param {string} explanation
 * @param {...Child} actions
 */
export function renderEmptyState(title, explanation, ...actions) {
  const content = [h("h2", {}, title), h("p", {}, explanation)];
  return h(
    "section",
    { class: "card empty" },
    content,
    actions.length > 0 && renderRow(...actions),
  );
}

export function renderLoading() {
  return h("p", { class: "loading", role: "status" }, "Loading…");
}

/**
 * An error as a sentence.
 * @param {unknown} error
 * @param {string} [subject] a field or file that is named beside it already
 */
export function formatError(error, subject) {
  let text = error instanceof Error ? error.message : String(error);
  if (subject && text.startsWith(`${subject}: `)) text = text.slice(subject.length + 2);
  return /^[a-z]+ /.test(text) ? text.charAt(0).toUpperCase() + text.slice(1) : text;
}

/** @param {unknown} error */
export function renderError(error) {
  return h("p", { class: "note bad", role: "alert" }, formatError(error));
}

/**
 * Shows in `container` why a request failed, unless it was aborted.
 * @param {Element} container
 * @param {unknown} error
 */
export function showError(container, error) {
  if (!(error instanceof DOMException && error.name === "AbortError"))
    setChildren(container, renderError(error));
}

/**
 * A list of key values.
 * @param {(false | undefined | string[])[]} items name, value and an optional remark
 */
export function renderFacts(items) {
  const entries = items.map((item) => {
    if (!item) return null;
    const [name, value, remark] = item;
    return h("div", {}, h("dt", {}, name), h("dd", {}, value, remark && h("small", {}, remark)));
  });
  return h("dl", { class: "facts" }, entries);
}

/** @param {(string | Node)[]} items */
export function renderList(items) {
  return h(
    "ul",
    { class: "sentences" },
    items.map((item) => h("li", {}, item)),
  );
}

/**
 * @template Item
 * @typedef {[title: Child, renderCell: (item: Item) => Child, classes?: string]} Column
 */

/**
 * @template Item
 * @param {Column<Item>[]} columns
 * @param {Item} item
 */
export function renderTableRow(columns, item) {
  return h(
    "tr",
    {},
    columns.map(([, renderCell, classes]) => h("td", { class: classes }, renderCell(item))),
  );
}

/**
 * @template Item
 * @param {Column<Item>[]} columns
 * @param {Item[]} items
 */
export function renderTable(columns, items) {
  const titles = columns.map(([title, , classes]) => h("th", { class: classes }, title));
  const rows = items.map((item) => renderTableRow(columns, item));
  const content = h("table", {}, h("thead", {}, h("tr", {}, titles)), h("tbody", {}, rows));
  return h("div", { class: "scroll" }, content);
}

/**
 * A table that shows its first rows until it is expanded.
 * @template Item
 * @param {Column<Item>[]} columns
 * @param {Item[]} items
 */
export function renderExpandableTable(columns, items) {
  const onclick = () => element.replaceChildren(renderTable(columns, items));
  const more =
    items.length > INITIAL_ROW_COUNT &&
    renderRow(h("button", { onclick }, `Show all ${formatCount(items.length)}`));
  const element = renderStack(renderTable(columns, items.slice(0, INITIAL_ROW_COUNT)), more);
  return element;
}
