// Headless Chromium with a software GPU, and servers on loopback for it to visit.
import { accessSync, constants } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { delimiter, extname, join } from "node:path";

import { type Browser, chromium } from "playwright-core";

/** The folder web/. */
export const webRoot = join(import.meta.dirname, "../..");

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

function findChromium(): string {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const path =
    process.env.WGK_CHROMIUM ??
    folders.map((folder) => join(folder, "chromium")).find(isExecutable);
  if (!path) throw new Error("these tests need chromium on the PATH, or its path in WGK_CHROMIUM");
  return path;
}

const offline = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-quic",
  "--disable-sync",
  "--no-first-run",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1",
];
const softwareGpu = ["--enable-unsafe-webgpu", "--use-webgpu-adapter=swiftshader"];

/** It reaches no host but this one. */
export function launchBrowser(flags: readonly string[] = []): Promise<Browser> {
  return chromium.launch({
    executablePath: findChromium(),
    args: [...offline, ...softwareGpu, ...flags],
  });
}

export interface Server {
  /** With no slash at its end. */
  origin: string;
  close(): Promise<void>;
}

export async function listen(listener: RequestListener): Promise<Server> {
  const server = createServer(listener);
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  return {
    origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async close() {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}

export const contentTypes: Record<string, string> = {
  ".css": "text/css",
  ".html": "text/html",
  ".js": "text/javascript",
  ".json": "application/json",
  ".svg": "image/svg+xml",
};

/** Serves static files. "/blank" is an empty page, for scripts that a test evaluates. */
export function serveFolder(folder: string): Promise<Server> {
  return listen((request, response) => {
    const { pathname } = new URL(request.url ?? "/", "http://localhost");
    response.setHeader("access-control-allow-origin", "*");
    const send = (extension: string, body: string | Buffer) => {
      response
        .writeHead(200, { "content-type": contentTypes[extension] ?? "text/plain" })
        .end(body);
    };
    if (pathname === "/blank") return send(".html", "<!doctype html>");
    const file = join(folder, pathname.replace(/\/$/, "/index.html"));
    readFile(file).then(
      (body) => send(extname(file), body),
      () => response.writeHead(404).end(),
    );
  });
}
