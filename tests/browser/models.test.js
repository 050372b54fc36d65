// The page's arithmetic and parsing, without a browser.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";

import { formatLogTick, getLogRange, getLogTicks } from "../../web/charts/axes.js";
import { formatBases, formatNumber, formatProbability, parseNumber } from "../../web/lib/format.js";
import { recordNames, toDisplayMessage } from "../../web/lib/messages.js";
import { buildCurlCommand } from "../../web/model/curl.js";
import { computeRunningMean, getScaleFactors, interpolateAt } from "../../web/model/curve.js";
import { parseExternalResult } from "../../web/model/external-results.js";
import { parseRegion, zoomRegion } from "../../web/model/region.js";
import { binRuns } from "../../web/model/runs.js";
import { fillGaps } from "../../web/model/track.js";
import { layOutTree } from "../../web/model/tree.js";

function assertClose(actual, expected) {
  assert.equal(actual.length, expected.length);
  actual.forEach((value, k) => assert.ok(Math.abs(value / expected[k] - 1) < 1e-9, `${actual}`));
}

test("parseNumber accepts common notations and rejects ambiguous ones", () => {
  for (const text of ["1.25e-8", " 1.25E-08 ", "1.25e−8", "1.25 x 10^-8", "1.25 × 10⁻⁸"]) {
    assert.equal(parseNumber(text), 1.25e-8, text);
  }
  assert.equal(parseNumber("10,000"), 10000);
  for (const text of ["", "1,25e-8", "0,125", "0x10", "Infinity", "1.25e", "29 years"]) {
    assert.ok(Number.isNaN(parseNumber(text)), text);
  }
});

test("numbers are written to three digits, and probabilities never as certain", () => {
  assert.deepEqual([12345, 1.254e-8, 0, null].map(formatNumber), [
    "12,300",
    "1.25 × 10⁻⁸",
    "0",
    "–",
  ]);
  assert.deepEqual([999, 999_900, 3.1e9].map(formatBases), ["999 bp", "1 Mb", "3.1 Gb"]);
  assert.deepEqual([0, 0.5, 0.999].map(formatProbability), ["under 1%", "50%", "over 99%"]);
});

test("a curve is read as a power law between its points", () => {
  const [x, y] = [
    [1, 100],
    [3, 30000],
  ];
  assertClose(
    [1, 7, 100].map((at) => interpolateAt(x, y, at)),
    [3, 147, 30000],
  );
  assert.equal(interpolateAt(x, y, 99, true), 3);
  assert.deepEqual(
    [0.5, 101].map((at) => interpolateAt(x, y, at)),
    [null, null],
  );
});

test("a running mean skips nulls, and shortens at the ends", () => {
  assert.deepEqual(computeRunningMean([1, 3, null, 7, 11], 1), [2, 2, 5, 9, 9]);
});

test("half the mutation rate doubles sizes and times; years scale only times", () => {
  const own = { mutationRate: 2e-8, generationTime: 10 };
  assert.deepEqual(getScaleFactors(own, { mutationRate: 1e-8, years: false }), {
    size: 2,
    time: 2,
  });
  assert.deepEqual(getScaleFactors(own, { years: true }), { size: 1, time: 10 });
  assert.deepEqual(getScaleFactors({}, { mutationRate: 1e-8, generationTime: 3, years: true }), {
    size: 1,
    time: 3,
  });
});

test("a log axis labels at least two ticks, whatever its range", () => {
  for (let low = 1e-3; low < 1e7; low *= 1.37) {
    for (const ratio of [1.001, 1.1, 2.9, 3.1, 7, 11, 30, 1e5]) {
      const range = [low, low * ratio];
      for (const maxLabelCount of [3, 12]) {
        const named = getLogTicks(range).filter((value) =>
          formatLogTick(value, range, maxLabelCount),
        );
        assert.ok(named.length >= 2, `${range} in ${maxLabelCount}`);
      }
    }
  }
});

test("PSMC's file gives the last finished round of its first run", () => {
  const round = (k, theta, lambda) =>
    `RD\t${k}\nTR\t${theta}\t0.01\nRS\t0\t0\t1\nRS\t1\t0.5\t${lambda}\n`;
  const run = `${round(0, 0.1, 1)}//\n${round(1, 0.08, 3)}//\n`;
  for (const text of [run, run + round(2, 9, 9), `${run}${round(0, 7, 7)}//\n`]) {
    const [curve] = parseExternalResult(text, "a.psmc").curves;
    assertClose(curve.median, [0.02, 0.06, 0.06]);
    assertClose(curve.generations, [0.01, 0.02, 0.04]);
  }
});

test("MSMC2's combined file gives both populations, however it was saved", () => {
  const text =
    "time_index\tleft_time_boundary\tright_time_boundary\tlambda_00\tlambda_01\tlambda_11\n" +
    "0\t0\t2e-6\t1000\t1\t500\n1\t2e-6\tinf\t2000\t5\t250\n";
  for (const saved of [
    text,
    `\ufeff${text.replaceAll("\n", "\r\n")}\r\n`,
    text.replaceAll("\t", "  "),
  ]) {
    const [first, second] = parseExternalResult(saved, "yf.final.txt").curves;
    assert.deepEqual([first.label, second.label], ["yf, first", "yf, second"]);
    assertClose(first.median, [5e-4, 2.5e-4, 2.5e-4]);
    assertClose(second.median, [1e-3, 2e-3, 2e-3]);
  }
});

test("SMC++'s CSV gives a curve for each label", () => {
  const text =
    'label,x,y,plot_type,plot_num\n"a,b",0,5,path,0\n"a,b",8,6,path,0\nc,0,1,path,1\nc,2,3,path,1';
  const { curves } = parseExternalResult(text, "plot.csv");
  assert.deepEqual(
    curves.map(({ label }) => label),
    ["a,b", "c"],
  );
  assert.deepEqual(curves[0].median.slice(0, 2), [5, 6]);
});

test("other files are rejected with the reason", () => {
  assert.throws(() => parseExternalResult("##fileformat=VCFv4.2", "a.vcf"), /not a \.psmc file/);
  assert.throws(() => parseExternalResult("", "empty"), /not a \.psmc file/);
  const broken = "label,x,y,plot_type,plot_num\na,9,5,path,0\na,1,oops,path,0";
  assert.throws(() => parseExternalResult(broken, "plot.csv"), /missing or out of order/);
});

test("regions stay inside their contig", () => {
  const contigs = [{ name: "HLA:1", from: 1001, to: 9000 }];
  assert.deepEqual(parseRegion(" HLA:1 ", contigs), contigs[0]);
  const region = parseRegion("HLA:1:2,000-4,000", contigs);
  assert.deepEqual(region, { name: "HLA:1", from: 2000, to: 4000 });
  assert.deepEqual(zoomRegion(region, [-1, 0], contigs), { ...region, from: 1001, to: 3001 });
  assert.deepEqual(zoomRegion(region, [-9, 9], contigs), contigs[0]);
  for (const text of ["2", "HLA:1:5-2", "HLA:1:9500-9900"]) {
    assert.throws(() => parseRegion(text, contigs), /such as HLA:1:1001-9000/);
  }
});

test("a region takes a position, a chr prefix, suffixes and open ends", () => {
  const contigs = [{ name: "20", from: 1, to: 9_000_000 }];
  const expected = { name: "20", from: 2_500_000, to: 2_600_000 };
  for (const text of ["chr20:2500000-2600000", "20:2.5M-2.6M", "Chr20: 2,500 kb – 2.6e6"])
    assert.deepEqual(parseRegion(text, contigs), expected, text);
  assert.deepEqual(parseRegion("20:2500000", contigs), { ...expected, to: 9_000_000 });
  assert.deepEqual(parseRegion("20:2.5M-", contigs), { ...expected, to: 9_000_000 });
  for (const text of ["20:2,5M-3M", "20:1-2-3", "20:x"])
    assert.throws(() => parseRegion(text, contigs), /such as/, text);
});

test("a flat curve's axis spans a factor of four, ignoring missing values", () => {
  assertClose(getLogRange([100, null, 0], 1), [50, 200]);
});

test("messages show names in place of ids, and no API advice", () => {
  recordNames({ items: [{ id: "0123456789abcdef", name: "herd.vcf" }] });
  const expected = {
    'no dataset "0123456789abcdef" is available': "no dataset “herd.vcf” is available",
    "job fedcba9876543210 has no result": "job has no result",
    "2 jobs need it: wait, or add ?force=true": "2 jobs need it.",
    "it is too large; files go to POST /v1/datasets": "it is too large.",
  };
  assert.deepEqual(Object.keys(expected).map(toDisplayMessage), Object.values(expected));
});

test("a tree's rows keep each clade together", () => {
  const { rows, leafOrder } = layOutTree({ parent: [3, 4, 3, 4, -1] });
  assert.deepEqual(leafOrder, [1, 0, 2]);
  assert.deepEqual(rows, [1, 0, 2, 1.5, 0.75]);
});

test("each bin takes the run that covers most of it, however short", () => {
  const runs = {
    contig: [0, 1, 1, 1, 1],
    from: [1, 1, 101, 171, 350],
    to: [400, 50, 160, 200, 351],
  };
  assert.deepEqual(binRuns(runs, 1, { from: 101, to: 400 }, 3), [2, null, 4]);
});

test("a track continues between sites, but not across a long gap", () => {
  const median = [null, 5, null, 6, null, null, 7, null];
  const edges = [...Array(9).keys()].map((k) => 30_000 * k);
  const series = [{ median, lower: median, upper: median, breakpoint: median }];
  const [track] = fillGaps({ edges, series }).series;
  assert.deepEqual(track.median, [5, 5, 5, 6, null, null, 7, 7]);
  assert.deepEqual(track.breakpoint, [0, 5, 0, 6, null, null, 7, 0]);
});

test("the curl command passes the request unchanged", () => {
  const request = { name: `it's "$HOME" \`x\` \\ \n!`, samples: ["a b"] };
  const script = `curl() { printf %s "$7"; }; ${buildCurlCommand("v1/jobs", request)}`;
  assert.deepEqual(JSON.parse(execFileSync("sh", ["-c", script])), request);
});
