// One process, so that all of these share one browser.
import "./calls.ts";
import "./storage.ts";
import "./errors.ts";
import "./hub.ts";
import "./plans.ts";
import "./packed.ts";
