/** A heatmap along the x axis, with its colour key. */

import { formatLogTick, getLogTicks } from "./axes.js";
import { getCategoryColour, getRampColour } from "./palette.js";

/** @typedef {import("./plot.js").Layer} Layer */

/**
 * @typedef {object} Cells
 * @property {(number | null)[][]} values [row][column]; null is left blank
 * @property {number[]} span the x at which the first column starts and the last ends
 * @property {(row: number, column: number) => string[]} describe
 * @property {number[][]} [ticks] [row] the x of marks across the row
 */

const KEY_WIDTH = 190;

/**
 * @param {Cells["values"]} values
 * @param {(value: number) => number[]} getColour
 */
function rasterizeCells(values, getColour) {
  const canvas = document.createElement("canvas");
  canvas.width = Math.max(values[0]?.length ?? 0, 1);
  canvas.height = Math.max(values.length, 1);
  const image = new ImageData(canvas.width, canvas.height);
  values.flat().forEach((value, k) => {
    if (value !== null) image.data.set([...getColour(value), 255], 4 * k);
  });
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  return canvas;
}

/**
 * A black line beside a white one, which is visible on any colour.
 * @param {CanvasRenderingContext2D} ctx
 * @param {number} x
 * @param {number} top
 * @param {number} height
 */
function drawTick(ctx, x, top, height) {
  ["#000000", "#ffffff"].forEach((getColour, k) => {
    ctx.fillStyle = getColour;
    ctx.fillRect(x + k - 1, top, 1, height);
  });
}

/**
 * @param {import("chart.js").Chart} chart
 * @param {import("./palette.js").Theme} theme
 * @param {Cells} cells
 * @param {HTMLCanvasElement} image
 */
function drawCells({ ctx, chartArea: area, scales }, theme, { values, span, ticks }, image) {
  const [left, right] = span.map((x) => scales.x.getPixelForValue(x));
  const rowHeight = area.height / values.length;
  ctx.save();
  ctx.beginPath();
  ctx.rect(area.left, area.top, area.width, area.height);
  ctx.clip();
  ctx.imageSmoothingEnabled = false;
  ctx.drawImage(image, left, area.top, right - left, area.height);
  ctx.fillStyle = theme.grid;
  for (let row = 1; rowHeight > 8 && row < values.length; row++) {
    ctx.fillRect(area.left, Math.round(area.top + row * rowHeight) - 1, area.width, 2);
  }
  ticks?.forEach((row, k) => {
    const top = area.top + (k + 0.5) * rowHeight;
    for (const x of row)
      drawTick(ctx, Math.round(scales.x.getPixelForValue(x)), top, rowHeight / 2 - 1);
  });
  ctx.restore();
}

/**
 * @param {Cells} cells
 * @param {(value: number) => number[]} getColour
 * @param {number} keyHeight
 * @param {Layer["draw"]} drawKey
 * @returns {Layer}
 */
function createHeatmap(cells, getColour, keyHeight, drawKey) {
  const image = rasterizeCells(cells.values, getColour);
  const [from, to] = cells.span;
  return {
    keyHeight,
    draw(chart, theme) {
      drawCells(chart, theme, cells, image);
      drawKey(chart, theme);
    },
    describe(row, x) {
      const column = Math.floor(((x - from) / (to - from)) * image.width);
      return cells.values[row]?.[column] == null ? [] : cells.describe(row, column);
    },
  };
}

/**
 * Times on a log scale, the most recent brightest.
 * @param {Cells} cells
 * @param {number[]} range
 * @param {string} unit
 */
export function createTimeHeatmap(cells, range, unit) {
  const getFraction = (/** @type {number} */ t) =>
    Math.log(t / range[0]) / Math.log(range[1] / range[0]);
  const getColour = (/** @type {number} */ t) => getRampColour(1 - getFraction(t));
  const ramp = rasterizeCells([[...Array(KEY_WIDTH).keys()]], (k) =>
    getRampColour(1 - k / KEY_WIDTH),
  );
  return createHeatmap(cells, getColour, 36, ({ ctx, chartArea: area }, theme) => {
    const left = area.right - KEY_WIDTH;
    ctx.drawImage(ramp, left, area.top - 17, KEY_WIDTH, 9);
    ctx.fillStyle = theme.muted;
    ctx.textAlign = "right";
    ctx.fillText(unit, left - 8, area.top - 13);
    ctx.textAlign = "center";
    for (const t of getLogTicks(range)) {
      ctx.fillText(formatLogTick(t, range, 0), left + KEY_WIDTH * getFraction(t), area.top - 26);
    }
  });
}

/**
 * Cells that name a category. The key is a swatch beside each row.
 * @param {Cells} cells
 * @param {number[]} rowCategories each row's category
 */
export function createCategoryHeatmap(cells, rowCategories) {
  const key = rasterizeCells(
    rowCategories.map((category) => [category]),
    getCategoryColour,
  );
  return createHeatmap(cells, getCategoryColour, 6, ({ ctx, chartArea: area }) => {
    ctx.imageSmoothingEnabled = false;
    ctx.drawImage(key, area.left - 10, area.top, 7, area.height);
  });
}
