/** Other programs' results in a comparison. They stay in this browser tab, and are never sent. */

import { h, setChildren } from "../lib/dom.js";
import { formatNumber } from "../lib/format.js";
import { loadState, saveState } from "../lib/session.js";
import { scaleValues } from "../model/curve.js";
import { parseExternalResult } from "../model/external-results.js";
import { formatError, renderCard, renderError, renderRow, renderStack } from "../parts/blocks.js";
import {
  acceptDrops,
  createChecklist,
  createPositiveField,
  renderFileButton,
} from "../parts/fields.js";

/** @typedef {import("../model/curve.js").Curve} Curve */

/**
 * @typedef {object} Settings
 * @property {string} name
 * @property {string[]} shown the indices of its curves that are drawn
 * @property {number} [unit] the value of its program's unit field
 * @typedef {import("../model/external-results.js").ExternalResult & Settings} Overlay
 */

const STORAGE_KEY = "overlays";
const MAX_FILE_BYTES = 50e6;
const MAX_INITIAL_CURVES = 3;

/** The unit that a program's file omits: label, help text, and its default (NaN if none is safe). */
const UNIT_FIELDS = /** @type {const} */ ({
  PSMC: ["Bases in a bin", "As given to fq2psmcfa -s.", 100],
  "SMC++": [
    "Years per generation in this file",
    "As given to smc++ plot -g; 1 if it is in generations.",
    NaN,
  ],
  MSMC2: null,
});

/**
 * The selected curves, in generations.
 * @param {Overlay} overlay
 * @returns {import("./compare-labels.js").KeyedCurve[]}
 */
function getVisibleCurves({ name, program, curves, shown, unit }) {
  const divisor = unit ?? UNIT_FIELDS[program]?.[2] ?? 1;
  if (Number.isNaN(divisor)) return [];
  return shown.map((index) => {
    const curve = curves[Number(index)];
    return {
      ...curve,
      key: `${name}.${index}`,
      label: `${curve.label} (${program})`,
      generations: scaleValues(curve.generations, 1 / divisor),
      median: scaleValues(curve.median, program === "PSMC" ? 1 / divisor : 1),
      generationTime: program === "SMC++" && divisor !== 1 ? divisor : undefined,
    };
  });
}

/**
 * @param {Overlay} overlay
 * @param {() => void} onChange
 * @param {() => void} onclick removes it
 */
function renderOverlayControls(overlay, onChange, onclick) {
  const unitField = UNIT_FIELDS[overlay.program];
  const unit =
    unitField &&
    createPositiveField(
      unitField[0],
      { value: overlay.unit, placeholder: unitField[2] || null },
      unitField[1],
    );
  const choices = overlay.curves.map(({ label }, k) => [String(k), label]);
  const list = createChecklist(choices, overlay.shown);
  function readControls() {
    Object.assign(overlay, { unit: unit?.readValue(), shown: list.getValues() });
    if (!overlay.unit && Number.isNaN(unitField?.[2])) {
      unit?.setError("Enter this to draw it: the file does not say whether its times are years.");
    }
  }
  function oninput() {
    readControls();
    onChange();
  }
  readControls();
  const remove = h(
    "button",
    { class: "quiet", "aria-label": `Remove ${overlay.name}`, onclick },
    "Remove",
  );
  return h(
    "div",
    { class: "field overlay", oninput },
    renderRow(h("span", { class: "name grow" }, overlay.name), remove),
    choices.length > 1 && list.element,
    unit?.element,
  );
}

/**
 * @param {File} file
 * @returns {Promise<Overlay>}
 */
async function readOverlay(file) {
  if (file.size > MAX_FILE_BYTES) throw new Error("it is far larger than a result");
  const parsed = parseExternalResult(await file.text(), file.name);
  const all = parsed.curves.map((_, k) => String(k));
  return { ...parsed, name: file.name, shown: all.length > MAX_INITIAL_CURVES ? ["0"] : all };
}

/**
 * @param {() => void} onChange
 * @param {AbortSignal} signal
 */
export function createOverlayFiles(onChange, signal) {
  /** @type {Overlay[]} */
  let overlays = loadState(STORAGE_KEY) ?? [];
  const [list, errorContainer] = [renderStack(), renderStack()];

  function saveOverlays() {
    onChange();
    saveState(STORAGE_KEY, overlays);
  }

  function showList() {
    const createRemover = (/** @type {Overlay} */ overlay) => () => {
      overlays = overlays.filter((other) => other !== overlay);
      showList();
      saveOverlays();
    };
    setChildren(
      list,
      overlays.map((overlay) =>
        renderOverlayControls(overlay, saveOverlays, createRemover(overlay)),
      ),
    );
  }

  /** @param {File[]} files */
  async function onFiles(files) {
    setChildren(errorContainer);
    for (const file of files) {
      try {
        overlays.push(await readOverlay(file));
      } catch (error) {
        errorContainer.append(renderError(`${file.name} cannot be drawn. ${formatError(error)}.`));
      }
    }
    showList();
    saveOverlays();
  }

  /**
   * The curves at `scale`. PSMC and MSMC2 use mutation units, so they take the reference's rates.
   * @param {import("../model/curve.js").Scale} scale
   * @param {Curve} [referenceCurve] the first job's
   */
  function scaleCurves(scale, referenceCurve) {
    const rate = scale.mutationRate ?? referenceCurve?.mutationRate;
    const all = overlays.flatMap(getVisibleCurves);
    const scaled = all.flatMap((curve) => {
      const generationTime = curve.generationTime ?? referenceCurve?.generationTime;
      if (!curve.inMutations) return { ...curve, generationTime };
      if (!rate) return [];
      const [generations, median] = [curve.generations, curve.median].map((v) =>
        scaleValues(v, 1 / rate),
      );
      return { ...curve, generations, median, generationTime, mutationRate: rate };
    });
    const note = rate
      ? `PSMC and MSMC2 are scaled by a mutation rate of ${formatNumber(rate)}.`
      : "Enter a mutation rate to draw PSMC’s and MSMC2’s results.";
    return { curves: scaled, note: all.some(({ inMutations }) => inMutations) && note };
  }

  acceptDrops(onFiles, signal);
  showList();
  const help = h(
    "small",
    {},
    "A .psmc file, MSMC2’s .final.txt or SMC++’s CSV. It stays on your computer.",
  );
  const element = renderCard(
    "From other programs",
    list,
    errorContainer,
    renderFileButton("Add a file", onFiles),
    help,
  );
  return { element, scaleCurves, getVisibleCurves: () => overlays.flatMap(getVisibleCurves) };
}
