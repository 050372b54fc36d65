/** Entry point: renders the view that the URL names. */

import { getJson, requestJson } from "./lib/api.js";
import { findElement, h, setChildren } from "./lib/dom.js";
import { getRoute, redirectTo, reloadView } from "./lib/route.js";
import { broadcastSessionUser, loadState, saveState, watchSession } from "./lib/session.js";
import { initThemeToggle } from "./lib/theme.js";
import { createSignalSource } from "./lib/timing.js";
import { createActionButton } from "./parts/actions.js";
import { formatError, renderEmptyState, renderLinkButton, renderLoading } from "./parts/blocks.js";
import { acceptDrops } from "./parts/fields.js";
import { renderCompareView } from "./views/compare.js";
import { renderDatasetView } from "./views/dataset.js";
import { renderDatasetsView } from "./views/datasets.js";
import { renderJobView } from "./views/job.js";
import { renderJobsView } from "./views/jobs.js";
import { renderLoginView } from "./views/login.js";
import { renderNewJobView } from "./views/new-job.js";
import { enqueueUploads } from "./views/uploads.js";

/** @typedef {import("./lib/dom.js").Child} Child */
/** @typedef {(context: import("./lib/route.js").ViewContext) => Child | Promise<Child>} View */

/** @type {Map<string, View>} */
const VIEWS = new Map(
  Object.entries({
    data: (context) => (context.path[0] ? renderDatasetView : renderDatasetsView)(context),
    jobs: (context) => (context.path[0] ? renderJobView : renderJobsView)(context),
    new: renderNewJobView,
    compare: renderCompareView,
  }),
);

/** The sections whose link in the masthead restores their last query. */
const SECTIONS_WITH_STATE = ["data", "jobs", "compare"];

const main = findElement("main");
const logOutButton = createActionButton("Log out", logOut, "quiet");
const nextSignal = createSignalSource(new AbortController().signal);

async function logOut() {
  broadcastSessionUser(""); // first, so that no upload starts while the request is in flight
  await requestJson("DELETE", "session").finally(reloadView);
}

function updateSectionLinks() {
  const { section, path } = getRoute();
  if (SECTIONS_WITH_STATE.includes(section) && path.length === 0)
    saveState(`section:${section}`, location.hash);
  for (const link of findElement("#sections").querySelectorAll("a")) {
    const name = link.dataset.section;
    link.href = loadState(`section:${name}`) ?? `#/${name}`;
    link.ariaCurrent = name === section ? "page" : null;
  }
}

/** @param {import("./types.js").User | null} user */
function updateMasthead(user) {
  findElement("#sections").hidden = logOutButton.hidden = !user;
  setChildren(findElement("#user"), user?.name);
  if (user) updateSectionLinks();
}

/**
 * @param {AbortSignal} signal
 * @returns {Promise<Child>}
 */
async function renderCurrentView(signal) {
  const { section, path, query } = getRoute();
  if (section === "login" && path[0]) return renderLoginView(path[0]);
  const { user } = await getJson("session", signal);
  broadcastSessionUser(user?.name ?? "");
  updateMasthead(user);
  if (!user) return renderLoginView();
  if (section === "" || section === "login") {
    const { total } = await getJson("v1/jobs", signal, { limit: 1 });
    return void redirectTo(total > 0 ? "#/jobs" : "#/data");
  }
  const view = VIEWS.get(section);
  if (!view) throw new Error("There is no such page.");
  // Compare reads dropped files locally, and must never upload them.
  if (section !== "compare") acceptDrops(enqueueUploads, signal);
  return view({ path, query, signal, user });
}

/** @param {unknown} error */
function renderFailure(error) {
  if (error instanceof TypeError) reportError(error); // a bug in the page
  const retry = h("button", { onclick: reloadView }, "Try again");
  const home = renderLinkButton("Go to the start", "#/");
  return renderEmptyState("This page cannot be shown", formatError(error), retry, home);
}

async function showView() {
  const signal = nextSignal();
  setChildren(main, renderLoading());
  const content = await renderCurrentView(signal).catch(renderFailure);
  if (signal.aborted) return;
  setChildren(main, content);
  const first = /** @type {HTMLElement | null} */ (main.querySelector("[autofocus]"));
  (first ?? main).focus({ preventScroll: true });
}

logOutButton.hidden = true;
findElement(".account").append(logOutButton);
initThemeToggle(findElement("#theme"));
addEventListener("hashchange", showView);
addEventListener("loggedout", showView);
addEventListener("querychange", updateSectionLinks);
watchSession(showView);
showView();
