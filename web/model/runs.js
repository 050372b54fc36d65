/** Runs of homozygosity, binned for drawing. */

/**
 * For each of `binCount` equal bins of a region, the index of the sample's run that covers most of
 * it, or null. A run narrower than a bin is still shown.
 * @param {import("../types.js").Runs} runs
 * @param {number} contigIndex
 * @param {import("./region.js").Region} region
 * @param {number} binCount
 * @returns {(number | null)[]}
 */
export function binRuns(runs, contigIndex, region, binCount) {
  const binWidth = (region.to - region.from + 1) / binCount;
  const runIndices = Array(binCount).fill(null);
  const overlaps = new Float64Array(binCount);
  runs.contig.forEach((contig, index) => {
    if (contig !== contigIndex) return;
    const start = Math.max((runs.from[index] - region.from) / binWidth, 0);
    const end = Math.min((runs.to[index] + 1 - region.from) / binWidth, binCount);
    for (let bin = Math.floor(start); bin < end; bin++) {
      const overlap = Math.min(end, bin + 1) - Math.max(start, bin);
      if (overlap <= overlaps[bin]) continue;
      overlaps[bin] = overlap;
      runIndices[bin] = index;
    }
  });
  return runIndices;
}
