/** A field for each option of the job schema; together they make a request. */

import { h, setChildren } from "../../lib/dom.js";
import { createField } from "../../parts/fields.js";
import { createControl } from "./controls.js";

/** @typedef {import("../../types.js").Option} Option */
/** @typedef {import("./choices.js").Choices} Choices */

/**
 * @param {string} name
 * @param {Option} option
 * @param {unknown} initialValue
 * @param {Choices} choices
 */
function createOptionField(name, option, initialValue, choices) {
  const element = h("div", { "data-option": name, oninput: () => field.setError("") });
  /** @type {import("./controls.js").Control} */
  let control;
  /** @type {ReturnType<typeof createField>} */
  let field;

  /**
   * Rebuilds the control, with the current choices.
   * @param {unknown} value
   */
  function setValue(value) {
    control = createControl(name, option, value, choices);
    field = createField(option.title, control.element, option.description);
    element.classList.toggle("full-width", Boolean(control.isFullWidth));
    setChildren(element, field.element);
  }
  setValue(initialValue);
  return {
    option,
    element,
    setValue,
    setError: (/** @type {string} */ message) => field.setError(message),
    findError: () => control.findError?.(),
    /** Undefined if it equals the default. */
    getValue: () => (control.getValue() === option.default ? undefined : control.getValue()),
  };
}

/** @typedef {ReturnType<typeof createOptionField>} OptionField */

/**
 * A collapsible group of options, open if any is set.
 * @param {string} title
 * @param {OptionField[]} members
 */
function createOptionGroup(title, members) {
  const contents = members.map(({ option }) => option.title).join(" · ");
  const element = h(
    "details",
    { open: members.some((member) => member.getValue() !== undefined) },
    h("summary", {}, title, h("small", {}, contents)),
    h(
      "div",
      { class: "form-grid" },
      members.map((member) => member.element),
    ),
  );
  return { element, members };
}

/**
 * @param {Record<string, Option>} properties of the schema
 * @param {Record<string, unknown>} initialValues
 * @param {Choices} choices
 * @param {string[]} primaryNames the options that the caller lays out; the rest are in `groups`
 */
export function createOptionFields(properties, initialValues, choices, primaryNames) {
  const entries = Object.entries(properties).map(
    ([name, option]) =>
      /** @type {const} */ ([name, createOptionField(name, option, initialValues[name], choices)]),
  );
  const fields = Object.fromEntries(entries);
  const secondary = entries
    .filter(([name]) => !primaryNames.includes(name))
    .map(([, field]) => field);
  const groups = [...Map.groupBy(secondary, ({ option }) => option["x-group"])].map(
    ([title, members]) => createOptionGroup(title, members),
  );

  /** Every option's value, including those that do not apply to the selected kind. */
  const getValues = () =>
    Object.fromEntries(entries.map(([name, field]) => [name, field.getValue()]));

  /** Hides the options that do not apply to the selected kind, and returns the others' values. */
  function buildRequest() {
    const kind = String(fields.kind.getValue() ?? properties.kind.default);
    for (const { option, element } of Object.values(fields))
      element.hidden = option["x-kinds"]?.includes(kind) === false;
    for (const { element, members } of groups)
      element.hidden = members.every((member) => member.element.hidden);
    return Object.fromEntries(
      Object.entries(getValues()).filter(([name]) => !fields[name].element.hidden),
    );
  }

  /**
   * Shows an error beside its field and focuses it. Returns false if no such field is visible.
   * @param {string} name
   * @param {string} message
   */
  function showFieldError(name, message) {
    const field = fields[name];
    if (!field || field.element.hidden) return false;
    field.setError(message);
    field.element.closest("details")?.setAttribute("open", "");
    /** @type {HTMLElement | null} */ (field.element.querySelector("input, select"))?.focus();
    field.element.scrollIntoView({ block: "center" });
    return true;
  }

  /** Clears earlier errors, and shows the first that a request could not express. */
  function validate() {
    for (const field of Object.values(fields)) field.setError("");
    return !entries.some(([name, field]) => {
      const message = field.findError();
      return message && showFieldError(name, message);
    });
  }
  const groupElements = groups.map(({ element }) => element);
  return { fields, groups: groupElements, getValues, buildRequest, showFieldError, validate };
}
