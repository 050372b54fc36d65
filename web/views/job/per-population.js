/** Content that is shown for each population, or for a selected one if there are many. */

import { h, setChildren } from "../../lib/dom.js";
import { updateQuery } from "../../lib/route.js";
import { createSignalSource } from "../../lib/timing.js";
import { renderStack } from "../../parts/blocks.js";
import { createField, createSelect } from "../../parts/fields.js";

/** @typedef {import("../../types.js").Population} Population */

const MAX_POPULATIONS_SHOWN = 2;

/**
 * @param {import("../../lib/route.js").ViewContext} context
 * @param {Population[]} populations
 * @param {(population: Population, signal: AbortSignal) => import("../../lib/dom.js").Leaf[]} render
 */
export function renderPerPopulation({ query, signal }, populations, render) {
  if (populations.length <= MAX_POPULATIONS_SHOWN)
    return populations.flatMap((population) => render(population, signal));
  const nextSignal = createSignalSource(signal);
  const content = renderStack();
  const select = createSelect(
    populations.map(({ name }) => [name, name]),
    query.get("population"),
  );
  const showSelected = () =>
    setChildren(content, render(populations[select.selectedIndex], nextSignal()));
  select.addEventListener("change", () => {
    updateQuery({ population: select.value });
    showSelected();
  });
  showSelected();
  return [h("div", { class: "row inline" }, createField("Population", select).element), content];
}
