// Takes "quick" or "all". Posts each result, and then the report or an error.
import { openDevice } from "../../src/device.ts";
import { Executor } from "../../src/executor.ts";
import { runOperators } from "./run-operators.ts";

onmessage = async ({ data: cases }) => {
  try {
    const executor = new Executor(await openDevice());
    const report = await runOperators(executor, cases, (result) => postMessage({ result }));
    postMessage({ report });
  } catch (error) {
    postMessage({ error: String(error) });
  }
};
