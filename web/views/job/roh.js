/** Runs of homozygosity: along the genome, and each sample's F_ROH by length and by age. */

import { getLogRange } from "../../charts/axes.js";
import { createFigure } from "../../charts/figure.js";
import { createTimeHeatmap } from "../../charts/heatmap.js";
import { getRampColour } from "../../charts/palette.js";
import { getJobPath } from "../../lib/api.js";
import { h, setChildren } from "../../lib/dom.js";
import { formatBases, formatCount } from "../../lib/format.js";
import { binRuns } from "../../model/runs.js";
import { renderCard, renderExpandableTable, renderStack } from "../../parts/blocks.js";
import { renderDownloadLinks } from "../../parts/downloads.js";
import { buildGenomePlot } from "../../parts/genome-plot.js";
import { createRegionControls } from "../../parts/region-controls.js";
import { createTimeControls } from "./time-controls.js";

/** @typedef {import("../../types.js").Roh} Roh */
/** @typedef {Roh["samples"][number]} Sample */
/** @typedef {import("../../parts/scale.js").TimeScale} TimeScale */

const BIN_COUNT = 1000;
const CAPTION =
  "Each bar is a run, coloured by its age. Drag to zoom in, and double-click to zoom out.";

/**
 * @param {Roh} roh
 * @param {import("../../model/region.js").Region} region
 * @param {TimeScale} timeScale
 */
function buildRunsPlot({ contigs, samples }, region, timeScale) {
  const contigIndex = contigs.findIndex(({ name }) => name === region.name);
  const runIndices = samples.map(({ runs }) => binRuns(runs, contigIndex, region, BIN_COUNT));

  /**
   * @param {number} row
   * @param {number} bin
   */
  function describe(row, bin) {
    const { name, runs } = samples[row];
    const { from, to, median, lower, upper } = Object.fromEntries(
      Object.entries(runs).map(([column, values]) => [
        column,
        values[Number(runIndices[row][bin])],
      ]),
    );
    return [
      `${name}: a run of ${formatBases(to - from + 1)}`,
      `${formatCount(from)} to ${formatCount(to)}`,
      `${timeScale.formatEstimate({ median, lower, upper })} ${timeScale.unit} old`,
    ];
  }
  const values = runIndices.map((row, k) =>
    row.map((index) => (index === null ? null : samples[k].runs.median[index] * timeScale.time)),
  );
  // The colour scale covers the whole genome, so that it stays the same while zooming.
  const range = getLogRange(
    samples.flatMap(({ runs }) => runs.median.map((age) => age * timeScale.time)),
    1,
  );
  const cells = { values, span: [region.from - 0.5, region.to + 0.5], describe };
  const layer = createTimeHeatmap(cells, range, timeScale.unit);
  return buildGenomePlot(region, { title: "", names: samples.map(({ name }) => name) }, { layer });
}

/**
 * The label and colour of each class. The longest and the youngest runs are the brightest.
 * @param {Roh["age_classes"]} classes
 * @param {(bound: number) => string} formatBound
 * @param {boolean} isFirstBrightest
 */
function describeClasses({ from, to }, formatBound, isFirstBrightest) {
  return from.map((start, k) => {
    const [end, fraction] = [to[k], k / Math.max(from.length - 1, 1)];
    const label =
      end === null ? `over ${formatBound(start)}` : `${formatBound(start)} to ${formatBound(end)}`;
    return { label, colour: `rgb(${getRampColour(isFirstBrightest ? 1 - fraction : fraction)})` };
  });
}

/**
 * A table column of stacked bars, whose heading is their key.
 * @param {string} title
 * @param {ReturnType<typeof describeClasses>} classes
 * @param {(sample: Sample) => number[]} getFractions
 * @param {number} maxFraction fills the column's width
 * @returns {import("../../parts/blocks.js").Column<Sample>}
 */
function buildBarColumn(title, classes, getFractions, maxFraction) {
  /**
   * @param {string} colour
   * @param {string} width
   * @param {string} [tooltip]
   */
  function renderSegment(colour, width, tooltip) {
    const segment = h("i", { class: "segment", title: tooltip });
    Object.assign(segment.style, { background: colour, width });
    return segment;
  }
  const key = classes.map(({ label, colour }) =>
    h("span", {}, renderSegment(colour, "0.7rem"), " ", label),
  );

  /** @param {Sample} sample */
  function renderBar(sample) {
    const fractions = getFractions(sample);
    const texts = classes.map(({ label }, k) => `${label}: ${fractions[k].toFixed(3)}`);
    const segments = classes.map(({ colour }, k) =>
      renderSegment(colour, `${(100 * fractions[k]) / maxFraction}%`, texts[k]),
    );
    return h(
      "div",
      { class: "stacked-bar", role: "img", "aria-label": texts.join("; ") },
      segments,
    );
  }
  return [[title, h("div", { class: "class-key" }, key)], renderBar, "bar-column"];
}

/**
 * @param {Roh} roh
 * @param {TimeScale} timeScale
 */
function renderInbreeding(roh, { formatTime, unit }) {
  const maxFraction = Math.max(...roh.samples.map((sample) => sample.f_roh)) || 1;
  const lengths = describeClasses(roh.length_classes, formatBases, false);
  const ages = describeClasses(roh.age_classes, formatTime, true);
  /** @type {import("../../parts/blocks.js").Column<Sample>[]} */
  const columns = [
    ["Sample", ({ name }) => name, "name"],
    ["FROH", (sample) => sample.f_roh.toFixed(3), "number"],
    ["Runs", ({ runs }) => formatCount(runs.from.length), "number optional"],
    buildBarColumn("By length", lengths, (sample) => sample.f_roh_by_length, maxFraction),
    buildBarColumn(`By age, in ${unit}`, ages, (sample) => sample.f_roh_by_age, maxFraction),
  ];
  const note = `FROH is the fraction of ${formatBases(roh.genome_bp)} that lies in runs of at least ${formatBases(roh.min_length_bp)}.`;
  return renderCard(
    "Inbreeding",
    renderExpandableTable(columns, roh.samples),
    h("small", {}, note),
  );
}

/** @param {import("../../types.js").Job} job */
function renderRohExports({ id }) {
  const path = getJobPath(id);
  return renderCard(
    "Export",
    renderDownloadLinks("Every run:", [
      ["Table", `${path}/table`],
      ["BED", `${path}/table?format=bed`],
    ]),
    renderDownloadLinks("FROH of each sample:", [
      ["TSV", `${path}/result?format=tsv`],
      ["CSV", `${path}/result?format=csv`],
    ]),
  );
}

/** @type {import("../job.js").Tab["render"]} */
export function renderRohTab({ query, signal }, job, result) {
  const roh = /** @type {Roh} */ (result.roh);
  const region = createRegionControls(roh.contigs, query, drawRuns);
  const time = createTimeControls(query, result, update);
  const figure = createFigure({ title: "Runs along the genome", signal, zoom: region.zoom });
  const inbreeding = renderStack();
  const fields = h("div", { class: "row fields" }, region.fields);

  function drawRuns() {
    const { timeScale, annotations } = time.readTimeScale();
    const { name } = region.getRegion();
    const hasRuns = roh.samples.some(({ runs }) =>
      runs.contig.some((index) => roh.contigs[index].name === name),
    );
    figure.show({ ...buildRunsPlot(roh, region.getRegion(), timeScale), ...annotations });
    setChildren(figure.note, hasRuns ? CAPTION : "No sample has a run on this contig.");
  }

  function update() {
    setChildren(inbreeding, renderInbreeding(roh, time.readTimeScale().timeScale));
    drawRuns();
  }
  update();
  return [
    time.element,
    inbreeding,
    renderCard("", fields),
    figure.element,
    renderRohExports(job),
    time.findings,
  ];
}
