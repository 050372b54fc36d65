/** The figures along the genome for each job kind, and their captions. */

import { formatBases, formatCount } from "../../lib/format.js";
import {
  buildParentPainting,
  buildProfilePlot,
  buildTimePainting,
  buildTimePlot,
  findBreakpoints,
  getSeriesName,
} from "./tracks.js";

/** @typedef {import("./tracks.js").TrackView} TrackView */
/** @typedef {import("../../charts/plot.js").Plot} Plot */

const BAND_CAPTION = "Posterior median with its 95% band.";

/**
 * @typedef {object} Panel
 * @property {string} title
 * @property {(view: TrackView) => Plot | null | undefined | false} buildPlot falsy hides the panel
 * @property {(view: TrackView) => string} getCaption
 */

/** @param {TrackView} view */
function describeBreakpointMarks({ track }) {
  return findBreakpoints(track) ? "Ticks mark likely breakpoints." : "Zoom in to see breakpoints.";
}

/** @type {Panel[]} */
export const PAIR_PANELS = [
  {
    title: "Time to the common ancestor",
    buildPlot: buildTimePlot,
    getCaption: ({ traced }) => (traced ? BAND_CAPTION : "The geometric mean in each window."),
  },
  {
    title: "Every pair",
    buildPlot: (view) => view.track.series.length > 1 && buildTimePainting(view),
    getCaption: ({ track: { series, total_series: total } }) =>
      "Bright streaks are recently shared segments." +
      (series.length < total
        ? ` ${series.length} of ${formatCount(total)} pairs are drawn; choose a haplotype to see all of its own.`
        : ""),
  },
  {
    title: "Young pairs",
    buildPlot: ({ track }) =>
      track.summary && buildProfilePlot(track, "Young", "Share of pairs", track.summary.young),
    getCaption: ({ table, timeScale: { formatTime, unit } }) =>
      `Of all pairs, those that coalesce within ${formatTime(table.young_generations)} ${unit}, ` +
      `in ${formatBases(table.window_bp)} windows. A peak may be a sweep.`,
  },
];

/** @type {Panel[]} */
export const GENEALOGY_PANELS = [
  {
    title: "Closest relative",
    buildPlot: buildParentPainting,
    getCaption: (view) =>
      `Each haplotype takes the colour of its closest relative, as keyed at the left. ${describeBreakpointMarks(view)}`,
  },
  {
    title: "Time to the closest relative",
    buildPlot: buildTimePainting,
    getCaption: (view) =>
      `Bright stretches join the tree most recently. ${describeBreakpointMarks(view)}`,
  },
  { title: "One haplotype’s time", buildPlot: buildTimePlot, getCaption: () => BAND_CAPTION },
  {
    title: "One haplotype’s breakpoints",
    buildPlot: ({ track, traced }) =>
      traced?.breakpoint &&
      buildProfilePlot(track, getSeriesName(traced), "Expected in a bin", traced.breakpoint),
    getCaption: () =>
      "Where recombination changes its closest relative, or the time at which they join.",
  },
];
