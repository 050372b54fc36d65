// Studies of several populations, file sets, the observation model, runs of homozygosity and ARGs.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";

import { EXAMPLE } from "./daemon.js";
import { waitUntil } from "./driver.js";
import {
  assertNear,
  assertNoInternalText,
  definePageTest,
  getExampleFit,
  runSmallJob,
  SMALL_VCF,
} from "./fixtures.js";

const RECORDS = SMALL_VCF.trim()
  .split("\n")
  .filter((line) => line[0] !== "#")
  .map((line) => line.split("\t"));

definePageTest(
  "a dropped sheet groups a study, whose splits and methods are shown",
  { user: "jo" },
  async (dashboard, client) => {
    await client.upload("herd.vcf", SMALL_VCF);
    await dashboard.showRoute("/new");
    const sites = ["north", "north", "south", "south", "east", "east"];
    await dashboard.dropFiles({
      "sheet.csv": `sample,Site\n${sites.map((site, k) => `s${k},${site}\n`).join("")}`,
    });
    await dashboard.find("[data-option=group_by] select").selectOption("Site");
    await dashboard.findField("Mutation rate").fill("1.25e-8");
    await dashboard.findButton("Start the job").click();
    const labels = (await dashboard.getLines("Population history")).map(({ label }) => label);
    assert.deepEqual(labels.toSorted(), ["east", "north", "south"]);
    assert.equal(
      await dashboard.find(".card", { text: "Splits" }).findRow(" and ").countElements(),
      3,
    );
    assert.match((await dashboard.download(dashboard.findButton("Methods"))).text, /Escapement/);
    const figure = await dashboard.download(
      dashboard.findButton("Curves and splits in one figure"),
    );
    assert.match(figure.text, /<svg[^]*south/);
    await dashboard.findField("Populations").selectOption("east");
    const { name } = await dashboard.download(dashboard.findButton("MSMC2"));
    assert.equal(name, "herd-vcf-east.final.txt");

    await dashboard.patchResponses(/result$/, (result) => {
      const createNode = (median, ...children) => ({
        split_generations: { median, lower: median / 2, upper: median * 2 },
        children,
      });
      result.tree = createNode(8000, createNode(500, { name: "north" }, { name: "east" }), {
        name: "south",
      });
      result.failed_populations = [{ name: "west", error: "it has no called bases" }];
    });
    await dashboard.followLink("Fit checks");
    await dashboard.findField("Population").selectOption("south");
    await dashboard.find("h2", { text: "south" }).waitForElement();
    await dashboard.followLink("History");
    await dashboard.waitForText("west: Not fitted. It has no called bases");
    assert.deepEqual(await dashboard.getTickLabels("Population tree", "y"), [
      "south",
      "north",
      "east",
    ]);
    await assertNoInternalText(dashboard);
  },
);

definePageTest(
  "a PLINK set is selected whole from any of its files",
  { user: "lou" },
  async (dashboard) => {
    const rows = RECORDS.slice(0, 50).map(([contig, position, , ref, alt, , , , , call]) =>
      [
        contig,
        `v${position}`,
        0,
        position,
        ...call.split("|").map((allele) => [ref, alt][allele]),
      ].join(" "),
    );
    await dashboard.dropFiles({
      "herd.tped": `${rows.join("\n")}\n`,
      "herd.tfam": "f a 0 0 0 -9\n",
      "other.tfam": "f b 0 0 0 -9\n",
    });
    await dashboard.findRow("other.tfam").waitForElement();
    await dashboard.followLink("herd.tfam");
    await dashboard.waitForText("This is one file of a set");
    await dashboard.followLink("Analyse");
    const selected = dashboard.find("[data-option=datasets] label:has(:checked)");
    assert.deepEqual(
      (await selected.evaluateAll((labels) => labels.map((label) => label.innerText))).toSorted(),
      ["herd.tfam", "herd.tped"],
    );
  },
);

definePageTest("the checks give the estimated errors and the verdict", {}, async (dashboard) => {
  const { id, result } = await getExampleFit();
  await dashboard.showRoute(`/jobs/${id}/checks`);
  const facts = await dashboard.find(".card", { text: "Errors in the calls" }).getText();
  const [, perMb] = /False heterozygotes\s([\d.]+) per Mb/.exec(facts);
  assertNear(Number(perMb), 1e6 * result.observation.false_heterozygote_rate.median, 0.01);
  await dashboard.find(".verdict").waitForText(result.fit.goodness_of_fit.message);
});

definePageTest(
  "marker data are fitted with no mutation rate",
  { user: "ned" },
  async (dashboard, client) => {
    const lines = String(gunzipSync(readFileSync(EXAMPLE))).split("\n");
    const isCommon = (line) =>
      ["0", "1"].every((allele) => line.split("GT")[1]?.split(allele).length > 4);
    const markers = lines.filter((line, k) => line[0] === "#" || (k % 15 === 0 && isCommon(line)));
    await client.upload("array.vcf", `${markers.join("\n")}\n`);
    await dashboard.showRoute("/new");
    await dashboard.findField("Recombination rate").fill("1e-8");
    await dashboard.findButton("Start the job").click();
    await dashboard.waitForText("it needs no mutation rate");
    assert.equal(await dashboard.findButton("PSMC").countElements(), 0);
    assert.match((await dashboard.download(dashboard.findButton("TSV"))).text, /generations_ago/);
    await dashboard.followLink("Fit checks");
    await assertNoInternalText(dashboard);
    const [{ id }] = await client.listItems("jobs");
    const { checks } = await client.call("GET", `/v1/jobs/${id}/result`);
    const [observed] = await dashboard.getLines("Linkage disequilibrium");
    assert.deepEqual(
      observed.y,
      checks.linkage.observed.map((value) => (value > 0 ? value : null)),
    );
  },
);

definePageTest("a fit dated by recombination is never rescaled", {}, async (dashboard) => {
  const { id } = await getExampleFit();
  await dashboard.patchResponses(
    /result$/,
    (result) => (result.fit.linkage = { clock: window.clock }),
  );
  const drawWithClock = async (clock, query) => {
    await dashboard.page.evaluate((name) => (window.clock = name), clock);
    await dashboard.showRoute(`/jobs/${id}${query}`);
    return dashboard.getLines("Population history");
  };
  const expected = await drawWithClock("mutation", "");
  assert.deepEqual(await drawWithClock("both", "?mutation_rate=2e-8"), expected);
  await dashboard.waitForText("No single factor rescales this fit");
  assert.deepEqual(await drawWithClock("recombination", "?mutation_rate=2e-8"), expected);
  assert.equal(await dashboard.findField("Mutation rate").countElements(), 0);
});

definePageTest(
  "runs of homozygosity are drawn where they were planted",
  { user: "max" },
  async (dashboard, client) => {
    const plantRun = (line) =>
      /^chr1\t1\d{6}\t/.test(line) ? line.replace(/\tGT\t(\d)\|\d/, "\tGT\t$1|$1") : line;
    const dataset = await client.upload(
      "inbred.vcf",
      SMALL_VCF.split("\n").map(plantRun).join("\n"),
    );
    const job = await client.run({ kind: "roh", datasets: [dataset.id], min_run_length: 500_000 });
    await dashboard.showRoute(`/jobs/${job.id}?region=chr1:1200000-1800000`);
    assertNear(Number(await dashboard.findRow("s0").find(".number").getText()), 1 / 3, 0.15);
    await dashboard.find(".stage").press("ArrowRight");
    assert.match(
      await dashboard.find(".readout").getText(),
      /s0: a run of 1(\.\d+)? Mb[^]*generations old/,
    );
    const { name, text } = await dashboard.download(dashboard.findLink("BED"));
    assert.match(name, /^inbred-vcf.*\.bed$/);
    assert.match(text, /^chr1\t\d+\t\d+\ts0/m);
    await dashboard.followLink("Inputs");
    await dashboard.followLink("Jobs");
    await dashboard.findField("Search jobs").fill("runs of homozygosity");
    await dashboard.findRow("Runs of homozygosity").waitForElement();
  },
);

definePageTest(
  "an ARG shows the local tree and its mutations at a position",
  {},
  async (dashboard, client) => {
    const job = await runSmallJob({
      kind: "arg",
      name: "Trees",
      region: "chr1:1-200000",
      arg_draws: 2,
    });
    const getTree = (query) => client.call("GET", `/v1/jobs/${job.id}/tree?${query}`);
    const waitForTree = ({ from, to }) =>
      dashboard.waitForText(
        `spans chr1:${from.toLocaleString("en")} to ${to.toLocaleString("en")}`,
      );
    const position = RECORDS[40][1];
    const tree = await getTree(`position=${position}`);
    await dashboard.showRoute(`/jobs/${job.id}`);
    await dashboard.findField("Position").fill(position);
    await dashboard.findField("Position").press("Enter");
    await waitForTree(tree);
    assert.deepEqual(
      (await dashboard.getTickLabels("Local tree", "y")).toSorted(),
      tree.haplotypes.toSorted(),
    );
    await dashboard.findRow(tree.mutations[0].position.toLocaleString("en")).waitForElement();
    const svg = await dashboard.downloadSvg("Local tree");
    assert.equal(svg.name, `Trees-chr1-${position}-local-tree.svg`);
    assert.equal(svg.text.match(/<path d="M[^"]*a3.5 3.5/g).length, tree.mutations.length);

    await dashboard.findButton("Next tree").click();
    await dashboard.findField("Genealogy").selectOption("Draw 1");
    await waitForTree(await getTree(`position=${tree.to + 1}&draw=1`));
    const { name, bytes } = await dashboard.download(dashboard.findLink("Draw 1"));
    assert.match(name, /^Trees.*\.trees$/);
    assert.equal(bytes.toString("latin1", 1, 4), "KAS");

    await dashboard.page.mouse.click(
      ...(await dashboard.findFigure("Times along the genome").getPoint(0.9, 0.4)),
    );
    await waitUntil(async () => (await dashboard.getQuery()).get("position") > 150_000);
  },
);
