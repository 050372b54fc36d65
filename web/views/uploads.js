/** The upload queue. It is shown above every view, and ends with the user's session. */

import { requestJson, uploadFile } from "../lib/api.js";
import { findElement, h, setChildren } from "../lib/dom.js";
import { formatBytes, formatPercent } from "../lib/format.js";
import { broadcastSessionUser, getSessionSignal } from "../lib/session.js";
import { createActionButton } from "../parts/actions.js";
import { formatError, renderRow } from "../parts/blocks.js";

/** How long a completed upload stays listed. */
const COMPLETED_DISPLAY_MS = 8000;

const container = findElement("#uploads");

let queue = Promise.resolve();

addEventListener("beforeunload", (event) => {
  if (container.querySelector("progress")) event.preventDefault();
});

/**
 * Throws if the file cannot be uploaded. A browser may report the service's early refusal only as
 * a broken connection, so the size limit is checked here too.
 * @param {import("../parts/fields.js").DroppedFile} file
 */
async function validateUpload(file) {
  if (file.isDirectory) throw new Error("This is a folder. Open it, and drop the files inside.");
  if (file.size === 0) throw new Error("This file is empty. Check that it was copied completely.");
  // The cookie is shared with other tabs, so it may identify another user by now.
  const { user, limits } = await requestJson("GET", "session");
  broadcastSessionUser(user?.name ?? "");
  if (file.size > limits.upload_bytes) {
    const [size, limit] = [file.size, limits.upload_bytes].map(formatBytes);
    throw new Error(`It has ${size}, and the limit here is ${limit}.`);
  }
}

/** @param {import("../parts/fields.js").DroppedFile} file */
function enqueueUpload(file) {
  const controller = new AbortController();
  const signal = AbortSignal.any([controller.signal, getSessionSignal()]);
  const bar = h("progress", { value: 0, "aria-label": `Upload of ${file.name}` });
  const status = h("small", {}, "Waiting");
  const name = h("span", { class: "name grow" }, file.name);
  const button = createActionButton("Cancel", () => controller.abort(), "quiet");
  const entry = h("div", { class: "note" }, renderRow(name, status, button), bar);
  container.append(entry);
  signal.addEventListener("abort", () => entry.remove());

  /** @param {number} fraction */
  function onProgress(fraction) {
    if (fraction < 1) bar.value = fraction;
    else bar.removeAttribute("value");
    const sent = `${formatPercent(fraction)} of ${formatBytes(file.size)}`;
    setChildren(status, fraction < 1 ? sent : "Reading the file…");
  }

  async function transferFile() {
    signal.throwIfAborted();
    await validateUpload(file);
    const dataset = await uploadFile(file, onProgress, signal);
    const link = h("a", { href: `#/data/${dataset.id}` }, "Open");
    setChildren(entry, renderRow(name, h("small", {}, "Uploaded"), link));
    setTimeout(() => entry.remove(), COMPLETED_DISPLAY_MS);
    dispatchEvent(new CustomEvent("uploaded", { detail: dataset }));
  }

  queue = queue.then(transferFile).catch((error) => {
    entry.classList.add("bad");
    setChildren(button, "Dismiss");
    const message = h("p", { role: "alert" }, formatError(error, file.name));
    setChildren(entry, renderRow(name, button), message);
  });
}

/**
 * Uploads the files in turn. The window gets "uploaded", with the dataset, for each success.
 * @param {import("../parts/fields.js").DroppedFile[]} files
 */
export function enqueueUploads(files) {
  files.forEach(enqueueUpload);
}
