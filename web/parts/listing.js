/** A searchable list, paged by the service and updated in place. */

import { getJson } from "../lib/api.js";
import { h, setChildren } from "../lib/dom.js";
import { formatCount } from "../lib/format.js";
import { updateQuery } from "../lib/route.js";
import { createSignalSource, debounce } from "../lib/timing.js";
import {
  renderCard,
  renderLoading,
  renderRow,
  renderStack,
  renderTable,
  renderTableRow,
  showError,
} from "./blocks.js";
import { getDisplayName } from "./ownership.js";

const PAGE_SIZE = 50;
export const SEARCH_DEBOUNCE_MS = 150;

/**
 * @param {import("../types.js").Owned} item
 * @param {string} href
 */
export function renderNameLink(item, href) {
  const tag = item.shared && h("span", { class: "tag" }, "shared");
  return [h("a", { href, class: "name" }, getDisplayName(item)), tag];
}

/**
 * A table that keeps its unchanged cells across updates, and so their focus and pending clicks.
 * @template {{id: string}} Item
 * @param {import("./blocks.js").Column<Item>[]} columns
 * @param {AbortSignal} signal
 */
function createKeyedTable(columns, signal) {
  const element = renderTable(columns, []);
  const body = /** @type {HTMLElement} */ (element.querySelector("tbody"));
  /** @type {Map<string, HTMLTableRowElement>} */
  let rowsById = new Map();
  /** @type {Promise<unknown> | undefined} pending while a pointer is down on the table */
  let pointerReleased;

  element.addEventListener("pointerdown", ({ button }) => {
    if (button !== 0) return;
    pointerReleased = new Promise((resolve) => {
      // The timeout lets the click event, which follows pointerup, be dispatched first.
      for (const type of ["pointerup", "pointercancel"])
        addEventListener(type, () => setTimeout(resolve), { once: true, signal });
    });
  });

  /** @param {Item} item */
  function updateRow(item) {
    const rendered = renderTableRow(columns, item);
    const row = rowsById.get(item.id) ?? rendered;
    [...rendered.cells].forEach((cell, k) => {
      if (!cell.isEqualNode(row.cells[k])) row.cells[k].replaceWith(cell);
    });
    return row;
  }

  /** @param {Item[]} items */
  function update(items) {
    const updated = new Map(items.map((item) => [item.id, updateRow(item)]));
    for (const [id, row] of rowsById) if (!updated.has(id)) row.remove();
    rowsById = updated;
    [...updated.values()].forEach((row, k) => {
      if (body.children[k] !== row) body.insertBefore(row, body.children[k] ?? null);
    });
  }
  return { element, update, waitForPointerUp: () => pointerReleased };
}

/**
 * @template {{id: string}} Item
 * @param {import("../lib/route.js").ViewContext} context
 * @param {object} options
 * @param {string} options.path
 * @param {string} options.noun in the plural
 * @param {import("./blocks.js").Column<Item>[]} options.columns
 * @param {Node} [options.empty] replaces an unfiltered list that has no items
 * @param {Record<string, HTMLSelectElement>} [options.filters] by query parameter
 * @param {Node} [options.toolbar] shown above the table
 * @param {(items: Item[]) => void} [options.onUpdate] called after each page is shown
 * @param {(items: Item[]) => number} [options.getRefreshMs] the delay until the next request
 */
export function createListing({ query, signal }, options) {
  const { path, noun, columns, empty, filters, toolbar, onUpdate, getRefreshMs } = options;
  const label = `Search ${noun}`;
  const search = h("input", {
    type: "search",
    class: "grow",
    placeholder: label,
    "aria-label": label,
  });
  search.value = query.get("q") ?? "";
  const controls = { q: search, ...filters };
  let offset = Math.max(Math.trunc(Number(query.get("offset"))) || 0, 0);

  const table = createKeyedTable(columns, signal);
  const [errorContainer, placeholder] = [renderStack(), renderStack(renderLoading())];
  const noMatch = h("p", {}, `No ${noun} match.`);
  const position = h("small", { class: "grow", role: "status" });
  const [newer, older] = [-PAGE_SIZE, PAGE_SIZE].map((step) =>
    h("button", { onclick: () => goToOffset(offset + step) }, step < 0 ? "Newer" : "Older"),
  );
  const pager = renderRow(position, newer, older);
  const list = renderCard(
    "",
    renderRow(Object.values(controls)),
    toolbar,
    table.element,
    noMatch,
    pager,
  );
  list.hidden = true;

  const readFilters = () =>
    Object.fromEntries(Object.entries(controls).map(([key, { value }]) => [key, value.trim()]));

  /** @param {{items: Item[], total: number, next: number | null}} page */
  function showPage({ items, total, next }) {
    list.hidden = total === 0 && !Object.values(readFilters()).some(Boolean);
    if (!list.hidden || !empty?.isConnected) setChildren(placeholder, list.hidden && empty);
    table.update(items);
    table.element.hidden = total === 0;
    noMatch.hidden = total > 0;
    const range = `${formatCount(offset + 1)}–${formatCount(offset + items.length)}`;
    position.textContent = `${range} of ${formatCount(total)}`;
    newer.disabled = offset === 0;
    older.disabled = next === null;
    pager.hidden = total <= PAGE_SIZE;
    onUpdate?.(items);
  }

  const nextSignal = createSignalSource(signal);
  async function refresh() {
    const current = nextSignal();
    let items = [];
    try {
      const page = await getJson(path, current, { ...readFilters(), offset, limit: PAGE_SIZE });
      await table.waitForPointerUp();
      if (current.aborted) return;
      items = page.items;
      if (items.length === 0 && offset > 0) return goToOffset(0);
      showPage(page);
      setChildren(errorContainer);
    } catch (error) {
      showError(errorContainer, error);
    }
    if (getRefreshMs) debounce(refresh, getRefreshMs(items), current)();
  }

  /**
   * @param {number} requested
   * @returns {Promise<void>}
   */
  function goToOffset(requested) {
    offset = Math.max(requested, 0);
    updateQuery({ offset: offset || null });
    return refresh();
  }

  const scheduleSearch = debounce(() => goToOffset(0), SEARCH_DEBOUNCE_MS, signal);
  for (const control of Object.values(controls)) {
    control.addEventListener("input", () => {
      updateQuery(readFilters());
      scheduleSearch();
    });
  }
  refresh();
  return { element: renderStack(errorContainer, placeholder, list), refresh };
}
