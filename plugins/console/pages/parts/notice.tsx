import { Component, type ReactNode } from "react";
import { capitalised } from "../words";

export function Notice(props: { tone: "good" | "warn" | "bad"; children: ReactNode }) {
  return (
    <div className={`notice ${props.tone}`} role={props.tone === "bad" ? "alert" : undefined}>
      {props.children}
    </div>
  );
}

export function Failure({ error, children }: { error: unknown; children?: ReactNode }) {
  if (!(error instanceof Error)) return null;
  return (
    <Notice tone="bad">
      {children} {capitalised(error.message)}
    </Notice>
  );
}

// Keeps a fault in one page from blanking the tabs and their count of alarms.
export class Guarded extends Component<{ children: ReactNode }, { error?: unknown }> {
  state: { error?: unknown } = {};

  static getDerivedStateFromError = (error: unknown) => ({ error });

  render() {
    if (!this.state.error) return this.props.children;
    return <Failure error={this.state.error}>This page cannot be shown. Reload it.</Failure>;
  }
}
