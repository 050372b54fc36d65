// Response times of the page, with 1,000 jobs and with every pair along a whole chromosome.
// Prints a Markdown table: node tests/browser/benchmark.js [PHASED.vcf.gz]
// By default the chromosome is the bundled example's six, end to end.

import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";

import { Daemon, EXAMPLE } from "./daemon.js";
import { Dashboard, launchBrowser } from "./driver.js";

const JOB_COUNT = 1000;
const REPEAT_COUNT = 5;
const EXAMPLE_CONTIG_BP = 10_000_000;

function concatenateExample() {
  const shiftPosition = (_, contig, position) =>
    `chr1\t${(contig - 1) * EXAMPLE_CONTIG_BP + Number(position)}`;
  return String(gunzipSync(readFileSync(EXAMPLE)))
    .replace(/^##contig.*\n/gm, "")
    .replace(/^chr(\d)\t(\d+)/gm, shiftPosition);
}

/** Prints the median time from `act` until the frame after the response from `pattern` is drawn. */
async function measureAction(dashboard, label, pattern, act) {
  const { page } = dashboard;
  const durations = [];
  for (let repeat = 0; repeat < REPEAT_COUNT; repeat++) {
    const start = performance.now();
    const responded = page.waitForResponse((response) => pattern.test(response.url()));
    const [response] = await Promise.all([responded, act(repeat)]);
    await response.content();
    await dashboard.waitForView();
    await page.evaluate(
      () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve))),
    );
    durations.push(performance.now() - start);
  }
  console.log(`| ${label} | ${Math.round(durations.sort((a, b) => a - b)[REPEAT_COUNT >> 1])} |`);
}

const daemon = await new Daemon().start();
const browser = await launchBrowser({ networkEnabled: true });
try {
  const { admin } = daemon;
  const content = process.argv[2] ? readFileSync(process.argv[2]) : concatenateExample();
  const datasets = [(await admin.upload("chromosome", content)).id];
  const track = await admin.run({ kind: "tmrca", pairs: "all", datasets });
  const example = await admin.call("POST", "/v1/datasets/example");
  for (let k = 1; k < JOB_COUNT; k++) {
    const { id } = await admin.submit({ name: `job ${k}`, datasets: [example.id] });
    await admin.call("POST", `/v1/jobs/${id}/cancel`);
  }

  const dashboard = await Dashboard.logIn(browser, admin);
  const measure = measureAction.bind(null, dashboard);
  const clickButton = (name) => () =>
    dashboard.findButton(name).evaluate((button) => button.click());
  const reloadPage = () => dashboard.page.reload();
  const { series, contigs } = track.result.tmrca.table;
  const size = `${series} pairs along ${Math.round((contigs[0].to - contigs[0].from) / 1e6)} Mb`;
  console.log("| Action | Milliseconds |\n|---|---|");
  await measure(`Load the page, with ${JOB_COUNT} jobs`, /limit=50/, reloadPage);
  await measure("Turn a page of jobs", /offset=[1-9]/, clickButton("Older"));
  await measure("Search them", /q=job/, (k) =>
    dashboard.findField("Search jobs").fill(`job ${k + 1}`),
  );
  await dashboard.showRoute(`/jobs/${track.id}`);
  await measure(`Load the page, with ${size}`, /table\?/, reloadPage);
  await measure("Zoom in", /table\?/, clickButton("Zoom in"));
  await dashboard.close();
} finally {
  await browser.close();
  await daemon.close();
}
