/** Coalescence times and genealogies along the genome. Each zoom fetches only what is drawn. */

import { createFigure } from "../../charts/figure.js";
import { getJobPath, getJson } from "../../lib/api.js";
import { h, setChildren } from "../../lib/dom.js";
import { formatBases } from "../../lib/format.js";
import { updateQuery } from "../../lib/route.js";
import { createSignalSource } from "../../lib/timing.js";
import { formatRegion } from "../../model/region.js";
import { fillGaps } from "../../model/track.js";
import { renderEmptyState, renderLoading, renderStack, showError } from "../../parts/blocks.js";
import { createTableExports } from "../../parts/downloads.js";
import { createField, createSelect } from "../../parts/fields.js";
import { createRegionControls } from "../../parts/region-controls.js";
import { GENEALOGY_PANELS, PAIR_PANELS } from "./panels.js";
import { createTimeControls } from "./time-controls.js";
import { getSeriesName } from "./tracks.js";

/** @typedef {import("../../types.js").Track} Track */
/** @typedef {import("../../types.js").Table} Table */

export const BIN_COUNT = 500;
const HELP = "Drag to zoom in, double-click to zoom out, and click a row to trace it.";
const NO_DATA = "There is no site in this region or within 50 kb of it. Zoom out to find one.";

/** @param {Track} track */
function describeResolution({ from, to, edges, series, summary }) {
  const columns = [summary?.mean ?? [], ...series.map(({ median }) => median)];
  if (columns.every((bins) => bins.every((value) => value === null))) return NO_DATA;
  const binBp = Math.round((to - from + 1) / (edges.length - 1));
  return series.length > 0 ? `${HELP} Each point covers ${formatBases(binBp)}.` : HELP;
}

/**
 * @param {import("../../lib/route.js").ViewContext} context
 * @param {import("../../types.js").Job} job
 * @param {import("../../types.js").Result} result
 * @param {Table} table
 */
function renderGenomeBrowser({ query, signal }, job, result, table) {
  const hasPairs = job.kind === "tmrca";
  const region = createRegionControls(table.contigs, query, loadTrack);
  const time = createTimeControls(query, result, drawPanels);
  const haplotypeChoices = [["", "All"], ...table.haplotypes.map((name) => [name, name])];
  const haplotypeSelect = createSelect(haplotypeChoices, query.get("haplotype"), {
    onchange() {
      updateQuery({ haplotype: haplotypeSelect.value });
      loadTrack();
    },
  });
  const seriesSelect = createSelect([], null, { onchange: () => traceSeries(seriesSelect.value) });
  const panels = (hasPairs ? PAIR_PANELS : GENEALOGY_PANELS).map((panel) => ({
    ...panel,
    ...createFigure({ title: panel.title, signal, zoom: region.zoom, onClick }),
  }));
  const [status, help] = [renderStack(renderLoading()), h("small")];
  const exports = createTableExports(job, table);
  const figures = renderStack(panels.map(({ element }) => element));
  figures.hidden = true;
  const nextSignal = createSignalSource(signal);
  let tracedName = query.get("series");
  /** @type {Track | undefined} */
  let track;

  function drawPanels() {
    if (!track) return;
    const index = Math.max(
      track.series.findIndex((item) => getSeriesName(item) === tracedName),
      0,
    );
    seriesSelect.selectedIndex = index;
    const { timeScale, annotations } = time.readTimeScale();
    const hasAllSeries = track.series.length === table.series;
    const view = { track, table, hasAllSeries, traced: track.series[index], timeScale };
    for (const panel of panels) {
      const plot = panel.buildPlot(view);
      panel.element.hidden = !plot;
      if (plot) panel.show({ ...plot, ...annotations });
      setChildren(panel.note, panel.getCaption(view));
    }
  }

  /** @param {string | null} name */
  function traceSeries(name) {
    tracedName = name;
    updateQuery({ series: name });
    drawPanels();
  }

  /** @param {number} row */
  function onClick(row) {
    const previousName = tracedName;
    if (track && row >= 0) traceSeries(getSeriesName(track.series[row]));
    return () => traceSeries(previousName);
  }

  async function loadTrack() {
    const [text, haplotypes] = [formatRegion(region.getRegion()), haplotypeSelect.value];
    const request = { format: "json", region: text, bins: BIN_COUNT, haplotypes };
    try {
      track = fillGaps(await getJson(`${getJobPath(job.id)}/table`, nextSignal(), request));
    } catch (error) {
      return showError(status, error);
    }
    setChildren(
      seriesSelect,
      track.series.map(getSeriesName).map((name) => new Option(name, name)),
    );
    exports.update(text, haplotypes);
    setChildren(help, describeResolution(track));
    setChildren(status);
    figures.hidden = false;
    drawPanels();
  }
  loadTrack();

  const choices = !table.summary_only && [
    hasPairs && createField("Pairs of", haplotypeSelect).element,
    createField(hasPairs ? "Pair to trace" : "Haplotype to trace", seriesSelect).element,
  ];
  const fields = h("div", { class: "row fields" }, region.fields, choices);
  const toolbar = h("section", { class: "card toolbar" }, fields, help);
  return [time.element, toolbar, status, figures, exports.element, time.findings];
}

/** @type {import("../job.js").Tab["render"]} */
export function renderGenomeTab(context, job, result) {
  const table = (result.tmrca ?? result.genealogy)?.table;
  if (table?.contigs.length) return renderGenomeBrowser(context, job, result, table);
  return renderEmptyState("Nothing to draw", "The job’s region holds no position to report.");
}
