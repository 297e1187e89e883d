// What the server sends. docs/control.md describes each member.

export type Json = null | boolean | number | string | Json[] | Table;
export interface Table {
  [name: string]: Json | undefined;
}

export type Mode = "live" | "drill";
export const priorities = ["emergency", "high", "normal", "low"] as const;
export type Priority = (typeof priorities)[number];

export interface Button {
  label: string;
  mode: Mode;
  confirm: string | null;
  urgent: boolean;
}

export interface Session {
  name: string;
  role: "viewer" | "operator" | "editor";
  buttons: Button[];
  edition: string;
  csrf: string;
}

export interface Alarm {
  name: string;
  text: string;
  mode: Mode;
  priority: Priority;
  active: boolean;
  raised_at?: string;
  elapsed_ms?: number;
  raises_in_ms?: number;
  clears_in_ms?: number;
  acknowledged?: boolean;
  acknowledged_at?: string | null;
  by?: Json;
  latched?: boolean;
  inhibited?: boolean;
  out_of_hours?: boolean;
  shelved?: boolean;
}

export interface Shelf {
  alarm: string;
  mode: Mode;
  by: Json;
  ends_in_ms: number;
}

export interface Device {
  type: string;
  online: boolean | null;
  reason: string;
  queued: number;
  pid: number | null;
  restarts: number;
  troubles: Record<string, string>;
}

export interface Progress {
  node: string;
  state: "not armed" | "waiting" | "active" | "failed";
  completion: number;
  count?: number;
  ends_in_ms?: number;
  gate?: Progress;
  children?: Progress[];
}

export interface Pending {
  rule: string;
  mode: Mode;
  action: string;
  state: string;
  attempts?: number;
  due_ms?: number;
}

export interface Status {
  version: string;
  site: string;
  at: string;
  started_at: string;
  timezone: string;
  reloads: number;
  pack_error: boolean;
  store_error: string | null;
  counts: { shed: number };
  counters: Record<"events" | "actions" | "done" | "errors", number>;
  devices: Record<string, Device>;
  points: Record<string, { value: Json; age_ms?: number }>;
  alarms: Alarm[];
  shelves: Shelf[];
  situations: { name: string; mode: Mode; tree: Progress }[];
  pending: Pending[];
  runs: Record<string, number>;
  marks: Mark[];
}

export interface Mark {
  rule: string;
  mode: Mode;
  key: string;
  until: string | null;
}

export interface Entry {
  id: number;
  at: string;
  kind: "event" | "report" | "command" | "action" | "done" | "error" | "note";
  event?: number;
  cause?: number;
  mode?: Mode;
  signal?: string;
  fields?: Table;
  why?: { rule: string; outcome: string; reason?: string; tree?: Progress }[];
  rule?: string;
  device?: string;
  action?: string;
  attempt?: number;
  with?: Table;
  error?: string;
  text?: string;
}

export interface Bucket {
  at: string;
  events: number;
  errors: number;
  alarms: number;
  acks: number;
  mean_ack_ms: number | null;
  longest_ack_ms: number | null;
}

export interface Activity {
  bucket_ms: number;
  buckets: Bucket[];
}

export interface Problem {
  file: string;
  line: number;
  message: string;
}

export interface Item {
  id: string;
  kind: "rule" | "alarm" | "situation";
  file: string;
  line: number;
  enabled: boolean;
  priority: Priority;
  description: string | null;
  words: string[];
  data: Table;
  text: string;
}

export interface Pack {
  version: string;
  in_force: boolean;
  errors: Problem[];
  files: string[];
  undo: { summary: string; by: string | null; at: string } | null;
  lists: { group: string | null; rules: Item[] }[];
  alarms: Item[];
  situations: Item[];
}

export interface Option {
  name: string;
  type: string;
  help: string;
  required?: boolean;
  list?: boolean;
  map?: boolean;
  default?: Json;
  choices?: string[];
  members?: Option[];
}

export interface StageType {
  type: string;
  help: string;
  options: Option[];
}

export interface Forms {
  preconditions: StageType[];
  recency: StageType[];
  stages: { name: string; recency: boolean }[];
  actions: { action: string; device: string | null; help: string; options: Option[] }[];
  attempts: Option[];
  groups: string[];
  priorities: string[];
}

export interface PackFile {
  file: string;
  version: string;
  text: string;
}

export interface Difference {
  change: "added" | "removed";
  at: string;
  rule: string;
  action?: string;
  with?: Table;
  error?: string;
}

export interface Verdict {
  ok: boolean;
  saved: boolean;
  summary: string;
  errors: Problem[];
  tests: { passed: number; failed: { name: string; file: string; differences: string[] }[] } | null;
  edits: { file: string; line: number; removed: string[]; added: string[] }[];
  replay: { inputs: number; since: string | null; count: number; differences: Difference[] } | null;
}
