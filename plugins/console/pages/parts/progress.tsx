import type { Progress } from "../protocol";
import { roughly } from "../words";

const states = { "not armed": "not yet", waiting: "waiting", active: "seen", failed: "failed" };

// How far each step of a situation has come.
export function ProgressTree(props: { node: Progress; ageMs?: number; gate?: boolean }) {
  const { node, ageMs = 0 } = props;
  const facts = [
    states[node.state],
    node.count !== undefined && `${node.count} so far`,
    node.ends_in_ms !== undefined && `${roughly(node.ends_in_ms - ageMs)} left`,
  ];
  return (
    <div className="step">
      <p>
        {props.gate && "while "}
        {node.node} <span className="quiet">· {facts.filter(Boolean).join(", ")}</span>
      </p>
      {node.gate && <ProgressTree node={node.gate} ageMs={ageMs} gate />}
      {node.children?.map((child, index) => (
        <ProgressTree key={index} node={child} ageMs={ageMs} />
      ))}
    </div>
  );
}
