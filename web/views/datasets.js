/** The list of datasets, and the upload controls. */

import { requestJson } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { formatBytes, formatCount, formatDate } from "../lib/format.js";
import { createActionButton } from "../parts/actions.js";
import { renderEmptyState, renderHeading, renderRow } from "../parts/blocks.js";
import { renderFileButton } from "../parts/fields.js";
import { createListing, renderNameLink } from "../parts/listing.js";
import { describeKind } from "./dataset.js";
import { enqueueUploads } from "./uploads.js";

/** @type {import("../parts/blocks.js").Column<import("../types.js").Dataset>[]} */
const COLUMNS = [
  ["Name", (item) => renderNameLink(item, `#/data/${item.id}`)],
  ["Content", describeKind],
  ["Samples", (item) => item.num_samples > 0 && formatCount(item.num_samples), "number"],
  ["Size", (item) => formatBytes(item.size_bytes), "number optional"],
  ["Owner", (item) => item.owner, "optional"],
  ["Added", (item) => formatDate(item.created_at), "number optional"],
];

/** The rate with which docs/example/simulate.py simulated the example. */
const EXAMPLE_MUTATION_RATE = 1.25e-8;

/** A button that uploads the bundled example and fits it. */
export function renderExampleButton() {
  async function runExample() {
    const dataset = await requestJson("POST", "v1/datasets/example");
    const body = { datasets: [dataset.id], mutation_rate: EXAMPLE_MUTATION_RATE };
    location.hash = `#/jobs/${(await requestJson("POST", "v1/jobs", { body })).id}`;
  }
  return createActionButton("Try the example", runExample);
}

/** @param {import("../lib/route.js").ViewContext} context */
export function renderDatasetsView(context) {
  const empty = renderEmptyState(
    "No data yet",
    "“Try the example” fits ten simulated genomes, from a population that crashed and recovered.",
  );
  const list = createListing(context, {
    path: "v1/datasets",
    noun: "files",
    columns: COLUMNS,
    empty,
  });
  addEventListener("uploaded", list.refresh, { signal: context.signal });

  const target = h(
    "section",
    { class: "card drop" },
    h("h2", {}, "Drop files here"),
    h(
      "p",
      {},
      "Genotypes as VCF, BCF, PLINK, SHAPEIT, SMC++, psmcfa, multihetsep, consensus FASTA or ms output; ",
      "masks; genetic maps; sample sheets. Drop all the files of a PLINK or SHAPEIT set. ",
      "Plain or gzipped. They stay private until you share them.",
    ),
    renderRow(renderFileButton("Choose files", enqueueUploads, true)),
  );
  return [renderHeading("Data", null, renderExampleButton()), target, list.element];
}
