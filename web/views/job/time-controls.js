/** The scale of a view along the genome, and the findings at that scale. */

import { setChildren } from "../../lib/dom.js";
import { getRates } from "../../model/result.js";
import { renderCard, renderStack } from "../../parts/blocks.js";
import { renderFindings } from "../../parts/findings.js";
import { createScaleControls, createTimeScale, getScaleAnnotations } from "../../parts/scale.js";

/**
 * @param {URLSearchParams} query
 * @param {import("../../types.js").Result} result
 * @param {() => void} onChange
 */
export function createTimeControls(query, result, onChange) {
  const rates = getRates(result);
  const findings = renderStack();
  const controls = createScaleControls(query, () => [rates], onInput, {
    hasPeriod: false,
    hasMutationRate: Boolean(rates.mutationRate),
  });

  function readTimeScale() {
    const scale = controls.readScale();
    return {
      timeScale: createTimeScale(rates, scale),
      annotations: getScaleAnnotations([rates], scale),
    };
  }
  const showFindings = () =>
    setChildren(findings, renderFindings(result.findings, readTimeScale().timeScale));

  function onInput() {
    showFindings();
    onChange();
  }
  showFindings();
  return { element: renderCard("", controls.element), findings, readTimeScale };
}
