/** Exports a plot in the light theme and at a fixed size, independent of the screen. */

import { layOutLegend } from "./legend.js";
import { Chart } from "./library.js";
import { THEMES } from "./palette.js";
import { buildChartConfig, createOverlayPlugin } from "./plot.js";
import { createSvgContext } from "./svg.js";

const WIDTH = 720;
const PNG_SCALE = 3; // 300 dots an inch across a two-column page

const HEIGHT = 440;
const AXIS_HEIGHT = 120;
const ROW_HEIGHT = 18;
const MAX_ROW_COUNT = 256;

/** @param {import("./plot.js").Plot} plot */
function getExportHeight(plot) {
  const rowCount = plot.y.names?.length;
  const plotHeight = rowCount
    ? AXIS_HEIGHT + ROW_HEIGHT * Math.min(rowCount, MAX_ROW_COUNT)
    : HEIGHT;
  return plotHeight + layOutLegend(plot, WIDTH).bottom;
}

/**
 * Draws on a canvas, and returns the result of `readOutput`.
 * @template T
 * @param {import("./plot.js").Plot} plot
 * @param {HTMLCanvasElement} canvas
 * @param {number} scale
 * @param {() => T} readOutput
 */
function renderPlot(plot, canvas, scale, readOutput) {
  const { data, options } = buildChartConfig(plot, THEMES.light);
  const backgroundPlugin = {
    id: "paper",
    /** @param {import("chart.js").Chart} chart */
    beforeDraw({ ctx, width, height }) {
      ctx.fillStyle = THEMES.light.paper;
      ctx.fillRect(0, 0, width, height);
    },
  };
  const chart = new Chart(canvas, {
    type: "line",
    data,
    options: { ...options, responsive: false, devicePixelRatio: scale },
    plugins: [backgroundPlugin, createOverlayPlugin(() => [plot, THEMES.light])],
  });
  const content = readOutput();
  chart.destroy();
  return content;
}

/** @param {import("./plot.js").Plot} plot */
export function exportSvg(plot) {
  const { context, serialise } = createSvgContext(WIDTH, getExportHeight(plot));
  return new Blob([renderPlot(plot, context.canvas, 1, serialise)], { type: "image/svg+xml" });
}

/**
 * @param {import("./plot.js").Plot} plot
 * @returns {Promise<Blob>}
 */
export function exportPng(plot) {
  const canvas = document.createElement("canvas");
  canvas.width = WIDTH;
  canvas.height = getExportHeight(plot);
  return new Promise((resolve, reject) => {
    const onBlob = (/** @type {Blob | null} */ blob) =>
      blob ? resolve(blob) : reject(new Error("The browser could not make a PNG."));
    renderPlot(plot, canvas, PNG_SCALE, () => canvas.toBlob(onBlob));
  });
}
