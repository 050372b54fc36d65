/** The jobs that are selected in the list, and the actions on them. */

import { ApiError, getJobPath, hasEnded, requestJson } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { formatPlural } from "../lib/format.js";
import { buildQuery } from "../lib/route.js";
import { createActionButton, showDialog } from "../parts/actions.js";
import { renderLinkButton, renderRow } from "../parts/blocks.js";
import { cancelJob } from "../parts/job.js";
import { canModify, DELETE_WARNING, getDisplayName } from "../parts/ownership.js";

/** @typedef {import("../types.js").Job} Job */

/**
 * The selection persists across pages and searches.
 * @param {import("../types.js").User} user
 * @param {() => unknown} onJobsChanged
 */
export function createJobSelection(user, onJobsChanged) {
  /** @type {Map<string, Job>} */
  const selected = new Map();
  /** @type {Job[]} */
  let pageJobs = [];

  const getModifiable = () => [...selected.values()].filter((job) => canModify(job, user));
  const getCancellable = () => getModifiable().filter((job) => !hasEnded(job));

  /**
   * Applies `action` newest first, so that a job goes before an earlier one that it depends on.
   * A job leaves the selection when its action succeeds, or when it no longer exists.
   * @param {Job[]} jobs
   * @param {(job: Job) => Promise<unknown>} action
   */
  async function applyToJobs(jobs, action) {
    const failures = [];
    for (const job of jobs.toSorted((a, b) => b.created_at.localeCompare(a.created_at))) {
      try {
        await action(job);
      } catch (error) {
        if (!(error instanceof ApiError)) throw error;
        if (error.status !== 404) {
          failures.push(`“${getDisplayName(job)}”: ${error.message}`);
          continue;
        }
      }
      selected.delete(job.id);
    }
    await onJobsChanged();
    if (failures.length > 0) throw new Error(failures.join(" "));
  }

  const compareLink = renderLinkButton("", "");
  const cancelButton = createActionButton("", () => applyToJobs(getCancellable(), cancelJob));
  const deleteButton = createActionButton("", () =>
    showDialog(
      `Delete ${formatPlural(getModifiable().length, "job")}?`,
      DELETE_WARNING,
      "Delete",
      () => applyToJobs(getModifiable(), ({ id }) => requestJson("DELETE", getJobPath(id))),
    ),
  );
  const status = h("small", { class: "grow", role: "status" });
  /** @type {HTMLInputElement} */
  const selectAll = h("input", {
    type: "checkbox",
    "aria-label": "Select all jobs on this page",
    onchange: () => setSelected(pageJobs, selectAll.checked),
  });

  function updateControls() {
    const comparable = [...selected.values()].filter(
      ({ state, kind }) => state === "succeeded" && kind !== "roh",
    );
    compareLink.href = `#/compare${buildQuery({ job: comparable.map(({ id }) => id) })}`;
    for (const [control, verb, jobs] of /** @type {const} */ ([
      [compareLink, "Compare", comparable],
      [cancelButton, "Cancel", getCancellable()],
      [deleteButton, "Delete", getModifiable()],
    ])) {
      const label = `${verb} ${jobs.length} selected`;
      if (control.textContent !== label) control.textContent = label;
      control.hidden = jobs.length === 0;
    }
    const otherPageCount = selected.size - pageJobs.filter(({ id }) => selected.has(id)).length;
    status.textContent =
      selected.size === 0
        ? "Select jobs to compare, cancel or delete them."
        : `${formatPlural(selected.size, "job")} selected${otherPageCount > 0 ? `, ${otherPageCount} not shown here` : ""}`;
    selectAll.checked = pageJobs.length > 0 && pageJobs.every(({ id }) => selected.has(id));
    for (const checkbox of document.querySelectorAll("input[name=job]")) {
      if (checkbox instanceof HTMLInputElement) checkbox.checked = selected.has(checkbox.value);
    }
  }

  /**
   * @param {Job[]} jobs
   * @param {boolean} isSelected
   */
  function setSelected(jobs, isSelected) {
    for (const job of jobs) {
      if (isSelected) selected.set(job.id, job);
      else selected.delete(job.id);
    }
    updateControls();
  }

  /** @param {Job} job */
  function renderCheckbox(job) {
    const onchange = () =>
      setSelected(
        pageJobs.filter(({ id }) => id === job.id),
        !selected.has(job.id),
      );
    const label = `Select ${getDisplayName(job)}`;
    return h("input", {
      type: "checkbox",
      name: "job",
      value: job.id,
      "aria-label": label,
      onchange,
    });
  }

  /** @param {Job[]} jobs the page that is shown */
  function updatePage(jobs) {
    pageJobs = jobs;
    setSelected(
      jobs.filter(({ id }) => selected.has(id)),
      true,
    );
  }

  const toolbar = renderRow(status, compareLink, cancelButton, deleteButton);
  toolbar.classList.add("selection-bar");
  return { toolbar, selectAll, renderCheckbox, updatePage };
}
