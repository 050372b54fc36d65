/** The cross-coalescence rate and split time of two populations. */

import { createFigure } from "../../charts/figure.js";
import { h, setChildren } from "../../lib/dom.js";
import { formatNumber, formatProbability } from "../../lib/format.js";
import { scaleValues } from "../../model/curve.js";
import { renderFacts } from "../../parts/blocks.js";
import { buildTimeAxis, GUTTER_PX } from "../../parts/history-plot.js";

/** @typedef {import("../../types.js").CrossCoalescence} CrossCoalescence */
/** @typedef {import("../../parts/scale.js").TimeScale} TimeScale */

/** The service dates a split only at this probability or more, and with F_ST above zero. */
const MIN_SPLIT_PROBABILITY = 0.95;

const CAPTION =
  "Near 1 the two are one population, and near 0 they are apart. " +
  "The split is where the rate crosses one half.";

/**
 * @param {CrossCoalescence} cross
 * @param {TimeScale} timeScale
 * @returns {import("../../charts/plot.js").Mark[]}
 */
export function getSplitMarks({ split_generations: split }, { time }) {
  if (!split) return [];
  const span = scaleValues([split.lower, split.upper], time);
  return [{ axis: "x", at: split.median * time, label: "split", span }];
}

/**
 * @param {CrossCoalescence} cross
 * @param {TimeScale} timeScale
 */
function renderSplitFacts(cross, { formatTime, unit }) {
  const { split_generations: split, split_probability: probability } = cross;
  const fst = ["FST", formatNumber(cross.fst)];
  if (!split) return renderFacts([["Split", ...describeMissingSplit(probability)], fst]);
  const interval = `95%: ${formatTime(split.lower)} to ${formatTime(split.upper)}`;
  return renderFacts([
    [`Split, ${unit} ago`, formatTime(split.median), interval],
    ["Probability of a split", formatProbability(probability)],
    ["Of gene flow after it", formatProbability(cross.gene_flow_probability)],
    fst,
  ]);
}

/**
 * The verdict and its reason, for a pair with no split time.
 * @param {number} probability of a split, from the curves alone
 */
export function describeMissingSplit(probability) {
  if (probability >= MIN_SPLIT_PROBABILITY)
    return ["Inconclusive", "The curves suggest one, but FST is within noise of zero."];
  const verdict = probability >= 0.5 ? "Inconclusive" : "None found";
  return [verdict, `Its probability is ${formatProbability(probability)}; a date needs 95%.`];
}

/**
 * @param {CrossCoalescence} cross
 * @param {AbortSignal} signal
 */
export function createSplitFigure(cross, signal) {
  const { element, show } = createFigure({ title: "Cross-coalescence", caption: CAPTION, signal });
  const summary = h("div");
  element.firstChild?.after(summary);

  /**
   * @param {import("../../model/curve.js").Scale} scale
   * @param {TimeScale} timeScale
   * @param {Partial<import("../../charts/plot.js").Plot>} annotations
   */
  function update(scale, timeScale, annotations) {
    const { median: y, lower, upper } = cross;
    const x = scaleValues(cross.generations, timeScale.time);
    setChildren(summary, renderSplitFacts(cross, timeScale));
    show({
      ...annotations,
      x: buildTimeAxis(scale, x),
      y: { title: "Relative rate", range: [0, Math.max(1.1, ...y)], width: GUTTER_PX },
      series: [{ label: "Relative rate", colour: 2, x, y, lower, upper }],
      marks: getSplitMarks(cross, timeScale),
    });
  }
  return { element, update };
}
