/** Chart.js scales, with publication-style ticks and labels. */

import { formatPowerOfTen } from "../lib/format.js";
import { measureText, truncateText } from "./text.js";

/**
 * @typedef {object} Axis
 * @property {string} title
 * @property {boolean} [log] needs `range`
 * @property {number[]} [range] the ends; by default, those of the data
 * @property {boolean} [isInteger] ticks only at whole numbers
 * @property {number} [divisor] tick labels are divided by this
 * @property {string[]} [names] labels of rows 0, 1, …, from the top
 * @property {number} [width] in pixels, to align stacked figures
 * @property {string[]} [gutterLabels] `width` grows to fit these
 * @property {(value: number) => string} [describe] a value, as the readout gives it
 */

const exactFormat = new Intl.NumberFormat("en", { maximumSignificantDigits: 9 });

/** A log axis whose ends differ by less than this factor has evenly spaced ticks. */
const MIN_LOG_TICK_RATIO = 3;

/** Beyond this many decades, only powers of ten are labelled. */
const MAX_DETAILED_DECADES = 2.7;

const MAX_GUTTER_FRACTION = 0.45;
const GUTTER_PADDING_PX = 24;

/**
 * Three to eight multiples of 1, 2 or 5 times a power of ten.
 * @param {number[]} range
 */
function getLinearTicks([low, high]) {
  const maxStep = (high - low) / 3;
  const magnitude = 10 ** Math.floor(Math.log10(maxStep));
  const step = magnitude * ([5, 2].find((digit) => digit * magnitude <= maxStep) ?? 1);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, k) => (first + k) * step);
}

/**
 * Every 1, 2, …, 9 times a power of ten in a range, or evenly spaced ticks if it is narrow.
 * @param {number[]} range
 */
export function getLogTicks([low, high]) {
  if (high / low < MIN_LOG_TICK_RATIO) return getLinearTicks([low, high]);
  const ticks = [];
  for (let exponent = Math.floor(Math.log10(low)); 10 ** exponent <= high; exponent++) {
    for (let digit = 1; digit <= 9; digit++) {
      const value = Number(`${digit}e${exponent}`);
      if (value >= low && value <= high) ticks.push(value);
    }
  }
  return ticks;
}

/**
 * A tick's label, or "" for a minor tick. The fewer the decades, the more ticks are labelled.
 * @param {number} value
 * @param {number[]} range
 * @param {number} maxLabelCount how many labels fit
 */
export function formatLogTick(value, [low, high], maxLabelCount) {
  if (high / low < MIN_LOG_TICK_RATIO) return exactFormat.format(value);
  const decades = Math.log10(high / low);
  const [digit, exponent] = value.toExponential(0).split("e").map(Number);
  if (decades > MAX_DETAILED_DECADES && digit === 1)
    return exponent === 0 ? "1" : formatPowerOfTen(exponent);
  let named = [1, 2, 5];
  if (decades > MAX_DETAILED_DECADES) named = [];
  else if (decades < 1) named = [1, 2, 3, 5, 7];
  else if (3 * decades > maxLabelCount) named = decades < 2 ? [1, 3] : [1];
  return named.includes(digit) ? exactFormat.format(value) : "";
}

/**
 * The range of the positive values, widened by `factor`.
 * @param {(number | null)[]} values
 */
export function getLogRange(values, factor = 1.25) {
  const positive = /** @type {number[]} */ (values.filter((value) => value && value < Infinity));
  if (positive.length === 0) return [1, 10];
  const low = positive.reduce((a, b) => Math.min(a, b)) / factor;
  const high = positive.reduce((a, b) => Math.max(a, b)) * factor;
  const padding = Math.max(1, Math.sqrt((4 * low) / high)); // a flat line should look flat
  return [low / padding, high * padding];
}

/**
 * @param {Axis} axis
 * @param {boolean} horizontal
 */
function getTickOptions({ log, range = [], names, isInteger, divisor = 1 }, horizontal) {
  if (names) {
    return {
      autoSkipPadding: 0,
      /**
       * @this {import("chart.js").Scale}
       * @param {number} row
       */
      callback(row) {
        return truncateText(
          names[row] ?? "",
          MAX_GUTTER_FRACTION * this.chart.width - GUTTER_PADDING_PX,
        );
      },
    };
  }
  if (log) {
    return {
      autoSkip: false,
      /**
       * @this {import("chart.js").Scale}
       * @param {number} value
       */
      callback(value) {
        return formatLogTick(
          value,
          range,
          horizontal ? this.chart.width / 90 : this.chart.height / 35,
        );
      },
    };
  }
  return {
    maxTicksLimit: horizontal ? 9 : 6,
    autoSkipPadding: 16,
    includeBounds: false,
    precision: isInteger ? 0 : undefined,
    callback: (/** @type {number} */ value) => exactFormat.format(value / divisor),
  };
}

/**
 * @param {Axis} axis
 * @param {boolean} horizontal
 * @param {import("./palette.js").Theme} theme
 */
export function getScaleOptions(axis, horizontal, theme) {
  const { title, log, names, width = 0, gutterLabels = [] } = axis;
  const labelWidth = Math.max(
    0,
    ...gutterLabels.map((label) => measureText(label) + GUTTER_PADDING_PX),
  );
  const range = names ? [-0.5, names.length - 0.5] : axis.range;
  const fixedTicks = names ? [...names.keys()] : log && range && getLogTicks(range);
  return {
    type: log ? "logarithmic" : "linear",
    min: range?.[0],
    max: range?.[1],
    reverse: Boolean(names),
    title: { display: Boolean(title), text: title, color: theme.ink, font: { size: 13 } },
    ticks: {
      color: theme.muted,
      maxRotation: 0,
      padding: names ? 8 : 5,
      ...getTickOptions(axis, horizontal),
    },
    grid: {
      borderColor: theme.axis,
      tickColor: theme.axis,
      tickWidth: names ? 0 : 1,
      tickLength: names ? 8 : 4, // beside named rows, space for a key
      /** @param {{tick?: {label: string}}} context */
      color: ({ tick }) => (tick?.label && !names ? theme.grid : null),
    },
    /** @param {import("chart.js").Scale} scale */
    afterBuildTicks(scale) {
      if (fixedTicks) scale.ticks = fixedTicks.map((value) => ({ value }));
    },
    /** @param {import("chart.js").Scale} scale */
    afterFit(scale) {
      if (width)
        scale.width = Math.max(
          width,
          Math.min(labelWidth, MAX_GUTTER_FRACTION * scale.chart.width),
        );
      if (horizontal) scale.paddingRight = 0; // the layout has padding for the last label
    },
  };
}
