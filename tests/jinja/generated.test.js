import assert from "node:assert/strict";
import process from "node:process";
import test from "node:test";

import { Template } from "@huggingface/jinja";

import { runDriver } from "./driver.js";
import { Generator } from "./generator.js";
import scope from "./scope.json" with { type: "json" };

const seed = Number(process.env.WGK_JINJA_SEED ?? 1);
const count = Number(process.env.WGK_JINJA_COUNT ?? 2500);

function renderWithOracle(source) {
  try {
    return { text: new Template(source).render(scope) };
  } catch (error) {
    return { error: error.message };
  }
}

function expectAgreement(context, sources) {
  const results = runDriver("render", [scope, ...sources]);
  assert.equal(results.length, sources.length);

  const differences = sources
    .map((source, i) => ({ source, wgk: results[i], oracle: renderWithOracle(source) }))
    .filter(({ wgk, oracle }) => wgk.text !== oracle.text)
    .sort((a, b) => a.source.length - b.source.length);
  const shortest = JSON.stringify(differences.slice(0, 5), null, 1);
  assert.equal(differences.length, 0, `seed ${seed}: ${differences.length} differ: ${shortest}`);

  const rendered = results.filter((result) => "text" in result).length;
  context.diagnostic(`${rendered} rendered alike, ${sources.length - rendered} refused by both`);
  assert.ok(rendered > sources.length / 3, "too few of the generated sources are valid");
}

test("generated expressions give what the oracle gives", (context) => {
  const generator = new Generator(seed);
  expectAgreement(context, Array.from({ length: 4 * count }, () => `{{ ${generator.expression()} }}`));
});

test("generated templates render as the oracle renders them", (context) => {
  const generator = new Generator(seed);
  expectAgreement(context, Array.from({ length: count }, () => generator.template()));
});
