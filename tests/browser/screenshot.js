// Takes docs/dashboard.png: the history view of the bundled example.

import { join } from "node:path";

import { Daemon, ROOT } from "./daemon.js";
import { Dashboard, launchBrowser } from "./driver.js";

const daemon = await new Daemon().start();
const browser = await launchBrowser();
try {
  const { id } = await daemon.admin.call("POST", "/v1/datasets/example");
  const job = await daemon.admin.run({ name: "A crash and a recovery", datasets: [id] });
  const viewport = { width: 1200, height: 1080 };
  const dashboard = await Dashboard.logIn(browser, daemon.admin, viewport);
  await dashboard.showRoute(`/jobs/${job.id}`);
  await dashboard.page.screenshot({ path: join(ROOT, "docs/dashboard.png") });
  await dashboard.close();
} finally {
  await browser.close();
  await daemon.close();
}
