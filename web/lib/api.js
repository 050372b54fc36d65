/** Requests to the service, authenticated by the session cookie. */

import { recordNames, toDisplayMessage } from "./messages.js";
import { buildQuery } from "./route.js";

/** @type {Record<number, string>} by HTTP status; these replace the service's own text */
const STATUS_MESSAGES = {
  0: "The service cannot be reached. Check the connection, and try again.",
  404: "It was deleted, or its owner has not shared it with you.",
};

/** An error response, or a network failure. */
export class ApiError extends Error {
  /**
   * @param {number} status 0 for a network failure
   * @param {{detail?: string, field?: string} | null} [body]
   */
  constructor(status, body) {
    const detail = body?.detail ?? `The service answered with status ${status}.`;
    super(STATUS_MESSAGES[status] ?? toDisplayMessage(detail));
    this.status = status;
    this.field = body?.field;
  }
}

/**
 * Throws the abort reason if `signal` is aborted, and otherwise a network failure.
 * @param {AbortSignal} [signal]
 * @returns {never}
 */
function throwUnreachable(signal) {
  signal?.throwIfAborted();
  throw new ApiError(0);
}

/**
 * Returns the response's JSON body. Dispatches "loggedout" on the window for status 401.
 * @param {string} method
 * @param {string} path
 * @param {{query?: import("./route.js").Query, body?: unknown, signal?: AbortSignal}} [options]
 * @returns {Promise<any>}
 */
export async function requestJson(method, path, options) {
  const response = await sendRequest(method, path, options);
  if (response.status === 204) return null;
  const body = await response.json().catch(() => throwUnreachable(options?.signal));
  recordNames(body);
  return body;
}

/**
 * As requestJson(), for a response of any type.
 * @param {Parameters<typeof requestJson>} parameters
 */
export async function sendRequest(...[method, path, { query = {}, body, signal } = {}]) {
  const response = await fetch(path + buildQuery(query), {
    method,
    signal,
    headers: body ? { "Content-Type": "application/json" } : {},
    body: JSON.stringify(body),
  }).catch(() => throwUnreachable(signal));
  if (response.ok) return response;
  if (response.status === 401 && path !== "session") dispatchEvent(new Event("loggedout"));
  throw new ApiError(response.status, await response.json().catch(() => null));
}

/**
 * @param {string} path
 * @param {AbortSignal} signal
 * @param {import("./route.js").Query} [query]
 */
export function getJson(path, signal, query) {
  return requestJson("GET", path, { signal, query });
}

/** @param {string} id */
export function getJobPath(id) {
  return `v1/jobs/${encodeURIComponent(id)}`;
}

/** @param {string} id */
export function getDatasetPath(id) {
  return `v1/datasets/${encodeURIComponent(id)}`;
}

/**
 * Sends a file as a new dataset. It uses XMLHttpRequest because fetch() reports no upload progress.
 * Once the whole body is sent, aborting the request might leave the dataset stored, so an abort
 * then waits for the response and deletes the dataset.
 * @param {File} file
 * @param {(fraction: number) => void} onProgress
 * @param {AbortSignal} signal
 * @returns {Promise<import("../types.js").Dataset>}
 */
export function uploadFile(file, onProgress, signal) {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const request = new XMLHttpRequest();
    let isBodySent = false;
    request.open("POST", `v1/datasets?name=${encodeURIComponent(file.name)}`);
    request.responseType = "json";
    request.upload.onprogress = ({ loaded, total }) => {
      isBodySent = loaded === total;
      onProgress(loaded / total);
    };
    request.onerror = request.onload = () => {
      if (request.status !== 201) reject(new ApiError(request.status, request.response));
      else if (!signal.aborted) resolve(request.response);
      else fetch(getDatasetPath(request.response.id), { method: "DELETE" }).catch(reject);
    };
    signal.addEventListener("abort", () => {
      if (!isBodySent) request.abort();
      reject(signal.reason);
    });
    request.send(file);
  });
}

/** @param {import("../types.js").Job} job */
export function hasEnded({ state }) {
  return state !== "queued" && state !== "running";
}
