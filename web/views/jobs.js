/** The list of jobs that the user may read, refreshed periodically. */

import { hasEnded } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { formatDate } from "../lib/format.js";
import { renderEmptyState, renderHeading, renderLinkButton } from "../parts/blocks.js";
import { createSelect } from "../parts/fields.js";
import { KINDS, renderCancelButton, renderJobState, STATES } from "../parts/job.js";
import { createListing, renderNameLink } from "../parts/listing.js";
import { getDisplayName } from "../parts/ownership.js";
import { createJobSelection } from "./job-selection.js";

/** @typedef {import("../types.js").Job} Job */

const BUSY_REFRESH_MS = 1000;
const IDLE_REFRESH_MS = 5000;

/**
 * The job's name, and its first file's if that differs.
 * @param {Job} job
 */
function renderJobName(job) {
  const [first] = job.datasets;
  const fileName = first && first.name !== job.name && h("small", {}, getDisplayName(first));
  return [renderNameLink(job, `#/jobs/${job.id}`), fileName];
}

/** @param {import("../lib/route.js").ViewContext} context */
export function renderJobsView(context) {
  /** @returns {Promise<void>} */
  const refreshList = () => list.refresh();
  const selection = createJobSelection(context.user, refreshList);
  /** @type {import("../parts/blocks.js").Column<Job>[]} */
  const columns = [
    [selection.selectAll, selection.renderCheckbox, "checkbox-cell"],
    ["Job", renderJobName],
    ["Analysis", (job) => KINDS[job.kind], "optional"],
    ["State", renderJobState, "state-cell"],
    ["Owner", (job) => job.owner, "optional"],
    ["Submitted", (job) => formatDate(job.created_at), "number optional"],
    ["", (job) => renderCancelButton(job, context.user, refreshList, "quiet"), "number"],
  ];
  const states = [["", "Any state"], ...Object.entries(STATES)];
  const list = createListing(context, {
    path: "v1/jobs",
    noun: "jobs",
    columns,
    filters: { state: createSelect(states, context.query.get("state"), { "aria-label": "State" }) },
    toolbar: selection.toolbar,
    onUpdate: selection.updatePage,
    getRefreshMs: (jobs) => (jobs.every(hasEnded) ? IDLE_REFRESH_MS : BUSY_REFRESH_MS),
    empty: renderEmptyState(
      "No jobs yet",
      "A job needs only genotypes and a mutation rate.",
      renderLinkButton("Add data", "#/data"),
    ),
  });
  return [renderHeading("Jobs", null, renderLinkButton("New job", "#/new", true)), list.element];
}
