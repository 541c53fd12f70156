// The page's state lives in the URL's fragment, which a browser never sends to the server.
import { useEffect, useState } from "preact/hooks";

export type Route = Readonly<Record<string, string | undefined>>;

/** Safari throws if the history changes more than 100 times in ten seconds. */
const WRITE_DELAY_MS = 120;

function read(): Route {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

let current = read();
let pendingWrite: number | undefined;
const listeners = new Set<(route: Route) => void>();

function publish(route: Route): void {
  current = route;
  for (const listener of listeners) listener(route);
}

addEventListener("hashchange", () => {
  clearTimeout(pendingWrite);
  publish(read());
});

export function linkTo(route: Route): string {
  const entries = Object.entries(route).flatMap(([key, value]) =>
    value === undefined ? [] : [[key, value]],
  );
  const text = new URLSearchParams(entries).toString();
  return `#${text.replace(/%(2C|2F|5B|5D)/g, (escape) => decodeURIComponent(escape))}`;
}

/** A step that Back undoes. */
export function navigate(route: Route): void {
  location.hash = linkTo(route);
}

/** A change within the present step. `undefined` removes a key. */
export function amend(changes: Route): void {
  publish({ ...current, ...changes });
  clearTimeout(pendingWrite);
  pendingWrite = window.setTimeout(() => {
    history.replaceState(null, "", linkTo(current));
  }, WRITE_DELAY_MS);
}

export function useRoute(): Route {
  const [route, setRoute] = useState(current);
  useEffect(() => {
    listeners.add(setRoute);
    setRoute(current);
    return () => {
      listeners.delete(setRoute);
    };
  }, []);
  return route;
}
