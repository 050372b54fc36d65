/** Selecting an interval of a figure's x axis by dragging, the wheel or the keyboard. */

import { h } from "../lib/dom.js";

/** @type {Record<string, number[]>} the new ends, as fractions of the current width */
export const MOVES = {
  in: [0.25, 0.75],
  out: [-0.5, 1.5],
  left: [-0.5, 0.5],
  right: [0.5, 1.5],
};

/** @type {Record<string, number[]>} */
const KEYS = { "+": MOVES.in, "=": MOVES.in, "-": MOVES.out };

/** @type {Record<string, number[]>} */
const SHIFTED_KEYS = { ArrowLeft: MOVES.left, ArrowRight: MOVES.right };

const MIN_DRAG_PX = 6;

/**
 * @param {HTMLElement} stage
 * @param {import("chart.js").Chart} chart
 * @param {(ends: number[]) => void} onZoom takes the new ends, as in MOVES
 * @param {(event: MouseEvent) => (() => void) | undefined} onClick takes a click that was not a
 *   drag, and returns a function that reverts it if it turns out to start a double-click
 */
export function addZoom(stage, chart, onZoom, onClick) {
  const selection = stage.appendChild(h("div", { class: "selection", hidden: true }));
  const getFraction = (/** @type {number} */ pixel) =>
    Math.min(Math.max((pixel - chart.chartArea.left) / chart.chartArea.width, 0), 1);
  let start = NaN;
  let wasDrag = false;
  /** @type {(() => void) | undefined} */
  let revertClick;
  const getDragRange = (/** @type {PointerEvent} */ { offsetX }) =>
    Math.abs(offsetX - start) >= MIN_DRAG_PX && [start, offsetX].sort((a, b) => a - b);
  const endDrag = () => {
    start = NaN;
    selection.hidden = true;
  };

  stage.classList.add("zoomable");
  stage.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    start = event.offsetX;
    stage.setPointerCapture(event.pointerId);
  });
  stage.addEventListener("pointermove", (event) => {
    const ends = getDragRange(event);
    selection.hidden = !ends;
    if (!ends) return;
    const { top, height } = chart.chartArea;
    const [left, width] = [ends[0], ends[1] - ends[0]];
    selection.style.cssText = `left:${left}px;width:${width}px;top:${top}px;height:${height}px`;
  });
  stage.addEventListener("pointerup", (event) => {
    const ends = getDragRange(event);
    if (ends) onZoom(ends.map(getFraction));
    wasDrag = Boolean(ends);
    endDrag();
  });
  stage.addEventListener("pointercancel", endDrag);
  stage.addEventListener("click", (event) => {
    if (event.detail <= 1) revertClick = wasDrag ? undefined : onClick(event);
  });
  stage.addEventListener("dblclick", () => {
    revertClick?.();
    onZoom(MOVES.out);
  });
  stage.addEventListener("wheel", (event) => {
    if (!event.ctrlKey) return; // a pinch, or Ctrl; the plain wheel scrolls the page
    event.preventDefault();
    const at = getFraction(event.offsetX);
    const width = event.deltaY < 0 ? 0.8 : 1.25;
    onZoom([at - at * width, at + (1 - at) * width]);
  });
  stage.addEventListener("keydown", ({ key, shiftKey, ctrlKey, metaKey }) => {
    const ends = (shiftKey && SHIFTED_KEYS[key]) || KEYS[key];
    if (ends && !ctrlKey && !metaKey) onZoom(ends);
  });
}
