export { type ErrorKind, WgkError } from "./error.ts";
