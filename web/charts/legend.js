/**
 * A plot's legend and footnote. A legend that fits on one line is drawn above the plot; a longer
 * one is a grid below it, for which the figure grows.
 */

import { getSeriesColour, getSeriesDash } from "./palette.js";
import { measureText, truncateText, wrapText } from "./text.js";

const LINE_HEIGHT_PX = 18;
const SWATCH_WIDTH_PX = 28;
const SWATCH_GAP_PX = 6;
const ITEM_GAP_PX = 16;
const MARGIN_PX = 20;

/** @typedef {import("./plot.js").Plot} Plot */

/** @param {Plot} plot */
function getLegendSeries({ series, legend = series.length > 1 }) {
  return legend ? series.filter(({ style }) => style !== "faint" && style !== "dashed") : [];
}

/**
 * Returns the heights needed above and below the plot, and where each item and line is drawn. An
 * item's `middle` is from the top of the figure, or from its bottom if negative.
 * @param {Plot} plot
 * @param {number} width of the figure, in pixels
 */
export function layOutLegend(plot, width) {
  const series = getLegendSeries(plot);
  const available = Math.max(width - 2 * MARGIN_PX, 1);
  const decorationWidth = SWATCH_WIDTH_PX + SWATCH_GAP_PX + ITEM_GAP_PX;
  const widths = series.map(({ label }) => measureText(label) + decorationWidth);
  const totalWidth = widths.reduce((sum, item) => sum + item, 0);
  const isOneLine = totalWidth <= available;
  const columnCount = Math.max(Math.floor(available / Math.max(...widths, 1)), 1);
  const rowCount = isOneLine ? 0 : Math.ceil(series.length / columnCount);
  const footnoteLines = wrapText(plot.footnote ?? "", available);
  const bottom = (rowCount + footnoteLines.length) * LINE_HEIGHT_PX + (rowCount > 0 ? 6 : 0);

  let nextX = width - MARGIN_PX - totalWidth + ITEM_GAP_PX;
  const items = series.map((item, k) => {
    const label = truncateText(item.label, available - decorationWidth);
    if (isOneLine) {
      nextX += widths[k];
      return { ...item, label, left: nextX - widths[k], middle: LINE_HEIGHT_PX / 2 };
    }
    const left = MARGIN_PX + (Math.floor(k / rowCount) * available) / columnCount;
    const linesBelow = rowCount - (k % rowCount) + footnoteLines.length;
    return { ...item, label, left, middle: -(linesBelow - 0.5) * LINE_HEIGHT_PX };
  });
  const top = isOneLine && series.length > 0 ? LINE_HEIGHT_PX : 0;
  return { top, bottom, items, footnoteLines };
}

/**
 * @param {import("chart.js").Chart} chart
 * @param {Plot} plot
 * @param {import("./palette.js").Theme} theme
 */
export function drawLegend({ ctx, width, height }, plot, theme) {
  const { items, footnoteLines } = layOutLegend(plot, width);
  ctx.save();
  ctx.textAlign = "left";
  ctx.lineWidth = 2;
  for (const { label, colour, style, left, middle } of items) {
    const y = middle < 0 ? height + middle : middle;
    ctx.strokeStyle = ctx.fillStyle = getSeriesColour(theme, colour);
    ctx.setLineDash(getSeriesDash(theme, colour));
    ctx.beginPath();
    if (style === "points") {
      ctx.arc(left + SWATCH_WIDTH_PX - 3, y, 3, 0, 2 * Math.PI);
      ctx.fill();
    } else {
      ctx.moveTo(left, y);
      ctx.lineTo(left + SWATCH_WIDTH_PX, y);
      ctx.stroke();
    }
    ctx.fillStyle = theme.ink;
    ctx.fillText(label, left + SWATCH_WIDTH_PX + SWATCH_GAP_PX, y);
  }
  ctx.fillStyle = theme.muted;
  footnoteLines.forEach((line, k) => {
    ctx.fillText(line, MARGIN_PX, height - (footnoteLines.length - k - 0.5) * LINE_HEIGHT_PX);
  });
  ctx.restore();
}
