/** Editable labels of the curves in a comparison. They are stored in the URL. */

import { h, setChildren } from "../lib/dom.js";
import { updateQuery } from "../lib/route.js";
import { renderCard } from "../parts/blocks.js";
import { createTextInput } from "../parts/fields.js";

/** @typedef {import("../model/curve.js").Curve & {key: string}} KeyedCurve */

const QUERY_PREFIX = "label.";

/**
 * Appends a number to each label that repeats an earlier one.
 * @param {string[]} labels
 */
function deduplicateLabels(labels) {
  return labels.map((label, k) => {
    const earlierCount = labels.slice(0, k).filter((other) => other === label).length;
    return earlierCount > 0 ? `${label} (${earlierCount + 1})` : label;
  });
}

/**
 * @param {URLSearchParams} query
 * @param {() => void} onChange
 */
export function createLabelEditor(query, onChange) {
  const customLabels = new Map(query);
  const list = h("div", { class: "form-grid compact" });
  const element = renderCard("Labels", list);
  let shownJson = "";

  /**
   * @param {string} key
   * @param {string} defaultLabel
   */
  function renderInput(key, defaultLabel) {
    const input = createTextInput({
      value: customLabels.get(key) || defaultLabel,
      placeholder: defaultLabel,
      "aria-label": `Label of ${defaultLabel}`,
      oninput() {
        customLabels.set(key, input.value.trim());
        updateQuery({ [key]: input.value.trim() });
        onChange();
      },
    });
    return input;
  }

  /**
   * Shows an input for each curve, and returns the curves with their edited labels.
   * @param {KeyedCurve[]} curves
   */
  function applyLabels(curves) {
    const keys = curves.map(({ key }) => QUERY_PREFIX + key);
    const defaults = deduplicateLabels(curves.map(({ label }) => label));
    const json = JSON.stringify([keys, defaults]);
    if (json !== shownJson)
      setChildren(
        list,
        keys.map((key, k) => renderInput(key, defaults[k])),
      );
    shownJson = json;
    element.hidden = curves.length === 0;
    return curves.map((curve, k) => ({
      ...curve,
      label: customLabels.get(keys[k]) || defaults[k],
    }));
  }
  return { element, applyLabels };
}
