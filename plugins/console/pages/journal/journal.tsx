import { Fragment, useState } from "react";
import { go, link, type Query, useTop } from "../address";
import { ask, useAnswer, useTask } from "../api";
import { useLive } from "../live";
import { Failure } from "../parts/notice";
import { Section } from "../parts/section";
import type { Activity, Entry, Status } from "../protocol";
import { date } from "../words";
import { exportCsv, mostRows } from "./csv";
import { EntryRow } from "./entries";
import { Filters, searchOf } from "./filters";
import { Plots } from "./plots";
import { Story } from "./story";

const limit = 50;

const written = ({ counters }: Status) => Object.values(counters).reduce((sum, it) => sum + it);

function Results({ query }: { query: Query }) {
  const { status, ageMs, announce } = useLive();
  // The list holds still while someone reads it.
  const [[now, writtenThen]] = useState([Date.parse(status.at) + ageMs, written(status)] as const);
  const search = searchOf(query, now);
  const newest = useAnswer<Entry[]>("log", { ...search, limit });
  const activity = useAnswer<Activity>("activity", { ...search, buckets: 48 });
  const [older, setOlder] = useState<Entry[][]>([]);
  const task = useTask();

  const pages = newest.value ? [newest.value, ...older] : [];
  const entries = pages.flatMap((page) => [...page].reverse());
  const last = pages[pages.length - 1];
  const showOlder = () =>
    task.run(async () =>
      setOlder([...older, await ask<Entry[]>("log", { ...search, limit, before: last?.[0]?.id })]),
    );
  const download = () =>
    task.run(async () => {
      const rows = await exportCsv(search);
      announce(`Rows exported: ${rows.toLocaleString()}${rows < mostRows ? "" : ", the newest"}`);
    });
  const zoom = (...times: number[]) => {
    const [since, until] = times.map((it) => new Date(it).toISOString());
    return link("journal", { ...query, since, until });
  };
  const actions = (
    <span className="row">
      {written(status) !== writtenThen && !search.until && (
        <button type="submit" form="search">
          Show newer
        </button>
      )}
      <button type="button" disabled={task.busy} onClick={download}>
        Export CSV
      </button>
    </span>
  );
  return (
    <>
      {activity.value && <Plots activity={activity.value} linkTo={zoom} />}
      <Section title="Entries" aside={actions}>
        <Failure error={newest.error ?? activity.error ?? task.error} />
        {newest.waiting && <p className="card empty">Searching…</p>}
        {newest.value?.length === 0 && <p className="card empty">Nothing matches in this time.</p>}
        <ul className="card entries">
          {entries.map((entry, index) => (
            <Fragment key={entry.id}>
              {(index === 0 || date(entries[index - 1]?.at ?? 0) !== date(entry.at)) && (
                <li className="date">{date(entry.at)}</li>
              )}
              <EntryRow
                entry={entry}
                href={
                  entry.event ? link("journal", { ...query, event: `${entry.event}` }) : undefined
                }
              />
            </Fragment>
          ))}
        </ul>
        {last?.length === limit && (
          <button type="button" className="more" disabled={task.busy} onClick={showOlder}>
            Show older
          </button>
        )}
      </Section>
    </>
  );
}

export function Journal({ query: { event, ...query } }: { query: Query }) {
  const [searches, setSearches] = useState(0);
  useTop();
  // The same search again leaves the address as it is, but must still ask afresh.
  const search = (wanted: Query) =>
    link("journal", wanted) === link("journal", query)
      ? setSearches(searches + 1)
      : go("journal", wanted);
  return (
    <div className="stack loose">
      <h1 className="unseen">Journal</h1>
      <Filters query={query} onSearch={search} />
      <Results key={`${searches} ${link("journal", query)}`} query={query} />
      {event && (
        <Story
          event={Number(event)}
          linkTo={(other) => link("journal", { ...query, event: `${other}` })}
          onClose={() => go("journal", query)}
        />
      )}
    </div>
  );
}
