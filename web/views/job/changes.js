/** Changes in size: the abrupt ones that were found, and tests between two times that the user enters. */

import { getJobPath, getJson } from "../../lib/api.js";
import { h, setChildren } from "../../lib/dom.js";
import { formatNumber, formatProbability } from "../../lib/format.js";
import { createSignalSource } from "../../lib/timing.js";
import { renderCard, renderList, renderStack, showError } from "../../parts/blocks.js";
import { createPositiveField } from "../../parts/fields.js";

/** @typedef {import("../../parts/scale.js").TimeScale} TimeScale */
/** @typedef {import("../../types.js").History} History */

/** Accepts the curve's ends as they are displayed, to three digits. */
const ROUNDING_FACTOR = 1.005;

const twoDigitFormat = new Intl.NumberFormat("en", { maximumSignificantDigits: 2 });

/**
 * "3.2-fold fall".
 * @param {number} fold the recent size over the older
 */
function formatFold(fold) {
  return `${twoDigitFormat.format(Math.max(fold, 1 / fold))}-fold ${fold < 1 ? "fall" : "rise"}`;
}

/**
 * Marks for the changes whose probability is at least 0.5.
 * @param {History} history
 * @param {TimeScale} timeScale
 * @returns {import("../../charts/plot.js").Mark[]}
 */
export function getChangeMarks({ changes = [] }, { time }) {
  return changes
    .filter(({ probability }) => probability >= 0.5)
    .map(({ generations, fold }) => ({
      axis: "x",
      at: generations * time,
      label: formatFold(fold),
    }));
}

/**
 * @param {History} history
 * @param {string} populationName "" if there is one population
 * @param {TimeScale} timeScale
 */
function renderChanges({ changes = [] }, populationName, { formatTime, unit }) {
  return changes.map((change) => {
    const window = `${formatTime(change.from_generations)} to ${formatTime(change.to_generations)}`;
    return h(
      "span",
      {},
      populationName && `${populationName}: `,
      h(
        "b",
        {},
        `A ${formatFold(change.fold)} about ${formatTime(change.generations)} ${unit} ago`,
      ),
      ` (within ${window}). The probability that it was abrupt is ${formatProbability(change.probability)}.`,
    );
  });
}

/**
 * @param {{name: string, history: History}[]} populations
 * @param {TimeScale} timeScale
 */
export function renderAbruptChanges(populations, timeScale) {
  if (!populations.some(({ history }) => history.changes)) return null;
  const found = populations.flatMap(({ name, history }) => renderChanges(history, name, timeScale));
  const none = h("p", { class: "muted" }, "The data call for no abrupt change.");
  return renderCard("Abrupt changes", found.length > 0 ? renderList(found) : none);
}

/**
 * @param {import("../../types.js").Comparison} answer
 * @param {TimeScale} timeScale
 * @param {{from: number, to: number}} [informative] in generations
 */
function renderComparison(answer, { formatTime, unit }, informative) {
  const isUninformed =
    informative &&
    (answer.recent_generations < informative.from || answer.older_generations > informative.to);
  const { fell, rose, fold, fold_lower: lower, fold_upper: upper } = answer;
  const period = `${formatTime(answer.older_generations)} and ${formatTime(answer.recent_generations)}`;
  const direction = fell > rose ? "fell" : "rose";
  return h(
    "p",
    { class: "note" },
    h(
      "b",
      {},
      `The probability that it ${direction} is ${formatProbability(Math.max(fell, rose))}.`,
    ),
    ` Between ${period} ${unit} ago the size changed by a factor of ${formatNumber(fold)}`,
    ` (95% interval ${formatNumber(lower)} to ${formatNumber(upper)}).`,
    isUninformed && " The data say little about one of these times, so this is partly the prior.",
  );
}

/**
 * A form that tests whether the size changed between two times.
 * @param {string} id
 * @param {import("../../types.js").Result} result holds the comparisons that the job requested
 * @param {() => TimeScale} getTimeScale
 * @param {AbortSignal} signal
 */
export function createChangeTest(
  id,
  { history, informative_generations: informative },
  getTimeScale,
  signal,
) {
  const { generations } = history;
  const extent = [generations[0], generations[generations.length - 1]];
  const ends = ["From", "To"].map((label) =>
    createPositiveField(label, { required: true, size: 9 }),
  );
  const unit = h("span", { class: "muted" });
  const answer = h("div", { class: "stack", role: "status" });
  const nextSignal = createSignalSource(signal);
  let answers = history.comparisons ?? [];

  function update() {
    setChildren(unit, `${getTimeScale().unit} ago`);
    setChildren(
      answer,
      answers.map((each) => renderComparison(each, getTimeScale(), informative)),
    );
  }

  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault();
    const requested = ends.map((end) => (end.readValue() ?? NaN) / getTimeScale().time);
    if (requested.some(Number.isNaN)) return;
    const isOutside = (/** @type {number} */ time) =>
      time < extent[0] / ROUNDING_FACTOR || time > extent[1] * ROUNDING_FACTOR;
    if (requested.some(isOutside)) {
      const [from, to] = extent.map(getTimeScale().formatTime);
      answers = [];
      return showError(
        answer,
        `The curve runs from ${from} to ${to} ${getTimeScale().unit} ago. Choose two times within it.`,
      );
    }
    const query = { from: Math.max(...requested), to: Math.min(...requested) };
    try {
      answers = [await getJson(`${getJobPath(id)}/change`, nextSignal(), query)];
      update();
    } catch (error) {
      showError(answer, error);
    }
  }
  const controls = [...ends.map((end) => end.element), unit, h("button", {}, "Test")];
  const form = h("form", { class: "row inline", onsubmit }, controls);
  return {
    element: renderCard("Did the size change between two times?", renderStack(form, answer)),
    update,
  };
}
