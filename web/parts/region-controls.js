/** The controls that select a genomic region. */

import { MOVES } from "../charts/zoom.js";
import { h } from "../lib/dom.js";
import { updateQuery } from "../lib/route.js";
import { formatRegion, parseRegion, zoomRegion } from "../model/region.js";
import { formatError, renderRow } from "./blocks.js";
import { createField, createSelect, createTextInput } from "./fields.js";

/** Further contigs can be typed as a region. */
const MAX_LISTED_CONTIGS = 500;

/** @type {[string, string, number[]][]} */
const BUTTONS = [
  ["←", "Move left", MOVES.left],
  ["→", "Move right", MOVES.right],
  ["+", "Zoom in", MOVES.in],
  ["−", "Zoom out", MOVES.out],
];

/**
 * @param {import("../model/region.js").Region[]} contigs
 * @param {URLSearchParams} query holds the initial region
 * @param {() => void} onChange
 */
export function createRegionControls(contigs, query, onChange) {
  let region = contigs[0];
  const choices = contigs.slice(0, MAX_LISTED_CONTIGS).map(({ name }) => [name, name]);
  const contigSelect = createSelect(choices, null, {
    onchange: () => navigateTo(contigSelect.value),
  });
  const input = createTextInput({ size: 26, onchange: () => navigateTo(input.value) });
  const { element, setError } = createField("Region", input);

  /**
   * @param {string} text
   * @returns {boolean} whether it is valid
   */
  function setRegion(text) {
    try {
      region = parseRegion(text, contigs);
    } catch (error) {
      setError(formatError(error));
      return false;
    }
    input.value = formatRegion(region);
    contigSelect.value = region.name;
    setError("");
    return true;
  }

  /** @param {string} text */
  function navigateTo(text) {
    if (!setRegion(text)) return;
    updateQuery({ region: formatRegion(region) });
    onChange();
  }
  const zoom = (/** @type {number[]} */ ends) =>
    navigateTo(formatRegion(zoomRegion(region, ends, contigs)));
  const buttons = BUTTONS.map(([sign, label, ends]) =>
    h("button", { "aria-label": label, title: label, onclick: () => zoom(ends) }, sign),
  );
  const allButton = h("button", { onclick: () => navigateTo(region.name) }, "All");
  setRegion(query.get("region") ?? region.name);
  const fields = [
    createField("Contig", contigSelect).element,
    element,
    createField("Zoom", renderRow(buttons, allButton)).element,
  ];
  return { fields, zoom, navigateTo, getRegion: () => region };
}
