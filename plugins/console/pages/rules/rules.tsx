import { useState } from "react";
import { link, type Query, useTop } from "../address";
import { ask, useAnswer, useTask } from "../api";
import { useLive } from "../live";
import { Failure, Notice } from "../parts/notice";
import { LongList, Section } from "../parts/section";
import type { Item, Pack, Table, Verdict } from "../protocol";
import { moment } from "../words";
import { ItemCard } from "./card";
import { FileEditor, ItemEditor, itemsOf } from "./editors";
import { Review } from "./review";
import { Problems } from "./verdict";

function Undo({ pack, onDone }: { pack: Pack; onDone: () => void }) {
  const { announce } = useLive();
  const task = useTask();
  const undo = () =>
    task.run(async () => {
      const result = await ask<Verdict>("undo", { version: pack.version }).finally(onDone);
      if (!result.saved) throw new Error(result.errors.map((it) => it.message).join("; "));
      announce(`Undone: ${pack.undo?.summary}`);
    });
  return (
    <>
      {pack.undo && (
        <div className="card undo">
          <p className="what">
            Last change: <strong>{pack.undo.summary}</strong>{" "}
            <span className="quiet">
              {pack.undo.by && `by ${pack.undo.by}, `}
              {moment(pack.undo.at)}
            </span>
          </p>
          <button type="button" disabled={task.busy} onClick={undo}>
            Undo
          </button>
        </div>
      )}
      <Failure error={task.error}>It was not undone.</Failure>
    </>
  );
}

function sectionsOf(pack: Pack) {
  const lists = pack.lists.filter((it) => it.group !== null);
  const alone = pack.lists.filter((it) => it.group === null).flatMap((it) => it.rules);
  return [
    ...lists.map(({ group, rules }) => ({
      title: `List: ${group}`,
      hint: "From the top, only the first rule that fits runs.",
      items: rules,
      ordered: true,
    })),
    { title: "Rules", hint: "Each runs whatever the others do.", items: alone, ordered: false },
    {
      title: "Alarms",
      hint: "Each lasts until it is dealt with.",
      items: pack.alarms,
      ordered: false,
    },
    {
      title: "Situations",
      hint: "Each looks for a pattern across events.",
      items: pack.situations,
      ordered: false,
    },
  ];
}

function Overview({ pack, refresh }: { pack: Pack; refresh: () => void }) {
  const { session, status } = useLive();
  const [wanted, setWanted] = useState("");
  const [review, setReview] = useState<{ version: string; change: Table }>();
  const editor = session.role === "editor" && pack.errors.length === 0;
  const propose = (change: Table) => setReview({ version: pack.version, change });
  const fits = (it: Item) =>
    [it.id, it.description, ...it.words]
      .join("\n")
      .toLowerCase()
      .includes(wanted.trim().toLowerCase());
  const finish = () => {
    setReview(undefined);
    refresh();
  };
  return (
    <div className="stack loose">
      <h1 className="unseen">Rules</h1>
      <div className="row">
        <input
          type="search"
          className="what"
          aria-label="Find a rule"
          placeholder="Find a rule"
          value={wanted}
          onChange={(event) => setWanted(event.target.value)}
        />
        {editor && (
          <a className="button primary" href={link("rules", { add: "rule" })}>
            Add a rule
          </a>
        )}
      </div>
      {!pack.in_force && (
        <Notice tone="warn">
          These files were changed outside the console, and are not what is running.
        </Notice>
      )}
      <Problems problems={pack.errors} />
      {editor && <Undo pack={pack} onDone={refresh} />}
      {!itemsOf(pack).some(fits) && <p className="card empty">No rules to show.</p>}
      {sectionsOf(pack).map(
        ({ title, hint, items, ordered }) =>
          items.some(fits) && (
            <Section key={title} title={title} aside={<span className="quiet">{hint}</span>}>
              <LongList className="stack" items={items.filter(fits)} first={50}>
                {(item) => (
                  <ItemCard
                    key={item.id}
                    item={item}
                    list={ordered ? items : undefined}
                    onChange={editor ? propose : undefined}
                  />
                )}
              </LongList>
            </Section>
          ),
      )}
      {editor && (
        <Section
          title="Files"
          aside={
            <span className="quiet">Hours, rotas, look-ups and tests are edited as text.</span>
          }
        >
          <div className="row">
            {pack.files.map((file) => (
              <a key={file} className="button" href={link("rules", { file })}>
                {file}
              </a>
            ))}
          </div>
        </Section>
      )}
      <small>Runs are counted from when belfry started, {moment(status.started_at)}.</small>
      {review && (
        <Review
          {...review}
          onSaved={finish}
          onConflict={finish}
          onClose={() => setReview(undefined)}
        />
      )}
    </div>
  );
}

function View({ query }: { query: Query }) {
  const { session, status } = useLive();
  const [refreshes, setRefreshes] = useState(0);
  useTop();
  const editing = query.edit ?? query.add ?? query.file;
  // An edit keeps the pack that it began from.
  const generation = editing ? [] : [status.started_at, status.reloads, refreshes];
  const { value: pack, error } = useAnswer<Pack>("rules", {}, generation);
  if (editing && session.role !== "editor")
    return <Notice tone="bad">Only an editor may change the rules.</Notice>;
  if (!pack)
    return error ? <Failure error={error} /> : <p className="card empty">Reading the rules…</p>;
  if (query.file) return <FileEditor file={query.file} />;
  if (query.add) return <ItemEditor version={pack.version} />;
  if (query.edit) {
    const item = itemsOf(pack).find((it) => it.id === query.edit);
    return item ? (
      <ItemEditor version={pack.version} item={item} />
    ) : (
      <Notice tone="bad">There is no rule named {query.edit}.</Notice>
    );
  }
  return (
    <>
      <Failure error={error} />
      <Overview pack={pack} refresh={() => setRefreshes((count) => count + 1)} />
    </>
  );
}

export const Rules = ({ query }: { query: Query }) => (
  <View key={link("rules", query)} query={query} />
);
