/** One job: its heading, and either its progress or the tabs of its result. */

import { getJobPath, getJson } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { formatDate } from "../lib/format.js";
import { buildQuery, getRoute } from "../lib/route.js";
import { getPopulations, removeStaleChanges } from "../model/result.js";
import { renderHeading, renderLinkButton } from "../parts/blocks.js";
import { describeState, KINDS, renderCancelButton } from "../parts/job.js";
import { getDisplayName, renderOwnerActions, renderShareOffer } from "../parts/ownership.js";
import { renderArgTab } from "./job/arg.js";
import { renderChecksTab } from "./job/checks.js";
import { renderGenomeTab } from "./job/genome.js";
import { renderHistoryTab } from "./job/history.js";
import { renderInputsTab } from "./job/inputs.js";
import { renderLiveView } from "./job/live.js";
import { renderRohTab } from "./job/roh.js";
import { renderSamplerTab } from "./job/sampler.js";
import { renderTraceTab } from "./job/trace.js";
import { renderVerdict } from "./job/verdict.js";

/** @typedef {import("../types.js").Job} Job */
/** @typedef {import("../types.js").Result} Result */
/** @typedef {import("../lib/route.js").ViewContext} ViewContext */
/** @typedef {import("../lib/dom.js").Leaf | import("../lib/dom.js").Leaf[]} Content */

/**
 * @typedef {object} Tab
 * @property {string} name in the URL
 * @property {string} title
 * @property {(result: Result) => unknown} [appliesTo]
 * @property {(context: ViewContext, job: Job, result: Result) => Content | Promise<Content>} render
 */

/**
 * The first that applies to a result is its default.
 * @type {Tab[]}
 */
const TABS = [
  {
    name: "runs",
    title: "Runs of homozygosity",
    render: renderRohTab,
    appliesTo: (result) => result.roh,
  },
  {
    name: "trees",
    title: "Trees",
    render: renderArgTab,
    appliesTo: (result) => result.arg?.contigs.length,
  },
  {
    name: "genome",
    title: "Along the genome",
    render: renderGenomeTab,
    appliesTo: (result) => result.tmrca ?? result.genealogy,
  },
  {
    name: "history",
    title: "History",
    render: renderHistoryTab,
    appliesTo: (result) => result.history,
  },
  {
    name: "checks",
    title: "Fit checks",
    render: renderChecksTab,
    appliesTo: (result) => getPopulations(result).some(({ fit }) => fit),
  },
  {
    name: "trace",
    title: "ELBO",
    render: renderTraceTab,
    appliesTo: (result) => result.trace?.length,
  },
  {
    name: "sampler",
    title: "Sampler",
    render: renderSamplerTab,
    appliesTo: (result) => getPopulations(result).some(({ sampling }) => sampling),
  },
  { name: "inputs", title: "Inputs", render: renderInputsTab },
];

/**
 * @param {Job} job
 * @param {import("../types.js").User} user
 */
function renderJobHeading(job, user) {
  const details = [
    KINDS[job.kind],
    `${job.owner}, ${formatDate(job.created_at)}`,
    job.state === "succeeded" && `done ${describeState(job)}`,
  ];
  const heading = renderHeading(getDisplayName(job), details.filter(Boolean).join(" · "), [
    renderCancelButton(job, user),
    renderLinkButton("Run again…", `#/new?from=${job.id}`),
    renderOwnerActions(job, user),
  ]);
  return [heading, renderShareOffer(job, user)];
}

/**
 * The tabs share one query, so that the scale, region and traced pair persist between them.
 * @param {Job} job
 * @param {Tab[]} tabs
 * @param {Tab} current
 * @param {AbortSignal} signal
 */
function renderTabLinks(job, tabs, current, signal) {
  const links = tabs.map((tab) => h("a", { "aria-current": tab === current && "page" }, tab.title));
  function updateLinks() {
    const query = buildQuery({}, getRoute().query);
    links.forEach((link, k) => (link.href = `#/jobs/${job.id}/${tabs[k].name}${query}`));
  }
  updateLinks();
  addEventListener("querychange", updateLinks, { signal });
  return h("nav", { class: "tabs", "aria-label": "Parts of the result" }, links);
}

/** @param {ViewContext} context */
export async function renderJobView(context) {
  const { path, signal, user } = context;
  const [id, tabName] = path;
  /** @type {Job} */
  const job = await getJson(getJobPath(id), signal);
  if (job.state !== "succeeded") return [renderJobHeading(job, user), renderLiveView(job, signal)];

  const result = removeStaleChanges(await getJson(`${getJobPath(id)}/result`, signal));
  const tabs = TABS.filter(({ appliesTo }) => !appliesTo || appliesTo(result));
  const current = tabs.find(({ name }) => name === tabName) ?? tabs[0];
  return [
    renderJobHeading(job, user),
    renderVerdict(result),
    renderTabLinks(job, tabs, current, signal),
    await current.render(context, job, result),
  ];
}
