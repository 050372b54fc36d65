/** Routes within the page: #/path?query. The query holds the view's settings. */

/**
 * @typedef {object} ViewContext the arguments of one rendering of a view
 * @property {string[]} path the segments after the first
 * @property {URLSearchParams} query
 * @property {AbortSignal} signal aborted when the view is replaced
 * @property {import("../types.js").User} user
 */

/** @typedef {Record<string, string | number | string[] | null | undefined>} Query */

/**
 * @param {Query} values empty ones remove their key
 * @param {URLSearchParams} [query]
 */
export function buildQuery(values, query = new URLSearchParams()) {
  for (const [key, value] of Object.entries(values)) {
    query.delete(key);
    for (const item of [value].flat()) if (item || item === 0) query.append(key, String(item));
  }
  return String(query) && `?${query}`;
}

export function getRoute() {
  const [path, query] = location.hash.replace(/^#\/?/, "").split("?");
  const [section, ...rest] = path.split("/");
  return { section, path: rest, query: new URLSearchParams(query) };
}

/**
 * Stores settings in the URL without rendering the view again, and dispatches "querychange".
 * @param {Query} values
 */
export function updateQuery(values) {
  const [path] = location.hash.split("?");
  const hash = (path || "#/") + buildQuery(values, getRoute().query);
  if (hash === location.hash) return;
  history.replaceState(null, "", hash);
  dispatchEvent(new Event("querychange"));
}

/** Renders the current route again. */
export function reloadView() {
  dispatchEvent(new Event("hashchange"));
}

/**
 * Navigates to `hash`, replacing the current history entry.
 * @param {string} hash
 */
export function redirectTo(hash) {
  history.replaceState(null, "", hash);
  reloadView();
}
