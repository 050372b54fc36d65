/** Results of PSMC, MSMC2 and SMC++, read in the browser so that they can be overlaid. */

/** @typedef {import("./curve.js").Curve} Curve */

/**
 * @typedef {object} ExternalResult
 * @property {"PSMC" | "MSMC2" | "SMC++"} program
 * @property {Curve[]} curves in the file's own units: PSMC's are per bin, and SMC++'s may be years
 */

/**
 * Validates the rows, and builds a step function from their left edges.
 * @param {string} label
 * @param {number[][]} rows time and size
 */
function buildStepCurve(label, rows) {
  const isValid = rows.every(
    ([time, size], k) => time >= (rows[k - 1]?.[0] ?? 0) && time < Infinity && size > 0,
  );
  if (rows.length < 2 || !isValid)
    throw new Error("its times or sizes are missing or out of order");
  // A log axis has no zero, and the last step no end: each is drawn for a factor of two.
  const first = rows.find(([time]) => time > 0)?.[0] ?? NaN;
  const [lastTime, lastSize] = rows[rows.length - 1];
  const drawn = [...rows, [2 * lastTime, lastSize]].filter(([, size]) => size < Infinity);
  return {
    label,
    steps: true,
    generations: drawn.map(([time]) => time || first / 2),
    median: drawn.map(([, size]) => size),
  };
}

/**
 * The last complete round of the first run; further runs are bootstrap replicates.
 * @param {string[][]} lines
 * @param {string} label
 */
function parsePsmcRun(lines, label) {
  let theta = NaN;
  /** @type {number[][]} */
  let rows = [];
  /** @type {number[][]} */
  let completeRows = [];
  for (const [tag, ...fields] of lines) {
    if (tag === "RD" && fields[0] === "0" && completeRows.length > 0) break;
    if (tag === "RD") rows = [];
    if (tag === "TR") theta = Number(fields[0]);
    if (tag === "RS") rows.push([(theta / 2) * Number(fields[1]), (theta / 4) * Number(fields[2])]);
    if (tag === "//") completeRows = rows;
  }
  return { ...buildStepCurve(label, completeRows), inMutations: true };
}

/**
 * Escapement's export has one document for each population, headed by a comment that names it.
 * @param {string[][]} lines
 * @param {string} name
 */
function parsePsmc(lines, name) {
  const headers = lines.flatMap((fields, index) => {
    const [, label] = /^CC (.*), fitted by Escapement\./.exec(fields.join(" ")) ?? [];
    return label === undefined ? [] : { label, index };
  });
  if (headers.length < 2) return [parsePsmcRun(lines, name)];
  return headers.map(({ label, index }, k) =>
    parsePsmcRun(lines.slice(index, headers[k + 1]?.index), `${name}: ${label}`),
  );
}

/**
 * One history, or the two of a combined file.
 * @param {string[][]} lines
 * @param {string} name
 */
function parseMsmc([header, ...rows], name) {
  const suffixes = { lambda: "", lambda_00: ", first", lambda_11: ", second" };
  return Object.entries(suffixes)
    .filter(([column]) => header.includes(column))
    .map(([column, suffix]) => {
      const rate = header.indexOf(column);
      const sizes = rows.map((row) => [Number(row[1]), 1 / (2 * Number(row[rate]))]);
      return { ...buildStepCurve(name + suffix, sizes), inMutations: true };
    });
}

/**
 * One history for each label and plot number.
 * @param {string[]} lines after the header
 */
function parseSmcpp(lines) {
  /** @type {Map<string, {label: string, rows: number[][]}>} */
  const plots = new Map();
  for (const line of lines) {
    const fields = line.replaceAll('"', "").split(",");
    const [x, y, , plotNumber] = fields.splice(-4);
    const label = fields.join(",");
    const key = `${label} ${plotNumber}`;
    if (!plots.has(key)) plots.set(key, { label, rows: [] });
    plots.get(key)?.rows.push([Number(x), Number(y)]);
  }
  return [...plots.values()].map(({ label, rows }) => buildStepCurve(label, rows));
}

/**
 * Detects the program from the content.
 * @param {string} text
 * @param {string} name
 * @returns {ExternalResult}
 */
export function parseExternalResult(text, name) {
  const lines = text.trim().split(/\s*[\r\n]\s*/);
  const fields = lines.map((line) => line.split(/\s+/));
  const stem = name.replace(/(\.final)?\.\w+$/, "");
  /** @type {ExternalResult | undefined} */
  let file;
  if (lines[0].replaceAll('"', "").startsWith("label,x,y,plot_type,plot_num")) {
    file = { program: "SMC++", curves: parseSmcpp(lines.slice(1)) };
  } else if (fields[0][1] === "left_time_boundary") {
    file = { program: "MSMC2", curves: parseMsmc(fields, stem) };
  } else if (fields.some(([tag]) => tag === "RS")) {
    file = { program: "PSMC", curves: parsePsmc(fields, stem) };
  }
  if (file?.curves.length) return file;
  throw new Error("it is not a .psmc file, an MSMC2 .final.txt, or the CSV of “smc++ plot --csv”");
}
