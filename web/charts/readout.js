/** The values under the pointer, or under a cursor moved by the arrow keys. */

import { h, setChildren } from "../lib/dom.js";
import { formatNumber } from "../lib/format.js";
import { findNearestIndex, interpolateAt, interpolateLinearAt } from "../model/curve.js";
import { getSeriesColour } from "./palette.js";

const KEY_STEPS = 60;

/** @type {Record<string, number[]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/**
 * A series' value and interval at `x`, formatted.
 * @param {import("./plot.js").Plot} plot
 * @param {import("./plot.js").Series} series
 * @param {number} x
 */
function renderReading(plot, series, x) {
  const { describe = formatNumber } = plot.y;
  const ended = plot.x.isInteger && x > series.x[series.x.length - 1];
  if (ended || series.style === "dashed") return null;
  const isContinuous = plot.x.log && series.style !== "points" && series.style !== "linked";
  const [y, lower, upper] = [series.y, series.lower, series.upper].map((column) => {
    if (!column) return null;
    if (isContinuous && !plot.y.log) return interpolateLinearAt(series.x, column, x);
    if (isContinuous) return interpolateAt(series.x, column, x, series.style === "steps");
    return column[findNearestIndex(series.x, x)];
  });
  if (y == null) return null;
  const faded =
    series.informativeRange && (x < series.informativeRange[0] || x > series.informativeRange[1]);
  const interval = lower != null && upper != null && `${describe(lower)} to ${describe(upper)}`;
  return [h("b", {}, describe(y)), h("small", {}, interval, faded && " · little data")];
}

/**
 * @param {import("./plot.js").Plot} plot
 * @param {import("./palette.js").Theme} theme
 * @param {number} x
 */
function renderSeriesLines(plot, theme, x) {
  return plot.series.flatMap((series) => {
    const value = renderReading(plot, series, x);
    if (!value) return [];
    const swatch = h("i", { class: "swatch" });
    swatch.style.background = getSeriesColour(theme, series.colour);
    return h("div", {}, swatch, h("span", {}, series.label), value);
  });
}

/**
 * @param {HTMLElement} stage holds the chart's canvas, and takes the focus
 * @param {import("chart.js").Chart} chart
 * @param {() => [import("./plot.js").Plot, import("./palette.js").Theme]} getState
 */
export function addReadout(stage, chart, getState) {
  const rule = h("div", { class: "rule", hidden: true });
  const box = h("div", { class: "readout", role: "status", hidden: true });
  stage.append(rule, box);
  let cursor = [0.5, 0.01]; // fractions of the plot's width and height

  const hideReadout = () => (rule.hidden = box.hidden = true);

  function showReadout() {
    const [plot, theme] = getState();
    const { chartArea: area, scales } = chart;
    const top = area.top + cursor[1] * area.height;
    let x = Number(scales.x.getValueForPixel(area.left + cursor[0] * area.width));
    const pointSeries = plot.series.find(({ style }) => style === "points" || style === "linked");
    if (pointSeries?.x.length) x = pointSeries.x[findNearestIndex(pointSeries.x, x)];
    else if (plot.x.isInteger) x = Math.round(x);
    const row = Math.round(Number(scales.y.getValueForPixel(top)));
    const lines = plot.layer?.describe(row, x).map((line) => h("div", {}, line));
    const heading = plot.x.describe?.(x) ?? `${plot.x.title} ${formatNumber(x)}`;
    setChildren(box, h("strong", {}, heading), lines ?? renderSeriesLines(plot, theme, x));

    const left = scales.x.getPixelForValue(x);
    rule.hidden = box.hidden = false;
    rule.style.cssText = `left:${left}px;top:${area.top}px;height:${area.height}px`;
    const readoutLeft = cursor[0] < 0.5 ? left + 14 : left - 14 - box.offsetWidth;
    box.style.left = `${Math.max(0, Math.min(readoutLeft, stage.clientWidth - box.offsetWidth))}px`;
    box.style.top = `${Math.max(0, Math.min(top + 12, area.bottom - box.offsetHeight))}px`;
  }

  /** @param {PointerEvent} event */
  function onPointer({ offsetX, offsetY }) {
    const area = chart.chartArea;
    const fractions = [(offsetX - area.left) / area.width, (offsetY - area.top) / area.height];
    if (fractions.some((fraction) => fraction < 0 || fraction > 1)) return void hideReadout();
    cursor = fractions;
    showReadout();
  }

  stage.addEventListener("pointermove", onPointer);
  stage.addEventListener("pointerdown", onPointer);
  stage.addEventListener("pointerleave", (event) => event.pointerType === "touch" || hideReadout());
  stage.addEventListener("blur", hideReadout);
  stage.addEventListener("keydown", (event) => {
    if (event.key === "Escape") hideReadout();
    const move = ARROWS[event.key];
    const steps = [KEY_STEPS, getState()[0].y.names?.length];
    if (!move || event.shiftKey || (move[1] && !steps[1])) return;
    event.preventDefault();
    cursor = cursor.map((at, k) =>
      Math.min(Math.max(at + move[k] / (steps[k] ?? 1), 0.001), 0.999),
    );
    showReadout();
  });
}
