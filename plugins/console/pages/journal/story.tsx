import { useAnswer } from "../api";
import { useLive } from "../live";
import { DrillBadge } from "../parts/badges";
import { Dialog } from "../parts/dialog";
import { Failure } from "../parts/notice";
import { ProgressTree } from "../parts/progress";
import { LongList } from "../parts/section";
import type { Entry } from "../protocol";
import { capitalised, date, exactClock, listed } from "../words";
import { EntryRow } from "./entries";

const acted = ["ran", "detected", "raise met", "clear met"];

function Reasons({ why = [] }: { why: Entry["why"] }) {
  if (why.length === 0) return <p className="quiet">No rule listens for this signal.</p>;
  return (
    <ul className="card rows">
      {why.map(({ rule, outcome, reason, tree }, index) => (
        <li key={index}>
          <strong className="what">{rule}</strong>
          <span className={acted.includes(outcome) ? "badge good" : "badge"}>
            {capitalised(outcome)}
          </span>
          {reason && <span className="line quiet">{capitalised(reason)}</span>}
          {tree && (
            <div className="line">
              <ProgressTree node={tree} />
            </div>
          )}
        </li>
      ))}
    </ul>
  );
}

// One event: why each rule ran or did not, and all that came of it.
export function Story(props: {
  event: number;
  linkTo: (event: number) => string;
  onClose: () => void;
}) {
  const { counters } = useLive().status;
  const attempts = counters.actions + counters.done + counters.errors;
  const story = useAnswer<Entry[]>("explain", { event: props.event }, attempts);
  const [first, ...rest] = story.value ?? [];
  return (
    <Dialog wide title={first?.signal ?? "Event"} dismiss="Close" onClose={props.onClose}>
      <Failure error={story.error} />
      {story.value?.length === 0 && <p>This event is no longer in the journal.</p>}
      {first && (
        <>
          <p className="row">
            {date(first.at)}, {exactClock(first.at)} <DrillBadge mode={first.mode} />{" "}
            {first.cause && <a href={props.linkTo(first.cause)}>What caused this?</a>}
          </p>
          {listed(first.fields) && <p className="quiet">{listed(first.fields)}</p>}
          <h3>Why</h3>
          <Reasons why={first.why} />
          <h3>What came of it</h3>
          {rest.length === 0 && <p className="quiet">Nothing.</p>}
          <LongList className="card entries" items={rest} first={100}>
            {(entry) => (
              <EntryRow
                key={entry.id}
                entry={entry}
                href={entry.kind === "event" && entry.event ? props.linkTo(entry.event) : undefined}
              />
            )}
          </LongList>
        </>
      )}
    </Dialog>
  );
}
