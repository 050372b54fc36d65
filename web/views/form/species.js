/** A menu of species' published rates. */

import { h, setChildren } from "../../lib/dom.js";
import { formatNumber } from "../../lib/format.js";
import { SPECIES } from "../../model/species.js";
import { createField, createSelect } from "../../parts/fields.js";

const DEFAULT_HELP = "Fills in a published rate and generation time.";

/** @param {(typeof SPECIES)[number]} species */
function renderCitation({ mutationRate, source, doi }) {
  const link = h(
    "a",
    { href: `https://doi.org/${doi}`, target: "_blank", rel: "noreferrer" },
    source,
  );
  return [
    `${formatNumber(mutationRate)} is from `,
    link,
    ". Both values are as in stdpopsim’s catalogue.",
  ];
}

/** @param {(species: (typeof SPECIES)[number]) => void} onPick */
export function renderSpeciesField(onPick) {
  const help = h("span", {}, DEFAULT_HELP);
  const menu = createSelect([["", "Choose…"], ...SPECIES.map(({ name }) => [name, name])]);
  menu.addEventListener("input", () => {
    const species = SPECIES.find(({ name }) => name === menu.value);
    setChildren(help, species ? renderCitation(species) : DEFAULT_HELP);
    if (species) onPick(species);
  });
  return createField("Or take a species’ values", menu, help).element;
}
