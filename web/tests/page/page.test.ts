// One process, so that the page is built and the browser started once.
import "./exploring.ts";
import "./running.ts";
import "./comparing.ts";
