import assert from "node:assert/strict";
import test from "node:test";

import { Template } from "@huggingface/jinja";

import { runDriver } from "./driver.js";

/** The oracle hands a helper the items of a list or object in its own wrappers. */
function unwrap(value) {
  if (Array.isArray(value)) return value.map((item) => unwrap(item.value));
  if (!(value instanceof Map)) return value;
  return Object.fromEntries([...value].map(([key, item]) => [key, unwrap(item.value)]));
}

/** Puts in functions that answer as wgk's did, and fail on a call that wgk did not make. */
function withFunctions(scope, calls) {
  const canonical = (call) => JSON.stringify(JSON.parse(call));
  const answers = new Map(Object.entries(calls).map(([call, answer]) => [canonical(call), answer]));
  const replay = (name, args) => {
    const call = JSON.stringify([name, args.map(unwrap)]);
    assert.ok(answers.has(call), `only the oracle calls ${call}`);
    return answers.get(call);
  };
  return JSON.parse(JSON.stringify(scope), (_, value) => {
    if (value?.$number) return Number(value.$number);
    return value?.$function ? (...args) => replay(value.$function, args) : value;
  });
}

const packages = runDriver("builtins");

test("there are built-in packages", () => assert.notEqual(packages.length, 0));

for (const { id, sources, renderings } of packages) {
  for (const [file, source] of Object.entries(sources)) {
    test(`${id}/${file} renders as the oracle renders it`, (context) => {
      const template = new Template(source);
      const own = renderings.filter((rendering) => rendering.file === file);
      assert.notEqual(own.length, 0, "no test case reaches this template");
      for (const { scope, calls, text } of own) {
        assert.equal(text, template.render(withFunctions(scope, calls)));
      }
      context.diagnostic(`${own.length} distinct scopes`);
    });
  }
}
