/** The form that submits a job, generated from the job schema. */

import { ApiError, getJson, requestJson } from "../lib/api.js";
import { h, setChildren } from "../lib/dom.js";
import { reloadView } from "../lib/route.js";
import { createSignalSource } from "../lib/timing.js";
import { buildCurlCommand } from "../model/curl.js";
import { createActionButton } from "../parts/actions.js";
import {
  formatError,
  renderCard,
  renderEmptyState,
  renderError,
  renderHeading,
  renderLinkButton,
  renderRow,
  renderStack,
  showError,
} from "../parts/blocks.js";
import { describeUnavailableInput } from "../parts/ownership.js";
import { renderExampleButton } from "./datasets.js";
import { loadContentChoices, loadItemChoices } from "./form/choices.js";
import { clearDraft, loadInitialValues, saveDraft } from "./form/draft.js";
import { createOptionFields } from "./form/options.js";
import { renderSpeciesField } from "./form/species.js";

/** @typedef {ReturnType<typeof createOptionFields>} Options */
/** @typedef {import("./form/choices.js").Choices} Choices */

const RATES = ["mutation_rate", "generation_time", "recombination_rate"];
const ESSENTIALS = ["kind", "datasets", "samples", "sample_sheet", "group_by", "region", "name"];

/** The options whose files determine the choices of other options. */
const SOURCE_OPTIONS = ["datasets", "sample_sheet"];

/**
 * Updates the choices when other files are selected, and when a file is uploaded.
 * @param {Options} options
 * @param {Choices} choices
 * @param {AbortSignal} signal
 */
function syncChoices({ fields, getValues }, choices, signal) {
  const nextSignal = createSignalSource(signal);

  /** @param {(name: string) => boolean} shouldRebuild */
  function rebuildFields(shouldRebuild) {
    for (const [name, field] of Object.entries(fields)) {
      if (field.option["x-input"] && shouldRebuild(name)) field.setValue(field.getValue());
    }
  }
  async function updateContentChoices() {
    const current = nextSignal();
    const loaded = await loadContentChoices(getValues(), choices, current);
    if (current.aborted) return;
    Object.assign(choices, loaded);
    rebuildFields((name) => !SOURCE_OPTIONS.includes(name));
  }

  /** @param {Event} event its `detail` is the new dataset, which is selected if it is a sheet */
  async function updateItemChoices(event) {
    const { id, kind } = /** @type {CustomEvent} */ (event).detail;
    Object.assign(choices, await loadItemChoices(signal).catch(() => ({})));
    rebuildFields(() => true);
    if (kind !== "sheet") return;
    fields.sample_sheet.setValue(id);
    fields.sample_sheet.element.dispatchEvent(new Event("input", { bubbles: true }));
  }
  for (const name of SOURCE_OPTIONS)
    fields[name].element.addEventListener("input", updateContentChoices);
  addEventListener("uploaded", updateItemChoices, { signal });
}

/**
 * Submits the form, and shows an error beside its field or else in `errorContainer`.
 * @param {Options} options
 * @param {HTMLElement} errorContainer
 */
async function submitJob(options, errorContainer) {
  setChildren(errorContainer);
  if (!options.validate()) return;
  try {
    const { id } = await requestJson("POST", "v1/jobs", { body: options.buildRequest() });
    clearDraft();
    location.hash = `#/jobs/${id}`;
  } catch (error) {
    const name = (error instanceof ApiError && error.field) || "";
    if (!options.showFieldError(name, formatError(error, name))) showError(errorContainer, error);
  }
}

/** @param {HTMLElement} command */
function renderTerminalCard(command) {
  const copy = () => navigator.clipboard.writeText(command.innerText);
  // The clipboard API exists only over HTTPS and on loopback.
  const copyButton = isSecureContext && createActionButton("Copy", copy, "quiet");
  const tokenHelp = h(
    "small",
    {},
    "First run ",
    h("code", {}, "export TOKEN=…"),
    " with your token. If you logged in by a link, ask the administrator for one: ",
    h("code", {}, "escapement users token NAME"),
    " prints it.",
  );
  const title = h("h2", { class: "grow" }, "The same from a terminal");
  return renderCard("", renderRow(title, copyButton), command, tokenHelp);
}

/**
 * @param {Options} options
 * @param {URLSearchParams} query
 */
function renderJobForm(options, query) {
  const { fields } = options;
  const renderGrid = (/** @type {string[]} */ names) =>
    h(
      "div",
      { class: "form-grid" },
      names.map((name) => fields[name].element),
    );
  const species = renderSpeciesField(({ mutationRate, generationTime }) => {
    fields.mutation_rate.setValue(mutationRate);
    fields.generation_time.setValue(generationTime);
  });
  const rates = renderGrid(RATES);
  fields.generation_time.element.after(species);
  const [command, errorContainer] = [h("pre"), renderStack()];
  const url = new URL("v1/jobs", location.href).href;
  const updateCommand = () => setChildren(command, buildCurlCommand(url, options.buildRequest()));
  updateCommand();

  function oninput() {
    updateCommand();
    saveDraft(query, options.getValues());
  }
  const submit = createActionButton(
    "Start the job",
    () => submitJob(options, errorContainer),
    "primary",
  );
  submit.type = "submit"; // Enter in a field then clicks it
  return h(
    "form",
    { class: "with-side wide", oninput, onsubmit: (event) => event.preventDefault() },
    renderStack(
      renderCard("", rates),
      renderCard("", renderGrid(ESSENTIALS)),
      renderCard("More options", options.groups),
    ),
    h("div", { class: "stack sticky" }, submit, errorContainer, renderTerminalCard(command)),
  );
}

function resetForm() {
  clearDraft();
  reloadView();
}

/** @param {import("../lib/route.js").ViewContext} context */
export async function renderNewJobView({ query, signal, user }) {
  const [schema, choices, { values, earlierJob }] = await Promise.all([
    getJson("job.json", signal),
    loadItemChoices(signal),
    loadInitialValues(query, signal),
  ]);
  const heading = renderHeading(
    earlierJob ? "Run again" : "New job",
    !earlierJob &&
      "Genotypes and a mutation rate are enough. Marker data need a recombination rate instead.",
    createActionButton("Reset the form", resetForm),
  );
  if (choices.dataset.length === 0 && !earlierJob) {
    addEventListener("uploaded", reloadView, { signal });
    const actions = [renderLinkButton("Add data", "#/data", true), renderExampleButton()];
    return [
      heading,
      renderEmptyState("No genotypes yet", "A job starts from a file of genotypes.", actions),
    ];
  }
  if (choices.dataset.length === 1) values.datasets ??= [choices.dataset[0][0]];
  Object.assign(choices, await loadContentChoices(values, choices, signal));
  const options = createOptionFields(schema.properties, values, choices, [...RATES, ...ESSENTIALS]);
  syncChoices(options, choices, signal);
  options.fields.mutation_rate.element.querySelector("input")?.setAttribute("autofocus", "");
  const warnings = earlierJob?.datasets.flatMap(
    (input) => describeUnavailableInput(input, user) ?? [],
  );
  return [heading, warnings?.map(renderError), renderJobForm(options, query)];
}
