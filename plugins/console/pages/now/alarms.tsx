import { useState } from "react";
import { ask, useTask } from "../api";
import { useLive } from "../live";
import { DrillBadge, PriorityBadge } from "../parts/badges";
import { Dialog } from "../parts/dialog";
import { Failure, Notice } from "../parts/notice";
import { LongList, Section } from "../parts/section";
import { type Alarm, priorities, type Shelf } from "../protocol";
import { clock, patternOf, roughly, textOf } from "../words";

const longestList = 1000;
const shelfLengths = { "15m": "15 minutes", "1h": "1 hour", "8h": "8 hours", "1d": "1 day" };

export const needsAnswer = (alarm: Alarm) =>
  alarm.active && !alarm.acknowledged && !alarm.shelved && !alarm.inhibited && !alarm.out_of_hours;

export const headline = ({ mode, text }: Alarm) => (mode === "drill" ? `Drill: ${text}` : text);

const rank = (alarm: Alarm) => [
  Number(!alarm.active || alarm.shelved === true),
  Number(alarm.mode === "drill"),
  priorities.indexOf(alarm.priority),
  Number(!needsAnswer(alarm)),
  -(alarm.elapsed_ms ?? 0),
];

function byUrgency(left: Alarm, right: Alarm) {
  const theirs = rank(right);
  const differences = rank(left).map((mine, index) => mine - (theirs[index] ?? 0));
  return differences.find(Boolean) ?? 0;
}

function factsOf(alarm: Alarm, ageMs: number) {
  if (!alarm.raised_at) {
    return `Becomes an alarm in ${roughly((alarm.raises_in_ms ?? 0) - ageMs)}, if it lasts`;
  }
  const facts = [
    `Since ${clock(alarm.raised_at)}`,
    roughly((alarm.elapsed_ms ?? 0) + ageMs),
    alarm.shelved && "shelved",
    alarm.latched && "back to normal",
    alarm.inhibited && "quiet because of another alarm",
    alarm.out_of_hours && "quiet out of hours",
    alarm.clears_in_ms !== undefined && `ends in ${roughly(alarm.clears_in_ms - ageMs)}`,
  ];
  return facts.filter(Boolean).join(" · ");
}

function ShelveDialog({ alarm, onClose }: { alarm: Alarm; onClose: () => void }) {
  const { announce } = useLive();
  const task = useTask();
  const shelve = (length: string, words: string) =>
    task.run(async () => {
      await ask("shelve", { alarm: alarm.name, mode: alarm.mode, for: length });
      announce(`Shelved for ${words}: ${headline(alarm)}`);
      onClose();
    });
  return (
    <Dialog title={`Shelve “${headline(alarm)}”`} onClose={onClose}>
      <p>While it is shelved, this alarm alerts nobody, even if it happens again. For how long?</p>
      <div className="choices">
        {Object.entries(shelfLengths).map(([length, words]) => (
          <button
            key={length}
            type="button"
            disabled={task.busy}
            onClick={() => shelve(length, words)}
          >
            {words}
          </button>
        ))}
      </div>
      <Failure error={task.error} />
    </Dialog>
  );
}

function AlarmCard({ alarm }: { alarm: Alarm }) {
  const { session, ageMs, announce } = useLive();
  const [shelving, setShelving] = useState(false);
  const task = useTask();
  const acknowledge = () =>
    task.run(async () => {
      await ask("ack", { alarm: alarm.name, mode: alarm.mode });
      announce(`Acknowledged: ${headline(alarm)}`);
    });
  const look = needsAnswer(alarm) ? "unanswered" : alarm.active && !alarm.shelved ? "" : "dormant";
  return (
    <li className={`card alarm ${alarm.priority} ${look}`}>
      <div className="what">
        <h3>{headline(alarm)}</h3>
        <p className="row">
          <PriorityBadge priority={alarm.priority} />
          <DrillBadge mode={alarm.mode} />
          <span className="quiet">{factsOf(alarm, ageMs)}</span>
        </p>
        {alarm.acknowledged && (
          <p className="answered">
            ✓ Acknowledged{alarm.by ? ` by ${textOf(alarm.by)}` : ""}
            {alarm.acknowledged_at && ` at ${clock(alarm.acknowledged_at)}`}
          </p>
        )}
      </div>
      {session.role !== "viewer" && alarm.active && (
        <div className="row">
          {!alarm.acknowledged && (
            <button
              type="button"
              className="primary"
              aria-label={`Acknowledge ${headline(alarm)}`}
              disabled={task.busy}
              // The second half of a double click would land on the alarm that moved up.
              onClick={(event) => event.detail < 2 && acknowledge()}
            >
              Acknowledge
            </button>
          )}
          {!alarm.shelved && (
            <button
              type="button"
              aria-label={`Shelve ${headline(alarm)}`}
              onClick={() => setShelving(true)}
            >
              Shelve
            </button>
          )}
        </div>
      )}
      <Failure error={task.error}>It may not be acknowledged.</Failure>
      {shelving && <ShelveDialog alarm={alarm} onClose={() => setShelving(false)} />}
    </li>
  );
}

export function Alarms() {
  const { status, lost } = useLive();
  const waiting = status.alarms.filter(needsAnswer).length;
  return (
    <Section title="Alarms" aside={waiting > 0 && <strong>{waiting} to answer</strong>}>
      {status.alarms.length === 0 && (
        <p className={lost ? "card empty" : "card empty calm"}>
          {lost ? "Not known" : "✓ No alarms"}
        </p>
      )}
      {status.alarms.length >= longestList && (
        <Notice tone="warn">Only the 1,000 with the highest priority are listed.</Notice>
      )}
      <LongList className="stack" items={[...status.alarms].sort(byUrgency)} first={100}>
        {(alarm) => <AlarmCard key={`${alarm.mode} ${alarm.name}`} alarm={alarm} />}
      </LongList>
    </Section>
  );
}

function ShelfRow({ shelf }: { shelf: Shelf }) {
  const { session, ageMs } = useLive();
  const task = useTask();
  const end = () => task.run(() => ask("unshelve", { alarm: shelf.alarm, mode: shelf.mode }));
  return (
    <li>
      <span className="what">
        <strong>{patternOf(shelf.alarm)}</strong> <DrillBadge mode={shelf.mode} />{" "}
        <span className="quiet">
          for {roughly(shelf.ends_in_ms - ageMs)} more{shelf.by ? `, by ${textOf(shelf.by)}` : ""}
        </span>
      </span>
      {session.role !== "viewer" && (
        <button type="button" aria-label={`Unshelve ${shelf.alarm}`} onClick={end}>
          Unshelve
        </button>
      )}
      <Failure error={task.error} />
    </li>
  );
}

export function Shelves() {
  const { shelves } = useLive().status;
  if (shelves.length === 0) return null;
  return (
    <Section title="Shelved">
      <LongList className="card rows" items={shelves} first={10}>
        {(shelf) => <ShelfRow key={`${shelf.mode} ${shelf.alarm}`} shelf={shelf} />}
      </LongList>
    </Section>
  );
}
