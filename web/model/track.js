/** Operations on a binned table. */

/** @typedef {import("../types.js").Bins} Bins */

/** A longer interval with no site is a gap in the data, and stays blank. */
const MAX_FILLED_GAP_BP = 50_000;

/**
 * For each bin, the index of the bin whose values it shows.
 * @param {Bins} values
 * @param {number[]} edges
 */
function findSourceBins(values, edges) {
  const sourceBins = values.map((_, k) => k);
  for (let start = 0, end = 0; start < values.length; start = ++end) {
    while (values[end] === null) end++;
    const short = edges[end] - edges[start] <= MAX_FILLED_GAP_BP;
    if (short) sourceBins.fill(start > 0 ? start - 1 : end, start, end);
  }
  return sourceBins;
}

/**
 * A table with rows only at variant sites leaves bins empty. A local genealogy extends to the next
 * breakpoint, so those bins repeat the preceding one.
 * @param {import("../types.js").Track} track
 * @returns {import("../types.js").Track}
 */
export function fillGaps(track) {
  const series = track.series.map((source) => {
    const sourceBins = findSourceBins(source.median, track.edges);
    const fillBins = (/** @type {Bins} */ bins) => sourceBins.map((k) => bins[k] ?? null);
    const median = fillBins(source.median);
    return {
      ...source,
      median,
      lower: fillBins(source.lower),
      upper: fillBins(source.upper),
      parent: source.parent && fillBins(source.parent),
      probability: source.probability && fillBins(source.probability),
      breakpoint: source.breakpoint?.map((value, k) => value ?? (median[k] === null ? null : 0)),
    };
  });
  return { ...track, series };
}

/**
 * The geometric mean across series, for each bin.
 * @param {Bins[]} series
 * @returns {Bins}
 */
export function computeGeometricMeans(series) {
  return series[0].map(
    (first, k) =>
      first &&
      Math.exp(series.reduce((sum, bins) => sum + Math.log(Number(bins[k])), 0) / series.length),
  );
}

/**
 * As fillGaps(), for the track of an arg job.
 * @param {import("../types.js").ArgTrack} track
 */
export function fillArgGaps(track) {
  const sourceBins = findSourceBins(track.root, [...track.position, track.to]);
  const [root, pairwise] = [track.root, track.pairwise].map((bins) =>
    sourceBins.map((k) => bins[k] ?? null),
  );
  return { ...track, root, pairwise };
}
