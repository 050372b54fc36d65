/** The plots of one region of a tmrca or genealogy table. */

import { getLogRange } from "../../charts/axes.js";
import { createCategoryHeatmap, createTimeHeatmap } from "../../charts/heatmap.js";
import { NEUTRAL } from "../../charts/palette.js";
import { formatBases, formatIdentifier, formatNumber, formatPercent } from "../../lib/format.js";
import { computeGeometricMeans } from "../../model/track.js";
import { buildGenomePlot } from "../../parts/genome-plot.js";

/** @typedef {import("../../types.js").Track} Track */
/** @typedef {import("../../types.js").TrackSeries} TrackSeries */
/** @typedef {import("../../types.js").Bins} Bins */
/** @typedef {import("../../charts/plot.js").Plot} Plot */
/** @typedef {import("../../charts/plot.js").Series} Series */

/**
 * @typedef {object} TrackView what the plots are built from
 * @property {Track} track with its times in generations
 * @property {import("../../types.js").Table} table
 * @property {boolean} hasAllSeries whether `track` has every series of the table
 * @property {TrackSeries} [traced]
 * @property {import("../../parts/scale.js").TimeScale} timeScale
 */

/** If more than this fraction of the bins had breakpoint marks, they would hide the heatmap. */
const MAX_MARKED_FRACTION = 0.12;

/** The colour scale ignores this fraction of the times at each extreme. */
const COLOUR_TAIL_FRACTION = 0.005;

/** @param {TrackSeries} series */
export function getSeriesName({ haplotype, first, second }) {
  return haplotype ?? `${first} × ${second}`;
}

/** @param {Track} track */
function getBinCentres({ edges }) {
  return edges.slice(1).map((end, k) => (edges[k] + 1 + end) / 2);
}

/**
 * Every plot of a track has the same gutter, so that their x axes align.
 * @param {Track} track
 * @param {import("../../charts/axes.js").Axis} y
 * @param {Partial<Plot>} content
 */
function buildTrackPlot({ contig: name, from, to, series }, y, content) {
  const gutterLabels = series.length > 1 ? series.map(getSeriesName) : y.names;
  return buildGenomePlot({ name, from, to }, { ...y, gutterLabels }, content);
}

/**
 * A thin line through the bins' centres, extended to both ends of the region.
 * @param {Track} track
 * @param {string} label
 * @param {number} colour
 * @param {(Bins | undefined)[]} columns the values, and optionally the lower and upper bounds
 * @returns {Series}
 */
function buildBinSeries(track, label, colour, columns) {
  const x = [track.from - 0.5, ...getBinCentres(track), track.to + 0.5];
  const [y = [], lower, upper] = columns.map(
    (bins) => bins && [bins[0], ...bins, bins[bins.length - 1]],
  );
  return { label, colour, style: "thin", x, y, lower, upper };
}

/**
 * @param {TrackView} view
 * @param {Bins} generations
 */
function scaleTimes({ timeScale }, generations) {
  return generations.map((value) => value && value * timeScale.time);
}

/**
 * @param {TrackView} view
 * @param {number} row
 * @param {number} bin
 */
function describeCell({ track: { series, haplotypes }, timeScale }, row, bin) {
  const { median, lower, upper, parent, probability, breakpoint } = series[row];
  const name = getSeriesName(series[row]);
  const [centre, from, to] = [median, lower, upper].map((bins) =>
    formatNumber(Number(bins[bin]) * timeScale.time),
  );
  const time = `${centre} ${timeScale.unit} ago (${from} to ${to})`;
  if (!parent) return [name, time];
  return [
    `${name} is most often closest to ${haplotypes[Number(parent[bin])]}`,
    `Probability at those sites: ${formatPercent(probability?.[bin])}`,
    `It joins the tree ${time}`,
    `Expected breakpoints here: ${breakpoint?.[bin]?.toFixed(2)}`,
  ];
}

/**
 * For each series, the positions where a breakpoint is more likely than not; undefined if they are
 * too dense to draw.
 * @param {Track} track
 */
export function findBreakpoints(track) {
  const x = getBinCentres(track);
  const rows = track.series.map(({ breakpoint }) =>
    x.filter((_, k) => (breakpoint?.[k] ?? 0) >= 0.5),
  );
  return rows.flat().length <= MAX_MARKED_FRACTION * x.length * rows.length ? rows : undefined;
}

/**
 * @param {TrackView} view
 * @param {Bins[]} values
 */
function buildCells(view, values) {
  const { edges } = view.track;
  return {
    values,
    span: [edges[0] + 0.5, edges[edges.length - 1] + 0.5],
    ticks: findBreakpoints(view.track),
    describe: describeCell.bind(null, view),
  };
}

/**
 * The mean of all pairs. It has the bins' resolution if every pair was fetched; otherwise it comes
 * from the table's summary, whose windows its label then states.
 * @param {TrackView} view
 */
function buildMeanSeries(view) {
  const { track, table, hasAllSeries } = view;
  if (!track.summary || (hasAllSeries && track.series.length === 1)) return [];
  const [label, mean] = hasAllSeries
    ? ["Mean of all pairs", computeGeometricMeans(track.series.map(({ median }) => median))]
    : [`Mean of all pairs, in ${formatBases(table.window_bp)} windows`, track.summary.mean];
  return [buildBinSeries(track, label, 1, [scaleTimes(view, mean)])];
}

/**
 * The traced pair or haplotype, with the mean of all pairs.
 * @param {TrackView} view
 */
export function buildTimePlot(view) {
  const { track, traced, timeScale } = view;
  const series = buildMeanSeries(view);
  if (traced) {
    const columns = [traced.median, traced.lower, traced.upper].map((bins) =>
      scaleTimes(view, bins),
    );
    series.unshift(buildBinSeries(track, getSeriesName(traced), 0, columns));
  }
  const range = getLogRange(
    series.flatMap(({ y, lower = [], upper = [] }) => [...y, ...lower, ...upper]),
    1.1,
  );
  const title = formatIdentifier(timeScale.unit);
  return buildTrackPlot(track, { title, log: true, range }, { series, legend: true });
}

/**
 * @param {Track} track
 * @param {string} label
 * @param {string} title
 * @param {Bins} y
 */
export function buildProfilePlot(track, label, title, y) {
  const range = [0, 1.05 * Math.max(0.1, ...y.map(Number))];
  const series = [buildBinSeries(track, label, NEUTRAL, [y])];
  return buildTrackPlot(track, { title, range }, { series });
}

/** @param {TrackView} view */
export function buildTimePainting(view) {
  const { track, timeScale } = view;
  const values = track.series.map(({ median }) => scaleTimes(view, median));
  const sorted = Float64Array.from(values.flat().filter(Boolean), Number).sort();
  const ends = [COLOUR_TAIL_FRACTION, 1 - COLOUR_TAIL_FRACTION].map(
    (fraction) => sorted[Math.floor(fraction * sorted.length)],
  );
  const layer = createTimeHeatmap(buildCells(view, values), getLogRange(ends, 1), timeScale.unit);
  return buildTrackPlot(track, { title: "", names: track.series.map(getSeriesName) }, { layer });
}

/** @param {TrackView} view */
export function buildParentPainting(view) {
  const { track } = view;
  const names = track.series.map(getSeriesName);
  const layer = createCategoryHeatmap(
    buildCells(
      view,
      track.series.map(({ parent = [] }) => parent),
    ),
    names.map((name) => track.haplotypes.indexOf(name)),
  );
  return buildTrackPlot(track, { title: "", names }, { layer });
}
