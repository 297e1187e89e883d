import { useState } from "react";
import { ask, refusedWith, useAnswer, useTask } from "../api";
import { useLive } from "../live";
import { Dialog } from "../parts/dialog";
import { Failure, Notice } from "../parts/notice";
import type { PackFile, Table, Verdict } from "../protocol";
import { capitalised } from "../words";
import { TomlText } from "./text";
import { Findings } from "./verdict";

interface Props {
  version: string;
  change: Table;
  onSaved: () => void;
  // The pack is no longer at `version`, and the person has been told.
  onConflict: () => void;
  onClose: () => void;
}

const reveal = (element: HTMLElement | null) => element?.scrollIntoView();

// Every change comes through here: it is tried first, and saved only when the person says so.
export function Review({ version, change, onSaved, onConflict, onClose }: Props) {
  const { announce } = useLive();
  // A test that pins the old behaviour has to change in the same step as the rule.
  const [tests, setTests] = useState<Record<string, string>>({});
  const [draft, setDraft] = useState<{ file: string; text: string }>();
  const [refusal, setRefusal] = useState<Verdict>();
  const files = Object.entries(tests).map(([file, text]) => ({ change: "file", file, text }));
  const request = { version, changes: [...files, change] };
  const preview = useAnswer<Verdict>("preview", request);
  const task = useTask();
  const error = task.error ?? preview.error;
  const verdict = preview.waiting || preview.error ? undefined : (refusal ?? preview.value);

  if (refusedWith(error, 409)) {
    return (
      <Dialog
        title="Someone else has changed the rules"
        dismiss="See how they are now"
        onClose={onConflict}
      >
        <Notice tone="warn">
          Your change is not saved, so that it cannot undo theirs by accident. Look at the rules as
          they are now, and then try again.
        </Notice>
      </Dialog>
    );
  }
  const save = () =>
    task.run(async () => {
      const result = await ask<Verdict>("save", request);
      if (!result.saved) return setRefusal(result);
      announce(`Saved and running: ${result.summary}`);
      onSaved();
    });
  const open = (file: string) =>
    task.run(async () =>
      setDraft({ file, text: tests[file] ?? (await ask<PackFile>("file", { file })).text }),
    );
  const retry = ({ file, text }: { file: string; text: string }) => {
    setTests({ ...tests, [file]: text });
    setDraft(undefined);
    setRefusal(undefined);
  };
  const offerFor = (file: string) =>
    file !== change.file &&
    !draft && (
      <button key={file} type="button" onClick={() => open(file)}>
        Change {file} too
      </button>
    );
  const action = draft ? (
    <button type="button" className="primary" onClick={() => retry(draft)}>
      Check again
    </button>
  ) : (
    <button type="button" className="primary" disabled={!verdict?.ok || task.busy} onClick={save}>
      {task.busy ? "Working…" : "Save"}
    </button>
  );
  return (
    <Dialog wide title="Before you save" dismiss="Go back" actions={action} onClose={onClose}>
      <Failure error={error} />
      {draft && (
        <div key={draft.file} ref={reveal} className="stack draft">
          <h3>{draft.file}</h3>
          <TomlText
            label={draft.file}
            value={draft.text}
            onChange={(text) => setDraft({ ...draft, text })}
          />
        </div>
      )}
      {preview.waiting && <p role="status">Checking the change, and running the site’s tests…</p>}
      {verdict && (
        <>
          <p>
            <strong>{capitalised(verdict.summary || "nothing changes")}.</strong>
          </p>
          <Findings verdict={verdict} offerFor={offerFor} />
          {verdict.errors.length > 0 && Object.keys(tests).map(offerFor)}
        </>
      )}
    </Dialog>
  );
}
