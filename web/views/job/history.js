/** A job's history: the figure, its scale, findings and exports. */

import { createFigure } from "../../charts/figure.js";
import { getJson } from "../../lib/api.js";
import { h, setChildren } from "../../lib/dom.js";
import { buildQuery } from "../../lib/route.js";
import { getCurves, getPopulations, getRates } from "../../model/result.js";
import { renderCard, renderLinkButton, renderStack } from "../../parts/blocks.js";
import { renderExports } from "../../parts/downloads.js";
import { renderFindings } from "../../parts/findings.js";
import { buildHistoryPlot, buildSeries, createBandsToggle } from "../../parts/history-plot.js";
import {
  buildScaleQuery,
  createScaleControls,
  createTimeScale,
  getScaleAnnotations,
} from "../../parts/scale.js";
import { createChangeTest, getChangeMarks, renderAbruptChanges } from "./changes.js";
import { createSplitFigure, getSplitMarks } from "./cross-coalescence.js";
import { createSplitsView } from "./splits.js";

/** With more curves than this, bands are hidden by default. */
const MAX_CURVES_WITH_BANDS = 4;

const FORMATS_IN_MUTATION_UNITS = ["psmc", "msmc2"];

/**
 * @param {import("../../model/curve.js").Curve[]} curves
 * @param {import("../../parts/scale.js").TimeScale} timeScale
 */
function formatCaption([{ informative, lower }, second], { formatTime, unit }) {
  const band = lower ? "Posterior median with its 95% band." : "Posterior median.";
  if (!informative || second) return `${band} A curve is faded where the data say little.`;
  const [from, to] = informative.map(formatTime);
  return `${band} It is faded where the data say little: outside ${from} to ${to} ${unit} ago.`;
}

/** @param {import("../../model/curve.js").Rates} rates */
function describeRescaling({ mutationRate, isRateFixed }) {
  if (!mutationRate) return "This fit is dated by recombination, so it needs no mutation rate.";
  if (isRateFixed)
    return "This fit is also dated by recombination or sample ages, so another mutation rate needs a refit.";
  return "New rates rescale the figure and the exports. Nothing is refitted.";
}

/**
 * @param {string} name of an export format
 * @param {import("../../types.js").Result} result
 */
function isFormatAvailable(name, result) {
  if (name === "newick") return Boolean(result.tree);
  // Without splits, the SVG export would only be a second version of the figure's own.
  if (name === "splits" || name === "svg") return Boolean(result.splits?.length);
  return Boolean(result.spec.mutation_rate) || !FORMATS_IN_MUTATION_UNITS.includes(name);
}

/** @type {import("../job.js").Tab["render"]} */
export async function renderHistoryTab({ query, signal }, job, result) {
  /** @type {{items: import("../../types.js").Format[]}} */
  const { items: allFormats } = await getJson("v1/formats", signal);
  const formats = allFormats.filter(({ name }) => isFormatAvailable(name, result));
  const rates = getRates(result);
  const curves = getCurves(result, "");
  const cross = result.cross_coalescence;

  const controls = createScaleControls(query, () => [rates], update, {
    hasMutationRate: Boolean(rates.mutationRate),
  });
  const getTimeScale = () => createTimeScale(rates, controls.readScale());
  const bands = createBandsToggle(query, curves.length <= MAX_CURVES_WITH_BANDS, update);
  const figure = createFigure({
    title: "Population history",
    tall: true,
    signal,
    zoom: controls.zoom,
  });
  const splitViews = [cross && createSplitFigure(cross, signal), createSplitsView(result, signal)];
  const changeTest = result.populations
    ? undefined
    : createChangeTest(job.id, result, getTimeScale, signal);
  const [findings, changes] = [renderStack(), renderStack()];
  const compareLink = renderLinkButton("Compare with other curves", "");

  function update() {
    const [scale, timeScale] = [controls.readScale(), getTimeScale()];
    const annotations = getScaleAnnotations([rates], scale);
    const visibleCurves = curves.map(bands.applyTo);
    const series = visibleCurves.map((curve, k) => buildSeries(curve, scale, k));
    const changeMarks = result.populations ? [] : getChangeMarks(result.history, timeScale);
    const marks = cross ? getSplitMarks(cross, timeScale) : changeMarks;
    figure.show({ ...buildHistoryPlot(series, scale), ...annotations, marks });
    setChildren(figure.note, formatCaption(visibleCurves, timeScale));
    setChildren(findings, renderFindings(result.findings, timeScale));
    setChildren(changes, renderAbruptChanges(getPopulations(result), timeScale));
    for (const view of splitViews) view?.update(scale, timeScale, annotations);
    changeTest?.update();
    compareLink.href = `#/compare${buildQuery({ job: job.id, ...buildScaleQuery(scale) })}`;
  }
  update();

  const hint = h("small", {}, describeRescaling(rates));
  return h(
    "div",
    { class: "with-side figure-first" },
    renderStack(
      figure.element,
      splitViews.map((view) => view?.element),
    ),
    renderStack(
      renderCard("Scale", controls.element, curves.length > 1 && bands.element, hint),
      renderExports(
        job,
        formats,
        controls.readScale,
        getPopulations(result).map(({ name }) => name),
      ),
      compareLink,
    ),
    renderStack(findings, changes, changeTest?.element),
  );
}
