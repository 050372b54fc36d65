/** Several histories in one figure: jobs, and other programs' results from local files. */

import { createFigure } from "../charts/figure.js";
import { getJobPath, getJson } from "../lib/api.js";
import { h, setChildren } from "../lib/dom.js";
import { formatDate } from "../lib/format.js";
import { updateQuery } from "../lib/route.js";
import { createSignalSource, debounce } from "../lib/timing.js";
import { getAppliedRate } from "../model/curve.js";
import { getCurves } from "../model/result.js";
import { createActionButton } from "../parts/actions.js";
import {
  formatError,
  renderCard,
  renderEmptyState,
  renderHeading,
  renderStack,
  showError,
} from "../parts/blocks.js";
import { saveExport } from "../parts/downloads.js";
import { buildHistoryPlot, buildSeries, createBandsToggle } from "../parts/history-plot.js";
import { SEARCH_DEBOUNCE_MS } from "../parts/listing.js";
import { getDisplayName } from "../parts/ownership.js";
import { createScaleControls, getRateValues, getScaleAnnotations } from "../parts/scale.js";
import { createLabelEditor } from "./compare-labels.js";
import { createOverlayFiles } from "./overlay-files.js";

/** @typedef {import("../types.js").Job} Job */
/** @typedef {import("../model/curve.js").Curve} Curve */
/** @typedef {import("../model/curve.js").Scale} Scale */
/** @typedef {import("./compare-labels.js").KeyedCurve} KeyedCurve */

const MAX_PICKER_JOBS = 8;
const TSV_FORMAT = { name: "tsv", extension: ".tsv" };

/**
 * A checklist of succeeded jobs. The selected ones stay listed, whatever the search.
 * @param {Map<string, {job: Job}>} selected
 * @param {(id: string) => void} onToggle
 * @param {AbortSignal} signal
 */
function createJobPicker(selected, onToggle, signal) {
  const label = "Search jobs";
  const oninput = debounce(refresh, SEARCH_DEBOUNCE_MS, signal);
  const search = h("input", { type: "search", placeholder: label, "aria-label": label, oninput });
  const list = h("div", { class: "picker" });
  const nextSignal = createSignalSource(signal);

  /** @param {Job} job */
  function renderChoice(job) {
    const checked = selected.has(job.id);
    const checkbox = h("input", { type: "checkbox", checked, onchange: () => onToggle(job.id) });
    const text = h("span", {}, getDisplayName(job), h("small", {}, formatDate(job.created_at)));
    return h("label", { class: "choice two-lines" }, checkbox, text);
  }

  async function refresh() {
    const query = { q: search.value.trim(), state: "succeeded", limit: MAX_PICKER_JOBS };
    try {
      /** @type {{items: Job[]}} */
      const { items } = await getJson("v1/jobs", nextSignal(), query);
      const others = items.filter(({ id, kind }) => !selected.has(id) && kind !== "roh");
      const jobs = [...[...selected.values()].map(({ job }) => job), ...others];
      const none = h("small", {}, "No finished job matches.");
      setChildren(list, jobs.length > 0 ? jobs.map(renderChoice) : none);
    } catch (error) {
      showError(list, error);
    }
  }
  return { element: renderCard("Jobs", search, list), refresh };
}

/**
 * Finds the rates that differ between curves. Returns a warning for each, and a function that
 * appends a curve's own values to its label.
 * @param {Curve[]} curves
 * @param {Scale} scale
 */
function findMixedRates(curves, scale) {
  const isMixed = (/** @type {"mutationRate" | "generationTime"} */ key) =>
    getRateValues(curves, scale, key).length > 1;
  const [hasMixedRates, hasMixedTimes] = [isMixed("mutationRate"), isMixed("generationTime")];
  const warnings = [
    hasMixedRates &&
      `These curves assume different mutation rates; ${scale.mutationRate ? "those that cannot be rescaled need a refit" : "enter one to align them"}.`,
    hasMixedTimes &&
      (scale.years
        ? "These curves assume different generation times; enter one to align them."
        : "These curves have different generation times, so one generation spans different years."),
  ].filter(Boolean);

  /** @param {Curve} curve */
  function annotateLabel(curve) {
    const { label, generationTime } = curve;
    const mutationRate = getAppliedRate(curve, scale, "mutationRate");
    const values = [
      hasMixedRates && mutationRate && `μ = ${mutationRate}`,
      hasMixedTimes && generationTime && `${generationTime} years per generation`,
    ].filter(Boolean);
    return values.length > 0 ? `${label} (${values.join(", ")})` : label;
  }
  return { warning: warnings.join(" "), annotateLabel };
}

/**
 * @param {string} id
 * @param {AbortSignal} signal
 */
async function loadJobCurves(id, signal) {
  /** @type {Job} */
  const job = await getJson(getJobPath(id), signal);
  const name = getDisplayName(job);
  if (job.state !== "succeeded") throw new Error(`“${name}” has no result.`);
  const result = await getJson(`${getJobPath(id)}/result`, signal);
  const curves = getCurves(result, name).map((curve, k) => ({ ...curve, key: `${id}.${k}` }));
  if (curves.length === 0) throw new Error(`“${name}” has no history.`);
  return { job, curves };
}

/** @param {import("../lib/route.js").ViewContext} context */
export async function renderCompareView({ query, signal }) {
  /** @type {Map<string, {job: Job, curves: KeyedCurve[]}>} */
  const loaded = new Map();
  const requestedIds = new Set(query.getAll("job"));
  const errorContainer = renderStack();
  const getJobCurves = () => [...requestedIds].flatMap((id) => loaded.get(id)?.curves ?? []);

  const files = createOverlayFiles(update, signal);
  const getFittedRates = () => (loaded.size > 0 ? getJobCurves() : files.getVisibleCurves());
  const controls = createScaleControls(query, getFittedRates, update);
  const picker = createJobPicker(loaded, toggleJob, signal);
  const labels = createLabelEditor(query, update);
  const figure = createFigure({
    title: "Population histories",
    tall: true,
    signal,
    zoom: controls.zoom,
  });
  const bands = createBandsToggle(query, true, update);
  const tableButton = createActionButton("Table of these jobs", () => {
    const [first, ...others] = requestedIds;
    return saveExport(first, TSV_FORMAT, controls.readScale(), { with: others.join(",") });
  });
  const warning = h("p", { class: "note bad" });
  const empty = renderEmptyState(
    "Nothing to compare yet",
    "Tick some jobs, or add a result of PSMC, MSMC2 or SMC++ from your disk.",
  );

  function update() {
    if (signal.aborted) return;
    const [scale, jobCurves] = [controls.readScale(), getJobCurves()];
    const overlays = files.scaleCurves(scale, jobCurves[0]);
    const curves = labels.applyLabels([...jobCurves, ...overlays.curves]);
    const mixed = findMixedRates(curves, scale);
    empty.hidden = curves.length > 0 || Boolean(overlays.note);
    figure.element.hidden = !empty.hidden;
    tableButton.hidden = jobCurves.length === 0;
    warning.hidden = !mixed.warning;
    warning.textContent = mixed.warning;
    const series = curves.map((curve, k) =>
      buildSeries({ ...bands.applyTo(curve), label: mixed.annotateLabel(curve) }, scale, k),
    );
    figure.show({
      ...buildHistoryPlot(series, scale),
      ...getScaleAnnotations(curves, scale),
      legend: true,
    });
    const notes = [series.some(({ lower }) => lower) && "Bands are 95% intervals.", overlays.note];
    setChildren(figure.note, notes.filter(Boolean).join(" "));
  }

  /** @param {string} id */
  async function loadJob(id) {
    try {
      const entry = await loadJobCurves(id, signal);
      if (requestedIds.has(id)) loaded.set(id, entry);
    } catch (error) {
      if (signal.aborted) return;
      requestedIds.delete(id);
      updateQuery({ job: [...requestedIds] });
      showError(errorContainer, `A job is left out. ${formatError(error)}`);
    }
  }

  /** @param {string} id */
  async function toggleJob(id) {
    loaded.delete(id);
    if (!requestedIds.delete(id)) requestedIds.add(id);
    updateQuery({ job: [...requestedIds] });
    if (requestedIds.has(id)) await loadJob(id);
    update();
  }

  await Promise.all([...requestedIds].map(loadJob));
  await picker.refresh();
  update();
  const scaleCard = renderCard("Scale", controls.element, bands.element);
  const left = renderStack(
    errorContainer,
    empty,
    warning,
    figure.element,
    scaleCard,
    labels.element,
  );
  return [
    renderHeading("Compare", null, tableButton),
    h("div", { class: "with-side" }, left, renderStack(picker.element, files.element)),
  ];
}
