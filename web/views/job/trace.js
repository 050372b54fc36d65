/** The ELBO and its terms, stage by stage. */

import { createFigure } from "../../charts/figure.js";
import { h, setChildren } from "../../lib/dom.js";
import { formatCount, formatIdentifier, formatNumber } from "../../lib/format.js";
import { computeRunningMean } from "../../model/curve.js";
import { renderCard, renderFacts, renderStack } from "../../parts/blocks.js";

/** @typedef {import("../../types.js").TraceRow} TraceRow */

/** A longer trace is one of training on random windows, whose steps are noisy. */
const MAX_MARKED_STEPS = 40;

/**
 * @param {TraceRow[]} rows of one stage
 * @param {string} name of a term
 * @param {number} colour
 * @returns {import("../../charts/plot.js").Series}
 */
function buildTermSeries(rows, name, colour) {
  const y = rows.map((row) => /** @type {number | null} */ (row[name] ?? null));
  const noisy = rows.length > MAX_MARKED_STEPS;
  return {
    label: name === "elbo" ? "ELBO" : formatIdentifier(name),
    colour,
    style: noisy ? "line" : "linked",
    x: rows.map(({ step }) => step),
    y: noisy ? computeRunningMean(y, Math.ceil(rows.length / 20)) : y,
  };
}

/**
 * @param {TraceRow[]} rows of one stage
 * @param {string} title
 * @param {import("../../charts/plot.js").Series[]} series
 */
function buildTracePlot(rows, title, series) {
  const [first, last] = [rows[0].step, rows[rows.length - 1].step];
  return {
    x: { title: "Step", isInteger: true, range: [first, Math.max(last, first + 1)] },
    y: { title },
    series,
  };
}

/**
 * @param {string} stage
 * @param {AbortSignal} signal
 */
function createStageFigures(stage, signal) {
  const [total, terms] = ["ELBO", "terms of the ELBO"].map((quantity) =>
    createFigure({ title: `${formatIdentifier(stage)}: ${quantity}`, signal }),
  );
  let shown = "";

  /** @param {TraceRow[]} rows */
  function show(rows) {
    const last = rows[rows.length - 1];
    if (shown === JSON.stringify(last)) return;
    shown = JSON.stringify(last);
    const names = Object.keys(last).filter((name) => !["stage", "step", "elbo"].includes(name));
    const elbo = buildTermSeries(rows, "elbo", 0);
    const noisy = elbo.style === "line";
    /** @type {typeof elbo} */
    const raw = { ...elbo, label: "This step", style: "faint", y: rows.map((row) => row.elbo) };
    total.show({ ...buildTracePlot(rows, "ELBO", noisy ? [elbo, raw] : [elbo]), legend: false });
    setChildren(
      total.note,
      noisy && "Each step sees its own random windows, so the lines are running means.",
    );
    terms.show(
      buildTracePlot(
        rows,
        "Contribution",
        names.map((name, k) => buildTermSeries(rows, name, k)),
      ),
    );
    terms.element.hidden = names.length === 0;
  }
  return { element: h("div", { class: "columns" }, total.element, terms.element), show };
}

/**
 * Figures that follow a growing trace.
 * @param {AbortSignal} signal
 * @param {"append" | "prepend"} insertMethod the DOM method that adds a new stage
 */
export function createTraceFigures(signal, insertMethod) {
  const element = renderStack();
  /** @type {Map<string, ReturnType<typeof createStageFigures>>} */
  const stages = new Map();

  /** @param {TraceRow[]} trace */
  function show(trace) {
    for (const stage of new Set(trace.map((row) => row.stage))) {
      const figures = stages.get(stage) ?? createStageFigures(stage, signal);
      if (!stages.has(stage)) element[insertMethod](figures.element);
      stages.set(stage, figures);
      figures.show(trace.filter((row) => row.stage === stage));
    }
  }
  return { element, show };
}

/** @param {import("../../types.js").Network} network */
function renderNetwork({ steps, levelled_off: levelled, elbo, gap }) {
  const each = "per haplotype and site";
  return renderCard(
    "The network",
    renderFacts([
      [
        "Training steps",
        formatCount(steps),
        levelled ? "until it levelled off" : "all that were allowed",
      ],
      ["Final ELBO", formatNumber(elbo), each],
      ["Gap to the exact posterior", formatNumber(gap), each],
    ]),
  );
}

/** @type {import("../job.js").Tab["render"]} */
export function renderTraceTab({ signal }, _job, result) {
  const figures = createTraceFigures(signal, "append");
  figures.show(result.trace);
  const network = result.genealogy?.network;
  const about =
    "The evidence lower bound (ELBO) scores how well the model explains the data. " +
    "It should rise, and then level off.";
  return [h("p", { class: "muted" }, about), network && renderNetwork(network), figures.element];
}
