/** How well the fitted history explains the data, and the errors estimated in the calls. */

import { getLogRange } from "../../charts/axes.js";
import { createFigure } from "../../charts/figure.js";
import { NEUTRAL } from "../../charts/palette.js";
import { h } from "../../lib/dom.js";
import { formatCount, formatNumber } from "../../lib/format.js";
import { getPopulations } from "../../model/result.js";
import { renderCard, renderFacts } from "../../parts/blocks.js";
import { renderPerPopulation } from "./per-population.js";

/** @typedef {import("../../types.js").Check} Check */
/** @typedef {import("../../charts/plot.js").Plot} Plot */

/** Below this expected count, a ratio is mostly sampling noise. */
const MIN_EXPECTED_COUNT = 20;

const Z_95 = 1.96;

const CHECKS = /** @type {const} */ ([
  {
    name: "spectrum",
    title: "Frequency spectrum",
    x: "Copies of the minor allele",
    y: "Sites for each count",
    caption: "Too few rare alleles suggest a filter; too many, errors in the calls.",
    minExpected: MIN_EXPECTED_COUNT,
  },
  {
    name: "distances",
    title: "Distances between heterozygous sites",
    x: "Distance in called bases",
    y: "Gaps in each class",
    caption:
      "Extra short gaps suggest mapping errors; extra long ones, inbreeding or a missing mask.",
    minExpected: MIN_EXPECTED_COUNT,
  },
  {
    name: "linkage",
    title: "Linkage disequilibrium",
    x: "Distance between sites (cM)",
    y: "Linkage disequilibrium",
    caption:
      "Distant sites inform the most recent times, and are the noisiest. A steady excess there suggests structure or migrants.",
    minExpected: 0,
  },
]);

/**
 * The range of ratios that sampling noise explains; empty if the check has no standard errors.
 * @param {Check} check
 * @param {number[]} x
 * @param {(number | null)[]} ratio the band is omitted where it is null
 * @returns {Plot["series"]}
 */
function buildNoiseBand({ expected, standard_error: errors }, x, ratio) {
  if (!errors?.some(Boolean)) return [];
  const [lower, y, upper] = [-Z_95, 0, Z_95].map((z) =>
    ratio.map((value, k) => (value === null ? null : 1 + (z * errors[k]) / expected[k])),
  );
  return [{ label: "Sampling noise (95%)", colour: 0, style: "thin", x, y, lower, upper }];
}

/**
 * One figure of the observed and expected values, and one of their ratio.
 * @param {Check} check
 * @param {(typeof CHECKS)[number]} definition
 * @param {string} population
 * @param {AbortSignal} signal
 */
function renderCheckFigures(check, definition, population, signal) {
  const { from, to, observed, expected, first_used: firstUsed } = check;
  const { name, title, caption, minExpected } = definition;
  const x = from.map((start, k) => Math.sqrt((start || Number(to[k]) / 4) * (to[k] ?? 2 * start)));
  const axis = { title: definition.x, log: true, range: getLogRange(x, 1.15) };
  // The spectrum pools its higher counts into classes of unequal width.
  const getClassWidth = (/** @type {number} */ k) =>
    name === "spectrum" ? Number(to[k]) - from[k] + 1 : 1;
  const [observedY, expectedY] = [observed, expected].map((values) =>
    values.map((value, k) => (value > 0 ? value / getClassWidth(k) : null)),
  );
  const ratio = observed.map((value, k) =>
    expected[k] > minExpected ? value / expected[k] : null,
  );
  const visibleExpected = expectedY.filter((value) => Number(value) >= Math.min(minExpected, 1));

  /** @type {Plot} */
  const valuesPlot = {
    x: axis,
    y: { title: definition.y, log: true, range: getLogRange([...observedY, ...visibleExpected]) },
    series: [
      { label: "Observed", colour: NEUTRAL, style: "points", x, y: observedY },
      { label: "Expected", colour: 0, x, y: expectedY },
    ],
    marks: firstUsed ? [{ axis: "x", at: from[firstUsed] - 0.5, label: "fitted from here" }] : [],
    subject: population,
  };
  /** @type {Plot} */
  const ratioPlot = {
    x: axis,
    y: {
      title: "Observed / expected",
      range: [Math.min(0, ...ratio.map(Number)), Math.max(2, ...ratio.map(Number))],
    },
    series: [
      { label: "Ratio", colour: NEUTRAL, style: "linked", x, y: ratio },
      ...buildNoiseBand(check, x, ratio),
    ],
    marks: [{ axis: "y", at: 1, label: "" }],
    subject: population,
  };
  const valuesCaption = "Points are the data, and the line is what the history predicts.";
  return h(
    "div",
    { class: "columns" },
    createFigure({ title, plot: valuesPlot, caption: valuesCaption, signal }).element,
    createFigure({ title: `${title}: ratio`, plot: ratioPlot, caption, signal }).element,
  );
}

/** @param {import("../../types.js").Fit} fit */
function renderFitFacts(fit) {
  const hasPairs = fit.pairs > 0;
  return renderFacts([
    ["Converged", fit.converged ? "Yes" : "No", hasPairs ? `in ${fit.passes} passes` : ""],
    fit.linkage && ["Individuals in the LD term", formatCount(fit.linkage.individuals)],
    hasPairs && ["Pairs of haplotypes", formatCount(fit.pairs)],
    hasPairs && ["Weight of each", formatNumber(fit.pair_weight), "below 1 where pairs overlap"],
    hasPairs && ["Recombination rate", formatNumber(fit.recombination_rate), "effective, per base"],
  ]);
}

/** Each estimate of `observation`: its label, and the factor and unit with which it is shown. */
const OBSERVATION_FIELDS = /** @type {const} */ ([
  ["false_heterozygote_rate", "False heterozygotes", 1e6, " per Mb"],
  ["multinucleotide_fraction", "Multinucleotide mutations", 100, "%"],
  ["collapsed_repeat_fraction", "Collapsed repeats", 100, "%"],
  ["uncallable_fraction", "Uncallable bases", 100, "%"],
]);

/** @param {import("../../types.js").Observation} observation */
function renderObservation(observation) {
  const facts = OBSERVATION_FIELDS.map(([name, label, factor, unit]) => {
    const estimate = observation[name];
    if (!estimate?.upper) return [label, "Not modelled"];
    const [median, lower, upper] = [estimate.median, estimate.lower, estimate.upper].map((value) =>
      formatNumber(value * factor),
    );
    return [label, median + unit, `95%: ${lower} to ${upper}`];
  });
  const note = h(
    "small",
    {},
    "These were estimated with the history, which is corrected for them.",
  );
  return renderCard("Errors in the calls", renderFacts(facts), note);
}

/** @type {import("../job.js").Tab["render"]} */
export function renderChecksTab(context, _job, result) {
  return renderPerPopulation(
    context,
    getPopulations(result),
    ({ name, fit, checks, observation }, signal) => [
      fit && renderCard(name, renderFitFacts(fit)),
      observation && renderObservation(observation),
      ...CHECKS.map((definition) => {
        const check = checks?.[definition.name];
        return (
          check && check.from.length > 0 && renderCheckFigures(check, definition, name, signal)
        );
      }),
    ],
  );
}
