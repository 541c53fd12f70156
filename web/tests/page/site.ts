// The built page on a server of its own, a browser to visit it, and native wgk to agree with.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { extname, join } from "node:path";
import { after, type TestContext } from "node:test";

import type { BrowserContextOptions, Locator, Page } from "playwright-core";
import { build } from "vite";

import { contentTypes, launchBrowser, listen, webRoot } from "../support/browser.ts";

export const folder = mkdtempSync(join(tmpdir(), "wgk-page-"));
const built = join(folder, "built");

/** Rewrites a worker's script, which is how a test gets another GPU or another package. */
export type Patch = (script: string) => string;

const unchanged: Patch = (script) => script;
const patches: Patch[] = [];

/** Each visit has its own first path segment, which also shows that the page's URLs are relative. */
const server = await listen((request, response) => {
  const [, visit, path] = /^\/(\d+)\/(.*)/.exec(request.url ?? "") ?? [];
  try {
    const file = join(built, path || "index.html");
    const text = readFileSync(file, "utf8");
    const body = file.includes(".worker") ? patches[Number(visit)](text) : text;
    response.writeHead(200, { "content-type": contentTypes[extname(file)] }).end(body);
  } catch {
    response.writeHead(404).end();
  }
});
const [browser] = await Promise.all([
  launchBrowser(),
  build({ root: join(webRoot, "page"), build: { outDir: built, emptyOutDir: true } }),
]);

after(async () => {
  await Promise.all([browser.close(), server.close()]);
  rmSync(folder, { recursive: true });
});

export function runningFirst(code: string): Patch {
  return (script) => `{${code}}\n${script}`;
}

type Options = BrowserContextOptions & { patch?: Patch };

async function open(fragment: string, { patch = unchanged, ...options }: Options = {}) {
  const number = patches.push(patch) - 1;
  const home = `${server.origin}/${number}/`;
  const context = await browser.newContext(options);
  context.setDefaultTimeout(60_000);
  const faults: string[] = [];
  context.on("weberror", (error) => faults.push(error.error().message));
  context.on("request", (request) => {
    const url = request.url();
    const isOwn = url.startsWith("blob:") || (url.startsWith(home) && !url.includes("?"));
    if (!isOwn || request.method() !== "GET") faults.push(`${request.method()} ${url}`);
  });
  const page = await context.newPage();
  await page.goto(`${home}#${fragment}`);
  await shows(page.locator(".gpu"), /./); // The planner's worker has loaded.
  return { page, number, faults };
}

/** A new page. The test must end with no script error, and no request but for the page's files. */
export async function visit(test: TestContext, fragment: string, options?: Options): Promise<Page> {
  const { page, faults } = await open(fragment, options);
  test.after(async () => {
    await page.context().close();
    assert.deepEqual(faults, []);
  });
  return page;
}

let shared: ReturnType<typeof open> | undefined;

/** The same on a page that tests share, which is quicker. The patch is for its runs alone. */
export async function revisit(
  test: TestContext,
  fragment: string,
  patch = unchanged,
): Promise<Page> {
  const { page, number, faults } = await (shared ??= open(fragment));
  patches[number] = patch;
  await follow(page, fragment);
  test.after(() => assert.deepEqual(faults.splice(0), []));
  return page;
}

/** As a link within the page does. */
export async function follow(page: Page, fragment: string): Promise<void> {
  await page.evaluate((hash) => {
    location.hash = hash;
    return new Promise(requestAnimationFrame);
  }, fragment);
}

/** Waits until it has that text. */
export function shows(locator: Locator, text: string | RegExp): Promise<void> {
  return locator.filter({ hasText: text }).first().waitFor();
}

export async function fitsTheScreen(page: Page): Promise<void> {
  const widths = await page.evaluate(() => [document.documentElement.scrollWidth, innerWidth]);
  assert.ok(widths[0] <= widths[1], `${page.url()} is ${widths[0]} pixels wide`);
}

/** The JSON that native wgk prints. It may exit with 1, as when a case is slower. */
export function wgk(...words: string[]) {
  const binary = process.env.WGK_BINARY ?? join(webRoot, "../build/bin/wgk");
  const env = { ...process.env, WGK_CACHE_DIR: folder };
  const run = spawnSync(binary, [...words, "--json"], { encoding: "utf8", env });
  assert.ok(run.status === 0 || run.status === 1, run.error?.message ?? run.stderr);
  return JSON.parse(run.stdout);
}
