// One script for both kinds of worker, so that the WebAssembly module is downloaded once.
import { expose } from "comlink";

import { planner } from "./planner.ts";
import { runner } from "./runner.ts";

expose(self.name === "planner" ? planner : runner);
