import type { Entry, Table } from "../protocol";
import { listed, patternOf, textOf } from "../words";

export const kinds: Record<Entry["kind"], string> = {
  event: "Event",
  report: "Reading",
  command: "Person",
  action: "Attempt",
  done: "Done",
  error: "Problem",
  note: "Note",
};

function deedOf(command: Table) {
  if (command.ack) return `acknowledged ${patternOf(command.ack)}`;
  if (command.for === "0s") return `unshelved ${patternOf(command.shelve)}`;
  if (command.shelve) return `shelved ${patternOf(command.shelve)} for ${textOf(command.for)}`;
  if (command.emit) return `raised ${textOf(command.emit)}`;
  if (command.reload) return "reloaded the rules";
  if (command.undo) return `undid: ${textOf(command.undo)}`;
  return command.save ? textOf(command.save) : listed(command);
}

// An entry as a headline, and the detail that goes under it.
export function describe(entry: Entry): { what: string; detail: string } {
  const source = entry.rule ?? entry.device;
  const attempt = (entry.attempt ?? 1) > 1 ? `, attempt ${entry.attempt}` : "";
  switch (entry.kind) {
    case "event":
    case "report":
      return { what: entry.signal ?? "", detail: listed(entry.fields) };
    case "command":
      return {
        what: `${textOf(entry.with?.by ?? "Someone")} ${deedOf(entry.with ?? {})}`,
        detail: "",
      };
    case "action":
    case "done":
      return { what: `${entry.action} for ${source}${attempt}`, detail: listed(entry.with) };
    default:
      return { what: entry.error ?? entry.text ?? "", detail: source ?? "" };
  }
}
