// Drives the dashboard in a stock Chromium or Firefox, through Puppeteer.
// TEST_BROWSER is chromium (the default) or firefox. CHROMIUM and FIREFOX are their paths, if they
// are not on PATH.

import assert from "node:assert/strict";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import puppeteer from "puppeteer-core";

import { TIMEOUT_MS } from "./daemon.js";

const POLL_INTERVAL_MS = 40;

const BROWSERS = {
  chromium: {
    commands: ["chromium"],
    // Chromium's sandbox cannot start as root or in most containers; the page is our own.
    options: { browser: "chrome", args: ["--no-sandbox", "--disable-gpu"] },
  },
  firefox: { commands: ["firefox-esr", "firefox"], options: { browser: "firefox" } },
};

/** Network events slow each page load, so they are reported only if `networkEnabled`. */
export function launchBrowser({ networkEnabled = false } = {}) {
  const name = process.env.TEST_BROWSER ?? "chromium";
  const { commands, options } = BROWSERS[name];
  const candidates = process.env.PATH.split(delimiter).flatMap((directory) =>
    commands.map((command) => join(directory, command)),
  );
  const executablePath = process.env[name.toUpperCase()] ?? candidates.find(existsSync);
  assert.ok(executablePath, `install ${commands[0]}, or set ${name.toUpperCase()} to its path`);
  return puppeteer.launch({ ...options, executablePath, networkEnabled, timeout: TIMEOUT_MS });
}

/** Polls `condition` until it returns a truthy value, and returns that. */
export async function waitUntil(condition, description = String(condition)) {
  const deadline = Date.now() + TIMEOUT_MS;
  for (;;) {
    const value = await condition();
    if (value) return value;
    assert.ok(Date.now() < deadline, `timed out waiting for ${description}`);
    await sleep(POLL_INTERVAL_MS);
  }
}

/** Runs in the page. Each step narrows the visible matches of the previous step. */
function findElements(steps) {
  const getName = (element) => element.ariaLabel ?? (element.labels?.[0] ?? element).textContent;
  let scopes = [document];
  for (const { selector, name, text } of steps) {
    scopes = scopes
      .flatMap((scope) => (selector ? [...scope.querySelectorAll(selector)] : scope))
      .filter((element) => name === undefined || getName(element).trim() === name)
      .filter((element) => text === undefined || element.innerText.includes(text))
      .filter((element) => element.checkVisibility());
  }
  return scopes;
}

/** Finds elements as a user would, by their accessible name or text. Every action waits for one. */
class Locator {
  constructor(page, steps = []) {
    Object.assign(this, { page, steps });
  }

  find(selector, filters) {
    return new Locator(this.page, [...this.steps, { selector, ...filters }]);
  }

  findButton = (name) => this.find("button", { name });
  findLink = (name) => this.find("a", { name });
  findField = (name) => this.find("input, select", { name });
  findFigure = (name) => this.find("[role=img]", { name });
  findRow = (text) => this.find("tbody tr", { text });

  waitForText(text) {
    const { steps } = this.steps.length > 0 ? this : this.find("body");
    return new Locator(this.page, [...steps, { text }]).waitForElement();
  }

  /** Applies `callback` to the array of matches, in the page. */
  #buildExpression(callback) {
    return `(${callback})((${findElements})(${JSON.stringify(this.steps)}))`;
  }

  evaluateAll(callback) {
    return this.page.evaluate(this.#buildExpression(callback));
  }

  countElements = () => this.evaluateAll((elements) => elements.length);

  waitForElement() {
    const expression = this.#buildExpression((elements) => elements[0]);
    const findFirst = async () => (await this.page.evaluateHandle(expression)).asElement();
    return waitUntil(findFirst, JSON.stringify(this.steps));
  }

  waitForRemoval() {
    const description = `the removal of ${JSON.stringify(this.steps)}`;
    return waitUntil(async () => (await this.countElements()) === 0, description);
  }

  async evaluate(callback, ...args) {
    return (await this.waitForElement()).evaluate(callback, ...args);
  }

  getText = () => this.evaluate((element) => element.innerText);
  getValue = () => this.evaluate((element) => element.value);

  /** Scrolls to the element, and returns the viewport coordinates of a point within it. */
  getPoint(fractionX = 0.5, fractionY = 0.5) {
    return this.evaluate(
      (element, x, y) => {
        element.scrollIntoView({ block: "center" });
        const { left, top, width, height } = element.getClientRects()[0];
        return [Math.round(left + x * width), Math.round(top + y * height)];
      },
      fractionX,
      fractionY,
    );
  }

  async click(options) {
    await this.page.mouse.click(...(await this.getPoint()), options);
  }

  /** Replaces an input's text, as a paste does. */
  async fill(text) {
    await this.evaluate((input, value) => {
      input.focus();
      input.select();
      document.execCommand(value ? "insertText" : "delete", false, value);
    }, text);
  }

  async press(key) {
    await this.evaluate((element) => element.focus());
    await this.page.keyboard.press(key);
  }

  async selectOption(label) {
    const findValue = this.evaluate.bind(
      this,
      (select, text) => [...select.options].find((item) => item.text === text)?.value ?? null,
      label,
    );
    await waitUntil(async () => (await findValue()) !== null, `the option ${label}`);
    await (await this.waitForElement()).select(await findValue());
  }
}

/** One browser tab. `errors` collects uncaught exceptions and console errors, such as CSP violations. */
export class Dashboard extends Locator {
  static async open(context, url, downloadDirectory, viewport = { width: 1280, height: 860 }) {
    const page = await context.newPage();
    const self = Object.assign(new Dashboard(page), {
      context,
      url,
      downloadDirectory,
      errors: [],
    });
    page.setDefaultTimeout(TIMEOUT_MS);
    page.on("pageerror", (error) => self.errors.push(error.stack || error.message));
    page.on("console", (message) => {
      // Chromium logs every HTTP error status; the tests assert those through the page.
      const isHttpStatus = message.text().startsWith("Failed to load resource");
      if (message.type() === "error" && !isHttpStatus) self.errors.push(message.text());
    });
    await page.setViewport(viewport);
    return self;
  }

  /** Opens a new browser context, logged in as `client`. */
  static async logIn(browser, client, viewport) {
    const downloadPath = mkdtempSync(join(tmpdir(), "escapement-downloads-"));
    const downloadBehavior = { policy: "allow", downloadPath };
    const context = await browser.createBrowserContext({ downloadBehavior });
    const self = await Dashboard.open(context, client.url, downloadPath, viewport);
    await self.page.goto((await client.call("POST", "/v1/users/me/links")).url);
    await self.waitForView();
    return self;
  }

  /** Opens another tab with the same session cookie. */
  async openTab(route) {
    const tab = await Dashboard.open(this.context, this.url, this.downloadDirectory);
    tab.errors = this.errors;
    await tab.page.goto(`${this.url}/#${route}`);
    await tab.waitForView();
    return tab;
  }

  async close() {
    await this.context.close();
    rmSync(this.downloadDirectory, { recursive: true });
  }

  async waitForView() {
    await this.find("main :is(h1, h2)").waitForElement();
    await this.find(".loading").waitForRemoval();
  }

  /** Navigates within the page, and renders the view even if the route is unchanged. */
  async showRoute(route) {
    await this.page.evaluate((hash) => {
      history.pushState(null, "", hash);
      dispatchEvent(new Event("hashchange"));
    }, `#${route}`);
    await this.waitForView();
  }

  /** Clicks a link, and waits until the next view has replaced this one. */
  async followLink(name) {
    const heading = await this.find("main :is(h1, h2)").waitForElement();
    await this.findLink(name).click();
    await waitUntil(() => heading.evaluate((element) => !element.isConnected));
    await this.waitForView();
  }

  async reload() {
    await this.page.reload();
    await this.waitForView();
  }

  getQuery() {
    return this.page
      .evaluate(() => location.hash.split("?")[1])
      .then((query) => new URLSearchParams(query));
  }

  /** Passes the JSON responses whose URL matches `pattern` through `transform`, until a reload. */
  async patchResponses(pattern, transform) {
    const install = (regex, patch) => {
      const nativeFetch = window.fetch;
      window.fetch = async (url, options) => {
        const response = await nativeFetch(url, options);
        if (!regex.test(url)) return response;
        const body = await response.json();
        patch(body);
        return Response.json(body);
      };
    };
    await this.page.evaluate(`(${install})(${pattern}, ${transform})`);
  }

  /** Drops files, given as contents by name, on the page. */
  async dropFiles(contents) {
    const encoded = Object.entries(contents).map(([name, content]) => [
      name,
      Buffer.from(content).toString("base64"),
    ]);
    await this.page.evaluate((files) => {
      const dataTransfer = new DataTransfer();
      for (const [name, base64] of files)
        dataTransfer.items.add(new File([Uint8Array.fromBase64(base64)], name));
      dispatchEvent(Object.assign(new Event("drop"), { dataTransfer }));
    }, encoded);
  }

  /** Clicks `control`, and returns the name and contents of the file that is saved. */
  async download(control) {
    await control.click();
    const getPath = (name) => join(this.downloadDirectory, name);
    const name = await waitUntil(() => {
      const names = readdirSync(this.downloadDirectory);
      const isPartial = names.some((item) => /^\.|\.(crdownload|part)$/.test(item));
      return (
        !isPartial && names.find((item) => statSync(getPath(item), { throwIfNoEntry: false })?.size)
      );
    }, "a download");
    const bytes = readFileSync(getPath(name));
    rmSync(getPath(name));
    return { name, bytes, text: String(bytes) };
  }

  downloadSvg = (title) => this.download(this.findButton(`Download ${title} as SVG`));

  /** The labelled lines of a figure, as they are drawn. */
  getLines(title) {
    return this.findFigure(title).evaluate((canvas) =>
      window.Chart.getChart(canvas)
        .data.datasets.filter(({ label }) => label)
        .map(({ label, data }) => ({
          label,
          x: data.map(({ x }) => x),
          y: data.map(({ y }) => (Number.isNaN(y) ? null : y)),
        })),
    );
  }

  /** The non-empty tick labels of one of a figure's axes. */
  getTickLabels(title, axis) {
    return this.findFigure(title).evaluate(
      (canvas, name) =>
        window.Chart.getChart(canvas).scales[name].ticks.flatMap(({ label }) => label || []),
      axis,
    );
  }
}
