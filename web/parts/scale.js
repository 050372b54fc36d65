/** The units of a figure: generations or years, and the rates that define them. */

import { h } from "../lib/dom.js";
import { formatNumber } from "../lib/format.js";
import { updateQuery } from "../lib/route.js";
import { getAppliedRate, getScaleFactors } from "../model/curve.js";
import { createField, createPositiveField, createSegmentedControl } from "./fields.js";

/** @typedef {import("../model/curve.js").Scale} Scale */
/** @typedef {import("../model/curve.js").Rates} Rates */
/** @typedef {ReturnType<typeof createTimeScale>} TimeScale */

const TIME_UNITS = [
  ["generations", "Generations"],
  ["years", "Years"],
];

/** A larger value is incomplete input, such as 1.2 while typing 1.2e-8. */
const MAX_MUTATION_RATE = 1e-4;

const REFIT_NEEDED = "No single factor rescales this fit. Use “Run again…” with the new rate.";
const INVALID_SCALE = "Correct the rate that is marked first: the figure does not use it.";

/** @param {Scale} scale */
export function getTimeUnit({ years }) {
  return years ? "years" : "generations";
}

/**
 * Converts and formats one result's times at a scale.
 * @param {Rates} rates those of the result
 * @param {Scale} scale
 */
export function createTimeScale(rates, scale) {
  const { time } = getScaleFactors(rates, scale);
  const formatTime = (/** @type {number} */ generations) => formatNumber(generations * time);
  const formatEstimate = (/** @type {import("../types.js").Estimate} */ { median, lower, upper }) =>
    `${formatTime(median)} (${formatTime(lower)} to ${formatTime(upper)})`;
  return { time, unit: getTimeUnit(scale), formatTime, formatEstimate };
}

/**
 * The distinct values of one rate that apply at a scale.
 * @param {Rates[]} fitted
 * @param {Scale} scale
 * @param {"mutationRate" | "generationTime"} key
 */
export function getRateValues(fitted, scale, key) {
  return [...new Set(fitted.flatMap((rates) => getAppliedRate(rates, scale, key) ?? []))];
}

/**
 * The members of a plot that record its scale, and block its export while the scale is invalid.
 * @param {Rates[]} fitted
 * @param {Scale} scale
 */
export function getScaleAnnotations(fitted, scale) {
  const mutationRates = getRateValues(fitted, scale, "mutationRate").join(", ");
  const generationTimes = getRateValues(fitted, scale, "generationTime").join(", ");
  const parts = [
    mutationRates && `Mutation rate ${mutationRates} per base per generation`,
    scale.years && `${generationTimes} years per generation`,
  ];
  return { footnote: parts.filter(Boolean).join("; "), exportError: scale.error };
}

/**
 * The two ends of the visible period; a blank one defaults to the extent of the curves.
 * @param {URLSearchParams} query
 */
function createPeriodControls(query) {
  const ends = [
    ["Show from", "from"],
    ["Back to", "to"],
  ].map(([label, key]) =>
    createPositiveField(label, { value: query.get(key), placeholder: "all" }),
  );
  function readPeriod() {
    const [from, to] = ends.map((end) => end.readValue());
    if (!from || !to || from < to) return [from, to];
    ends[1].setError("Enter an older time.");
    return [];
  }
  /** @param {number[]} times empty clears both */
  const setPeriod = (times) =>
    ends.forEach(
      ({ input }, k) => (input.value = times[k] ? String(Number(times[k].toPrecision(4))) : ""),
    );
  const element = h(
    "div",
    { class: "pair" },
    ends.map((end) => end.element),
  );
  return { element, readPeriod, setPeriod };
}

/**
 * @param {URLSearchParams} query holds the initial settings
 * @param {() => Rates[]} getFittedRates the rates of what is shown, which apply if a field is blank
 * @param {() => void} onChange
 * @param {{hasPeriod?: boolean, hasMutationRate?: boolean}} [options] which fields are shown
 */
export function createScaleControls(query, getFittedRates, onChange, options) {
  const { hasPeriod = true, hasMutationRate = true } = options ?? {};
  const unit = createSegmentedControl(TIME_UNITS, query.get("time") ?? "generations");
  const rate = createPositiveField("Mutation rate", { value: query.get("mutation_rate") });
  const years = createPositiveField("Years per generation", {
    value: query.get("generation_time"),
  });
  const period = createPeriodControls(query);
  period.element.hidden = !hasPeriod;
  rate.element.hidden = !hasMutationRate;
  const isYearsSelected = () => unit.getValue() === "years";

  /** @param {"mutationRate" | "generationTime"} key */
  function formatPlaceholder(key) {
    const values = getRateValues(getFittedRates(), { years: false }, key);
    const isPartial = key === "generationTime" && getFittedRates().some((rates) => !rates[key]);
    if (isPartial) return "";
    return values.length > 1 ? "each as fitted" : String(values[0] ?? "");
  }

  /** @returns {Scale} */
  function readScale() {
    rate.input.placeholder = formatPlaceholder("mutationRate");
    years.input.placeholder = formatPlaceholder("generationTime");
    let mutationRate = hasMutationRate ? rate.readValue() : undefined;
    if (mutationRate && mutationRate > MAX_MUTATION_RATE) {
      rate.setError("Give it per base per generation, such as 1.2e-8.");
      mutationRate = undefined;
    }
    const needsRefit = (/** @type {Rates} */ rates) =>
      rates.isRateFixed && rates.mutationRate !== mutationRate;
    if (mutationRate && getFittedRates().length > 0 && getFittedRates().every(needsRefit)) {
      rate.setError(REFIT_NEEDED);
      mutationRate = undefined;
    }
    const generationTime = years.readValue();
    const isInvalid = rate.hasError() || years.hasError();
    const canShowYears =
      Boolean(generationTime) || getFittedRates().every((rates) => rates.generationTime);
    if (isYearsSelected() && !canShowYears && !years.hasError())
      years.setError("Enter this to see years.");
    return {
      mutationRate,
      generationTime,
      years: isYearsSelected() && canShowYears,
      period: period.readPeriod(),
      error: isInvalid ? INVALID_SCALE : undefined,
    };
  }

  function onInput() {
    updateQuery(buildScaleQuery({ ...readScale(), years: isYearsSelected() }));
    onChange();
  }

  /**
   * @param {number[]} ends as fractions of the axis
   * @param {import("../charts/plot.js").Plot} plot
   */
  function zoom(ends, { x: { range: [from, to] = [] } }) {
    const isZoomOut = ends[1] - ends[0] > 1;
    period.setPeriod(isZoomOut ? [] : ends.map((fraction) => from * (to / from) ** fraction));
    onInput();
  }

  unit.element.addEventListener("input", () => {
    period.setPeriod([]);
    if (isYearsSelected() && !readScale().years) years.input.focus();
  });
  const fields = [createField("Time in", unit.element), rate, years, period].map(
    ({ element }) => element,
  );
  return { element: h("div", { class: "scale", oninput: onInput }, fields), readScale, zoom };
}

/**
 * A scale as the query of a route.
 * @param {Scale} scale
 */
export function buildScaleQuery(scale) {
  const [from, to] = scale.period ?? [];
  return { ...buildRescaleQuery(scale), time: scale.years ? "years" : null, from, to };
}

/**
 * A scale as the API's query parameters.
 * @param {Scale} scale
 */
export function buildRescaleQuery({ mutationRate, generationTime }) {
  return { mutation_rate: mutationRate, generation_time: generationTime };
}
