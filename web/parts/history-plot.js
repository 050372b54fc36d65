/** Histories on log-log axes, from results or from files. */

import { getLogRange } from "../charts/axes.js";
import { h } from "../lib/dom.js";
import { formatNumber } from "../lib/format.js";
import { updateQuery } from "../lib/route.js";
import { getScaleFactors, interpolateAt, scaleValues } from "../model/curve.js";
import { getTimeUnit } from "./scale.js";

/** @typedef {import("../model/curve.js").Curve} Curve */
/** @typedef {import("../model/curve.js").Scale} Scale */
/** @typedef {import("../charts/plot.js").Series} Series */

/** The width of the y axis in each figure over time, so that their x axes align. */
export const GUTTER_PX = 88;

/**
 * @param {Scale} scale
 * @param {number[]} shown every time that is drawn
 */
export function buildTimeAxis(scale, shown) {
  const unit = getTimeUnit(scale);
  const all = getLogRange(shown, 1);
  const requested = all.map((end, k) => scale.period?.[k] ?? end);
  return {
    title: scale.years ? "Years ago" : "Generations ago",
    log: true,
    range: requested[0] < requested[1] ? requested : all,
    describe: (/** @type {number} */ time) => `${formatNumber(time)} ${unit} ago`,
  };
}

/**
 * @param {Curve} curve
 * @param {Scale} scale
 * @param {number} colour
 * @returns {Series}
 */
export function buildSeries(curve, scale, colour) {
  const { size, time } = getScaleFactors(curve, scale);
  return {
    label: curve.label,
    colour,
    style: curve.steps ? "steps" : "line",
    x: scaleValues(curve.generations, time),
    y: scaleValues(curve.median, size),
    lower: curve.lower && scaleValues(curve.lower, size),
    upper: curve.upper && scaleValues(curve.upper, size),
    informativeRange: curve.informative && scaleValues(curve.informative, time),
  };
}

/**
 * The sizes that the y axis must include. Outside the informative range, a band may be clipped.
 * @param {Series} series
 * @param {number[]} period
 */
function getVisibleSizes(
  { x, y, lower, upper, informativeRange: trusted = [0, Infinity], style },
  [from, to],
) {
  /**
   * @param {Series["y"] | undefined} sizes
   * @param {number[]} ends
   */
  const getSizesBetween = (sizes = [], ends) => [
    ...sizes.filter((_, k) => x[k] >= ends[0] && x[k] <= ends[1]),
    ...ends.map((at) => interpolateAt(x, sizes, at, style === "steps")),
  ];
  const solid = [Math.max(from, trusted[0]), Math.min(to, trusted[1])];
  return [
    ...getSizesBetween(y, [from, to]),
    ...getSizesBetween(lower, solid),
    ...getSizesBetween(upper, solid),
  ];
}

/**
 * @param {Series[]} series
 * @param {Scale} scale
 * @returns {import("../charts/plot.js").Plot}
 */
export function buildHistoryPlot(series, scale) {
  const x = buildTimeAxis(
    scale,
    series.flatMap((item) => item.x),
  );
  const range = getLogRange(
    series.flatMap((item) => getVisibleSizes(item, x.range)),
    1.3,
  );
  return {
    x,
    y: { title: "Effective population size", log: true, range, width: GUTTER_PX },
    series,
  };
}

/**
 * A checkbox that shows or hides the curves' bands. Its state is stored in the URL.
 * @param {URLSearchParams} query
 * @param {boolean} isOnByDefault
 * @param {() => void} onChange
 */
export function createBandsToggle(query, isOnByDefault, onChange) {
  const checked = query.has("bands") ? query.get("bands") !== "no" : isOnByDefault;
  const checkbox = h("input", { type: "checkbox", checked });
  checkbox.addEventListener("change", () => {
    updateQuery({ bands: checkbox.checked ? "yes" : "no" });
    onChange();
  });
  return {
    element: h("label", { class: "choice" }, checkbox, "Show the bands"),
    /** @type {(curve: Curve) => Curve} */
    applyTo: (curve) =>
      checkbox.checked ? curve : { ...curve, lower: undefined, upper: undefined },
  };
}
