import { useAnswer } from "../api";
import type { Entry, Forms, Json, Option, StageType, Table } from "../protocol";
import { textOf } from "../words";
import { type Editing, Field, Fields, Ordered } from "./fields";
import { type Held, isTable, listOf, oneOrList } from "./values";

const text = (name: string, help: string, more: Partial<Option> = {}): Option => ({
  name,
  type: "text",
  help,
  ...more,
});

const condition = text("if", "An expression, such as value > 80 or door == 'north'");

// What stays when another type or action is chosen.
const keep = (table: Table, options: Option[]): Table =>
  Object.fromEntries(options.map(({ name }) => [name, table[name]]));

function Picker(props: Editing<string> & { label: string; choices: [string, string][] }) {
  const known = props.choices.some(([value]) => value === props.value);
  return (
    <label className="field">
      {props.label}
      <select value={props.value} onChange={(event) => props.onChange(event.target.value)}>
        {!known && <option value={props.value}>{props.value}</option>}
        {props.choices.map(([value, words]) => (
          <option key={value} value={value}>
            {words}
          </option>
        ))}
      </select>
    </label>
  );
}

// A stage is the name of one of the pack's, or a table with a type.
function Stage(
  props: Editing & { label: string; none: string; types: StageType[]; named: string[] },
) {
  const { value, onChange, types } = props;
  const table = isTable(value) ? value : {};
  const choose = (choice: string) => {
    const type = types.find((it) => `type ${it.type}` === choice);
    onChange(type ? { type: type.type, ...keep(table, type.options) } : choice || undefined);
  };
  return (
    <>
      <Picker
        label={props.label}
        value={isTable(value) ? `type ${textOf(value.type)}` : textOf(value)}
        onChange={choose}
        choices={[
          ["", props.none],
          ...props.named.map((name): [string, string] => [name, `The site’s “${name}”`]),
          ...types.map((it): [string, string] => [`type ${it.type}`, `${it.type}: ${it.help}`]),
        ]}
      />
      <Fields
        options={types.find((it) => it.type === table.type)?.options ?? []}
        value={table}
        onChange={onChange}
      />
    </>
  );
}

function Action({ forms, value, onChange }: Editing<Table> & { forms: Forms }) {
  const kindOf = (name: Held) => forms.actions.find((it) => it.action === name);
  const attemptsOf = (name: Held) => (kindOf(name)?.device ? forms.attempts : []);
  const choose = (action: string) =>
    onChange({
      action,
      ...keep(value, [...(kindOf(action)?.options ?? []), ...attemptsOf(action), condition]),
    });
  const attempts = attemptsOf(value.action);
  const extras = [condition, ...attempts];
  return (
    <>
      <Picker
        label="Kind"
        value={textOf(value.action)}
        onChange={choose}
        choices={forms.actions.map((it) => [it.action, `${it.action}: ${it.help}`])}
      />
      <Fields options={kindOf(value.action)?.options ?? []} value={value} onChange={onChange} />
      <details>
        <summary>
          {attempts.length > 0 ? "Condition, retries and fallback" : "Condition"}
          {extras.some(({ name }) => value[name] !== undefined) && " (in use)"}
        </summary>
        <div className="stack">
          <Fields
            options={extras.filter((it) => it.name !== "fallback")}
            value={value}
            onChange={onChange}
          />
          {attempts.length > 0 && (
            <Actions
              noun="fallback"
              forms={forms}
              value={value.fallback}
              onChange={(fallback) => onChange({ ...value, fallback })}
            />
          )}
        </div>
      </details>
    </>
  );
}

function Actions({ noun, forms, value, onChange }: Editing & { noun: string; forms: Forms }) {
  const change = (list: Json[]) => onChange(list.length > 0 ? list : undefined);
  return (
    <Ordered noun={noun} value={listOf(value)} onChange={change} fresh={{ action: "log" }}>
      {(item, changeItem) => (
        <Action forms={forms} value={isTable(item) ? item : {}} onChange={changeItem} />
      )}
    </Ordered>
  );
}

export function RuleForm({ forms, value, onChange }: Editing<Table> & { forms: Forms }) {
  const recent = useAnswer<Entry[]>("log", { kind: "event", limit: 200 }).value ?? [];
  const signals = [...new Set(recent.map((it) => it.signal ?? ""))].sort();
  const member = (name: string) => ({
    value: value[name],
    onChange: (it: Held) => onChange({ ...value, [name]: it }),
  });
  const stages = (recency: boolean) =>
    forms.stages.filter((it) => it.recency === recency).map((it) => it.name);
  const patterns = listOf(value.on);
  return (
    <>
      <fieldset className="card fields">
        <legend>Name</legend>
        <Field
          label="Short name"
          option={text("id", "As the journal will show it, such as door-at-night", {
            required: true,
          })}
          {...member("id")}
        />
        <Field
          option={text("description", "What it is for, in your own words")}
          {...member("description")}
        />
        <Field
          option={text("priority", "Higher ones go first", {
            choices: forms.priorities,
            default: "normal",
          })}
          {...member("priority")}
        />
        <Field
          label="List"
          option={text("group", "Of the rules in one list, only the first that fits runs")}
          suggestions={forms.groups}
          {...member("group")}
        />
      </fieldset>
      <fieldset className="card stack">
        <legend>When</legend>
        {[...patterns, undefined].map((pattern, index) => (
          <Field
            key={index}
            label={index === 0 ? "Signal" : "Or this signal"}
            option={text(
              "on",
              index === 0
                ? "Such as doors/north. In doors/{door}, {door} stands for any door."
                : "",
              { required: index === 0 },
            )}
            suggestions={signals}
            value={pattern}
            onChange={(it) =>
              member("on").onChange(
                oneOrList([
                  ...patterns.slice(0, index),
                  ...listOf(it),
                  ...patterns.slice(index + 1),
                ]),
              )
            }
          />
        ))}
        <Field label="Only if" option={condition} {...member("if")} />
        <Ordered
          noun="precondition"
          value={listOf(value.require)}
          onChange={(list) => member("require").onChange(oneOrList(list))}
          fresh={stages(false)[0] ?? { type: "schedule" }}
        >
          {(item, change) => (
            <Stage
              label="Kind"
              none=""
              types={forms.preconditions}
              named={stages(false)}
              value={item}
              onChange={(it) => change(it ?? "")}
            />
          )}
        </Ordered>
      </fieldset>
      <fieldset className="card stack">
        <legend>How often</legend>
        <small>A run can leave a mark, which holds the rule back for as long as it lasts.</small>
        <Stage
          label="Recency"
          none="Every time"
          types={forms.recency}
          named={stages(true)}
          {...member("recency")}
        />
      </fieldset>
      <fieldset className="card stack">
        <legend>What to do</legend>
        <Actions noun="action" forms={forms} {...member("do")} />
      </fieldset>
    </>
  );
}
