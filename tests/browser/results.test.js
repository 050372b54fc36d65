// A result's history, its scale and exports, and comparisons.

import assert from "node:assert/strict";

import { interpolateAt } from "../../web/model/curve.js";
import { waitUntil } from "./driver.js";
import {
  assertNear,
  definePageTest,
  getExampleFit,
  getGenealogyJob,
  getSmallDataset,
  getSplitFit,
  runSmallJob,
} from "./fixtures.js";

const HISTORY = "Population history";
const COMPARISON = "Population histories";

const parseNumbers = (text) =>
  text.match(/\d[\d,.]*/g).map((item) => Number(item.replaceAll(",", "")));

definePageTest(
  "new rates rescale the figure and the exports, across tabs",
  {},
  async (dashboard) => {
    const fit = await getExampleFit();
    await dashboard.patchResponses(/result$/, (result) => {
      result.findings = [
        { code: "test", message: "It lasted from 1,000 to 2000 generations ago." },
      ];
    });
    await dashboard.showRoute(`/jobs/${fit.id}`);
    await dashboard.findField("Years").click();
    await dashboard.waitForText("Enter this to see years");
    await dashboard.findField("Years per generation").fill("25");
    await dashboard.findField("Mutation rate").fill("2.5e-8");
    await dashboard.waitForText("It lasted from 12,500 to 25,000 years ago.");
    await dashboard.followLink("Inputs");
    await dashboard.followLink("History");
    await dashboard.reload();

    const [curve] = await dashboard.getLines(HISTORY);
    const { generations, median } = fit.result.history;
    assertNear(
      interpolateAt(curve.x, curve.y, (2000 * 25) / 2),
      interpolateAt(generations, median, 2000) / 2,
    );
    const { history } = JSON.parse((await dashboard.download(dashboard.findButton("JSON"))).text);
    assertNear(
      interpolateAt(history.generations, history.median, 1000),
      interpolateAt(curve.x, curve.y, 25_000),
    );

    await dashboard.findField("Show from").fill("1e4");
    await dashboard.findField("Back to").fill("1e5");
    const { text } = await dashboard.downloadSvg(HISTORY);
    assert.deepEqual(text.match(/[\d,]+(?=<\/text>)/g).slice(0, 4), [
      "10,000",
      "20,000",
      "50,000",
      "100,000",
    ]);
    assert.match(text, /Mutation rate 2.5e-8 per base per generation; 25 years per generation/);
    await dashboard.findField("Show from").fill("91000");
    await dashboard.findField("Back to").fill("94000");
    assert.deepEqual(await dashboard.getTickLabels(HISTORY, "x"), [
      "91,000",
      "92,000",
      "93,000",
      "94,000",
    ]);
  },
);

definePageTest(
  "every export downloads, unless the typed rate is invalid",
  {},
  async (dashboard) => {
    await dashboard.showRoute(`/jobs/${(await getExampleFit()).id}`);
    assert.equal(await dashboard.find("button", { text: "SVG" }).countElements(), 1);
    const labels = await dashboard
      .find(".downloads button")
      .evaluateAll((buttons) => buttons.map((button) => button.innerText));
    for (const [index, label] of labels.entries()) {
      if (index % 5 === 4) await dashboard.reload(); // Chromium drops downloads past ten a second
      const { name, bytes } = await dashboard.download(dashboard.findButton(label));
      assert.ok(name.startsWith("Example.") && bytes.length > 200, name);
    }
    await dashboard.findField("Mutation rate").fill("1,4e-8");
    await dashboard.findButton("TSV").click();
    await dashboard.findButton(`Download ${HISTORY} as SVG`).click();
    const notices = dashboard.find("#notices p", { text: "Correct the rate that is marked" });
    await waitUntil(async () => (await notices.countElements()) === 2);
  },
);

definePageTest("a change is tested only within the curve", {}, async (dashboard) => {
  await dashboard.showRoute(`/jobs/${(await getExampleFit()).id}`);
  for (const [from, to, expected] of [
    ["20,000", "2000", "The probability that it fell is over 99%"],
    ["1e9", "2e9", "Choose two times within it"],
  ]) {
    await dashboard.findField("From").fill(from);
    await dashboard.findField("To").fill(to);
    await dashboard.findButton("Test").click();
    await dashboard.waitForText(expected);
  }
});

definePageTest(
  "the verdict heads every tab, and an old feedback result's abrupt changes are hidden",
  {},
  async (dashboard) => {
    const { id } = await getExampleFit();
    await dashboard.showRoute(`/jobs/${id}`);
    await dashboard.waitForText("Abrupt changes");
    await dashboard.find(".heading + .verdict.good").waitForElement();
    await dashboard.patchResponses(/result$/, (result) => {
      result.spec.feedback = 1;
      delete result.observation;
      result.fit.goodness_of_fit = { verdict: "poor", message: "Too many short gaps." };
    });
    for (const tab of ["inputs", "history"]) {
      await dashboard.showRoute(`/jobs/${id}/${tab}`);
      assert.equal(
        await dashboard.find(".verdict.bad").getText(),
        "Poor fit. Too many short gaps.",
      );
    }
    assert.equal(await dashboard.find("h2", { text: "Abrupt changes" }).countElements(), 0);
  },
);

definePageTest("the keyboard reads values from a figure", {}, async (dashboard) => {
  const { id, result } = await getExampleFit();
  await dashboard.showRoute(`/jobs/${id}`);
  await dashboard.find(".stage").press("ArrowRight");
  const [time, size] = parseNumbers(await dashboard.find(".readout").getText());
  assertNear(size, interpolateAt(result.history.generations, result.history.median, time), 0.03);
});

definePageTest(
  "the split's verdict is consistent, and its readout is interpolated",
  {},
  async (dashboard) => {
    await dashboard.patchResponses(/result$/, ({ cross_coalescence: cross }) => {
      const [generations, median] = [
        [10, 1e5],
        [0.1, 0.9],
      ];
      Object.assign(cross, { generations, median, lower: median, upper: median });
      Object.assign(cross, { split_generations: null, split_probability: 0.98 });
    });
    await dashboard.showRoute(`/jobs/${(await getSplitFit()).id}`);
    const figure = dashboard.find("figure", { text: "Cross-coalescence" });
    assert.match(await figure.find(".facts").getText(), /^Split\sInconclusive\s[^%]*$/);
    await figure.find(".stage").press("ArrowRight");
    const [time, rate] = parseNumbers(await figure.find(".readout").getText());
    assertNear(rate, 0.1 + 0.2 * Math.log10(time / 10), 0.01);
  },
);

definePageTest(
  "other programs' formats overlay the job that they were exported from",
  {},
  async (dashboard) => {
    const [fit, other] = [await getExampleFit(), await runSmallJob({ name: "Small" })];
    await dashboard.showRoute(`/jobs/${fit.id}`);
    const files = {};
    for (const label of ["PSMC", "MSMC2", "SMC++"])
      files[label] = (await dashboard.download(dashboard.findButton(label))).bytes;
    await dashboard.followLink("Jobs");
    await dashboard.findField("Select Example").click();
    await dashboard.findField("Select Small").click();
    await dashboard.followLink("Compare 2 selected");
    await dashboard.dropFiles(files);
    await dashboard.waitForText("does not say whether its times are years");
    await dashboard.findField("Years per generation in this file").fill("1");
    await dashboard.reload();

    const [first, second, ...overlays] = await dashboard.getLines(COMPARISON);
    assert.deepEqual([first.label, second.label, overlays.length], [fit.name, other.name, 3]);
    for (const { x, y } of overlays) {
      for (const time of [2000, 30_000])
        assertNear(interpolateAt(x, y, time, true), interpolateAt(first.x, first.y, time), 0.15);
    }
  },
);

definePageTest(
  "Compare states mixed rates, and draws both populations of a .psmc",
  {},
  async (dashboard) => {
    const jobs = [
      await runSmallJob({ name: "Slow", mutation_rate: 1e-8, generation_time: 10 }),
      await runSmallJob({ name: "Fast", mutation_rate: 2e-8, generation_time: 20 }),
    ];
    await dashboard.showRoute(`/jobs/${(await getSplitFit()).id}`);
    const psmc = await dashboard.download(dashboard.findButton("PSMC"));
    await dashboard.showRoute(`/compare?job=${jobs[0].id}&job=${jobs[1].id}&time=years`);
    assert.match(
      await dashboard.find(".note.bad").getText(),
      /different mutation rates.*different generation times/,
    );
    assert.match(
      (await dashboard.downloadSvg(COMPARISON)).text,
      /Fast \(μ = 2e-8, 20 years per generation\)/,
    );

    await dashboard.findField("Mutation rate").fill("1e-8");
    await dashboard.findField("Years per generation").fill("10");
    const table = await dashboard.download(dashboard.findButton("Table of these jobs"));
    assert.match(table.text, /Slow[^]*Fast/);
    await dashboard.dropFiles({ [psmc.name]: psmc.bytes });
    await dashboard.findField("Label of Pair: south (PSMC)").fill("South");
    await dashboard.findField("Label of Fast").fill("Hare");
    await dashboard.followLink("Jobs");
    await dashboard.followLink("Compare");
    assert.deepEqual(
      (await dashboard.getLines(COMPARISON)).map(({ label }) => label),
      ["Slow", "Hare", "Pair: north (PSMC)", "South"],
    );
    assert.equal(await dashboard.find(".note.bad").countElements(), 0);
  },
);

definePageTest("the legend lists 30 curves below an undiminished plot", {}, async (dashboard) => {
  const labels = Array.from({ length: 30 }, (_, k) => `A population with a long name, number ${k}`);
  const rows = labels.flatMap((label, k) =>
    [10, 1000].map((x) => `"${label}",${x},${k + 1}00,path,${k}`),
  );
  await dashboard.showRoute("/compare");
  await dashboard.dropFiles({ "many.csv": ["label,x,y,plot_type,plot_num", ...rows].join("\n") });
  await dashboard.findField("Years per generation in this file").fill("1");
  await dashboard.findButton("Tick all").click();
  const { text } = await dashboard.downloadSvg(COMPARISON);
  const height = Number(/ height="(\d+)"/.exec(text)[1]);
  const positions = [
    ...text.matchAll(/<text x="([\d.]+)" y="([\d.]+)"[^>]*>A population with a long name/g),
  ];
  assert.equal(new Set(positions.map(([, x, y]) => `${x} ${y}`)).size, 30);
  assert.ok(positions.every(([, , y]) => y > 440 && y < height));
  await waitUntil(() =>
    dashboard
      .findFigure(COMPARISON)
      .evaluate((canvas) => window.Chart.getChart(canvas).chartArea.height > 300),
  );
});

definePageTest(
  "every view fits a phone, in the dark theme",
  { viewport: { width: 360, height: 740 } },
  async (dashboard) => {
    const [fit, genealogy, dataset] = [
      await getExampleFit(),
      await getGenealogyJob(),
      await getSmallDataset(),
    ];
    await dashboard.findButton("Dark theme").click();
    const figuresByRoute = {
      [`/jobs/${genealogy.id}`]: ["Closest relative", "Time to the closest relative"],
      [`/jobs/${fit.id}`]: [HISTORY],
      [`/jobs/${fit.id}/checks`]: ["Frequency spectrum", "Distances between heterozygous sites"],
      [`/jobs/${fit.id}/trace`]: ["Fit: ELBO"],
      [`/jobs/${fit.id}/sampler`]: ["Renewal", "Acceptance", "Mobility", "Age", "Flow"],
    };
    const otherRoutes = [
      "/data",
      `/data/${dataset.id}`,
      "/jobs",
      "/new",
      "/compare",
      `/jobs/${fit.id}/inputs`,
    ];
    for (const route of [...Object.keys(figuresByRoute), ...otherRoutes]) {
      await dashboard.showRoute(route);
      for (const title of figuresByRoute[route] ?? [])
        await dashboard.findFigure(title).waitForElement();
      assert.equal(
        await dashboard.find("h2", { text: "cannot be shown" }).countElements(),
        0,
        route,
      );
      assert.ok(
        (await dashboard.page.evaluate(() => document.documentElement.scrollWidth)) <= 360,
        route,
      );
    }
    assert.equal(
      await dashboard.page.evaluate(() => document.documentElement.dataset.theme),
      "dark",
    );
  },
);
