/** Genomic regions: 1-based, with both ends included. */

/** @typedef {{name: string, from: number, to: number}} Region */

const MIN_WIDTH_BP = 200;

/** @type {Record<string, number>} */
const MULTIPLIERS = { "": 1, k: 1e3, m: 1e6, g: 1e9 };

/** @param {Region} region */
export function formatRegion({ name, from, to }) {
  return `${name}:${from}-${to}`;
}

/**
 * The region nearest to from-to that lies within the contig and has at least the minimum width.
 * @param {Region} contig
 * @param {number} from
 * @param {number} to
 */
function clampRegion(contig, from, to) {
  const width = Math.min(Math.max(Math.round(to - from), MIN_WIDTH_BP), contig.to - contig.from);
  const start = Math.min(
    Math.max(Math.round((from + to - width) / 2), contig.from),
    contig.to - width,
  );
  return { name: contig.name, from: start, to: start + width };
}

/**
 * Reads 2500000, 2,500,000, 2.5e6, 2.5M or 2.5 Mb; NaN for anything else.
 * @param {string} text
 */
export function parsePosition(text) {
  const pattern = /^((?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?(?:e\+?\d+)?)\s*([kmg]?)(?:bp?)?$/;
  const [, digits = "NaN", suffix = ""] = pattern.exec(text.trim().toLowerCase()) ?? [];
  return Math.round(Number(digits.replaceAll(",", "")) * MULTIPLIERS[suffix]);
}

/**
 * An exact match takes precedence over one that ignores the prefix "chr".
 * @param {string} name
 * @param {Region[]} contigs
 */
function findContig(name, contigs) {
  const stripPrefix = (/** @type {string} */ text) => text.trim().replace(/^chr/i, "");
  return (
    contigs.find((contig) => contig.name === name.trim()) ??
    contigs.find((contig) => stripPrefix(contig.name) === stripPrefix(name))
  );
}

/**
 * Reads CONTIG, CONTIG:FROM-TO, or CONTIG:FROM, which runs to the end as in the option `region`.
 * A contig's name may itself contain a colon.
 * @param {string} text
 * @param {Region[]} contigs the covered extent of each contig
 * @returns {Region}
 */
export function parseRegion(text, contigs) {
  const wholeContig = findContig(text, contigs);
  if (wholeContig) return wholeContig;
  const [, name = text, range = ""] = /^(.*):([^:]*)$/.exec(text) ?? [];
  const contig = findContig(name, contigs);
  const ends = range.split(/[-–]/);
  const [from, to = Infinity] = ends.map((end, k) =>
    k > 0 && !end.trim() ? Infinity : parsePosition(end),
  );
  if (!contig || ends.length > 2 || !(from <= to) || to < contig.from || from > contig.to) {
    const example = formatRegion(contig ?? contigs[0]);
    throw new Error(`Give a region that this job covers, such as ${example}.`);
  }
  return clampRegion(contig, Math.max(from, contig.from), Math.min(to, contig.to));
}

/**
 * @param {Region} region
 * @param {number[]} ends the new ends, as fractions of its width
 * @param {Region[]} contigs
 */
export function zoomRegion(region, ends, contigs) {
  const [from, to] = ends.map((fraction) => region.from + fraction * (region.to - region.from));
  return clampRegion(findContig(region.name, contigs) ?? region, from, to);
}
