/** Colours that remain distinguishable under the common kinds of colour blindness. */

/** @typedef {(typeof THEMES)["light"]} Theme */

/** Series take Okabe and Ito's colours, lightened for the dark theme. */
export const THEMES = {
  light: {
    paper: "#ffffff",
    ink: "#1c2430",
    muted: "#5a6573",
    axis: "#8a94a1",
    grid: "#e9ecf0",
    series: ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333"],
  },
  dark: {
    paper: "#1a2029",
    ink: "#e6eaf0",
    muted: "#a0abb9",
    axis: "#6c7887",
    grid: "#29313d",
    series: ["#56b4e9", "#f58a3c", "#2cc79c", "#e39cc4", "#f0e442", "#8f9bff", "#d8d8d8"],
  },
};

/** Each repetition of the colours takes the next dash pattern. */
const DASHES = [[], [2, 3], [10, 3], [8, 3, 2, 3], [8, 3, 2, 3, 2, 3]];

/**
 * @param {Theme} theme
 * @param {number} index
 */
export function getSeriesDash(theme, index) {
  return DASHES[Math.floor(index / theme.series.length) % DASHES.length];
}

/** The index of the grey series colour. */
export const NEUTRAL = 6;

/** Five stops of van der Walt and Smith's viridis. */
const VIRIDIS = ["#440154", "#3b528b", "#21918c", "#5ec962", "#fde725"].map(parseChannels);

/** @param {string} hex */
function parseChannels(hex) {
  return [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
}

/**
 * @param {number[]} from
 * @param {number[]} to
 * @param {number} fraction
 */
function mixColours(from, to, fraction) {
  return from.map((value, k) => Math.round(value + fraction * (to[k] - value)));
}

/**
 * @param {Theme} theme
 * @param {number} index
 * @param {number} [opacity]
 */
export function getSeriesColour(theme, index, opacity = 1) {
  return `rgba(${parseChannels(theme.series[index % theme.series.length])},${opacity})`;
}

/**
 * Red, green and blue of a quantity.
 * @param {number} fraction 0 to 1; clamped
 */
export function getRampColour(fraction) {
  const position = Math.min(Math.max(fraction, 0), 1) * (VIRIDIS.length - 1);
  const stop = Math.min(Math.floor(position), VIRIDIS.length - 2);
  return mixColours(VIRIDIS[stop], VIRIDIS[stop + 1], position - stop);
}

const HUES = THEMES.light.series.slice(0, NEUTRAL).concat("#f0e442").map(parseChannels);
const TINTS = [0, 0.55, -0.4, 0.28, -0.2, 0.75];

/**
 * Red, green and blue of one of many categories: the hues, then their tints.
 * @param {number} index
 */
export function getCategoryColour(index) {
  const tint = TINTS[Math.floor(index / HUES.length) % TINTS.length];
  return mixColours(HUES[index % HUES.length], Array(3).fill(tint > 0 ? 255 : 0), Math.abs(tint));
}
