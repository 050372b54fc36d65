/** A control for each option of the job schema, determined by the option's type and hints. */

import { h, setChildren } from "../../lib/dom.js";
import { parseNumber } from "../../lib/format.js";
import { toDisplayMessage } from "../../lib/messages.js";
import { renderRow } from "../../parts/blocks.js";
import {
  createChecklist,
  createSegmentedControl,
  createSelect,
  createTextInput,
} from "../../parts/fields.js";
import { KINDS } from "../../parts/job.js";

/** @typedef {import("../../types.js").Option} Option */

/**
 * @typedef {object} Control
 * @property {HTMLElement} element
 * @property {() => unknown} getValue undefined if it is blank
 * @property {() => string | undefined} [findError] an error that its value cannot express
 * @property {boolean} [isFullWidth] whether it needs the form's full width
 */

/** @typedef {import("./choices.js").Choices} Choices */

/** @param {string} value a sample's name, or the id of a file or job */
function getLabel(value) {
  return toDisplayMessage(value) || "A deleted or private item";
}

/**
 * A selected value that is no longer available stays in the list, so that it is rejected and not
 * silently dropped.
 * @param {string[][]} choices
 * @param {string[]} selected
 */
function addMissingChoices(choices, selected) {
  const known = new Set(choices.map(([value]) => value));
  const missing = selected.filter((value) => !known.has(value));
  return [...missing.map((value) => [value, `${getLabel(value)} (not available)`]), ...choices];
}

/**
 * A value in command-line syntax.
 * @param {unknown} value
 * @returns {string}
 */
function formatValue(value) {
  if (Array.isArray(value)) return value.map((item) => [item].flat().join(":")).join(",");
  if (typeof value !== "object") return String(value ?? "");
  const entries = Object.entries(value ?? {});
  return entries.map(([key, item]) => (key === "*" ? item : `${key}=${item}`)).join(",");
}

/**
 * The service parses any option from a string, and reports invalid ones.
 * @param {Option} option
 * @param {unknown} initial
 * @returns {Control}
 */
function createTextControl(option, initial) {
  const input = createTextInput({
    value: formatValue(initial),
    placeholder: formatValue(option.default),
  });
  function getValue() {
    if (input.value === formatValue(initial)) return initial;
    const numeric = option.type === "number" || option.type === "integer";
    const parsed = numeric ? parseNumber(input.value) : NaN;
    return Number.isFinite(parsed) ? parsed : input.value.trim() || undefined;
  }
  return { element: input, getValue };
}

/**
 * @param {string[][]} choices
 * @param {string} [initial]
 * @returns {Control}
 */
function createSelectControl(choices, initial) {
  const element = createSelect(choices, initial);
  return { element, getValue: () => element.value || undefined };
}

/** @param {string[]} names */
function buildChoices(names) {
  return names.map((name) => [name, name.replaceAll("_", " ")]);
}

/**
 * One of the enumerated names, or else a list.
 * @param {Option} option
 * @param {string[]} names
 * @param {unknown} initial
 * @returns {Control}
 */
function createEnumOrListControl(option, names, initial) {
  const listed = Array.isArray(initial);
  const menu = createSelect(
    [...buildChoices(names), ["", "a list"]],
    listed ? "" : formatValue(initial ?? option.default),
  );
  const list = createTextControl({ ...option, default: "" }, listed ? initial : undefined);
  const updateVisibility = () => (list.element.hidden = menu.value !== "");
  menu.ariaLabel = option.title;
  list.element.ariaLabel = `List of ${option.title}`;
  menu.addEventListener("input", updateVisibility);
  updateVisibility();
  return {
    element: h("div", { class: "field" }, menu, list.element),
    getValue: () => menu.value || list.getValue(),
  };
}

/**
 * @param {string[][]} choices
 * @param {string[]} initial
 * @returns {Control}
 */
function createListControl(choices, initial = []) {
  const first = new Set(initial);
  // Selected items come first, so that they are visible without scrolling.
  const all = addMissingChoices(choices, initial).sort(
    ([a], [b]) => Number(first.has(b)) - Number(first.has(a)),
  );
  const { element, getValues } = createChecklist(all, initial);
  if (all.length === 0) setChildren(element, h("span", { class: "muted" }, "None to choose from."));
  return {
    element,
    isFullWidth: true,
    getValue: () => (getValues().length > 0 ? getValues() : undefined),
  };
}

/**
 * A control whose value is an object. A repeated key is an error, since it would lose an entry.
 * @param {HTMLElement} element
 * @param {() => any[][]} getEntries
 * @param {(key: string) => string} describeDuplicate
 * @returns {Control}
 */
function createMapControl(element, getEntries, describeDuplicate) {
  function findError() {
    const keys = getEntries().map(([key]) => key);
    const duplicate = keys.find((key, k) => keys.indexOf(key) < k);
    return duplicate && describeDuplicate(duplicate);
  }
  const getValue = () => (getEntries().length > 0 ? Object.fromEntries(getEntries()) : undefined);
  return { element, isFullWidth: true, getValue, findError };
}

/**
 * Named lists of samples: two at first, and more on request, up to the option's limit.
 * @param {Option} option
 * @param {string[][]} samples
 * @param {Record<string, string[]>} initial
 * @returns {Control}
 */
function createGroupsControl({ maxProperties = Infinity }, samples, initial = {}) {
  /** @type {{getName: () => string, list: Control}[]} */
  const groups = [];
  const columns = h("div", { class: "form-grid" });
  const addButton = h("button", { type: "button", onclick: () => addGroup([]) }, "Add a group");

  /** @param {[name?: string, members?: string[]]} entry */
  function addGroup([name, members]) {
    const label = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"[groups.length] ?? String(groups.length + 1);
    const input = createTextInput({ value: name ?? label, "aria-label": `Name of group ${label}` });
    const list = createListControl(samples, members);
    groups.push({ getName: () => input.value.trim() || label, list });
    const attributes = { class: "field", role: "group", "aria-label": `Group ${label}` };
    columns.append(h("div", attributes, input, list.element));
    addButton.hidden = groups.length >= maxProperties;
  }
  Object.entries(initial).forEach(addGroup);
  while (groups.length < 2) addGroup([]);

  const getEntries = () =>
    groups
      .filter(({ list }) => list.getValue())
      .map(({ getName, list }) => [getName(), list.getValue()]);
  const element = h("div", { class: "field" }, columns, renderRow(addButton));
  return createMapControl(
    element,
    getEntries,
    (name) => `Two groups are named ${name}. Rename one.`,
  );
}

/**
 * A file for each of some samples.
 * @param {string[][]} samples
 * @param {string[][]} files
 * @param {Record<string, string>} initial
 * @returns {Control}
 */
function createPerSampleControl(samples, files, initial = {}) {
  /** @type {HTMLSelectElement[][]} */
  const pairs = [];
  const lines = h("div", { class: "field" });
  const options = [
    addMissingChoices(samples, Object.keys(initial)),
    [["", "No file"], ...addMissingChoices(files, Object.values(initial))],
  ];

  /** @param {string[]} selected sample and file */
  function addRow(selected) {
    const pair = ["Sample", "File"].map((label, k) =>
      createSelect(options[k], selected[k], { "aria-label": label }),
    );
    pairs.push(pair);
    lines.append(renderRow(pair));
  }
  Object.entries(initial).forEach(addRow);
  const more = h("button", { type: "button", onclick: () => addRow([]) }, "Add a sample");
  const getEntries = () =>
    pairs.map((pair) => pair.map((select) => select.value)).filter(([, file]) => file);
  return createMapControl(
    h("div", { class: "field" }, lines, renderRow(more)),
    getEntries,
    (sample) =>
      `${sample} has two files, and a sample takes one here. Combine them into one file, or set one to “No file”.`,
  );
}

/**
 * @param {Option} option
 * @param {string} initial
 * @returns {Control}
 */
function createKindControl({ enum: kinds = [] }, initial) {
  const { element, getValue } = createSegmentedControl(
    kinds.map((kind) => [kind, KINDS[kind] ?? kind]),
    initial,
  );
  return { element, getValue, isFullWidth: true };
}

/**
 * @param {string} name
 * @param {Option} option
 * @param {any} initial
 * @param {Choices} choices
 * @returns {Control}
 */
export function createControl(name, option, initial, choices) {
  const source = option["x-input"];
  const selected = initial ?? option.default;
  if (source === "populations") return createGroupsControl(option, choices.samples, initial);
  if (source && option.type === "array") return createListControl(choices[source], initial);
  if (source && option.type === "object")
    return createPerSampleControl(choices.samples, choices[source], initial);
  if (source)
    return createSelectControl(
      [["", "None"], ...addMissingChoices(choices[source], initial ? [initial] : [])],
      initial,
    );
  if (name === "kind") return createKindControl(option, selected);
  if (option.enum) return createSelectControl(buildChoices(option.enum), selected);
  if (option.anyOf?.[0].enum) return createEnumOrListControl(option, option.anyOf[0].enum, initial);
  if (option.type !== "boolean")
    return createTextControl(option, initial === option.default ? undefined : initial);
  const element = h("input", { type: "checkbox", checked: selected });
  return { element, getValue: () => element.checked };
}
