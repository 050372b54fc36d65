/** Renaming, sharing and deleting datasets and jobs. */

import { ApiError, getDatasetPath, getJobPath, requestJson } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { redirectTo, reloadView } from "../lib/route.js";
import { createActionButton, showDialog } from "./actions.js";
import { formatError, renderRow } from "./blocks.js";
import { createField, createTextInput } from "./fields.js";

/** @typedef {import("../types.js").Owned} Owned */
/** @typedef {import("../types.js").Job} Job */
/** @typedef {import("../types.js").JobInput} JobInput */
/** @typedef {import("../types.js").User} User */

export const DELETE_WARNING = "Deleting is permanent, and applies to everyone.";

/**
 * @param {{owner: string | null}} item
 * @param {User} user
 */
export function canModify({ owner }, user) {
  return owner !== null && (user.admin || owner === user.name);
}

/**
 * Earlier releases stored names that consist of spaces.
 * @param {{name: string}} item
 */
export function getDisplayName({ name }) {
  return /[^\p{Z}\p{C}]/u.test(name) ? name : "Untitled";
}

/** @param {JobInput[]} inputs */
function formatNames(inputs) {
  return new Intl.ListFormat("en").format(inputs.map((input) => `“${getDisplayName(input)}”`));
}

/**
 * @param {string} path
 * @param {{name?: string, shared?: boolean}} body
 */
function patchItem(path, body) {
  return requestJson("PATCH", path, { body });
}

/** @param {JobInput[]} inputs */
function shareInputs(inputs) {
  return Promise.all(inputs.map(({ id }) => patchItem(getDatasetPath(id), { shared: true })));
}

/**
 * The job's private files that `user` may share.
 * @param {Job} job
 * @param {User} user
 */
function findPrivateInputs(job, user) {
  return job.datasets.filter((input) => !input.shared && canModify(input, user));
}

/**
 * @param {Job} job
 * @param {JobInput[]} inputs
 */
function showShareDialog(job, inputs) {
  const checkbox = h("input", { type: "checkbox" });
  const content = [
    h("p", {}, "Colleagues will see the result. To run it again, they also need its files."),
    h("label", { class: "choice" }, checkbox, `Also share ${formatNames(inputs)}`),
  ];
  return showDialog("Share with the lab", content, "Share", async () => {
    if (checkbox.checked) await shareInputs(inputs);
    await patchItem(getJobPath(job.id), { shared: true }).then(reloadView);
  });
}

/**
 * For a shared job, offers to share those of its files that are still private.
 * @param {Job} job
 * @param {User} user
 */
export function renderShareOffer(job, user) {
  const inputs = findPrivateInputs(job, user).filter(({ owner }) => owner === user.name);
  if (!job.shared || inputs.length === 0) return null;
  const text = `Colleagues cannot run this job again without ${formatNames(inputs)}.`;
  const label = inputs.length > 1 ? "Share the files" : "Share the file";
  const button = createActionButton(label, () => shareInputs(inputs).then(reloadView));
  return h("div", { class: "note" }, renderRow(h("span", { class: "grow" }, text), button));
}

/**
 * Says why `user` cannot read one of a job's files; undefined if they can.
 * @param {JobInput} input
 * @param {User} user
 */
export function describeUnavailableInput(input, user) {
  if (input.owner === null) return `The file ${formatNames([input])} was deleted.`;
  if (input.shared || canModify(input, user)) return undefined;
  return `The file ${formatNames([input])} is private to ${input.owner}, who can share it from its page or the job’s.`;
}

/**
 * @param {Owned} item
 * @param {string} path
 */
function showRenameDialog(item, path) {
  const input = createTextInput({ value: item.name, required: true });
  return showDialog("Rename", createField("Name", input).element, "Rename", () =>
    patchItem(path, { name: input.value }).then(reloadView),
  );
}

/**
 * @param {Owned} item
 * @param {string} path
 * @param {"file" | "job"} noun
 */
function showDeleteDialog(item, path, noun) {
  const title = `Delete the ${noun} “${getDisplayName(item)}”?`;
  const deleteItem = async (query = {}) => {
    await requestJson("DELETE", path, { query });
    redirectTo(noun === "job" ? "#/jobs" : "#/data");
  };
  return showDialog(title, DELETE_WARNING, "Delete", () =>
    deleteItem().catch((error) => {
      if (!(error instanceof ApiError && error.status === 409 && noun === "file")) throw error;
      const label = "Cancel those jobs and delete";
      showDialog(title, formatError(error), label, () => deleteItem({ force: "true" }));
    }),
  );
}

/**
 * The Rename, Share and Delete buttons; none if `user` may not modify the item.
 * @param {Job | import("../types.js").Dataset} item
 * @param {User} user
 */
export function renderOwnerActions(item, user) {
  if (!canModify(item, user)) return [];
  const isJob = "state" in item;
  const path = (isJob ? getJobPath : getDatasetPath)(item.id);
  function toggleSharing() {
    const inputs = isJob && !item.shared ? findPrivateInputs(item, user) : [];
    if (isJob && inputs.length > 0) return showShareDialog(item, inputs);
    return patchItem(path, { shared: !item.shared }).then(reloadView);
  }
  return [
    createActionButton("Rename", () => showRenameDialog(item, path)),
    createActionButton(item.shared ? "Make private" : "Share with lab", toggleSharing),
    createActionButton("Delete", () => showDeleteDialog(item, path, isJob ? "job" : "file")),
  ];
}
