/** Formatting and parsing of numbers, sizes and times. */

const MISSING = "–";
const threeDigitFormat = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const integerFormat = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const dateTimeFormat = new Intl.DateTimeFormat("en-GB", {
  dateStyle: "medium",
  timeStyle: "short",
});

/** @typedef {number | null | undefined} OptionalNumber */

/**
 * 10⁻⁸ for -8.
 * @param {number} exponent
 */
export function formatPowerOfTen(exponent) {
  const superscripts = [...String(exponent)].map((digit) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[Number(digit)] ?? "⁻");
  return `10${superscripts.join("")}`;
}

/**
 * Three significant digits.
 * @param {OptionalNumber} value
 */
export function formatNumber(value) {
  if (value == null || !Number.isFinite(value)) return MISSING;
  const size = Math.abs(value);
  if (size === 0 || (size >= 1e-4 && size < 1e9)) return threeDigitFormat.format(value);
  const [mantissa, exponent] = value.toExponential(2).split("e");
  return `${Number(mantissa)} × ${formatPowerOfTen(Number(exponent))}`;
}

/**
 * An integer with all its digits.
 * @param {OptionalNumber} value
 */
export function formatCount(value) {
  return value == null ? MISSING : integerFormat.format(value);
}

/**
 * "1 sample", "2 samples".
 * @param {number} value
 * @param {string} noun
 */
export function formatPlural(value, noun) {
  return `${formatCount(value)} ${noun}${value === 1 ? "" : "s"}`;
}

/**
 * A probability, never rounded to a certainty.
 * @param {number} fraction
 */
export function formatProbability(fraction) {
  if (fraction > 0.99) return "over 99%";
  return fraction < 0.01 ? "under 1%" : formatPercent(fraction);
}

/** @param {OptionalNumber} fraction */
export function formatPercent(fraction) {
  return fraction == null ? MISSING : `${Math.round(100 * fraction)}%`;
}

/**
 * @param {OptionalNumber} value
 * @param {string[]} units each a thousand times the one before
 */
function formatWithUnits(value, units) {
  if (value == null) return MISSING;
  const step = units.findLastIndex((_, k) => k === 0 || value >= 0.9995 * 1000 ** k);
  return `${formatNumber(value / 1000 ** step)} ${units[step]}`;
}

/** @param {OptionalNumber} value */
export function formatBases(value) {
  return formatWithUnits(value, ["bp", "kb", "Mb", "Gb"]);
}

/** @param {OptionalNumber} value */
export function formatBytes(value) {
  return formatWithUnits(value, ["B", "kB", "MB", "GB", "TB"]);
}

/** @param {number} seconds */
export function formatDuration(seconds) {
  if (seconds < 9.95) return `${seconds.toFixed(seconds < 0.1 ? 2 : 1)} s`;
  if (seconds < 90) return `${Math.round(seconds)} s`;
  if (seconds < 5400) return `${Math.round(seconds / 60)} min`;
  return `${(seconds / 3600).toFixed(1)} h`;
}

/**
 * In the user's time zone.
 * @param {string} timestamp
 */
export function formatDate(timestamp) {
  return dateTimeFormat.format(new Date(timestamp));
}

/**
 * "Mutation rate" for mutation_rate.
 * @param {string} name
 */
export function formatIdentifier(name) {
  return name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
}

/**
 * Reads 1.25e-8, 1.25 × 10^-8 or 10,000; NaN for anything else. A comma counts only between
 * thousands, so that "1,25e-8" is refused and not read as 125e-8.
 * @param {string} text
 */
export function parseNumber(text) {
  const plain = text
    .trim()
    .normalize("NFKC")
    .replace(/[−–]/g, "-")
    .replace(/\s*[x×*]\s*10\^?(?=[-+]?\d)/i, "e");
  if (/^[1-9]\d{0,2}(,\d{3})+$/.test(plain)) return Number(plain.replaceAll(",", ""));
  return /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(plain) ? Number(plain) : NaN;
}
