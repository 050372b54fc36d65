/** Plots whose x axis is a genomic region. */

import { formatCount } from "../lib/format.js";
import { formatRegion } from "../model/region.js";

/** @typedef {import("../charts/plot.js").Plot} Plot */

const MIN_GUTTER_PX = 76;

/**
 * @param {import("../model/region.js").Region} region
 * @param {import("../charts/axes.js").Axis} y
 * @param {Partial<Plot>} content
 * @returns {Plot}
 */
export function buildGenomePlot(region, y, content) {
  const { name, from, to } = region;
  const [unit, divisor] = to >= 1e6 ? ["Mb", 1e6] : ["kb", 1e3];
  const contigLabel = /^(\d+|[WXYZ])$/.test(name) ? `chromosome ${name}` : name;
  const describe = (/** @type {number} */ position) => `${name}:${formatCount(position)}`;
  return {
    x: { title: `Position on ${contigLabel} (${unit})`, range: [from, to], divisor, describe },
    y: { width: MIN_GUTTER_PX, gutterLabels: y.names, ...y },
    series: [],
    subject: formatRegion(region),
    ...content,
  };
}
