/** The splits between several populations, and their tree. */

import { createDendrogram } from "../../charts/dendrogram.js";
import { createFigure } from "../../charts/figure.js";
import { h, setChildren } from "../../lib/dom.js";
import { formatNumber, formatProbability } from "../../lib/format.js";
import { scaleValues } from "../../model/curve.js";
import { flattenPopulationTree } from "../../model/tree.js";
import { renderCard, renderExpandableTable, renderStack } from "../../parts/blocks.js";
import { buildTimeAxis, GUTTER_PX } from "../../parts/history-plot.js";
import { describeMissingSplit } from "./cross-coalescence.js";

/** @typedef {import("../../types.js").Split} Split */
/** @typedef {import("../../parts/scale.js").TimeScale} TimeScale */

const METHODS = { cross_coalescence: "Haplotypes", divergence: "Allele frequencies" };

/** Above this probability of gene flow, a split time is described as a summary. */
const MIN_GENE_FLOW_PROBABILITY = 0.9;

/** The tree's axis extends by this factor beyond its youngest and oldest interval. */
const AXIS_MARGIN_FACTOR = 2;

/**
 * @param {Split} split
 * @param {TimeScale} timeScale
 */
function renderSplitTime(split, { formatEstimate }) {
  if (!split.split_generations) {
    const [verdict, reason] = describeMissingSplit(split.split_probability);
    return [verdict, h("small", {}, reason)];
  }
  const hasGeneFlow = (split.gene_flow_probability ?? 0) > MIN_GENE_FLOW_PROBABILITY;
  const remark = hasGeneFlow && h("small", {}, "Gene flow makes this time a summary.");
  return [formatEstimate(split.split_generations), remark];
}

/**
 * @param {Split[]} splits
 * @param {TimeScale} timeScale
 * @param {string | false} note
 */
function renderSplitTable(splits, timeScale, note) {
  /** @type {import("../../parts/blocks.js").Column<Split>[]} */
  const columns = [
    ["Populations", ({ first, second }) => `${first} and ${second}`, "name"],
    [`Split, ${timeScale.unit} ago (95%)`, (split) => renderSplitTime(split, timeScale)],
    [
      "Probability",
      (split) => split.split_generations && formatProbability(split.split_probability),
      "number optional",
    ],
    ["FST", ({ fst }) => formatNumber(fst), "number"],
    ["Dated from", ({ method }) => METHODS[method], "optional"],
  ];
  return renderCard("Splits", renderExpandableTable(columns, splits), note && h("small", {}, note));
}

/**
 * @param {import("../../types.js").PopulationNode} root
 * @param {import("../../model/curve.js").Scale} scale
 * @param {TimeScale} timeScale
 * @returns {import("../../charts/plot.js").Plot}
 */
function buildTreePlot(root, scale, timeScale) {
  const tree = flattenPopulationTree(root);
  const time = scaleValues(tree.time, timeScale.time);
  const markers = tree.splits.flatMap((split, node) => {
    if (!split) return [];
    const interval = scaleValues([split.lower, split.upper], timeScale.time);
    const description = [`Split ${timeScale.formatEstimate(split)} ${timeScale.unit} ago`];
    return { node, time: time[node], interval, description };
  });
  const { names, layer } = createDendrogram({ ...tree, time }, markers);
  const extent = markers.flatMap(({ interval: [lower, upper] }) => [
    lower / AXIS_MARGIN_FACTOR,
    upper * AXIS_MARGIN_FACTOR,
  ]);
  const y = { title: "", names, gutterLabels: names, width: GUTTER_PX };
  return { x: buildTimeAxis(scale, extent), y, series: [], layer };
}

/**
 * @param {import("../../types.js").Result} result
 * @param {AbortSignal} signal
 */
export function createSplitsView({ splits = [], tree, cross_coalescence: cross }, signal) {
  // The cross-coalescence figure already gives the only split of two populations.
  if (splits.length === 0 || cross) return undefined;
  const caption = "Each point is a split, and its bar the 95% interval.";
  const hasTree = tree && splits.length > 1;
  const figure = hasTree ? createFigure({ title: "Population tree", caption, signal }) : undefined;
  const table = renderStack();
  const note =
    !tree && splits.length > 1 && "These splits do not determine a tree, so none is drawn.";

  /**
   * @param {import("../../model/curve.js").Scale} scale
   * @param {TimeScale} timeScale
   * @param {Partial<import("../../charts/plot.js").Plot>} annotations
   */
  function update(scale, timeScale, annotations) {
    if (tree) figure?.show({ ...buildTreePlot(tree, scale, timeScale), ...annotations });
    setChildren(table, renderSplitTable(splits, timeScale, note));
  }
  return { element: renderStack(figure?.element, table), update };
}
