// A page in Chromium whose scripts have the built package as `wgk`, and a few helpers.
import { after } from "node:test";

import type { Page } from "playwright-core";

import { launchBrowser, serveFolder, webRoot } from "../support/browser.ts";

const browser = await launchBrowser();
const server = await serveFolder(webRoot);
after(() => Promise.all([browser.close(), server.close()]));

export const context = await browser.newContext();

export async function openPage(origin = server.origin): Promise<Page> {
  const page = await context.newPage();
  await page.goto(`${origin}/blank`);
  await page.evaluate(async (library) => {
    const wgk = await import(library);
    const tensor =
      (type) =>
      (values, shape = [values.length]) => ({ data: type.from(values), shape });
    Object.assign(globalThis, {
      wgk,
      f32: tensor(Float32Array),
      i64: tensor(BigInt64Array),
      /** A result as plain values. */
      plain: ({ data, shape, dtype }) => [dtype, data.constructor.name, shape, [...data]],
      /** The kind and the message of the error that a promise must end in. */
      failure: (promise) =>
        promise.then(
          () => "no error",
          (error) => `${error instanceof wgk.WgkError ? error.kind : error.name} ${error.message}`,
        ),
      newDevice: async () => (await navigator.gpu.requestAdapter()).requestDevice(),
      /** Counts the calls of some methods of `object`. */
      countCalls(object, names) {
        const counts = Object.fromEntries(names.map((name) => [name, 0]));
        for (const name of names) {
          const method = object[name];
          object[name] = function (...parameters) {
            counts[name]++;
            return method.apply(this, parameters);
          };
        }
        return counts;
      },
    });
  }, `${server.origin}/dist/index.js`);
  return page;
}

/** For the tests that leave its globals as they are. */
export const page = await openPage();
