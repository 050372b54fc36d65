// Coalescence times and genealogies along the genome.

import assert from "node:assert/strict";

import { waitUntil } from "./driver.js";
import { assertNear, definePageTest, getGenealogyJob, getTmrcaJob, MARKUP } from "./fixtures.js";

const TIMES = "Time to the common ancestor";

const getGeometricMean = (values) =>
  Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);

/** Waits until the figure's x axis shows the region in the region field. */
async function waitForRegion(dashboard, title) {
  await waitUntil(async () => {
    const range = await dashboard.findFigure(title).evaluate((canvas) => {
      const { min, max } = window.Chart.getChart(canvas).scales.x;
      return `:${min}-${max}`;
    });
    return (await dashboard.findField("Region").getValue()).endsWith(range);
  });
}

async function enterRegion(dashboard, text, title = TIMES) {
  await dashboard.findField("Region").fill(text);
  await dashboard.findField("Region").press("Enter");
  await waitForRegion(dashboard, title);
}

async function downloadRows(dashboard) {
  const { name, text } = await dashboard.download(dashboard.findLink("Table"));
  return {
    name,
    rows: text
      .trim()
      .split("\n")
      .slice(1)
      .map((line) => line.split("\t")),
  };
}

definePageTest("a track zooms, and draws the table's values", {}, async (dashboard) => {
  await dashboard.showRoute(`/jobs/${(await getTmrcaJob()).id}`);
  const { mouse } = dashboard.page;
  const [x, y] = await dashboard.findFigure(TIMES).getPoint(0.5, 0.5);
  await mouse.move(x, y);
  await mouse.down();
  await mouse.move(x + 50, y);
  await mouse.up();
  assert.match((await dashboard.getQuery()).get("region"), /^chr1:\d{6,}-/);
  await waitForRegion(dashboard, TIMES);
  await dashboard.findField("Pair to trace").selectOption(`${MARKUP}.0 × ${MARKUP}.1`);

  const [traced, mean] = await dashboard.getLines(TIMES);
  const { rows } = await downloadRows(dashboard);
  const tracedTimes = rows.filter((row) => row[2] === `${MARKUP}.0`).map((row) => Number(row[4]));
  assertNear(getGeometricMean(traced.y.filter(Boolean)), getGeometricMean(tracedTimes), 0.05);

  // Each bin has one position here, so the mean must be that position's own.
  const byPosition = [...Map.groupBy(rows, (row) => row[1]).values()];
  assert.deepEqual([mean.label, mean.y.length], ["Mean of all pairs", byPosition.length + 2]);
  const expected = byPosition.map((group) => getGeometricMean(group.map((row) => Number(row[4]))));
  const matchCount = expected.filter(
    (value, k) => Math.abs(Math.log(mean.y[k + 1] / value)) < 0.01,
  ).length;
  assert.ok(matchCount >= 0.95 * expected.length, `${matchCount} of ${expected.length}`);

  const { text } = await dashboard.downloadSvg("Every pair");
  assert.match(text, /&lt;img/);
});

definePageTest(
  "the region, pairs and unit persist, and name the downloads",
  {},
  async (dashboard) => {
    await dashboard.showRoute(`/jobs/${(await getTmrcaJob()).id}`);
    await enterRegion(dashboard, "1:2.5M-2.6M");
    await dashboard.findField("Pairs of").selectOption("s1.0");
    await dashboard.waitForText("This region, pairs of s1.0");
    await dashboard.findField("Pair to trace").selectOption("s1.0 × s1.1");
    const [inGenerations, mean] = await dashboard.getLines(TIMES);
    assert.equal(mean.label, "Mean of all pairs, in 10 kb windows");
    await dashboard.findField("Years").click();
    await dashboard.findField("Years per generation").fill("20");

    await dashboard.followLink("Inputs");
    await dashboard.followLink("Along the genome");
    await dashboard.followLink("Data");
    await dashboard.page.evaluate(() => history.back());
    assert.equal(await dashboard.findField("Region").getValue(), "chr1:2500000-2600000");
    const [inYears] = await dashboard.getLines(TIMES);
    assert.equal(inYears.label, "s1.0 × s1.1");
    assertNear(inYears.y[5], 20 * inGenerations.y[5]);

    const { name, rows } = await downloadRows(dashboard);
    assert.equal(name, "Otter-times-chr1-2500000-2600000.tsv");
    assert.ok(rows.length > 0 && rows.every((row) => row.includes("s1.0")));
    const svg = await dashboard.downloadSvg("Every pair");
    assert.equal(svg.name, "Otter-times-chr1-2500000-2600000-every-pair.svg");

    const firstRow = await dashboard.findFigure("Every pair").getPoint(0.6, 0.28);
    await dashboard.page.mouse.click(...firstRow, { count: 2 });
    assert.equal(await dashboard.findField("Region").getValue(), "chr1:2450000-2650000");
    assert.equal(await dashboard.findField("Pair to trace").getValue(), "s1.0 × s1.1");
    await waitForRegion(dashboard, TIMES);
    await dashboard.page.mouse.click(firstRow[0] + 40, firstRow[1]);
    assert.notEqual(await dashboard.findField("Pair to trace").getValue(), "s1.0 × s1.1");
  },
);

definePageTest("a region with no site is still drawn and labelled", {}, async (dashboard) => {
  for (const [job, title] of [
    [await getTmrcaJob(), TIMES],
    [await getGenealogyJob(), "One haplotype’s time"],
  ]) {
    await dashboard.showRoute(`/jobs/${job.id}`);
    for (const region of ["chr1:150500-150500", "1:120500"]) {
      await enterRegion(dashboard, region, title);
      const [{ y }] = await dashboard.getLines(title);
      assert.ok(y.length >= 2 && y.every((value) => value > 0), region);
      for (const axis of ["x", "y"])
        assert.ok((await dashboard.getTickLabels(title, axis)).length >= 2);
    }
  }
});

definePageTest(
  "row labels are shown whole, however wide their characters",
  {},
  async (dashboard) => {
    await dashboard.patchResponses(/table/, (track) => {
      track.series[0].first = "WWWWWWWW狼狼狼狼狼狼.0";
    });
    await dashboard.showRoute(`/jobs/${(await getTmrcaJob()).id}`);
    const figure = dashboard.findFigure("Every pair");
    // A chart takes its container's width only after the browser reports a resize.
    await waitUntil(() => figure.evaluate((canvas) => window.Chart.getChart(canvas).width > 500));
    const { label, labelWidth, gutterWidth } = await figure.evaluate((canvas) => {
      const axis = window.Chart.getChart(canvas).scales.y;
      return {
        label: axis.ticks[0].label,
        labelWidth: axis._getLabelSizes().widest.width,
        gutterWidth: axis.width,
      };
    });
    assert.match(label, /^WWWWWWWW狼狼狼狼狼狼.0 × s\d.\d$/);
    assert.ok(labelWidth + 16 <= gutterWidth, `${labelWidth} in ${gutterWidth}`);
  },
);
