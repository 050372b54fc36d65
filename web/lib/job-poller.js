/**
 * Follows a job by polling. An event stream would hold one of the six connections that a browser
 * allows to a host, so six tabs would block every other request.
 */

import { ApiError, getJobPath, getJson, hasEnded } from "./api.js";
import { debounce } from "./timing.js";

const POLL_INTERVAL_MS = 400;
const HIDDEN_POLL_INTERVAL_MS = 3000;

/**
 * @typedef {object} JobUpdate
 * @property {import("../types.js").Job} job
 * @property {import("../types.js").TraceRow[]} trace every row so far
 * @property {import("../types.js").LiveCurve[]} curves
 */

/**
 * Polls until the job ends, becomes unreadable, or `signal` is aborted.
 * @param {string} id
 * @param {AbortSignal} signal
 * @param {(update: JobUpdate) => void} onUpdate
 * @param {(message: string) => void} onError
 */
export function pollJob(id, signal, onUpdate, onError) {
  /** @type {JobUpdate["trace"]} */
  let trace = [];
  /** @type {string | null} */
  let startedAt = null;

  async function poll() {
    try {
      const job = await getJson(getJobPath(id), signal);
      // A job that runs again after a restart of the service starts a new trace.
      if (job.started_at !== startedAt) trace = [];
      startedAt = job.started_at;
      const page = await getJson(`${getJobPath(id)}/trace`, signal, { offset: trace.length });
      trace = trace.concat(page.trace);
      onUpdate({ job, trace, curves: page.curves });
      if (hasEnded(job)) return;
    } catch (error) {
      if (signal.aborted) return;
      if (!(error instanceof ApiError)) throw error;
      if ([401, 403, 404].includes(error.status)) return onError(error.message);
      onError("The connection was lost. Reconnecting…");
    }
    debounce(poll, document.hidden ? HIDDEN_POLL_INTERVAL_MS : POLL_INTERVAL_MS, signal)();
  }
  poll();
}
