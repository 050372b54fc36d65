/** A tree drawn against a log time axis, with its leaves as named rows at the left. */

import { layOutTree } from "../model/tree.js";
import { getSeriesColour } from "./palette.js";

/**
 * @typedef {object} Marker a point on the branch above `node`, or at the node itself
 * @property {number} node
 * @property {number} time
 * @property {number[]} [interval] drawn as a bar through the point
 * @property {string[]} description lines of the readout
 */

const MARKER_RADIUS_PX = 3.5;
const INTERVAL_HEIGHT_PX = 7;

/** The readout describes a marker within this distance in ln time, on the pointer's row. */
const MAX_READOUT_DISTANCE = 0.25;

/**
 * @param {import("../model/tree.js").Tree} tree
 * @param {Marker[]} markers
 * @returns {{names: string[], layer: import("./plot.js").Layer}} `names` labels the rows
 */
export function createDendrogram(tree, markers) {
  const { rows, leafOrder } = layOutTree(tree);

  /** @type {import("./plot.js").Layer["draw"]} */
  function draw({ ctx, chartArea: area, scales }, theme) {
    const getX = (/** @type {number} */ time) =>
      scales.x.getPixelForValue(Math.min(Math.max(time, scales.x.min), scales.x.max));
    const getY = (/** @type {number} */ node) => scales.y.getPixelForValue(rows[node]);
    ctx.strokeStyle = theme.ink;
    ctx.lineWidth = area.height / leafOrder.length > 4 ? 1.25 : 0.5;
    ctx.beginPath();
    tree.parent.forEach((parent, node) => {
      if (parent < 0) return;
      ctx.moveTo(getX(tree.time[node]), getY(node));
      ctx.lineTo(getX(tree.time[parent]), getY(node));
      ctx.lineTo(getX(tree.time[parent]), getY(parent));
    });
    ctx.stroke();
    for (const { node, time, interval } of markers) {
      if (interval) {
        const [left, right] = interval.map(getX);
        ctx.fillStyle = getSeriesColour(theme, 1, 0.3);
        ctx.fillRect(left, getY(node) - INTERVAL_HEIGHT_PX / 2, right - left, INTERVAL_HEIGHT_PX);
      }
      if (time < scales.x.min || time > scales.x.max) continue;
      ctx.fillStyle = getSeriesColour(theme, 1);
      ctx.beginPath();
      ctx.arc(getX(time), getY(node), MARKER_RADIUS_PX, 0, 2 * Math.PI);
      ctx.fill();
    }
  }

  /** @type {import("./plot.js").Layer["describe"]} */
  function describe(row, time) {
    const isNear = (/** @type {Marker} */ marker) =>
      Math.abs(rows[marker.node] - row) < 1 &&
      Math.abs(Math.log(marker.time / time)) < MAX_READOUT_DISTANCE;
    return markers.filter(isNear).flatMap(({ description }) => description);
  }
  const names = leafOrder.map((leaf) => tree.leafNames[leaf]);
  return { names, layer: { keyHeight: 6, draw, describe } };
}
