/** Adapts the service's messages, which address API clients, for display in the page. */

const ID_PATTERN = /( ?)["']?\b([0-9a-f]{16})\b["']?/g;

/** A final clause that mentions a route, a query parameter or curl. */
const API_CLAUSE_PATTERN = /[:;.] (?:(?![:;.] ).)*(?:\/v1\b|\?\w+=|\bcurl\b).*$/;

/** @type {Map<string, string>} the names of the datasets and jobs in earlier responses, by id */
const namesById = new Map();

/** @param {any} body a dataset, a job, a list of either, or any other JSON response */
export function recordNames(body) {
  if (typeof body?.id === "string" && typeof body.name === "string")
    namesById.set(body.id, body.name);
  for (const list of [body?.items, body?.datasets]) {
    if (Array.isArray(list)) list.forEach(recordNames);
  }
}

/**
 * Replaces each known id with its quoted name, and removes other ids and advice about the API.
 * @param {string} message
 */
export function toDisplayMessage(message) {
  return message
    .replace(API_CLAUSE_PATTERN, ".")
    .replace(ID_PATTERN, (_, space, id) =>
      namesById.has(id) ? `${space}“${namesById.get(id)}”` : "",
    );
}
