/** The fit's verdict, shown above every tab of a result. */

import { h } from "../../lib/dom.js";
import { toDisplayMessage } from "../../lib/messages.js";
import { getPopulations } from "../../model/result.js";
import { formatError } from "../../parts/blocks.js";

/** @param {import("../../types.js").Fit} fit */
function judgeFit({ converged, goodness_of_fit: goodness }) {
  if (!converged)
    return { isGood: false, title: "The fit did not converge.", message: goodness?.message };
  if (!goodness) return { isGood: true, title: "The fit converged." };
  const isGood = goodness.verdict === "good";
  return { isGood, title: isGood ? "Good fit." : "Poor fit.", message: goodness.message };
}

/**
 * One line for each population with a poor or failed fit, or one line in all if there is none.
 * @param {import("../../types.js").Result} result
 */
export function renderVerdict(result) {
  const verdicts = getPopulations(result).flatMap(({ name, fit }) =>
    fit ? { name, ...judgeFit(fit) } : [],
  );
  for (const { name, error } of result.failed_populations ?? [])
    verdicts.push({
      name,
      isGood: false,
      title: "Not fitted.",
      message: formatError(toDisplayMessage(error)),
    });
  if (verdicts.length === 0) return null;
  const poor = verdicts.filter(({ isGood }) => !isGood);
  const lines = (verdicts.length === 1 ? verdicts : poor).map(({ name, title, message }) =>
    h("p", {}, name && `${name}: `, h("b", {}, title), " ", message),
  );
  if (lines.length === 0)
    lines.push(h("p", {}, h("b", {}, verdicts[0].title), " This holds for every population."));
  return h("div", { class: `verdict note ${poor.length > 0 ? "bad" : "good"}` }, lines);
}
