/** Interpolation and rescaling of histories. */

/**
 * @typedef {object} Curve a history in generations and diploid individuals
 * @property {string} label
 * @property {number[]} generations
 * @property {number[]} median
 * @property {number[]} [lower]
 * @property {number[]} [upper]
 * @property {number[]} [informative] the range of generations that the data inform
 * @property {boolean} [steps] each size holds until the next time
 * @property {boolean} [inMutations] times and sizes are still multiplied by the mutation rate
 * @property {number} [mutationRate] the rate at which it was scaled, if known
 * @property {boolean} [isRateFixed] another mutation rate needs a refit, so none is applied
 * @property {number} [generationTime] in years
 */

/**
 * The last index whose x is at most `at`, or -1.
 * @param {number[]} x increasing
 * @param {number} at
 */
function findIndexBelow(x, at) {
  return x.findLastIndex((value) => value <= at);
}

/**
 * @param {number[]} x increasing
 * @param {number} at
 */
export function findNearestIndex(x, at) {
  const k = Math.max(findIndexBelow(x, at), 0);
  return x[k + 1] - at < at - x[k] ? k + 1 : k;
}

/**
 * y at `at`, interpolated log-log, or as a step function if `steps`; null outside the curve.
 * @param {number[]} x
 * @param {(number | null)[]} y
 * @param {number} at
 */
export function interpolateAt(x, y, at, steps = false) {
  const k = findIndexBelow(x, at);
  if (at === x[k]) return y[k];
  const [before, after] = [y[k], y[k + 1]];
  if (before == null || after == null) return null;
  if (steps) return before;
  return before * (after / before) ** (Math.log(at / x[k]) / Math.log(x[k + 1] / x[k]));
}

/**
 * y at `at`, linear in ln x between points; null outside the curve.
 * @param {number[]} x
 * @param {(number | null)[]} y
 * @param {number} at
 */
export function interpolateLinearAt(x, y, at) {
  const k = findIndexBelow(x, at);
  if (at === x[k]) return y[k];
  const [before, after] = [y[k], y[k + 1]];
  if (before == null || after == null) return null;
  return before + ((after - before) * Math.log(at / x[k])) / Math.log(x[k + 1] / x[k]);
}

/** @typedef {Pick<Curve, "mutationRate" | "generationTime" | "isRateFixed">} Rates */

/**
 * @typedef {object} Scale the units that the user has selected
 * @property {number} [mutationRate] if undefined, each curve keeps its fitted rate
 * @property {number} [generationTime] likewise
 * @property {boolean} years
 * @property {(number | undefined)[]} [period] the first and last times to show, in those units
 * @property {string} [error] set while a typed rate is invalid, and so is not applied
 */

/**
 * The value of one rate at which a curve is shown; undefined if the curve does not depend on it.
 * @param {Rates} rates
 * @param {Scale} scale
 * @param {"mutationRate" | "generationTime"} key
 */
export function getAppliedRate(rates, scale, key) {
  const isFixed = key === "mutationRate" && (rates.isRateFixed || !rates.mutationRate);
  return isFixed ? rates[key] : (scale[key] ?? rates[key]);
}

/**
 * The factors for a curve's sizes and times. The data determine only μN and μt, so both scale as 1/μ.
 * @param {Rates} rates
 * @param {Scale} scale
 */
export function getScaleFactors(rates, scale) {
  const size = (rates.mutationRate ?? 1) / (getAppliedRate(rates, scale, "mutationRate") ?? 1);
  const perGeneration = scale.years ? (scale.generationTime ?? rates.generationTime ?? NaN) : 1;
  return { size, time: size * perGeneration };
}

/**
 * @param {number[]} values
 * @param {number} factor
 */
export function scaleValues(values, factor) {
  return values.map((value) => value * factor);
}

/**
 * The mean of each value and up to `radius` on either side, skipping nulls.
 * @param {(number | null)[]} values
 * @param {number} radius
 */
export function computeRunningMean(values, radius) {
  const [sums, counts] = [[0], [0]];
  values.forEach((value, k) => {
    sums.push(sums[k] + (value ?? 0));
    counts.push(counts[k] + Number(value !== null));
  });
  return values.map((_, k) => {
    const [from, to] = [Math.max(k - radius, 0), Math.min(k + radius + 1, values.length)];
    return (sums[to] - sums[from]) / (counts[to] - counts[from]);
  });
}
