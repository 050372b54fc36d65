/** Labels and controls for a job's kind and state. */

import { getJobPath, hasEnded, requestJson } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { formatDuration, formatIdentifier, formatPercent } from "../lib/format.js";
import { createActionButton } from "./actions.js";
import { canModify } from "./ownership.js";

/** @typedef {import("../types.js").Job} Job */

/** @type {Record<string, string>} src/store/jobs.c has the same labels, for searches */
export const KINDS = {
  fit: "Population history",
  tmrca: "Coalescence times",
  genealogy: "Genealogy",
  arg: "Tree sequence",
  roh: "Runs of homozygosity",
};

export const STATES = {
  queued: "Queued",
  running: "Running",
  succeeded: "Done",
  failed: "Failed",
  cancelled: "Cancelled",
};

/**
 * The detail shown beside a state: queue position, progress or duration.
 * @param {Job} job
 */
export function describeState({
  state,
  queue_position: position,
  progress,
  started_at,
  finished_at,
}) {
  if (state === "queued")
    return position === 1 ? "Next to start" : `Number ${position} in the queue`;
  if (state === "running") {
    const remaining =
      progress.seconds_left !== null && `about ${formatDuration(progress.seconds_left)} left`;
    return [formatIdentifier(progress.stage), formatPercent(progress.fraction), remaining]
      .filter(Boolean)
      .join(" · ");
  }
  if (state !== "succeeded" || !started_at || !finished_at) return "";
  return `in ${formatDuration((Date.parse(finished_at) - Date.parse(started_at)) / 1000)}`;
}

/** @param {Job} job */
export function renderStateBadge({ state }) {
  return h("span", { class: `state ${state}` }, STATES[state]);
}

/** @param {Job} job */
export function renderProgressBar({ state, progress }) {
  return (
    state === "running" && h("progress", { value: progress.fraction, "aria-label": "Progress" })
  );
}

/** @param {Job} job */
export function renderJobState(job) {
  const detail = describeState(job);
  if (hasEnded(job))
    return [renderStateBadge(job), " ", h("span", { class: "muted optional" }, detail)];
  return [renderStateBadge(job), h("small", {}, detail), renderProgressBar(job)];
}

/**
 * @param {Job} job
 * @param {import("../types.js").User} user
 * @param {() => unknown} [onCancelled]
 * @param {string} [classes]
 */
export function renderCancelButton(job, user, onCancelled, classes) {
  if (hasEnded(job) || !canModify(job, user)) return null;
  return createActionButton("Cancel", () => cancelJob(job).then(onCancelled), classes);
}

/** @param {Job} job */
export function cancelJob({ id }) {
  return requestJson("POST", `${getJobPath(id)}/cancel`);
}
