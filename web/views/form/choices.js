/** The files, jobs and samples that the form's options can name. */

import { getDatasetPath, getJson } from "../../lib/api.js";
import { formatDate } from "../../lib/format.js";
import { getDisplayName } from "../../parts/ownership.js";

/** @typedef {import("../../types.js").Dataset} Dataset */
/** @typedef {Record<string, string[][]>} Choices values and labels, by the option's x-input */

const MAX_CHOICES = 1000;

/** The kind of dataset that each x-input takes. */
const DATASET_KINDS = { dataset: "genotypes", mask: "mask", map: "map", sheet: "sheet" };

/**
 * Items that have the same name are labelled with their dates too.
 * @param {string} path
 * @param {import("../../lib/route.js").Query} query
 * @param {AbortSignal} signal
 */
async function listChoices(path, query, signal) {
  /** @type {{items: import("../../types.js").Owned[]}} */
  const { items } = await getJson(path, signal, { ...query, limit: MAX_CHOICES });
  const names = items.map(getDisplayName);
  return items.map(({ id, created_at: createdAt }, k) => {
    const isDuplicate = names.indexOf(names[k]) !== names.lastIndexOf(names[k]);
    return [id, isDuplicate ? `${names[k]} (${formatDate(createdAt)})` : names[k]];
  });
}

/**
 * @param {AbortSignal} signal
 * @returns {Promise<Choices>}
 */
export async function loadItemChoices(signal) {
  const entries = Object.entries(DATASET_KINDS).map(async ([input, kind]) => [
    input,
    await listChoices("v1/datasets", { kind }, signal),
  ]);
  const jobs = listChoices("v1/jobs", { kind: "fit", state: "succeeded" }, signal);
  return Object.fromEntries(await Promise.all([...entries, jobs.then((job) => ["job", job])]));
}

/**
 * The choices that depend on the selected files.
 * @param {Record<string, any>} values of the form
 * @param {Choices} itemChoices a file that is not among them is unreadable, and is skipped
 * @param {AbortSignal} signal
 * @returns {Promise<Choices>}
 */
export async function loadContentChoices(
  { datasets = [], sample_sheet: sheetId },
  itemChoices,
  signal,
) {
  const readableIds = [...itemChoices.dataset, ...itemChoices.sheet]
    .map(([id]) => id)
    .filter((id) => datasets.includes(id) || id === sheetId);
  /** @type {Partial<Dataset>[]} */
  const files = await Promise.all(
    readableIds.map((id) => getJson(getDatasetPath(id), signal).catch(() => ({}))),
  );
  const names = files.flatMap(({ samples = [] }) => samples.map(({ name }) => name));
  const columns = files.flatMap((file) => file.columns ?? []);
  return {
    samples: [...new Set(names)].map((name) => [name, name]),
    sheet_column: [...columns.map((name) => [name, name]), ["sample", "Each sample by itself"]],
  };
}
