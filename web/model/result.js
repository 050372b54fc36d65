/** Reading a result document. */

/** @typedef {import("../types.js").Result} Result */

/**
 * Its populations; a single population has the name "".
 * @param {Result} result
 * @returns {import("../types.js").Population[]}
 */
export function getPopulations(result) {
  return result.populations ?? (result.history ? [{ ...result, name: "" }] : []);
}

/**
 * Linkage disequilibrium and run lengths date events by recombination. Alone, they make a result
 * independent of the mutation rate; together with the other terms, they prevent rescaling, as
 * do sample ages.
 * @param {Result} result
 * @returns {import("./curve.js").Rates}
 */
export function getRates(result) {
  const clocks = getPopulations(result).map(({ fit }) => fit?.linkage?.clock);
  const usesMutationRate = !result.roh && !clocks.includes("recombination");
  return {
    mutationRate: usesMutationRate ? result.spec.mutation_rate : undefined,
    isRateFixed:
      clocks.includes("both") || result.findings.some(({ code }) => code === "sample_ages"),
    generationTime: result.spec.generation_time,
  };
}

/**
 * The history of each population.
 * @param {Result} result
 * @param {string} label
 * @returns {import("./curve.js").Curve[]}
 */
export function getCurves(result, label) {
  return getPopulations(result).map((population) => {
    const range = population.informative_generations ?? result.informative_generations;
    return {
      ...population.history,
      ...getRates(result),
      label: [label, population.name].filter(Boolean).join(": ") || "Median",
      informative: range && [range.from, range.to],
    };
  });
}

const NUMBER_PATTERN = String.raw`\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]?\d+)?`;
const TIME_PATTERN = new RegExp(
  `(?:(${NUMBER_PATTERN})( to | and ))?(${NUMBER_PATTERN}) generations`,
  "g",
);

/**
 * Converts each "N generations" and "N to M generations" in a finding's message.
 * @param {string} message
 * @param {{time: number, unit: string, formatTime: (generations: number) => string}} timeScale
 */
export function rescaleTimes(message, { time, unit, formatTime }) {
  if (time === 1) return message;
  const convert = (/** @type {string} */ text) => formatTime(Number(text.replaceAll(",", "")));
  return message.replace(
    TIME_PATTERN,
    (_, first, conjunction, last) =>
      `${first ? convert(first) + conjunction : ""}${convert(last)} ${unit}`,
  );
}

/**
 * In stored results that predate the observation model, training with `feedback` moved the history
 * far from the abrupt changes that were found before it, so they do not describe it.
 * @param {Result} result
 * @returns {Result}
 */
export function removeStaleChanges(result) {
  return result.spec.feedback && !result.observation
    ? { ...result, history: { ...result.history, changes: undefined } }
    : result;
}
