// Fields that are made from the options which plugins declare.
import { type ReactNode, useId, useState } from "react";
import type { Json, Option, Table } from "../protocol";
import { capitalised, textOf } from "../words";
import { type Held, isTable, listOf, read, show, takesLines } from "./values";

const examples: Record<string, string> = { duration: "5m", time: "07:30", days: "mon-fri" };

export interface Editing<Value = Held> {
  value: Value;
  onChange: (value: Value) => void;
}

type Props = Editing & { option: Option; label?: string; suggestions?: string[] };
type ControlProps = Props & { id: string };

function Typed({ option, value, onChange, suggestions, id }: ControlProps) {
  // What is typed may say more than its value does, such as the new line at the end of a list.
  const [typed, setTyped] = useState("");
  const stillHolds = JSON.stringify(read(typed, option)) === JSON.stringify(value);
  const text = stillHolds ? typed : show(value, option);
  const example = examples[option.type] && `such as ${examples[option.type]}`;
  const common = {
    id,
    value: text,
    placeholder: textOf(option.default ?? example),
    autoCapitalize: "none",
    "aria-required": option.required,
    "aria-describedby": `${id}-help`,
    onChange: (event: { target: { value: string } }) => {
      setTyped(event.target.value);
      onChange(read(event.target.value, option));
    },
  };
  if (takesLines(option) || text.includes("\n")) {
    return <textarea {...common} rows={text.split("\n").length} />;
  }
  return (
    <>
      <input {...common} list={suggestions && `${id}-list`} />
      <datalist id={`${id}-list`}>
        {suggestions?.map((it) => (
          <option key={it} value={it} />
        ))}
      </datalist>
    </>
  );
}

function Chosen({ option, value, onChange, id, choices }: ControlProps & { choices: Json[] }) {
  const words = (it: Json) => (typeof it === "boolean" ? (it ? "yes" : "no") : textOf(it));
  const all = value === undefined || choices.includes(value) ? choices : [...choices, value];
  const usual = option.default ?? undefined;
  return (
    <select
      id={id}
      aria-describedby={`${id}-help`}
      value={value === undefined ? -1 : all.indexOf(value)}
      onChange={(event) => onChange(all[Number(event.target.value)])}
    >
      <option value={-1}>{usual === undefined ? "" : `${words(usual)} (the default)`}</option>
      {all.map((it, index) => (
        <option key={index} value={index}>
          {words(it)}
        </option>
      ))}
    </select>
  );
}

function Named({ option, value, onChange }: Props) {
  const [name, setName] = useState("");
  const table = isTable(value) ? value : {};
  const options = Object.keys(table).map((name) => ({
    ...option,
    name,
    help: "",
    map: false,
    required: false,
  }));
  const add = () => {
    onChange({ ...table, [name.trim()]: table[name.trim()] });
    setName("");
  };
  return (
    <>
      <Fields options={options} value={table} onChange={onChange} asWritten />
      <div className="row">
        <input
          aria-label={`A new name in ${option.name}`}
          placeholder="New name"
          value={name}
          onChange={(event) => setName(event.target.value)}
        />
        <button type="button" disabled={!name.trim()} onClick={add}>
          Add
        </button>
      </div>
    </>
  );
}

export function Field(props: Props) {
  const { option, value, onChange } = props;
  const id = useId();
  const label = props.label ?? capitalised(option.name.replace(/_/g, " "));
  if ((option.map || option.type === "table") && typeof value !== "string") {
    const members = (it: Held, change: (table: Table) => void) => (
      <Fields options={option.members ?? []} value={isTable(it) ? it : {}} onChange={change} />
    );
    return (
      <fieldset className="inner stack">
        <legend>{label}</legend>
        <small>{option.help}</small>
        {option.map && <Named {...props} />}
        {!option.map && !option.list && members(value, onChange)}
        {!option.map && option.list && (
          <Ordered noun="item" value={listOf(value)} onChange={onChange} fresh={{}}>
            {members}
          </Ordered>
        )}
      </fieldset>
    );
  }
  const choices = option.type === "boolean" ? [true, false] : (option.choices ?? []);
  return (
    <div className="field">
      <label htmlFor={id} className={option.required ? "required" : ""}>
        {label}
      </label>
      {choices.length > 0 && !option.list ? (
        <Chosen {...props} id={id} choices={choices} />
      ) : (
        <Typed {...props} id={id} />
      )}
      <small id={`${id}-help`}>
        {option.help}
        {takesLines(option) && " (one to a line)"}
      </small>
    </div>
  );
}

// Members of the table that no option declares stay as they are.
export function Fields(props: Editing<Table> & { options: Option[]; asWritten?: boolean }) {
  return (
    <div className="fields">
      {props.options.map((option) => (
        <Field
          key={option.name}
          option={option}
          label={props.asWritten ? option.name : undefined}
          value={props.value[option.name]}
          onChange={(it) => props.onChange({ ...props.value, [option.name]: it })}
        />
      ))}
    </div>
  );
}

export function Ordered(
  props: Editing<Json[]> & {
    noun: string;
    fresh: Json;
    children: (item: Json, onChange: (item: Json) => void) => ReactNode;
  },
) {
  const { noun, value, onChange } = props;
  const splice = (index: number, count: number, ...items: Json[]) =>
    onChange([...value.slice(0, index), ...items, ...value.slice(index + count)]);
  return (
    <>
      {value.map((item, index) => (
        <fieldset key={index} className="inner stack">
          <legend>
            {capitalised(noun)} {index + 1}
          </legend>
          {props.children(item, (it) => splice(index, 1, it))}
          <div className="row end">
            {index > 0 && (
              <button
                type="button"
                onClick={() => splice(index - 1, 2, item, value[index - 1] ?? null)}
              >
                Move up
              </button>
            )}
            <button type="button" onClick={() => splice(index, 1)}>
              Remove
            </button>
          </div>
        </fieldset>
      ))}
      <button type="button" className="add" onClick={() => splice(value.length, 0, props.fresh)}>
        Add {/^[aeiou]/.test(noun) ? "an" : "a"} {noun}
      </button>
    </>
  );
}
