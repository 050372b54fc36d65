/** One local tree of an arg job, with its mutations. */

import { getLogRange } from "../../charts/axes.js";
import { createDendrogram } from "../../charts/dendrogram.js";
import { formatCount, formatIdentifier, formatNumber } from "../../lib/format.js";
import { scaleValues } from "../../model/curve.js";
import { renderCard, renderExpandableTable } from "../../parts/blocks.js";

/** @typedef {import("../../types.js").LocalTree} LocalTree */
/** @typedef {LocalTree["mutations"][number]} Mutation */
/** @typedef {import("../../parts/scale.js").TimeScale} TimeScale */

/** The time axis extends by this factor beyond the youngest and the oldest node. */
const AXIS_MARGIN_FACTOR = 2;

/**
 * @param {Mutation} mutation
 * @param {TimeScale} timeScale
 */
function formatAge({ median, lower, upper }, { formatEstimate }) {
  return median === null ? "–" : formatEstimate({ median, lower, upper });
}

/**
 * A mutation's age is averaged over all draws, and may lie off its branch in this tree. So the
 * mutations of a branch are spaced evenly along it, and the readout gives their ages.
 * @param {LocalTree} tree
 * @param {TimeScale} timeScale
 * @returns {import("../../charts/plot.js").Plot}
 */
export function buildLocalTreePlot(tree, timeScale) {
  const { parent, haplotypes: leafNames } = tree;
  const time = scaleValues(tree.generations, timeScale.time);
  const range = getLogRange(time, AXIS_MARGIN_FACTOR);
  const markers = [...Map.groupBy(tree.mutations, ({ node }) => node)].flatMap(
    ([node, mutations]) => {
      const [start, end] = [Math.max(time[node], range[0]), time[parent[node]] ?? range[1]];
      return mutations.map((mutation, k) => ({
        node,
        time: start * (end / start) ** ((k + 1) / (mutations.length + 1)),
        description: [
          `Mutation at ${formatCount(mutation.position)}: ${formatAge(mutation, timeScale)} ${timeScale.unit} old`,
        ],
      }));
    },
  );
  const { names, layer } = createDendrogram({ parent, time, leafNames }, markers);
  const title = `${formatIdentifier(timeScale.unit)} ago`;
  const describe = (/** @type {number} */ value) => `${formatNumber(value)} ${timeScale.unit} ago`;
  return {
    x: { title, log: true, range, describe },
    y: { title: "", names, gutterLabels: names, width: 1 },
    series: [],
    layer,
    subject: `${tree.contig}:${tree.position} ${tree.draw === null ? "" : `draw ${tree.draw}`}`,
  };
}

/**
 * @param {LocalTree} tree
 * @param {TimeScale} timeScale
 */
export function renderMutations({ mutations, truncated }, timeScale) {
  /** @type {import("../../parts/blocks.js").Column<Mutation>[]} */
  const columns = [
    ["Position", ({ position }) => formatCount(position)],
    ["Derived allele", ({ allele }) => (allele ? "ALT" : "REF")],
    ["Copies", (mutation) => formatCount(mutation.derived_count), "number"],
    [`Age in ${timeScale.unit} (95%)`, (mutation) => formatAge(mutation, timeScale), "number"],
  ];
  const content =
    mutations.length > 0 ? renderExpandableTable(columns, mutations) : "This tree has none.";
  return renderCard(
    "Mutations on this tree",
    content,
    truncated && "Only the first are shown. The table of allele ages has them all.",
  );
}
