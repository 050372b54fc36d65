// A real daemon on loopback, and an API client. ESCAPEMENT is the path of the program.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const EXAMPLE = join(ROOT, "docs/example/example.vcf.gz");
export const MUTATION_RATE = 1.25e-8;

const PROGRAM = process.env.ESCAPEMENT ?? join(ROOT, "build/src/cli/escapement");
export const TIMEOUT_MS = Number(process.env.TIMEOUT_MS ?? 120_000);
const MAX_JOB_SECONDS = 300;

/** Calls the API as one user. */
export class Client {
  constructor(url, token) {
    Object.assign(this, { url, token });
  }

  async call(method, path, body) {
    const response = await fetch(this.url + path, {
      method,
      headers: { Authorization: `Bearer ${this.token}` },
      body: body?.constructor === Object ? JSON.stringify(body) : body,
    });
    const text = await response.text();
    assert.ok(response.ok, `${method} ${path}: ${text}`);
    return text && JSON.parse(text);
  }

  upload(name, content) {
    return this.call("POST", `/v1/datasets?name=${encodeURIComponent(name)}`, content);
  }

  submit(spec) {
    return this.call("POST", "/v1/jobs", { mutation_rate: MUTATION_RATE, ...spec });
  }

  async listItems(collection) {
    return (await this.call("GET", `/v1/${collection}`)).items;
  }

  /** A finished job, with its `result`. */
  async run(spec) {
    const { id } = await this.submit(spec);
    const job = await this.call("GET", `/v1/jobs/${id}?wait=${MAX_JOB_SECONDS}`);
    assert.equal(job.state, "succeeded", job.error?.detail);
    return { ...job, result: await this.call("GET", `/v1/jobs/${id}/result`) };
  }
}

export class Daemon {
  constructor(...flags) {
    this.flags = flags;
    this.state = mkdtempSync(join(tmpdir(), "escapement-"));
  }

  /** Starts it, or starts it again at the same address. */
  async start() {
    const listen = this.url ? new URL(this.url).host : "127.0.0.1:0";
    const flags = ["--state", this.state, "--listen", listen, ...this.flags];
    this.process = spawn(PROGRAM, ["serve", ...flags], { stdio: ["ignore", "ignore", "pipe"] });
    this.log = "";
    this.url = await new Promise((resolve, reject) => {
      createInterface(this.process.stderr).on("line", (line) => {
        this.log += `${line}\n`;
        const [, url] = /listening on (\S+): /.exec(line) ?? [];
        if (url) resolve(url);
      });
      this.process.on("error", reject).on("close", () => reject(new Error(this.log)));
    });
    this.admin = new Client(this.url, readFileSync(join(this.state, "admin.token"), "utf8").trim());
    return this;
  }

  async kill(signal) {
    this.process.kill(signal);
    const [code] = await once(this.process, "close");
    return code;
  }

  async close() {
    const code = await this.kill("SIGTERM");
    rmSync(this.state, { recursive: true });
    assert.equal(code, 0, this.log);
  }

  async addUser(name) {
    const { token } = await this.admin.call("POST", "/v1/users", { name });
    return new Client(this.url, token);
  }
}
