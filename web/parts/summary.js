/** The summary of a dataset's genotypes, or of those that a job used. */

import { h } from "../lib/dom.js";
import { formatBases, formatCount, formatNumber, formatPercent } from "../lib/format.js";
import { renderCard, renderExpandableTable, renderFacts } from "./blocks.js";

/** @typedef {import("../types.js").Summary} Summary */
/** @typedef {Summary["samples"][number]} Sample */

/** @type {import("./blocks.js").Column<Sample>[]} each is shown only if some sample has a value */
const CALL_QUALITY_COLUMNS = [
  ["Depth", ({ median_depth: depth }) => depth !== undefined && `${depth}×`, "number optional"],
  [
    "Hets missed",
    ({ missed_heterozygotes: fraction }) => fraction !== undefined && formatPercent(fraction),
    "number optional",
  ],
  ["Damage", ({ deaminated }) => deaminated && "yes", "optional"],
];

/** @param {number[]} values */
function sumValues(values) {
  return values.reduce((total, value) => total + value, 0);
}

/** @param {Sample[]} samples */
function renderSamples(samples) {
  const getPerKb = (/** @type {Sample} */ sample) => 1000 * (sample.heterozygosity ?? 0);
  const maxPerKb = Math.max(...samples.map(getPerKb));
  /** @param {Sample} sample */
  function renderBar(sample) {
    const element = h("i", { class: "bar" });
    element.style.width = `${(100 * getPerKb(sample)) / maxPerKb}%`;
    return element;
  }
  const callQualityColumns = CALL_QUALITY_COLUMNS.filter(([, renderCell]) =>
    samples.some(renderCell),
  );
  /** @type {import("./blocks.js").Column<Sample>[]} */
  const columns = [
    ["Name", (sample) => sample.name, "name"],
    ["Phased", (sample) => (sample.phased ? "yes" : "no"), "optional"],
    ["Called", (sample) => formatBases(sample.called_bp), "number"],
    ["Het. sites", (sample) => formatCount(sample.heterozygous_sites), "number"],
    ["Per kb", (sample) => getPerKb(sample).toFixed(3), "number"],
    ...callQualityColumns,
    ["", renderBar, "optional bars"],
  ];
  return renderCard("Samples", renderExpandableTable(columns, samples));
}

/** @param {Summary} summary */
function renderContigs({ contigs, num_contigs: total }) {
  /** @type {import("./blocks.js").Column<Summary["contigs"][number]>[]} */
  const columns = [
    ["Name", (contig) => contig.name, "name"],
    ["Span", ({ from, to }) => formatBases(to - from + 1), "number"],
    ["Sites", (contig) => formatCount(contig.sites), "number"],
  ];
  const rest =
    total > contigs.length &&
    h("small", {}, `The first ${formatCount(contigs.length)} of ${formatCount(total)}.`);
  return renderCard("Contigs", renderExpandableTable(columns, contigs), rest);
}

/** @param {Summary} summary */
export function renderSummaryFacts({ samples, sites, span_bp: span, num_contigs: contigs }) {
  const called = sumValues(samples.map((sample) => sample.called_bp));
  const heterozygous = sumValues(samples.map((sample) => sample.heterozygous_sites));
  return renderCard(
    "",
    renderFacts([
      ["Samples", formatCount(samples.length)],
      ["Called in each", formatBases(called / samples.length || 0), `of ${formatBases(span)}`],
      ["Variant sites", formatCount(sites)],
      ["Heterozygosity", formatNumber(heterozygous / called), "per called base"],
      ["Contigs", formatCount(contigs)],
    ]),
  );
}

/** @param {Summary} summary */
export function renderSummaryTables(summary) {
  return h(
    "div",
    { class: "with-side wide" },
    renderSamples(summary.samples),
    renderContigs(summary),
  );
}
