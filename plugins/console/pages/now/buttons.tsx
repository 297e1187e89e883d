import { useState } from "react";
import { ask, useTask } from "../api";
import { useLive } from "../live";
import { Dialog } from "../parts/dialog";
import { Failure } from "../parts/notice";
import type { Button } from "../protocol";

function Confirmation({ button, onClose }: { button: Button; onClose: () => void }) {
  const { announce } = useLive();
  const task = useTask();
  const press = () =>
    task.run(async () => {
      await ask("press", { label: button.label });
      announce(`Sent: ${button.label}`);
      onClose();
    });
  const confirm = (
    <button
      type="button"
      className={button.urgent ? "danger" : "primary"}
      disabled={task.busy}
      // The second half of a double click confirms nothing.
      onClick={(event) => event.detail < 2 && press()}
    >
      {task.busy ? "Sending…" : `Yes, ${button.label}`}
    </button>
  );
  return (
    <Dialog title={`${button.label}?`} actions={confirm} onClose={onClose}>
      {button.confirm && <p>{button.confirm}</p>}
      <p>
        <strong>{button.mode === "drill" ? "This is a drill." : "This is not a drill."}</strong>
      </p>
      <Failure error={task.error}>
        It may not have been sent. Try again, or use another way.
      </Failure>
    </Dialog>
  );
}

export function Buttons() {
  const { buttons } = useLive().session;
  const [chosen, setChosen] = useState<string>();
  const button = buttons.find((it) => it.label === chosen);
  if (buttons.length === 0) return null;
  return (
    <section className="buttons" aria-label="Buttons">
      {buttons.map(({ label, urgent }) => (
        <button
          key={label}
          type="button"
          className={urgent ? "danger" : ""}
          onClick={() => setChosen(label)}
        >
          {label}
        </button>
      ))}
      {button && <Confirmation button={button} onClose={() => setChosen(undefined)} />}
    </section>
  );
}
