// A page in Chromium that can import web/ as it is written, with no bundler between.
import { readFile } from "node:fs/promises";
import { stripTypeScriptTypes } from "node:module";
import { join } from "node:path";

import type { Page } from "playwright-core";

import { launchBrowser, listen, webRoot } from "../support/browser.ts";

async function scriptAt(path: string): Promise<string> {
  const source = await readFile(join(webRoot, path), "utf8");
  return path.endsWith(".ts") ? stripTypeScriptTypes(source) : source;
}

export async function withPage<Result>(use: (page: Page) => Promise<Result>): Promise<Result> {
  const server = await listen((request, response) => {
    const { pathname } = new URL(request.url ?? "/", "http://localhost");
    const send = (type: string, body: string) => {
      response.writeHead(200, { "content-type": type }).end(body);
    };
    if (pathname === "/") return send("text/html", "<!doctype html>");
    scriptAt(pathname).then(
      (script) => send("text/javascript", script),
      () => response.writeHead(404).end(),
    );
  });
  const browser = await launchBrowser().catch(async (error: unknown) => {
    await server.close();
    throw error;
  });
  try {
    const page = await browser.newPage();
    await page.goto(server.origin);
    return await use(page);
  } finally {
    await browser.close();
    await server.close();
  }
}
