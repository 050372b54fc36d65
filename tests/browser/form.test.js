// The form that submits a job.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";

import { definePageTest, getSmallDataset, MARKUP, SMALL_VCF } from "./fixtures.js";

definePageTest("the curl command submits what the form would", {}, async (dashboard, client) => {
  await dashboard.showRoute(`/new?datasets=${(await getSmallDataset()).id}`);
  await dashboard.waitForText("export TOKEN=");
  await dashboard.findField("Mutation rate").fill("1e-8");
  await dashboard.findField("Name").fill("Jo's $HOME");
  await dashboard.find("details:has([data-option=populations]) summary").click();
  const populations = { A: ["s0", "s1"], B: ["s2", MARKUP] };
  for (const [name, samples] of Object.entries(populations)) {
    const group = dashboard.find("[data-option=populations] [role=group]", {
      name: `Group ${name}`,
    });
    for (const sample of samples) await group.findField(sample).click();
  }
  const env = { PATH: process.env.PATH, TOKEN: client.token };
  const command = await dashboard.find("pre").getText();
  const job = JSON.parse(execFileSync("sh", ["-c", command], { env, stdio: "pipe" }));
  assert.equal(job.name, "Jo's $HOME");
  assert.deepEqual(job.spec.populations, populations);

  await dashboard.showRoute(`/jobs/${job.id}`);
  await dashboard.findFigure("Cross-coalescence").waitForElement();
  assert.deepEqual(
    (await dashboard.getLines("Population history")).map(({ label }) => label),
    ["A", "B"],
  );
  await dashboard.followLink("Run again…");
  await dashboard.findButton("Start the job").click();
  await dashboard.findFigure("Cross-coalescence").waitForElement();
  const [repeat] = await client.listItems("jobs");
  assert.notEqual(repeat.id, job.id);
  assert.deepEqual(repeat.spec, job.spec);
});

definePageTest(
  "the form keeps its values until reset or logout",
  { user: "gil" },
  async (dashboard, client) => {
    await client.upload("herd.vcf", SMALL_VCF);
    await dashboard.showRoute("/new");
    await dashboard.findField("Mutation rate").fill("3e-9");
    await dashboard.findField("Coalescence times").click();
    await dashboard.findField("s3").click();
    const command = await dashboard.find("pre").getText();
    assert.match(command, /"tmrca".*3e-9.*"s3"/s);
    await dashboard.followLink("Data");
    await dashboard.followLink("New job");
    await dashboard.reload();
    assert.equal(await dashboard.find("pre").getText(), command);

    await dashboard.findButton("Reset the form").click();
    await dashboard.find("pre", { text: "3e-9" }).waitForRemoval();
    await dashboard.findField("Name").fill("confidential");
    await dashboard.findButton("Log out").click();
    await dashboard.findField("Token").waitForElement();
    assert.doesNotMatch(
      await dashboard.page.evaluate(() => JSON.stringify(sessionStorage)),
      /confidential/,
    );
  },
);

definePageTest(
  "a second mask for one sample is reported, not dropped",
  { user: "hal" },
  async (dashboard, client) => {
    await client.upload("herd.vcf", SMALL_VCF);
    await client.upload("a.bed", "chr1\t0\t1000\n");
    await dashboard.showRoute("/new");
    await dashboard.findField("Mutation rate").fill("1e-8");
    await dashboard.find("details:has([data-option=sample_exclude_mask]) summary").click();
    await dashboard.dropFiles({ "b.bed": "chr1\t5000\t6000\n" });
    await dashboard.findField("b.bed").waitForElement();
    const masks = dashboard.find("[data-option=sample_exclude_mask]");
    for (const name of ["a.bed", "b.bed"]) {
      await masks.findButton("Add a sample").click();
      await masks.find(".row:last-child").findField("File").selectOption(name);
    }
    await dashboard.findButton("Start the job").click();
    await masks.waitForText("s0 has two files");
    assert.deepEqual(await client.listItems("jobs"), []);
  },
);
