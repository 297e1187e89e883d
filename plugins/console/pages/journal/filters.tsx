import { type FormEvent, useEffect, useRef } from "react";
import type { Query } from "../address";
import { day, hour, instantOf, sortable } from "../words";

const periods: Record<string, [string, number]> = {
  "1h": ["Last hour", hour],
  "": ["Last 24 hours", day],
  "7d": ["Last 7 days", 7 * day],
  "30d": ["Last 30 days", 30 * day],
  "1y": ["Last year", 365 * day],
};

const shows: Record<string, [string, object]> = {
  "": ["Everything", {}],
  alarms: ["Alarms", { signal: "alarm/**" }],
  events: ["Events", { kind: "event" }],
  actions: ["Actions", { kind: ["action", "done"] }],
  problems: ["Problems", { kind: "error" }],
  people: ["What people did", { kind: "command" }],
  notes: ["Notes and sign-ins", { kind: "note" }],
};

const timeIn = (text?: string) => (Number.isFinite(Date.parse(text ?? "")) ? text : undefined);

// What the address asks for, as members of a `log` or `activity` request.
export function searchOf(query: Query, now: number) {
  const { text, rule, signal, by, mode } = query;
  const length = periods[query.period ?? ""]?.[1] ?? day;
  return {
    ...{ text, rule, by, mode },
    ...shows[query.show ?? ""]?.[1],
    ...(signal && { signal }),
    since: timeIn(query.since) ?? new Date(now - length).toISOString(),
    until: timeIn(query.until),
  };
}

function Choice(props: { label: string; name: string; of: [string, string][] }) {
  return (
    <label className="field">
      {props.label}
      <select name={props.name} onChange={(event) => event.target.form?.requestSubmit()}>
        {props.of.map(([value, words]) => (
          <option key={value} value={value}>
            {words}
          </option>
        ))}
      </select>
    </label>
  );
}

const named = (table: Record<string, [string, unknown]>) =>
  Object.entries(table).map(([value, [words]]): [string, string] => [value, words]);

const texts = { rule: "Rule", signal: "Signal", by: "Person" };
const times = { since: "From", until: "Until" };

export function Filters({ query, onSearch }: { query: Query; onSearch: (query: Query) => void }) {
  const form = useRef<HTMLFormElement>(null);
  // The address also changes by links and the Back button, and the fields must follow it.
  const address = JSON.stringify(query);
  useEffect(() => {
    const wanted = JSON.parse(address) as Query;
    for (const field of form.current?.querySelectorAll<HTMLInputElement>("[name]") ?? []) {
      const at = field.name in times && timeIn(wanted[field.name]);
      field.value = at ? sortable(at).replace(" ", "T") : (wanted[field.name] ?? "");
    }
  }, [address]);

  const submit = (event: FormEvent<HTMLFormElement>) => {
    event.preventDefault();
    const given: Query = {};
    for (const [name, value] of new FormData(event.currentTarget)) {
      const text = String(value).trim();
      given[name] = text && name in times ? new Date(instantOf(text)).toISOString() : text;
    }
    // A period that has just been chosen takes the place of exact times.
    const exact = given.period === (query.period ?? "");
    onSearch(exact ? given : { ...given, since: "", until: "" });
  };
  const narrowed = ["mode", ...Object.keys({ ...texts, ...times })].some((name) => query[name]);
  const modes: [string, string][] = [
    ["", "Both"],
    ["live", "Real only"],
    ["drill", "Drills only"],
  ];
  return (
    <form
      ref={form}
      id="search"
      className="card filters"
      aria-label="Search the journal"
      onSubmit={submit}
    >
      <div className="first">
        <label className="field">
          Words
          <input name="text" type="search" />
        </label>
        <Choice label="Show" name="show" of={named(shows)} />
        <Choice label="When" name="period" of={named(periods)} />
        <button type="submit" className="primary">
          Search
        </button>
      </div>
      <details open={narrowed}>
        <summary>More filters</summary>
        <div className="fields">
          {Object.entries(texts).map(([name, label]) => (
            <label key={name} className="field">
              {label}
              <input name={name} autoCapitalize="none" />
            </label>
          ))}
          <Choice label="Real or drill" name="mode" of={modes} />
          {Object.entries(times).map(([name, label]) => (
            <label key={name} className="field">
              {label}
              <input name={name} type="datetime-local" step={1} />
            </label>
          ))}
        </div>
      </details>
    </form>
  );
}
