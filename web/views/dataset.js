/** The summary of one dataset. */

import { getDatasetPath, getJson } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { formatBases, formatBytes, formatCount, formatDate } from "../lib/format.js";
import { buildQuery } from "../lib/route.js";
import { renderCard, renderFacts, renderHeading, renderLinkButton } from "../parts/blocks.js";
import { renderFindings } from "../parts/findings.js";
import { getDisplayName, renderOwnerActions } from "../parts/ownership.js";
import { renderSummaryFacts, renderSummaryTables } from "../parts/summary.js";

/** @typedef {import("../types.js").Dataset} Dataset */

const KINDS = { genotypes: "Genotypes", mask: "Mask", map: "Genetic map", sheet: "Sample sheet" };

/** @type {Record<string, string>} */
const FORMAT_LABELS = {
  plink_bed: "PLINK .bed",
  plink_ped: "PLINK .ped",
  plink_variants: "PLINK variants",
  sample_list: "sample list",
  smcpp: "SMC++",
  fasta_mask: "FASTA mask",
  fasta_reference: "FASTA reference",
  bedgraph: "bedGraph",
};

const SET_EXTENSIONS = /\.(bed|bim|fam|ped|map|tped|tfam|haps?|sample)(\.gz)?$/i;

const USES = {
  mask: "A new job can take it as the regions to keep or as the regions to drop, under “Data”.",
  map: "A new job can take it as its genetic map, under “More options”.",
  sheet: "A new job can take it as its sample sheet, and group the samples by any of its columns.",
};

/** @param {Dataset} dataset */
export function describeKind({ kind, format }) {
  if (kind === "map" || kind === "sheet") return KINDS[kind];
  return `${KINDS[kind]} (${FORMAT_LABELS[format] ?? (format.length === 3 ? format.toUpperCase() : format)})`;
}

/**
 * The key values of a dataset that has no genotypes by itself.
 * @param {Dataset} dataset
 */
function renderExtent({
  num_contigs: contigs,
  num_samples: samples,
  intervals,
  listed_bp: listed,
  points,
  columns,
  part,
}) {
  const sampleCount = part?.num_samples ?? samples;
  return renderFacts([
    contigs > 0 && ["Contigs", formatCount(contigs)],
    sampleCount > 0 && ["Samples", formatCount(sampleCount)],
    Boolean(part?.num_variants) && ["Variants", formatCount(part?.num_variants)],
    intervals !== undefined && ["Intervals", formatCount(intervals)],
    listed !== undefined && ["Bases listed", formatBases(listed)],
    points !== undefined && ["Points", formatCount(points)],
    columns && ["Other columns", formatCount(columns.length), columns.join(", ")],
  ]);
}

/**
 * The files to select together with one file of a PLINK or SHAPEIT set: the newest of each name
 * that differs from its own only in the extension. The service then matches them by content.
 * @param {Dataset} dataset
 * @param {AbortSignal} signal
 */
async function findSetMembers(dataset, signal) {
  const getStem = (/** @type {Dataset} */ { name }) => name.replace(/\.\w+(\.gz)?$/, "");
  const query = { q: getStem(dataset), owner: dataset.owner };
  /** @type {{items: Dataset[]}} */
  const { items } = await getJson("v1/datasets", signal, query);
  const candidates = items.filter(
    (item) => getStem(item) === query.q && SET_EXTENSIONS.test(item.name),
  );
  return [...Map.groupBy([dataset, ...candidates], ({ name }) => name).values()].map(
    ([first]) => first,
  );
}

/**
 * The URL of the form with `files` selected. A .map file with distances is stored as a genetic map.
 * @param {Dataset[]} files
 */
function buildFormUrl(files) {
  const getIds = (/** @type {string} */ kind) =>
    files.filter((file) => file.kind === kind).map(({ id }) => id);
  const needsMap = files.some(({ format }) => format === "plink_ped");
  return `#/new${buildQuery({ datasets: getIds("genotypes"), genetic_map: needsMap ? getIds("map") : [] })}`;
}

/** @param {import("../lib/route.js").ViewContext} context */
export async function renderDatasetView({ path: [id], signal, user }) {
  /** @type {Dataset} */
  const dataset = await getJson(getDatasetPath(id), signal);
  const { kind, owner, created_at: createdAt, size_bytes: size, findings, part } = dataset;
  const members = part ? await findSetMembers(dataset, signal) : [dataset];
  const details = [
    describeKind(dataset),
    formatBytes(size),
    `added by ${owner}, ${formatDate(createdAt)}`,
  ];
  const heading = renderHeading(getDisplayName(dataset), details.join(" · "), [
    renderOwnerActions(dataset, user),
    kind === "genotypes" && renderLinkButton("Analyse", buildFormUrl(members), true),
  ]);
  if (kind === "genotypes" && !part)
    return [
      heading,
      renderSummaryFacts(dataset),
      renderFindings(findings),
      renderSummaryTables(dataset),
    ];
  const use =
    kind === "genotypes"
      ? `This is one file of a set. A job needs it together with ${part?.needs}: upload them too, and tick them all in the form.`
      : USES[kind];
  return [
    heading,
    renderCard("", renderExtent(dataset), h("p", {}, use)),
    findings.length > 0 && renderFindings(findings),
  ];
}
