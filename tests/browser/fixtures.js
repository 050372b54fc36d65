// The daemon, browser and data that the browser tests share. They are created on first use.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { gunzipSync } from "node:zlib";

import { Daemon, EXAMPLE } from "./daemon.js";
import { Dashboard, launchBrowser } from "./driver.js";

export const MARKUP = "<img/src=x/onerror=alert(1)>";

/** The example's first 3 Mb, which fit quickly, with one sample named as markup. */
export const SMALL_VCF = `${gunzipSync(readFileSync(EXAMPLE))
  .toString()
  .split("\n")
  .filter((line) =>
    line[0] === "#" ? !/ID=chr[2-9]/.test(line) : /^chr1\t([12]?\d{1,6})\t/.test(line),
  )
  .join("\n")
  .replace("length=10000000", "length=3000000")
  .replace("\ts9", `\t${MARKUP}`)}\n`;

/** Options of a job that trains for far longer than any test runs. */
export const LONG_JOB = {
  kind: "genealogy",
  history: "gp",
  steps: 100_000,
  width: 128,
  layers: 4,
  threads: 1,
};

const cleanups = [];
after(async () => {
  for (const cleanUp of cleanups) await cleanUp();
});

function memoize(create) {
  let promise;
  return () => (promise ??= create());
}

const getBrowser = memoize(async () => {
  const browser = await launchBrowser();
  cleanups.unshift(() => browser.close());
  return browser;
});

export const getDaemon = memoize(async () => {
  const daemon = await new Daemon("--workers=1").start();
  cleanups.push(() => daemon.close());
  return daemon;
});

export const getSmallDataset = memoize(async () =>
  (await getDaemon()).admin.upload("small.vcf", SMALL_VCF),
);

/** Runs a job of the administrator's on the small dataset. */
export async function runSmallJob(options) {
  const datasets = [(await getSmallDataset()).id];
  return (await getDaemon()).admin.run({ datasets, history: "gp", ...options });
}

export const getExampleFit = memoize(async () => {
  const { admin } = await getDaemon();
  const { id } = await admin.call("POST", "/v1/datasets/example");
  return admin.run({ name: "Example", datasets: [id], diagnostics: "full" });
});

export const getTmrcaJob = memoize(() =>
  runSmallJob({ kind: "tmrca", name: "Otter times", samples: ["s0", "s1", MARKUP], pairs: "all" }),
);

export const getGenealogyJob = memoize(() =>
  runSmallJob({ kind: "genealogy", posterior: "exact", region: "chr1:1-200000" }),
);

export const getSplitFit = memoize(() =>
  runSmallJob({ name: "Pair", populations: { north: ["s0", "s1"], south: ["s2", "s3"] } }),
);

/**
 * Defines a test with its own browser context, logged in as a new `user` or else as the
 * administrator. Any error in the page fails it. Unfinished jobs are cancelled afterwards.
 */
export function definePageTest(title, { user, viewport }, runSteps) {
  test(title, async (context) => {
    const [browser, daemon] = await Promise.all([getBrowser(), getDaemon()]);
    const client = user ? await daemon.addUser(user) : daemon.admin;
    const dashboard = await Dashboard.logIn(browser, client, viewport);
    try {
      await runSteps(dashboard, client);
    } catch (error) {
      const messages = dashboard.find("h1, .state, .note, .field-error:not(:empty)");
      const texts = await messages.evaluateAll((elements) =>
        elements.map((item) => item.innerText),
      );
      context.diagnostic(`the page showed: ${texts.join(" | ")}`);
      throw error;
    } finally {
      await dashboard.close();
      for (const { id, finished_at: finishedAt } of await daemon.admin.listItems("jobs"))
        if (!finishedAt) await daemon.admin.call("POST", `/v1/jobs/${id}/cancel`);
      assert.deepEqual(dashboard.errors, []);
    }
  });
}

/** Asserts that two positive numbers agree within `tolerance` in their logarithms. */
export function assertNear(actual, expected, tolerance = 1e-3) {
  assert.ok(Math.abs(Math.log(actual / expected)) < tolerance, `${actual} is not ${expected}`);
}

export async function assertNoInternalText(dashboard) {
  const text = await dashboard.page.evaluate(() => {
    const command = document.querySelector("pre")?.innerText ?? "";
    return document.body.innerText.replace(command, "");
  });
  assert.doesNotMatch(text, /\b[0-9a-f]{16}\b|\/v1\b|\?\w+=|undefined|NaN/);
}
