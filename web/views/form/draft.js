/** The form's initial values: a saved draft, an earlier job's request, or what the URL gives. */

import { getJobPath, getJson } from "../../lib/api.js";
import { loadState, saveState } from "../../lib/session.js";

const STORAGE_KEY = "draft";

/** The options that remain meaningful when the genotypes change. */
const SPECIES_OPTIONS = ["mutation_rate", "generation_time", "recombination_rate"];

/**
 * @param {URLSearchParams} query that of the form which holds the values
 * @param {Record<string, unknown>} values
 */
export function saveDraft(query, values) {
  saveState(STORAGE_KEY, { query: String(query), values });
}

export function clearDraft() {
  saveState(STORAGE_KEY, null);
}

/**
 * A draft is restored by the URL at which it was saved, and by the form's plain URL.
 * @param {URLSearchParams} query
 * @param {AbortSignal} signal
 * @returns {Promise<{values: Record<string, any>, earlierJob?: import("../../types.js").Job}>}
 */
export async function loadInitialValues(query, signal) {
  const draft = loadState(STORAGE_KEY);
  const earlierId = query.get("from");
  const earlierJob = earlierId ? await getJson(getJobPath(earlierId), signal) : undefined;
  if (draft && (query.size === 0 || draft.query === String(query)))
    return { values: draft.values, earlierJob };
  const values = earlierJob
    ? { ...earlierJob.spec, name: earlierJob.has_custom_name ? earlierJob.name : undefined }
    : Object.fromEntries(SPECIES_OPTIONS.map((name) => [name, draft?.values[name]]));
  for (const name of ["datasets", "genetic_map"])
    if (query.has(name)) values[name] = query.getAll(name);
  if (query.has("diagnostics")) values.diagnostics = query.get("diagnostics");
  return { values, earlierJob };
}
