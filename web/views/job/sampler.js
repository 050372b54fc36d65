/** Diagnostics of the tempering sampler. */

import { createFigure } from "../../charts/figure.js";
import { h } from "../../lib/dom.js";
import { formatCount, formatPercent } from "../../lib/format.js";
import { getPopulations } from "../../model/result.js";
import { renderCard, renderFacts, renderLinkButton, renderRow } from "../../parts/blocks.js";
import { renderPerPopulation } from "./per-population.js";

/** @typedef {import("../../types.js").Sampling} Sampling */
/** @typedef {import("../../charts/plot.js").Plot} Plot */
/** @typedef {import("../../charts/plot.js").Series} Series */

const PHASES = { warmup: "Warm-up", stationary: "Stationary" };
const FRACTION_AXIS = { title: "Share", range: [0, 1], describe: formatPercent };

/**
 * G in each phase, and the line that forecast its renewal.
 * @param {Sampling} sampling
 * @returns {Plot}
 */
function buildRenewalPlot({ phases, renewal_threshold: threshold }) {
  const floorValue = threshold / 3; // replaces zero, which a log axis cannot show
  const series = phases.flatMap((phase, colour) => {
    const y = phase.ladder_old.map((fraction) => Math.max(fraction, floorValue));
    /** @type {Series[]} */
    const lines = [{ label: PHASES[phase.name], colour, x: phase.rounds, y }];
    const { predicted_renewal_rounds: end, decay_rounds: decay } = phase;
    if (end === null || decay === null) return lines;
    const x = [Math.max(end + decay * Math.log(threshold), 0), end];
    const forecast = x.map((round) => threshold * Math.exp((end - round) / decay));
    return lines.concat({ label: "Forecast", colour, style: "dashed", x, y: forecast });
  });
  return {
    x: { title: "Round", isInteger: true },
    y: { title: "Share not yet replaced", log: true, range: [floorValue, 1] },
    series,
    marks: [{ axis: "y", at: threshold, label: "renewed" }],
  };
}

/**
 * Some fields of each rung or link, from the bottom of the ladder.
 * @param {Record<string, number>[]} items
 * @param {string} step "Rung" or "Link"
 * @param {import("../../charts/axes.js").Axis} y
 * @param {Record<string, string>} labels by field
 * @returns {Plot}
 */
function buildLadderPlot(items, step, y, labels) {
  return {
    x: { title: step, isInteger: true, range: [0.5, items.length + 0.5] },
    y,
    series: Object.entries(labels).map(([name, label], colour) => ({
      label,
      colour,
      style: "linked",
      x: items.map((_, k) => k + 1),
      y: items.map((item) => item[name]),
    })),
  };
}

/**
 * Title, caption and plot of each figure.
 * @param {Sampling} sampling
 * @returns {[string, string, Plot | false][]}
 */
function buildPanels(sampling) {
  const { links, rungs } = sampling;
  const quantiles = { q50: "median", q10: "10th centile" };
  const mobilities = Object.entries(quantiles).flatMap(([quantile, label]) => [
    [`acceptance_down_${quantile}`, `Down, ${label}`],
    [`acceptance_up_${quantile}`, `Up, ${label}`],
  ]);
  return [
    [
      "Renewal",
      "Sampling stops once fresh draws have replaced the ladder twice. Dashes are the forecast.",
      buildRenewalPlot(sampling),
    ],
    [
      "Acceptance",
      "Swaps accepted between neighbouring rungs. A link near zero cuts the ladder in two.",
      buildLadderPlot(links, "Link", FRACTION_AXIS, { acceptance: "Accepted" }),
    ],
    [
      "Age",
      "Rounds since a configuration was drawn. A tail far above the median means some are stuck.",
      buildLadderPlot(
        rungs,
        "Rung",
        { title: "Rounds" },
        { age_median: "Median", age_q99: "99th centile" },
      ),
    ],
    [
      "Flow",
      "Configurations that have reached the top rung. It should climb from 0 to 1.",
      buildLadderPlot(rungs, "Rung", FRACTION_AXIS, { flow: "Reached the top" }),
    ],
    [
      "Mobility",
      "The chance that one configuration can cross a link. Those near zero are trapped.",
      links.some((link) => "mean_acceptance" in link) &&
        buildLadderPlot(links, "Link", FRACTION_AXIS, Object.fromEntries(mobilities)),
    ],
  ];
}

/**
 * @param {Sampling} sampling
 * @param {string} name of the population
 * @param {string} id of the job
 * @param {AbortSignal} signal
 */
function renderSampling(sampling, name, id, signal) {
  const figures = buildPanels(sampling).map(([title, caption, plot]) => {
    if (plot) return createFigure({ title, caption, plot, signal }).element;
    const rerun = renderLinkButton(
      "Run again with full diagnostics",
      `#/new?from=${id}&diagnostics=full`,
    );
    return renderCard(
      title,
      h("p", { class: "muted" }, "Only full diagnostics measure it."),
      renderRow(rerun),
    );
  });
  const verdict = h("p", { class: sampling.renewed ? "note" : "note bad" }, sampling.verdict);
  const summary = renderFacts([
    ["Rungs", formatCount(sampling.replicas)],
    ["Chains on each", formatCount(sampling.chains)],
    ["Rounds", formatCount(sampling.rounds)],
    ["Lowest acceptance", formatPercent(sampling.acceptance_min)],
    ["Recoveries", formatCount(sampling.recoveries)],
  ]);
  const diagnosis = sampling.diagnosis && h("p", {}, sampling.diagnosis.message);
  return [renderCard(name, verdict, diagnosis, summary), h("div", { class: "columns" }, figures)];
}

/** @type {import("../job.js").Tab["render"]} */
export function renderSamplerTab(context, job, result) {
  const populations = getPopulations(result).filter(({ sampling }) => sampling);
  return renderPerPopulation(context, populations, ({ name, sampling }, signal) =>
    sampling ? renderSampling(sampling, name, job.id, signal) : [],
  );
}
