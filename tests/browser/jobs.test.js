// The list of jobs, running jobs, and renaming, sharing and deleting.

import assert from "node:assert/strict";

import { waitUntil } from "./driver.js";
import {
  assertNoInternalText,
  definePageTest,
  getDaemon,
  getSmallDataset,
  getSplitFit,
  LONG_JOB,
  MARKUP,
  SMALL_VCF,
} from "./fixtures.js";

/** Submits jobs that cannot finish; all but the first stay queued. */
async function submitLongJobs(client, names) {
  const datasets = [(await client.upload("herd.vcf", SMALL_VCF)).id];
  const jobs = [];
  for (const name of names) jobs.push(await client.submit({ ...LONG_JOB, name, datasets }));
  return jobs;
}

definePageTest(
  "a running job is followed across a crash of the service",
  {},
  async (dashboard, client) => {
    const daemon = await getDaemon();
    const job = await client.submit({ ...LONG_JOB, datasets: [(await getSmallDataset()).id] });
    await dashboard.showRoute(`/jobs/${job.id}`);
    await dashboard.waitForText("The fitted history with its 95% band");
    await dashboard.findFigure("Fit: terms of the ELBO").waitForElement();
    await daemon.kill("SIGKILL");
    await dashboard.waitForText("Reconnecting");
    await daemon.start();
    await dashboard.find(".note", { text: "Reconnecting" }).waitForRemoval();
    await dashboard.find(".card .row", { text: "Training" }).waitForElement();
    const { trace } = await client.call("GET", `/v1/jobs/${job.id}/trace`);
    const [{ y }] = await dashboard.getLines("Fit: ELBO");
    assert.deepEqual(
      y,
      trace.filter(({ stage }) => stage === "fit").map(({ elbo }) => elbo),
    );
    await dashboard.findButton("Cancel").click();
    await dashboard.find(".state.cancelled").waitForElement();
  },
);

definePageTest("a running job shows a curve for each population", {}, async (dashboard) => {
  const { id } = await getSplitFit();
  await dashboard.patchResponses(/jobs\/\w+$/, (job) => (job.state = "running"));
  await dashboard.patchResponses(/trace/, (page) => {
    page.curves = ["north", "south"].map((population) => ({
      population,
      generations: [1, 9],
      median: [5, 6],
    }));
  });
  await dashboard.showRoute(`/jobs/${id}`);
  assert.deepEqual(
    (await dashboard.getLines("Current curve")).map(({ label }) => label),
    ["north", "south"],
  );
});

definePageTest(
  "seven tabs on an unfinished job all stay live",
  { user: "tab" },
  async (dashboard, client) => {
    const [, queued] = await submitLongJobs(client, ["Running", "Queued"]);
    await dashboard.showRoute(`/jobs/${queued.id}`);
    let tab;
    for (let count = 1; count < 7; count++) tab = await dashboard.openTab(`/jobs/${queued.id}`);
    await tab.findButton("Cancel").click();
    await tab.find(".state.cancelled").waitForElement();
  },
);

definePageTest(
  "a click on Cancel survives refreshes, and cancels one job",
  { user: "kim" },
  async (dashboard, client) => {
    const [{ id }] = await submitLongJobs(client, ["First", "Second", "Third", "Fourth"]);
    await dashboard.patchResponses(
      /jobs\?/,
      () => (window.refreshCount = (window.refreshCount ?? 0) + 1),
    );
    await dashboard.showRoute("/jobs");
    await dashboard.findRow("Second").waitForText("Next to start");

    const { mouse } = dashboard.page;
    await mouse.move(...(await dashboard.findRow("Fourth").findButton("Cancel").getPoint()));
    await mouse.down();
    await client.call("PATCH", `/v1/jobs/${id}`, { name: "Renamed" });
    await dashboard.page.evaluate(() => (window.refreshCount = 0));
    await waitUntil(() => dashboard.page.evaluate(() => window.refreshCount));
    await mouse.up();
    await dashboard.findRow("Fourth").waitForText("Cancelled");

    await dashboard.findRow("Third").findButton("Cancel").click({ count: 2, delay: 100 });
    await dashboard.findRow("Third").waitForText("Cancelled");
    const states = (await client.listItems("jobs")).map(({ state }) => state);
    assert.deepEqual(states, ["cancelled", "cancelled", "queued", "running"]);

    await dashboard.findField("Select all jobs on this page").click();
    await dashboard.findButton("Cancel 2 selected").click();
    await dashboard.findRow("Renamed").waitForText("Cancelled");
    await dashboard.findField("Select Fourth").click();
    await dashboard.findField("Select Second").click();
    await dashboard.findButton("Delete 2 selected").click();
    await dashboard.find("dialog").findButton("Delete").click();
    await dashboard.find("dialog").waitForRemoval();
    assert.deepEqual(
      (await client.listItems("jobs")).map(({ name }) => name),
      ["Fourth", "Renamed"],
    );
  },
);

definePageTest(
  "jobs are renamed, searched and deleted",
  { user: "cy" },
  async (dashboard, client) => {
    const dataset = await client.upload(MARKUP, SMALL_VCF);
    const job = await client.run({ datasets: [dataset.id], history: "gp" });
    await dashboard.showRoute(`/jobs/${job.id}/inputs`);
    await dashboard.findRow(MARKUP).waitForElement();
    assert.equal(await dashboard.find("h1").getText(), MARKUP);
    assert.equal(await dashboard.find("main img").countElements(), 0);

    const nameField = dashboard.findField("Name");
    await dashboard.findButton("Rename").click();
    for (const invalidName of ["   ", "狼".repeat(201)]) {
      await nameField.fill(invalidName);
      await nameField.press("Enter");
      await dashboard.find("dialog:has(.primary:enabled)").waitForText("1 to 200 characters");
      assert.equal(await nameField.getValue(), invalidName);
    }
    const name = `Émile otters ${"狼".repeat(80)}`;
    await nameField.fill(name);
    await nameField.press("Enter");
    await dashboard.find("h1", { text: name }).waitForElement();
    await dashboard.followLink("History");
    assert.match((await dashboard.download(dashboard.findButton("SMC++"))).text, /Émile otters/);

    await client.call("PATCH", `/v1/datasets/${dataset.id}`, { name: "Löwen" });
    await dashboard.followLink("Jobs");
    for (const query of ["OTTERS emile", "population history done", "lowen"]) {
      await dashboard.findField("Search jobs").fill(job.id.slice(0, 8));
      await dashboard.waitForText("No jobs match");
      await dashboard.findField("Search jobs").fill(query);
      await dashboard.findRow("Löwen").waitForElement();
    }
    await dashboard.findField("State").selectOption("Done");
    await dashboard.followLink("Data");
    await dashboard.followLink("Jobs");
    assert.equal(String(await dashboard.getQuery()), "q=lowen&state=succeeded");

    await dashboard.followLink(name);
    await dashboard.findButton("Delete").click();
    await dashboard.find("dialog").findButton("Delete").click();
    await dashboard.waitForText("No jobs yet");
    await dashboard.showRoute(`/jobs/${job.id}`);
    await dashboard.waitForText("This page cannot be shown");
    await assertNoInternalText(dashboard);
  },
);

definePageTest(
  "a file that a job needs is deleted only by force",
  { user: "ida" },
  async (dashboard, client) => {
    const [job] = await submitLongJobs(client, ["Needs it"]);
    await dashboard.showRoute(`/data/${job.datasets[0].id}`);
    await dashboard.findButton("Delete").click();
    await dashboard.find("dialog").findButton("Delete").click();
    await dashboard.find("dialog", { text: "ida" }).waitForElement();
    await assertNoInternalText(dashboard);
    await dashboard.findButton("Cancel those jobs and delete").click();
    await dashboard.waitForText("No data yet");
    await dashboard.showRoute(`/jobs/${job.id}`);
    await dashboard.find(".note.bad", { text: "herd.vcf" }).waitForElement();
    await dashboard.followLink("Run again…");
    await dashboard.waitForText("The file “herd.vcf” was deleted.");
    await assertNoInternalText(dashboard);
  },
);

definePageTest(
  "Run again names a private file and its owner",
  { user: "di" },
  async (dashboard) => {
    const owner = await (await getDaemon()).addUser("eve");
    const dataset = await owner.upload("lynx.vcf", SMALL_VCF);
    const job = await owner.run({ name: "Lynx", datasets: [dataset.id], history: "gp" });
    await owner.call("PATCH", `/v1/jobs/${job.id}`, { shared: true });
    await dashboard.showRoute(`/jobs/${job.id}`);
    await dashboard.followLink("Run again…");
    await dashboard.waitForText("The file “lynx.vcf” is private to eve");
    await dashboard.findButton("Start the job").click();
    await dashboard
      .find("[data-option=datasets] .field-error", { text: "lynx.vcf" })
      .waitForElement();
    await assertNoInternalText(dashboard);
    await owner.call("DELETE", `/v1/jobs/${job.id}`);
  },
);

definePageTest(
  "sharing a job offers to share its file",
  { user: "flo" },
  async (dashboard, client) => {
    const dataset = await client.upload("hare.vcf", SMALL_VCF);
    const job = await client.run({ datasets: [dataset.id], history: "gp" });
    const datasetPath = `/v1/datasets/${dataset.id}`;
    await dashboard.showRoute(`/jobs/${job.id}/inputs`);
    await dashboard.findButton("Share with lab").click();
    await dashboard.findField("Also share “hare.vcf”").click();
    await dashboard.findButton("Share").click();
    await dashboard.findButton("Make private").waitForElement();
    assert.equal((await client.call("GET", datasetPath)).shared, true);

    await client.call("PATCH", datasetPath, { shared: false });
    await dashboard.showRoute(`/jobs/${job.id}/inputs`);
    await dashboard.findButton("Share the file").click();
    await waitUntil(async () => (await client.call("GET", datasetPath)).shared);
    await client.call("DELETE", `/v1/jobs/${job.id}`);
    await client.call("DELETE", datasetPath);
  },
);
