// Where in the console the browser is, as in #/journal?text=boiler.
import { useEffect, useSyncExternalStore } from "react";

export type Query = Record<string, string | undefined>;

export function link(page: string, query: Query = {}) {
  const given = Object.entries(query).filter((pair): pair is [string, string] => !!pair[1]);
  return `#/${page}${given.length > 0 ? `?${new URLSearchParams(given)}` : ""}`;
}

let shown = location.hash;
let unsaved = false;

// This never asks about unsaved work, as a save ends with it.
export function go(page: string, query: Query = {}) {
  unsaved = false;
  location.hash = link(page, query);
}

// A change of address cannot be refused, only undone. This hears of it before any subscriber.
addEventListener("hashchange", () => {
  if (unsaved && !confirm("What you have changed here will be lost. Leave all the same?"))
    history.pushState(null, "", shown);
  shown = location.hash;
});

function subscribe(changed: () => void) {
  addEventListener("hashchange", changed);
  return () => removeEventListener("hashchange", changed);
}

// While there is such work, the person is asked before a link, Back or a reload drops it.
export function useUnsaved(any: boolean) {
  useEffect(() => {
    if (!any) return undefined;
    const warn = (event: Event) => event.preventDefault();
    unsaved = true;
    addEventListener("beforeunload", warn);
    return () => {
      unsaved = false;
      removeEventListener("beforeunload", warn);
    };
  }, [any]);
}

export function useAddress(): { page: string; query: Query } {
  const [page, query] = useSyncExternalStore(subscribe, () => shown)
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
