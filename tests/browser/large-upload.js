// Uploads one file through the dashboard, for the soak: node large-upload.js URL TOKEN FILE

import assert from "node:assert/strict";
import { basename } from "node:path";

import { Client } from "./daemon.js";
import { Dashboard, launchBrowser, waitUntil } from "./driver.js";

const [url, token, path] = process.argv.slice(2);
const client = new Client(url, token);
const browser = await launchBrowser();
try {
  const dashboard = await Dashboard.logIn(browser, client);
  await dashboard.showRoute("/data");
  await (await dashboard.page.$("input[type=file]")).uploadFile(path);
  await waitUntil(async () => (await client.listItems("datasets")).length > 0, "the dataset");
  await dashboard.findRow(basename(path)).waitForElement();
  await dashboard.close();
  assert.deepEqual(dashboard.errors, []);
} finally {
  await browser.close();
}
