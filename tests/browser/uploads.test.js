// Logging in and out, and uploading.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";

import { interpolateAt } from "../../web/model/curve.js";
import { EXAMPLE, MUTATION_RATE } from "./daemon.js";
import { waitUntil } from "./driver.js";
import { assertNear, definePageTest, getDaemon, SMALL_VCF } from "./fixtures.js";

const MASK = "chr1\t0\t1000\n";

/** Delays every upload's request until window.releaseUploads() is called. */
function holdUploads() {
  const { send } = XMLHttpRequest.prototype;
  const { promise, resolve } = Promise.withResolvers();
  Object.assign(window, { releaseUploads: resolve, uploadCount: 0 });
  XMLHttpRequest.prototype.send = function (body) {
    window.uploadCount++;
    let isAborted = false;
    this.abort = () => (isAborted = true);
    promise.then(() => isAborted || send.call(this, body));
  };
}

async function logInWithToken(dashboard, token) {
  await dashboard.findField("Token").fill(token);
  await dashboard.findField("Token").press("Enter");
}

definePageTest(
  "only a valid token logs in, and scripts cannot read the session",
  { user: "ann" },
  async (dashboard, client) => {
    await dashboard.findButton("Log out").click();
    await logInWithToken(dashboard, "wrong");
    await dashboard.find("[aria-invalid=true]").waitForElement();
    await logInWithToken(dashboard, ` ${client.token} `);
    await dashboard.findButton("Try the example").click();
    await dashboard.findFigure("Population history").waitForElement();
    assert.equal(
      await dashboard.page.evaluate(() => document.cookie + JSON.stringify(localStorage)),
      "{}",
    );

    await dashboard.followLink("Data");
    await dashboard.findRow("example.vcf.gz").waitForElement();
    assert.equal(await dashboard.findButton("Try the example").countElements(), 1);
  },
);

definePageTest(
  "a dropped file is fitted and its figure saved",
  { user: "bo" },
  async (dashboard, client) => {
    await dashboard.waitForText("No data yet");
    await dashboard.dropFiles({
      "letter.txt": "Dear colleague,\n",
      "herd.vcf.gz": readFileSync(EXAMPLE),
    });
    await dashboard.find(".note.bad", { text: "letter.txt" }).waitForElement();
    await dashboard.findButton("Dismiss").click();
    await dashboard.followLink("herd.vcf.gz");
    await dashboard.followLink("Analyse");

    await dashboard.findField("Mutation rate").fill("0.5");
    await dashboard.findField("Mutation rate").press("Enter");
    await dashboard.find("[data-option=mutation_rate] .field-error:not(:empty)").waitForElement();
    await dashboard.findField("Or take a species’ values").selectOption("Human");
    await dashboard.waitForText("Tian, Browning and Browning 2019");
    await dashboard.findField("Mutation rate").fill("1.25 x 10^-8");
    await dashboard.findButton("Start the job").click();

    // The example was simulated with 3,000 individuals 2,000 generations ago, and 20,000 long before.
    const [curve] = await dashboard.getLines("Population history");
    assertNear(interpolateAt(curve.x, curve.y, 2000), 3000, 0.35);
    assertNear(interpolateAt(curve.x, curve.y, 30_000), 20_000, 0.35);
    const [job] = await client.listItems("jobs");
    assert.deepEqual([job.spec.mutation_rate, job.spec.generation_time], [MUTATION_RATE, 30]);

    const svg = await dashboard.downloadSvg("Population history");
    assert.equal(svg.name, "herd-vcf-gz-population-history.svg");
    assert.match(svg.text, />Generations ago<\/text>/);
    assert.doesNotMatch(svg.text, /NaN|undefined|<image/);
    const { bytes } = await dashboard.download(
      dashboard.findButton("Download Population history as PNG"),
    );
    assert.deepEqual([String(bytes.subarray(1, 4)), bytes.readUInt32BE(16)], ["PNG", 2160]);
  },
);

definePageTest(
  "queued uploads show in every view, and stop at logout in any tab",
  { user: "uma" },
  async (dashboard, client) => {
    const other = await (await getDaemon()).addUser("vic");
    await dashboard.page.evaluate(holdUploads);
    await dashboard.dropFiles({ "a.bed": MASK, "b.bed": MASK, "c.bed": MASK });
    await waitUntil(() => dashboard.page.evaluate(() => window.uploadCount));
    await dashboard.showRoute("/jobs");
    assert.equal(await dashboard.find("#uploads progress").countElements(), 3);

    const tab = await dashboard.openTab("/data");
    await tab.findButton("Log out").click();
    await logInWithToken(tab, other.token);
    await tab.find("#user", { text: "vic" }).waitForElement();
    await dashboard.page.bringToFront();
    await dashboard.find("#user", { text: "vic" }).waitForElement();
    await dashboard.waitForView();
    assert.equal(await dashboard.find("#uploads *").countElements(), 0);

    // The queue is serial, so once this upload is complete the earlier ones cannot follow.
    await dashboard.page.evaluate(() => window.releaseUploads());
    await dashboard.dropFiles({ "last.bed": MASK });
    await dashboard.waitForText("Uploaded");
    assert.deepEqual(
      (await other.listItems("datasets")).map(({ name }) => name),
      ["last.bed"],
    );
    assert.deepEqual(await client.listItems("datasets"), []);
  },
);

definePageTest(
  "a cancelled upload stores nothing, even if it was sent whole",
  { user: "wes" },
  async (dashboard, client) => {
    await dashboard.page.evaluate(() => {
      const { send } = XMLHttpRequest.prototype;
      window.statuses = [];
      XMLHttpRequest.prototype.send = function (file) {
        const type = file.name === "early.vcf" ? "loadstart" : "load";
        this.upload.addEventListener(type, () => document.querySelector("#uploads button").click());
        this.addEventListener("loadend", () => window.statuses.push(this.status));
        send.call(this, file);
      };
    });
    await dashboard.dropFiles({ "early.vcf": SMALL_VCF, "late.vcf": SMALL_VCF });
    await waitUntil(() => dashboard.page.evaluate(() => window.statuses.length === 2));
    assert.deepEqual(await dashboard.page.evaluate(() => window.statuses), [0, 201]);
    await waitUntil(async () => (await client.listItems("datasets")).length === 0);
  },
);

definePageTest("each unusable file gets its own advice", { user: "xia" }, async (dashboard) => {
  const getAdvice = (name) => dashboard.find(".note.bad", { text: name }).find("p").getText();
  const zipEntry =
    "PK\x03\x04\x14\0\0\0\x08\0\0\0!\0\0\0\0\0\0\0\0\0\0\0\0\0\x13\0\0\0[Content_Types].xml";
  await dashboard.dropFiles({
    "blank.vcf": "",
    "a.tbi": gzipSync(`TBI\x01${"\0".repeat(40)}`),
    "b.xlsx": zipEntry,
  });
  assert.match(await getAdvice("blank.vcf"), /^This file is empty/);
  assert.match(await getAdvice("a.tbi"), /index/);
  assert.match(await getAdvice("b.xlsx"), /spreadsheet/);

  // Neither browser lets a script drop a real directory.
  await dashboard.page.evaluate(() => {
    DataTransferItem.prototype.webkitGetAsEntry = () => ({ isDirectory: true });
  });
  await dashboard.dropFiles({ genomes: "" });
  assert.match(await getAdvice("genomes"), /^This is a folder/);
});
