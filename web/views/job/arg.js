/** An arg job: times along the genome, and the local tree at a selected position. */

import { getLogRange } from "../../charts/axes.js";
import { createFigure } from "../../charts/figure.js";
import { getJobPath, getJson } from "../../lib/api.js";
import { h, setChildren } from "../../lib/dom.js";
import { formatCount, formatIdentifier } from "../../lib/format.js";
import { buildQuery, updateQuery } from "../../lib/route.js";
import { createSignalSource } from "../../lib/timing.js";
import { formatRegion, parsePosition } from "../../model/region.js";
import { fillArgGaps } from "../../model/track.js";
import {
  renderCard,
  renderLoading,
  renderRow,
  renderStack,
  showError,
} from "../../parts/blocks.js";
import { renderDownloadLinks } from "../../parts/downloads.js";
import { createField, createSelect, createTextInput } from "../../parts/fields.js";
import { buildGenomePlot } from "../../parts/genome-plot.js";
import { createRegionControls } from "../../parts/region-controls.js";
import { BIN_COUNT } from "./genome.js";
import { buildLocalTreePlot, renderMutations } from "./local-tree.js";
import { createTimeControls } from "./time-controls.js";

/** @typedef {import("../../types.js").Arg} Arg */
/** @typedef {import("../../types.js").ArgTrack} ArgTrack */
/** @typedef {import("../../types.js").LocalTree} LocalTree */

const NO_SITE_CAPTION =
  "No site varies in this region; its tree is below. Double-click to zoom out.";
const TRACK_CAPTION =
  "From the consensus. Click to see the tree at a position, drag to zoom in, and double-click to zoom out.";

/**
 * @param {ArgTrack} track
 * @param {LocalTree | undefined} tree its position is marked
 * @param {import("../../parts/scale.js").TimeScale} timeScale
 */
function buildTrackPlot(track, tree, { time, unit }) {
  /** @type {import("../../charts/plot.js").Series[]} */
  const series = Object.entries({ Root: track.root, "Mean of all pairs": track.pairwise }).map(
    ([label, bins], colour) => ({
      label,
      colour,
      style: "thin",
      x: track.position,
      y: bins.map((generations) => generations && generations * time),
    }),
  );
  const range = getLogRange(
    series.flatMap(({ y }) => y),
    1.1,
  );
  /** @type {import("../../charts/plot.js").Mark[]} */
  const marks =
    tree?.contig === track.contig
      ? [{ axis: "x", at: tree.position, label: "local tree", span: [tree.from, tree.to] }]
      : [];
  const region = { name: track.contig, from: track.from, to: track.to };
  return buildGenomePlot(
    region,
    { title: formatIdentifier(unit), log: true, range },
    { series, marks },
  );
}

/**
 * @param {string} path of the job
 * @param {import("../../model/region.js").Region} region
 * @param {string} draw "" for the consensus
 */
function renderArgLinks(path, region, draw) {
  const getTreesUrl = (query = {}) =>
    `${path}/trees${buildQuery({ contig: region.name, ...query })}`;
  const trees = [
    ["Consensus", getTreesUrl()],
    ...(draw ? [[`Draw ${draw}`, getTreesUrl({ draw })]] : []),
  ];
  return [
    renderDownloadLinks(`Tree sequence of ${region.name}, for tskit:`, trees),
    renderDownloadLinks("Allele ages:", [
      ["This region", `${path}/table${buildQuery({ region: formatRegion(region) })}`],
      ["Everything", `${path}/table`],
    ]),
  ];
}

/**
 * The fields that select a position and a draw.
 * @param {URLSearchParams} query
 * @param {number} drawCount
 * @param {() => import("../../model/region.js").Region} getContig
 * @param {() => void} onChange
 */
function createTreeControls(query, drawCount, getContig, onChange) {
  let position = parsePosition(query.get("position") ?? "");
  const input = createTextInput({
    size: 12,
    onchange: () => selectPosition(parsePosition(input.value)),
  });
  const field = createField("Position", input);
  const draws = Array.from({ length: drawCount }, (_, k) => [String(k), `Draw ${k}`]);
  const drawSelect = createSelect([["", "Consensus"], ...draws], query.get("draw"), {
    onchange: notifyChange,
  });

  function notifyChange() {
    updateQuery({ position, draw: drawSelect.value });
    onChange();
  }

  /** @param {number} requested */
  function setPosition(requested) {
    const { from, to } = getContig();
    const isValid = requested >= from && requested <= to;
    field.setError(
      isValid ? "" : `Enter a position from ${formatCount(from)} to ${formatCount(to)}.`,
    );
    if (isValid) input.value = String((position = Math.round(requested)));
    return isValid;
  }

  /** @param {number} requested */
  function selectPosition(requested) {
    if (setPosition(requested)) notifyChange();
  }
  const fields = [field.element, createField("Genealogy", drawSelect).element];
  const getSelection = () => ({ contig: getContig().name, position, draw: drawSelect.value });
  return { fields, setPosition, selectPosition, getSelection };
}

/** @type {import("../job.js").Tab["render"]} */
export function renderArgTab({ query, signal }, job, result) {
  const { contigs, draws } = /** @type {Arg} */ (result.arg);
  const path = getJobPath(job.id);
  const region = createRegionControls(contigs, query, loadRegion);
  const getContig = () =>
    contigs.find(({ name }) => name === region.getRegion().name) ?? contigs[0];
  const controls = createTreeControls(query, draws, getContig, loadTree);
  const time = createTimeControls(query, result, drawFigures);
  const trackFigure = createFigure({
    title: "Times along the genome",
    signal,
    zoom: region.zoom,
    onClick,
  });
  const treeFigure = createFigure({ title: "Local tree", signal });
  const [status, mutations, links] = [renderStack(renderLoading()), renderStack(), renderStack()];
  const [nextTrackSignal, nextTreeSignal] = [
    createSignalSource(signal),
    createSignalSource(signal),
  ];
  const [previous, next] = ["Previous tree", "Next tree"].map((label, k) =>
    h(
      "button",
      { onclick: () => tree && controls.selectPosition(k ? tree.to + 1 : tree.from - 1) },
      label,
    ),
  );
  /** @type {ArgTrack | undefined} */
  let track;
  /** @type {LocalTree | undefined} */
  let tree;

  function drawFigures() {
    const { timeScale, annotations } = time.readTimeScale();
    trackFigure.element.hidden = !track;
    treeFigure.element.hidden = !tree;
    if (track) trackFigure.show({ ...buildTrackPlot(track, tree, timeScale), ...annotations });
    setChildren(links, renderArgLinks(path, region.getRegion(), controls.getSelection().draw));
    if (!tree) return;
    treeFigure.show({ ...buildLocalTreePlot(tree, timeScale), ...annotations });
    const span = `${tree.contig}:${formatCount(tree.from)} to ${formatCount(tree.to)}`;
    setChildren(
      treeFigure.note,
      `This tree spans ${span}. Points are mutations, spaced evenly along their branch.`,
    );
    setChildren(mutations, renderMutations(tree, timeScale));
    previous.disabled = tree.from <= getContig().from;
    next.disabled = tree.to >= getContig().to;
    setChildren(status);
  }

  /**
   * @param {number} _row
   * @param {number} position
   */
  function onClick(_row, position) {
    const previousPosition = controls.getSelection().position;
    const { from, to } = region.getRegion();
    if (position >= from && position <= to) controls.selectPosition(position);
    return () => controls.selectPosition(previousPosition);
  }

  async function loadTree() {
    try {
      tree = await getJson(`${path}/tree`, nextTreeSignal(), controls.getSelection());
      drawFigures();
    } catch (error) {
      showError(status, error);
    }
  }

  /** Loads the region's track. A position outside the region moves to its centre. */
  async function loadRegion() {
    const { from, to } = region.getRegion();
    const { position } = controls.getSelection();
    controls.setPosition(position >= from && position <= to ? position : (from + to) / 2);
    loadTree();
    const request = { format: "json", region: formatRegion(region.getRegion()), bins: BIN_COUNT };
    try {
      track = fillArgGaps(await getJson(`${path}/table`, nextTrackSignal(), request));
      setChildren(trackFigure.note, track.root.some(Boolean) ? TRACK_CAPTION : NO_SITE_CAPTION);
      drawFigures();
    } catch (error) {
      showError(status, error);
    }
  }
  drawFigures();
  loadRegion();

  const stepper = createField("Step", renderRow(previous, next)).element;
  return [
    time.element,
    renderCard("", h("div", { class: "row fields" }, region.fields)),
    status,
    trackFigure.element,
    renderCard("", h("div", { class: "row fields" }, controls.fields, stepper)),
    treeFigure.element,
    mutations,
    renderCard("Export", links),
    time.findings,
  ];
}
