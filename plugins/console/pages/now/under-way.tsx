import { useLive } from "../live";
import { DrillBadge } from "../parts/badges";
import { ProgressTree } from "../parts/progress";
import { LongList, Section } from "../parts/section";
import type { Pending } from "../protocol";
import { counted, roughly } from "../words";

export function Situations() {
  const { status, ageMs } = useLive();
  if (status.situations.length === 0) return null;
  return (
    <Section title="Situations building up">
      <LongList className="card rows" items={status.situations} first={10}>
        {({ name, mode, tree }, index) => (
          <li key={index}>
            <span className="what">
              <strong>{name}</strong> <DrillBadge mode={mode} />
            </span>
            <progress value={tree.completion} aria-label={name} />
            <span>{Math.round(tree.completion * 100)}%</span>
            <div className="line">
              <ProgressTree node={tree} ageMs={ageMs} />
            </div>
          </li>
        )}
      </LongList>
    </Section>
  );
}

function stateOf({ state, attempts, due_ms }: Pending, ageMs: number) {
  const facts = [
    state,
    attempts && `${counted(attempts, "attempt")} made`,
    typeof due_ms === "number" && `${roughly(due_ms - ageMs)} to go`,
  ];
  return facts.filter(Boolean).join(", ");
}

export function Queue() {
  const { status, ageMs } = useLive();
  if (status.pending.length === 0) return null;
  return (
    <Section title="Actions not yet done">
      <LongList className="card rows" items={status.pending} first={5}>
        {(it, index) => (
          <li key={index}>
            <span className="what">
              <strong>{it.action}</strong> for {it.rule} <DrillBadge mode={it.mode} />
            </span>
            <span className="quiet">{stateOf(it, ageMs)}</span>
          </li>
        )}
      </LongList>
    </Section>
  );
}
