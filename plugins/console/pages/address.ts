// Where in the console the browser is, as in #/journal?text=boiler.
import { useEffect, useSyncExternalStore } from "react";

export type Query = Record<string, string | undefined>;

export function link(page: string, query: Query = {}) {
  const given = Object.entries(query).filter((pair): pair is [string, string] => !!pair[1]);
  return `#/${page}${given.length > 0 ? `?${new URLSearchParams(given)}` : ""}`;
}

export function go(page: string, query: Query = {}) {
  location.hash = link(page, query);
}

function subscribe(changed: () => void) {
  addEventListener("hashchange", changed);
  return () => removeEventListener("hashchange", changed);
}

export function useAddress(): { page: string; query: Query } {
  const [page, query] = useSyncExternalStore(subscribe, () => location.hash)
    .slice(2)
    .split("?");
  return { page: page || "now", query: Object.fromEntries(new URLSearchParams(query)) };
}

// A new view starts at its top, as a new page would.
export function useTop() {
  useEffect(() => {
    scrollTo(0, 0);
  }, []);
}
