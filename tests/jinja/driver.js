import { execFileSync } from "node:child_process";
import process from "node:process";

/** Runs jinja_driver (driver.cpp), and parses each line that it prints. */
export function runDriver(command, requests = []) {
  const output = execFileSync(process.env.WGK_JINJA_DRIVER, [command], {
    input: requests.map((request) => JSON.stringify(request) + "\n").join(""),
    encoding: "utf8",
    maxBuffer: Infinity,
  });
  return output.split("\n").filter(Boolean).map((line) => JSON.parse(line));
}
