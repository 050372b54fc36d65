/** A titled chart with its caption, readout and downloads. */

import { h } from "../lib/dom.js";
import { saveFile } from "../lib/download.js";
import { getTheme } from "../lib/theme.js";
import { createActionButton } from "../parts/actions.js";
import { exportPng, exportSvg } from "./export.js";
import { layOutLegend } from "./legend.js";
import { Chart } from "./library.js";
import { THEMES } from "./palette.js";
import { buildChartConfig, createOverlayPlugin } from "./plot.js";
import { addReadout } from "./readout.js";
import { addZoom } from "./zoom.js";

/** @typedef {import("./plot.js").Plot} Plot */

/** @type {Plot} */
const EMPTY_PLOT = { x: { title: "" }, y: { title: "" }, series: [] };

const AXIS_HEIGHT_PX = 100;
const ROW_HEIGHT_PX = 20;
const MAX_ROWS_HEIGHT_PX = 1200;

/**
 * @param {string} title
 * @param {() => Plot} getPlot
 */
function renderDownloadButtons(title, getPlot) {
  return Object.entries({ svg: exportSvg, png: exportPng }).map(([type, exportPlot]) => {
    async function savePlot() {
      const plot = getPlot();
      if (plot.exportError) throw new Error(plot.exportError);
      saveFile(await exportPlot(plot), [plot.subject, title.toLowerCase()], `.${type}`);
    }
    const button = createActionButton(type.toUpperCase(), savePlot, "quiet");
    button.ariaLabel = `Download ${title} as ${type.toUpperCase()}`;
    return button;
  });
}

/**
 * @param {object} options
 * @param {string} options.title
 * @param {AbortSignal} options.signal destroys the chart
 * @param {Plot} [options.plot]
 * @param {string} [options.caption]
 * @param {boolean} [options.tall]
 * @param {(ends: number[], plot: Plot) => void} [options.zoom] enables zooming
 * @param {(row: number, x: number) => () => void} [options.onClick] takes a click on the plot, with
 *   a row of -1 unless it is on a named row, and returns a function that reverts its effect
 */
export function createFigure({ title, signal, plot = EMPTY_PLOT, caption, tall, zoom, onClick }) {
  const canvas = h("canvas", { role: "img", "aria-label": title });
  const stage = h(
    "div",
    {
      class: tall ? "stage tall" : "stage",
      tabindex: 0,
      role: "group",
      "aria-label": `${title}. The arrow keys read its values.`,
    },
    canvas,
  );
  /** @returns {[Plot, import("./palette.js").Theme]} */
  const getState = () => [plot, THEMES[getTheme()]];
  const chart = new Chart(canvas, {
    type: "line",
    ...buildChartConfig(...getState()),
    plugins: [createOverlayPlugin(getState), { id: "height", afterUpdate: updateHeight }],
  });

  /** @param {import("chart.js").Chart} updated */
  function updateHeight({ width }) {
    const rowCount = plot.y.names?.length;
    if (rowCount) {
      const height = AXIS_HEIGHT_PX + Math.min(ROW_HEIGHT_PX * rowCount, MAX_ROWS_HEIGHT_PX);
      stage.style.setProperty("--plot-height", `${height}px`);
    }
    if (width > 0)
      stage.style.setProperty("--legend-height", `${layOutLegend(plot, width).bottom}px`);
  }

  /** @param {Plot} next */
  function show(next) {
    if (signal.aborted) return;
    plot = next;
    Object.assign(chart, buildChartConfig(...getState())).update();
  }

  /** @param {MouseEvent} event */
  function handleClick({ offsetX, offsetY }) {
    const row = Math.round(Number(chart.scales.y.getValueForPixel(offsetY)));
    const x = Number(chart.scales.x.getValueForPixel(offsetX));
    return onClick?.(plot.y.names?.[row] === undefined ? -1 : row, x);
  }

  addReadout(stage, chart, getState);
  if (zoom) addZoom(stage, chart, (ends) => zoom(ends, plot), handleClick);
  addEventListener("themechange", () => show(plot), { signal });
  signal.addEventListener("abort", () => chart.destroy());

  const note = h("figcaption", {}, caption);
  const header = h(
    "header",
    {},
    h("h2", {}, title),
    renderDownloadButtons(title, () => plot),
  );
  return { element: h("figure", { class: "card" }, header, stage, note), note, show };
}
