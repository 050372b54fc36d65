/** A job's input data and options. */

import { h } from "../../lib/dom.js";
import { toDisplayMessage } from "../../lib/messages.js";
import { renderCard, renderTable } from "../../parts/blocks.js";
import { renderSummaryFacts, renderSummaryTables } from "../../parts/summary.js";

/** @type {import("../job.js").Tab["render"]} */
export function renderInputsTab(_context, job, { data, spec, version }) {
  const names = new Map(job.datasets.map(({ id, name }) => [id, name]));
  /**
   * @param {unknown} value
   * @returns {string}
   */
  function formatValue(value) {
    if (Array.isArray(value)) return value.map(formatValue).join(", ");
    if (typeof value !== "object")
      return names.get(String(value)) ?? (toDisplayMessage(String(value)) || "an earlier job");
    return Object.entries(value ?? {})
      .map(([key, item]) => `${key}: ${formatValue(item)}`)
      .join("; ");
  }
  /** @type {import("../../parts/blocks.js").Column<[string, unknown]>[]} */
  const columns = [
    ["Option", ([name]) => h("code", {}, name)],
    ["Value", ([, value]) => formatValue(value), "name"],
  ];
  const note = h("small", {}, `These repeat the run exactly, with Escapement ${version}.`);
  return [
    renderSummaryFacts(data),
    renderSummaryTables(data),
    renderCard("Settings", renderTable(columns, Object.entries(spec)), note),
  ];
}
