// Between what a pack holds and what a person types into a field.
import type { Json, Option, Table } from "../protocol";
import { textOf } from "../words";

export type Held = Json | undefined;

export const isTable = (value: Held): value is Table =>
  typeof value === "object" && value !== null && !Array.isArray(value);

// A pack may give one thing where a list could stand.
export const listOf = (value: Held): Json[] =>
  Array.isArray(value) ? value : value === undefined || value === null ? [] : [value];

export const oneOrList = (items: Json[]): Held => (items.length > 1 ? items : items[0]);

function parsed(text: string): Held {
  try {
    return JSON.parse(text) as Json;
  } catch {
    return undefined;
  }
}

function readOne(text: string, type: string): Json {
  const json = parsed(text);
  if (type === "integer" || type === "number") return typeof json === "number" ? json : text;
  if (type === "trigger") return isTable(json) ? json : text;
  return type === "any" ? (json ?? text) : text;
}

// Text that would be read back as something else, such as "21", is shown in quotes.
const showOne = (value: Json, type: string) =>
  type === "any" && typeof value === "string" && parsed(value) !== undefined
    ? JSON.stringify(value)
    : textOf(value);

export const takesLines = (option: Option) => option.list === true || option.name === "to";

export function show(value: Held, option: Option) {
  const items = takesLines(option) ? listOf(value) : value === undefined ? [] : [value];
  return items.map((it) => showOne(it, option.type)).join("\n");
}

export function read(text: string, option: Option): Held {
  if (!takesLines(option)) return text === "" ? undefined : readOne(text, option.type);
  const lines = text.split("\n").map((it) => it.trim());
  return oneOrList(lines.filter(Boolean).map((it) => readOne(it, option.type)));
}
