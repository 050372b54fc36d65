/** What a figure shows, and its translation into a Chart.js configuration. */

import { interpolateAt } from "../model/curve.js";
import { getScaleOptions } from "./axes.js";
import { drawLegend, layOutLegend } from "./legend.js";
import { getSeriesColour, getSeriesDash } from "./palette.js";
import { getFont } from "./text.js";

/**
 * @typedef {object} Series
 * @property {string} label
 * @property {number} colour an index into the theme's series
 * @property {number[]} x increasing
 * @property {(number | null)[]} y null leaves a gap
 * @property {(number | null)[]} [lower]
 * @property {(number | null)[]} [upper]
 * @property {number[]} [informativeRange] the range of x outside which it is drawn faded; log axes only
 * @property {"line" | "thin" | "faint" | "dashed" | "steps" | "points" | "linked"} [style]
 */

/**
 * @typedef {object} Mark a labelled rule across the plot
 * @property {"x" | "y"} axis
 * @property {number} at
 * @property {string} label
 * @property {number[]} [span] an interval about it, shaded
 */

/**
 * @typedef {object} Layer custom content of a plot with named rows: a heatmap or a tree
 * @property {number} keyHeight pixels above the plot, for its key
 * @property {(chart: import("chart.js").Chart, theme: Theme) => void} draw
 * @property {(row: number, x: number) => string[]} describe lines of the readout
 */

/**
 * @typedef {object} Plot
 * @property {import("./axes.js").Axis} x
 * @property {import("./axes.js").Axis} y
 * @property {Series[]} series
 * @property {Mark[]} [marks]
 * @property {Layer} [layer]
 * @property {boolean} [legend] by default, if there are several series
 * @property {string} [footnote] drawn below the plot, so that saved figures include it
 * @property {string} [subject] part of a saved figure's file name, such as its region
 * @property {string} [exportError] the reason that it must not be saved at present
 */

/** @typedef {import("./palette.js").Theme} Theme */

const STYLES = {
  line: { borderWidth: 2.25 },
  thin: { borderWidth: 1.25 },
  faint: { borderWidth: 1 },
  dashed: { borderWidth: 1.5, borderDash: [5, 4] },
  steps: { borderWidth: 1.5, stepped: true },
  points: { showLine: false, pointRadius: 3 },
  linked: { borderWidth: 1.5, pointRadius: 3 },
};

/**
 * A column's points, clipped to `range`.
 * @param {number[]} x
 * @param {Series["y"]} y
 * @param {number[]} [range]
 */
function getPoints(x, y, range) {
  const all = x.map((at, k) => ({ x: at, y: y[k] ?? NaN }));
  if (!range) return all;
  const ends = [Math.max(range[0], x[0]), Math.min(range[1], x[x.length - 1])];
  const [first, last] = ends.map((at) => ({ x: at, y: interpolateAt(x, y, at) ?? NaN }));
  return [first, ...all.filter((point) => point.x > first.x && point.x < last.x), last];
}

/**
 * A line and its band.
 * @param {Series} series
 * @param {Theme} theme
 * @param {boolean} faded
 */
function buildDatasets(series, theme, faded) {
  const { x, y, lower, upper, colour, style = "line" } = series;
  const range = faded ? undefined : series.informativeRange;
  const ink = getSeriesColour(theme, colour, faded || style === "faint" ? 0.45 : 1);
  const isPrimary = !faded && style !== "faint" && style !== "dashed";
  const line = {
    borderDash: getSeriesDash(theme, colour),
    ...STYLES[faded ? "dashed" : style],
    label: isPrimary ? series.label : undefined,
    data: getPoints(x, y, range),
    borderColor: ink,
    backgroundColor: ink,
  };
  if (!lower || !upper) return [line];
  const backgroundColor = getSeriesColour(theme, colour, faded ? 0.06 : 0.16);
  const edge = { borderWidth: 0, order: 1 };
  return [
    line,
    { ...edge, data: getPoints(x, lower, range) },
    { ...edge, data: getPoints(x, upper, range), fill: "-1", backgroundColor },
  ];
}

/**
 * @param {import("chart.js").Chart} chart
 * @param {Mark} mark
 * @param {Theme} theme
 * @param {number} line the label's line index, so that adjacent labels do not overlap
 */
function drawMark({ ctx, chartArea: area, scales }, { axis, at, label, span }, theme, line) {
  const scale = scales[axis];
  if (at < scale.min || at > scale.max) return;
  const pixel = scale.getPixelForValue(at);
  ctx.fillStyle = ctx.strokeStyle = theme.muted;
  if (span) {
    const [from, to] = span.map((end) => Math.min(Math.max(end, scale.min), scale.max));
    const left = scale.getPixelForValue(from);
    ctx.fillStyle = `${theme.muted}1c`;
    ctx.fillRect(left, area.top, scale.getPixelForValue(to) - left, area.height);
    ctx.fillStyle = theme.muted;
  }
  ctx.beginPath();
  ctx.moveTo(axis === "x" ? pixel : area.left, axis === "x" ? area.top : pixel);
  ctx.lineTo(axis === "x" ? pixel : area.right, axis === "x" ? area.bottom : pixel);
  ctx.stroke();
  const x = axis === "x" ? pixel : area.left;
  const fits = x + ctx.measureText(label).width + 6 < area.right;
  ctx.textAlign = fits ? "left" : "right";
  ctx.fillText(label, x + (fits ? 6 : -6), axis === "x" ? area.top + 10 + 16 * line : pixel - 9);
}

/**
 * Draws what Chart.js has no dataset for.
 * @param {() => [Plot, Theme]} getState
 */
export function createOverlayPlugin(getState) {
  return {
    id: "overlay",
    /** @param {import("chart.js").Chart} chart */
    afterDatasetsDraw(chart) {
      const [plot, theme] = getState();
      const { ctx } = chart;
      ctx.save();
      ctx.font = getFont();
      ctx.textBaseline = "middle";
      ctx.lineWidth = 1;
      drawLegend(chart, plot, theme);
      plot.layer?.draw(chart, theme);
      ctx.lineWidth = 1;
      ctx.setLineDash([2, 3]);
      plot.marks?.forEach((mark, k) => drawMark(chart, mark, theme, k % 3));
      ctx.restore();
    },
  };
}

/**
 * Chart.js's `data` and `options`.
 * @param {Plot} plot
 * @param {Theme} theme
 * @returns {any}
 */
export function buildChartConfig(plot, theme) {
  const datasets = plot.series.flatMap((series) => [
    ...buildDatasets(series, theme, false),
    ...(series.informativeRange ? buildDatasets(series, theme, true) : []),
  ]);
  /** @param {{chart: import("chart.js").Chart}} context */
  function getPadding({ chart }) {
    const { top, bottom } = layOutLegend(plot, chart.width);
    return { top: top + (plot.layer?.keyHeight ?? 6), right: 20, bottom };
  }
  return {
    data: { datasets },
    options: {
      animation: false,
      events: [],
      parsing: false,
      maintainAspectRatio: false,
      layout: { padding: getPadding },
      // With `segment` set, lines are drawn call by call and not as a Path2D, which SVG needs.
      datasets: {
        line: { pointRadius: 0, borderJoinStyle: "round", segment: {}, clip: plot.x.log ? 0 : 5 },
      },
      scales: { x: getScaleOptions(plot.x, true, theme), y: getScaleOptions(plot.y, false, theme) },
      plugins: { legend: false, tooltip: false },
    },
  };
}
