import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

/** It detects a hang, and says nothing about speed. */
const PATIENCE = 60_000;
/** The binaries stay here, so that Go links them for the first file of tests only. */
const BINARIES = fileURLToPath(new URL("../node_modules/.cache/worldd/", import.meta.url));

export async function until(what, done) {
  for (const deadline = Date.now() + PATIENCE; !(await done()); await sleep(25)) {
    if (Date.now() > deadline) throw new Error(`gave up waiting for ${what}`);
  }
}

export function launchChromium() {
  const onPath = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) => process.env.PATH.split(delimiter).map((dir) => join(dir, name)));
  const path = [process.env.CHROMIUM ?? "", ...onPath].find(existsSync);
  if (!path) throw new Error("there is no Chromium: make test installs it, or name one in CHROMIUM");
  return chromium.launch({ executablePath: path, args: ["--disable-quic"] });
}

export function buildPrograms(pattern) {
  // It links faster with no DWARF.
  execFileSync("go", ["build", "-ldflags=-w", "-o", BINARIES, `github.com/worlddb/worldd/cmd/${pattern}`]);
}

/** The real binaries and a real browser. */
export class Rig {
  dir = mkdtempSync(join(tmpdir(), "worldd-page-"));
  /** What the pages have thrown, or been refused by their policy. */
  errors = [];
  children = [];

  async open(programs = "...") {
    buildPrograms(programs);
    this.browser = await launchChromium();
    return this;
  }

  run(name, ...args) {
    const child = spawn(join(BINARIES, name), args, { stdio: ["ignore", "pipe", "pipe"], env: {} });
    child.output = "";
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (child.output += text));
    this.children.push(child);
    return child;
  }

  /** Starts a server with a new world. Its link is the one that it has printed. */
  async serve(...flags) {
    const probe = createServer().listen(0, "127.0.0.1");
    await once(probe, "listening");
    const [address, data] = [`127.0.0.1:${probe.address().port}`, mkdtempSync(join(this.dir, "data-"))];
    await once(probe.close(), "close");
    let child;
    const server = {
      data,
      url: `http://${address}`,
      start: async (...more) => {
        child = this.run("worldd", "serve", "--data", data, "--http", address, "--udp", address, ...flags, ...more);
        // Its lines can arrive apart.
        const last = [...flags, ...more].includes("--guests=false") ? /admin token/ : /Play at \S+\n/;
        await until("the server", () => last.test(child.output) || child.exitCode !== null);
        if (child.exitCode !== null) throw new Error(child.output);
        server.link = /Play at (\S+)/.exec(child.output)?.[1];
      },
      kill: () => child.kill("SIGKILL") && once(child, "exit"),
      /** Makes it hang, with its connections open, until it is killed. */
      pause: () => child.kill("SIGSTOP"),
      api: async (path, body) => {
        const headers = { Authorization: `Bearer ${readFileSync(join(data, "admin.token"), "utf8").trim()}` };
        const response = await fetch(`${server.url}/v1/${path}`, body ? { method: "POST", headers, body: JSON.stringify(body) } : { headers });
        if (!response.ok) throw new Error(await response.text());
        return response.json();
      },
      tx: (...ops) => server.api("tx", { key: crypto.randomUUID(), ops }),
    };
    await server.start();
    return server;
  }

  /** A browser's profile, whose tabs share their storage. */
  async profile(options) {
    const context = await this.browser.newContext({ viewport: { width: 1280, height: 720 }, ...options });
    context.setDefaultTimeout(PATIENCE);
    context.on("weberror", (error) => this.errors.push(error.error().stack));
    context.on("console", (message) => message.text().includes("Content Security Policy") && this.errors.push(message.text()));
    return context;
  }

  async close() {
    await this.browser?.close();
    await Promise.all(this.children.map((child) => child.kill("SIGKILL") && once(child, "exit")));
    rmSync(this.dir, { recursive: true });
  }
}

/** Opens a link in a new tab, and waits until that plays. */
export async function enter(context, link) {
  const page = await context.newPage();
  await page.goto(link);
  await page.locator("#curtain").waitFor({ state: "hidden" });
  return page;
}
