/** Labelled controls, each with an element for its error message. */

import { createUniqueId, h } from "../lib/dom.js";
import { parseNumber } from "../lib/format.js";

/**
 * @param {string} label
 * @param {HTMLElement} control an input, or a group of them
 * @param {import("../lib/dom.js").Child} [help]
 */
export function createField(label, control, help) {
  const id = createUniqueId();
  const errorText = h("small", { class: "field-error", id: `${id}-field-error`, role: "alert" });
  const parts = [control, errorText, h("small", { id: `${id}-help` }, help)];
  control.id = id;
  control.setAttribute("aria-describedby", `${id}-field-error ${id}-help`);
  const element = control.matches("input, select, textarea")
    ? h("div", { class: "field" }, h("label", { for: id }, label), parts)
    : h("fieldset", { class: "field" }, h("legend", {}, label), parts);

  /** @param {string} message "" clears the error */
  function setError(message) {
    errorText.textContent = message;
    control.setAttribute("aria-invalid", String(message !== ""));
  }
  return { element, setError, hasError: () => errorText.textContent !== "" };
}

/** @param {Parameters<typeof h>[1]} [attributes] */
export function createTextInput(attributes) {
  return h("input", { type: "text", autocomplete: "off", spellcheck: "false", ...attributes });
}

/**
 * A field for a number above zero. `readValue` returns undefined if it is blank or invalid, and shows any error.
 * @param {string} label
 * @param {Parameters<typeof h>[1]} attributes
 * @param {string} [help]
 */
export function createPositiveField(label, attributes, help) {
  const input = createTextInput(attributes);
  const field = createField(label, input, help);
  function readValue() {
    const value = parseNumber(input.value);
    const isValid = value > 0 && value < Infinity;
    field.setError(
      isValid || !input.value.trim() ? "" : "Enter a number above zero, such as 29 or 1.2e-8.",
    );
    return isValid ? value : undefined;
  }
  return { ...field, input, readValue };
}

/**
 * @param {string[][]} choices value and label
 * @param {string | null} [selected]
 * @param {Parameters<typeof h>[1]} [attributes]
 */
export function createSelect(choices, selected, attributes) {
  return h(
    "select",
    attributes,
    choices.map(([value, label]) => h("option", { value, selected: value === selected }, label)),
  );
}

/**
 * One of a few choices, side by side.
 * @param {string[][]} choices value and label
 * @param {string} selected
 */
export function createSegmentedControl(choices, selected) {
  const name = createUniqueId();
  const inputs = choices.map(([value]) =>
    h("input", { type: "radio", name, value, checked: value === selected }),
  );
  const labels = inputs.map((input, k) => h("label", {}, input, choices[k][1]));
  return {
    element: h("div", { class: "segments" }, labels),
    getValue: () => inputs.find((input) => input.checked)?.value ?? choices[0][0],
  };
}

const MIN_CHOICES_FOR_FILTER = 12;
const MAX_SHORT_LABEL_LENGTH = 10;

/**
 * Any of many choices. A long list gets a filter, which takes part of a name or a pasted list of
 * whole ones, and buttons that act on what it shows.
 * @param {string[][]} choices value and label
 * @param {string[]} selected
 */
export function createChecklist(choices, selected) {
  const checkedValues = new Set(selected);
  const boxes = choices.map(([value]) =>
    h("input", { type: "checkbox", value, checked: checkedValues.has(value) }),
  );
  const labels = boxes.map((box, k) => h("label", { class: "choice" }, box, choices[k][1]));
  const long = choices.some(([, label]) => label.length > MAX_SHORT_LABEL_LENGTH);
  const list = h("div", { class: long ? "choices long" : "choices" }, labels);

  /** @param {{target: HTMLInputElement}} event */
  function filterChoices({ target }) {
    const requested = target.value.trim().toLowerCase();
    const listed = new Set(requested.split(/[\s,;]+/));
    labels.forEach((label, k) => {
      const name = choices[k][1].toLowerCase();
      label.hidden = !name.includes(requested) && !listed.has(name);
    });
  }
  const setters = ["Tick all", "Clear"].map((label) => {
    const onclick = () => {
      boxes.forEach((box, k) => labels[k].hidden || (box.checked = label === "Tick all"));
      list.dispatchEvent(new Event("input", { bubbles: true }));
    };
    return h("button", { type: "button", class: "quiet", onclick }, label);
  });
  const search = {
    type: "search",
    placeholder: "Filter, or paste names",
    "aria-label": "Filter",
    oninput: filterChoices,
    onkeydown: (/** @type {KeyboardEvent} */ event) =>
      event.key === "Enter" && event.preventDefault(),
  };
  const getValues = () => boxes.filter((box) => box.checked).map((box) => box.value);
  const counter = h("small", { role: "status" });
  const updateCounter = () =>
    (counter.textContent = `${getValues().length} of ${choices.length} selected`);
  list.addEventListener("input", updateCounter);
  updateCounter();
  const tools =
    choices.length >= MIN_CHOICES_FOR_FILTER &&
    h("div", { class: "row" }, h("input", { ...search, class: "grow", size: 6 }), setters, counter);
  return {
    element: h("div", { class: "field" }, tools, list),
    getValues,
  };
}

/**
 * A button that opens the file chooser.
 * @param {string} label
 * @param {(files: File[]) => void} onFiles
 */
export function renderFileButton(label, onFiles, primary = false) {
  const input = h("input", { type: "file", multiple: true, hidden: true });
  input.addEventListener("change", () => {
    onFiles([...(input.files ?? [])]);
    input.value = "";
  });
  const onclick = () => input.click();
  return [h("button", { type: "button", class: primary && "primary", onclick }, label), input];
}

/** @typedef {File & {isDirectory?: boolean}} DroppedFile */

/**
 * @param {DataTransfer} transfer
 * @returns {DroppedFile[]}
 */
function getDroppedFiles({ items }) {
  return [...items].flatMap((item) => {
    const file = item.getAsFile();
    return file ? Object.assign(file, { isDirectory: item.webkitGetAsEntry()?.isDirectory }) : [];
  });
}

/**
 * Takes files dropped anywhere on the page.
 * @param {(files: DroppedFile[]) => void} onFiles
 * @param {AbortSignal} signal
 */
export function acceptDrops(onFiles, signal) {
  /** @param {DragEvent} event */
  function onDragEvent(event) {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", event.type === "dragover");
    if (event.type === "drop") onFiles(getDroppedFiles(event.dataTransfer));
  }
  for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
    addEventListener(type, onDragEvent, { signal });
  }
}
