// What belfry found when it tried a change.
import type { ReactNode } from "react";
import { Notice } from "../parts/notice";
import { LongList } from "../parts/section";
import type { Problem, Verdict } from "../protocol";
import { capitalised, counted, listed, moment } from "../words";

export function Problems({ problems }: { problems: Problem[] }) {
  return problems.map(({ file, line, message }, index) => (
    <Notice key={index} tone="bad">
      {capitalised(message)}{" "}
      <span className="quiet">{file && `(${file}${line ? `, line ${line}` : ""})`}</span>
    </Notice>
  ));
}

function Replay({ replay }: { replay: NonNullable<Verdict["replay"]> }) {
  if (!replay.since || replay.inputs === 0) return <p>The journal has nothing yet to try it on.</p>;
  const history = `what has happened since ${moment(replay.since)}`;
  if (replay.count === 0) return <p>Tried on {history}, it would have made no difference.</p>;
  return (
    <>
      <p>
        Tried on {history}, it would have made{" "}
        <strong>{counted(replay.count, "difference")}</strong>:
      </p>
      <LongList className="card rows" items={[...replay.differences].reverse()} first={5}>
        {(it, index) => (
          <li key={index}>
            <span className={it.change === "added" ? "badge good" : "badge bad"}>
              {it.change === "added" ? "+ Would happen" : "− Would not happen"}
            </span>
            <span className="what">
              <strong>{it.action ?? "A problem"}</strong> for {it.rule}
            </span>
            <small>{moment(it.at)}</small>
            <span className="line quiet">{it.error ?? listed(it.with)}</span>
          </li>
        )}
      </LongList>
    </>
  );
}

export function Findings(props: { verdict: Verdict; offerFor: (file: string) => ReactNode }) {
  const { ok, errors, tests, replay, edits } = props.verdict;
  const failed = tests?.failed ?? [];
  return (
    <>
      {ok && (
        <Notice tone="good">
          ✓ No errors.{" "}
          {tests?.passed ? `${counted(tests.passed, "test")} passed.` : "The site has no tests."}
        </Notice>
      )}
      <Problems problems={errors} />
      {failed.length > 0 && (
        <Notice tone="bad">
          <p>
            <strong>This cannot be saved, as {counted(failed.length, "test")} would fail.</strong>{" "}
            The site’s tests say how it must behave. If it is meant to behave differently now,
            change them too.
          </p>
          {failed.map(({ name, differences }, index) => (
            <details key={index}>
              <summary>{capitalised(name)}</summary>
              <pre>{differences.join("\n")}</pre>
            </details>
          ))}
          <div className="row">{[...new Set(failed.map((it) => it.file))].map(props.offerFor)}</div>
        </Notice>
      )}
      {replay && <Replay replay={replay} />}
      {edits.length > 0 && (
        <details>
          <summary>The lines that change</summary>
          {edits.map(({ file, line, removed, added }, index) => (
            <pre key={index} className="diff">
              <span className="quiet">
                {file}, line {line}
              </span>
              {removed.length > 0 && <del>{removed.map((it) => `− ${it}`).join("\n")}</del>}
              {added.length > 0 && <ins>{added.map((it) => `+ ${it}`).join("\n")}</ins>}
            </pre>
          ))}
        </details>
      )}
    </>
  );
}
