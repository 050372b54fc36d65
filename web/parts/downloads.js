/** A result's downloadable files. */

import { getJobPath, sendRequest } from "../lib/api.js";
import { h, setChildren } from "../lib/dom.js";
import { saveFile } from "../lib/download.js";
import { buildQuery } from "../lib/route.js";
import { createActionButton } from "./actions.js";
import { renderCard, renderStack } from "./blocks.js";
import { createField, createSelect } from "./fields.js";
import { buildRescaleQuery } from "./scale.js";

/** @typedef {import("../types.js").Job} Job */

/** @type {Record<string, string>} */
const FORMAT_LABELS = {
  demes: "demes",
  smcpp: "SMC++",
  text: "Text",
  methods: "Methods",
  splits: "Splits",
  svg: "Curves and splits in one figure",
  newick: "Newick",
};

/**
 * Saves an export of a job's result at `scale`.
 * @param {string} id
 * @param {{name: string, extension: string}} format
 * @param {import("../model/curve.js").Scale} scale
 * @param {{population?: string, with?: string}} selection one population, or further jobs' ids
 */
export async function saveExport(id, { name, extension }, scale, selection) {
  if (scale.error) throw new Error(scale.error);
  const query = { format: name, ...selection, ...buildRescaleQuery(scale) };
  const response = await sendRequest("GET", `${getJobPath(id)}/result`, { query });
  saveFile(await response.blob(), [selection.population], extension);
}

/**
 * A button for each export format, at the current scale.
 * @param {Job} job
 * @param {import("../types.js").Format[]} formats
 * @param {() => import("../model/curve.js").Scale} getScale
 * @param {string[]} populationNames if there are several, the export can be limited to one
 */
export function renderExports(job, formats, getScale, populationNames) {
  const select = createSelect([["", "All"], ...populationNames.map((name) => [name, name])]);
  const populationField = populationNames.length > 1 && createField("Populations", select).element;
  const buttons = formats.map((format) => {
    const button = createActionButton(FORMAT_LABELS[format.name] ?? format.name.toUpperCase(), () =>
      saveExport(job.id, format, getScale(), { population: select.value }),
    );
    button.title = format.description;
    button.dataset.format = format.name;
    return button;
  });
  return renderCard("Export", populationField, h("div", { class: "downloads" }, buttons));
}

/**
 * A titled line of download links. The service names the files and the browser streams them to
 * disk, since they may be too large for the page's memory.
 * @param {string} title
 * @param {string[][]} links label and URL
 */
export function renderDownloadLinks(title, links) {
  const anchors = links.map(([label, href]) => h("a", { href, download: true }, label));
  return h("p", { class: "links" }, h("span", { class: "muted" }, title), anchors);
}

/** Label and format of the files that summarise all pairs in windows. */
const WINDOW_FORMATS = [
  ["Summary in windows", "summary"],
  ["bedGraph of the mean", "bedgraph"],
  ["bedGraph of young pairs", "bedgraph-young"],
];

/**
 * A table's files: whole, and restricted to the region and pairs that are shown.
 * @param {Job} job
 * @param {import("../types.js").Table} table
 */
export function createTableExports(job, table) {
  /**
   * @param {string} title
   * @param {string} [region]
   * @param {string} [haplotypes]
   */
  function renderLine(title, region, haplotypes) {
    const formats = [
      ...(table.summary_only ? [] : [["Table", "tsv"]]),
      ...(table.window_bp && !haplotypes ? WINDOW_FORMATS : []),
    ];
    const path = `${getJobPath(job.id)}/table`;
    return renderDownloadLinks(
      title,
      formats.map(([label, format]) => [label, path + buildQuery({ format, region, haplotypes })]),
    );
  }
  const current = renderStack();
  const note = h(
    "small",
    {},
    "These files give times in generations, at the job’s own mutation rate.",
  );
  return {
    element: renderCard("Export", current, renderLine("Everything:"), note),
    /**
     * @param {string} region
     * @param {string} haplotype "" for all
     */
    update(region, haplotype) {
      const title = haplotype ? `This region, pairs of ${haplotype}:` : "This region:";
      setChildren(current, renderLine(title, region, haplotype));
    },
  };
}
