/** A job that has no result: queued, running, failed or cancelled. */

import { createFigure } from "../../charts/figure.js";
import { hasEnded } from "../../lib/api.js";
import { h, setChildren } from "../../lib/dom.js";
import { pollJob } from "../../lib/job-poller.js";
import { toDisplayMessage } from "../../lib/messages.js";
import { reloadView } from "../../lib/route.js";
import { renderCard, renderError, renderRow, renderStack } from "../../parts/blocks.js";
import { buildHistoryPlot, buildSeries } from "../../parts/history-plot.js";
import { describeState, renderProgressBar, renderStateBadge } from "../../parts/job.js";
import { createTraceFigures } from "./trace.js";

const UNSCALED = { years: false };

/** @param {import("../../types.js").Job} job */
function renderStatus(job) {
  return [
    renderRow(renderStateBadge(job), h("span", {}, describeState(job))),
    renderProgressBar(job),
    job.error && renderError(toDisplayMessage(job.error.detail)),
  ];
}

/** @param {AbortSignal} signal */
function createCurveFigure(signal) {
  const figure = createFigure({ title: "Current curve", signal });
  figure.element.hidden = true;
  let shownJson = "[]";

  /** @param {import("../../types.js").LiveCurve[]} curves */
  function showCurves(curves) {
    if (JSON.stringify(curves) === shownJson) return;
    shownJson = JSON.stringify(curves);
    figure.element.hidden = curves.length === 0;
    const series = curves.map((curve, k) =>
      buildSeries({ ...curve, label: curve.population ?? "Median" }, UNSCALED, k),
    );
    figure.show({ ...buildHistoryPlot(series, UNSCALED), legend: Boolean(curves[0]?.population) });
    const caption = curves.every(({ lower }) => lower)
      ? "The fitted history with its 95% band."
      : "A curve without a band is provisional, and changes once its prior is applied.";
    setChildren(figure.note, caption);
  }
  return { element: figure.element, showCurves };
}

/**
 * @param {import("../../types.js").Job} initialJob
 * @param {AbortSignal} signal
 */
export function renderLiveView(initialJob, signal) {
  const status = renderCard("", renderStatus(initialJob));
  const errorContainer = renderStack();
  const curveFigure = createCurveFigure(signal);
  const traceFigures = createTraceFigures(signal, "prepend");
  pollJob(
    initialJob.id,
    signal,
    ({ job, trace, curves }) => {
      if (hasEnded(job) && !hasEnded(initialJob)) return reloadView();
      setChildren(errorContainer);
      setChildren(status, renderStatus(job));
      curveFigure.showCurves(curves);
      traceFigures.show(trace);
    },
    (message) => setChildren(errorContainer, renderError(message)),
  );
  return [errorContainer, status, curveFigure.element, traceFigures.element];
}
