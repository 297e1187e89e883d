import type { Mode, Priority } from "../protocol";
import { capitalised } from "../words";

// Each priority has a shape and a word as well as a colour.
const shapes: Record<Priority, string> = {
  emergency: "M8 0l2 4.5L15 4l-3 4 3 4-5-.5L8 16l-2-4.5L1 12l3-4-3-4 5 .5z",
  high: "M8 0l8 15H0z",
  normal: "M8 0l8 8-8 8-8-8z",
  low: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2z",
};

export function PriorityBadge({ priority }: { priority: Priority }) {
  return (
    <span className={`badge priority ${priority}`}>
      <svg viewBox="0 0 16 16" aria-hidden="true">
        <path d={shapes[priority]} />
      </svg>
      {capitalised(priority)}
    </span>
  );
}

export function DrillBadge({ mode }: { mode?: Mode }) {
  return mode === "drill" ? <span className="badge drill">Drill</span> : null;
}
