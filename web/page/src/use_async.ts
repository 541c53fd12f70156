import { useEffect, useState } from "preact/hooks";

import { messageOf } from "../../src/error.ts";

export interface Loaded<T> {
  value?: T;
  error?: string;
}

/** The latest answer. While `key` changes and a new one is awaited, the one before stays. */
export function useAsync<T>(load: () => Promise<T>, key: string): Loaded<T> {
  const [loaded, setLoaded] = useState<Loaded<T>>({});
  useEffect(() => {
    let isWanted = true;
    const settle = async (): Promise<Loaded<T>> => ({ value: await load() });
    void settle()
      .catch((error: unknown) => ({ error: messageOf(error) }))
      .then((answer) => {
        if (isWanted) setLoaded(answer);
      });
    return () => {
      isWanted = false;
    };
  }, [key]);
  return loaded;
}
