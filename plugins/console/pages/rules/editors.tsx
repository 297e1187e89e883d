import { type ReactNode, useState } from "react";
import { go, link, useUnsaved } from "../address";
import { ask, useAnswer, useTask } from "../api";
import { Failure, Notice } from "../parts/notice";
import type { Forms, Item, Pack, PackFile, Table } from "../protocol";
import { RuleForm } from "./form";
import { Review } from "./review";
import { TomlText } from "./text";

export const itemsOf = (pack: Pack) => [
  ...pack.lists.flatMap((it) => it.rules),
  ...pack.alarms,
  ...pack.situations,
];

// The text that an edit began from, and the version of the pack then.
interface Base {
  version: string;
  text?: string;
}

function Editor(props: {
  title: string;
  base: Base;
  fetchBase: () => Promise<Base>;
  change: Table;
  changed: boolean;
  deletion?: Table;
  children: ReactNode;
}) {
  const [first] = useState(props.base);
  const [base, setBase] = useState(props.base);
  const [reviewed, setReviewed] = useState<Table>();
  const task = useTask();
  useUnsaved(props.changed);
  const catchUp = () => {
    setReviewed(undefined);
    scrollTo(0, 0);
    void task.run(async () => setBase(await props.fetchBase()));
  };
  return (
    <div className="stack editor">
      <h1>{props.title}</h1>
      <Failure error={task.error} />
      {base !== first && base.text === first.text && (
        <Notice tone="good">
          The other change was somewhere else, so you can go on with yours.
        </Notice>
      )}
      {base.text !== first.text && (
        <Notice tone="warn">
          <p>Someone else has changed this too. If you save, yours takes the place of theirs:</p>
          <pre>{base.text ?? "(deleted)"}</pre>
        </Notice>
      )}
      {props.children}
      <div className="row end finish">
        {props.deletion && (
          <button type="button" className="delete" onClick={() => setReviewed(props.deletion)}>
            Delete
          </button>
        )}
        <a className="button" href={link("rules")}>
          Cancel
        </a>
        <button
          type="button"
          className="primary"
          disabled={!props.changed}
          onClick={() => setReviewed(props.change)}
        >
          Check and save
        </button>
      </div>
      {reviewed && (
        <Review
          version={base.version}
          change={reviewed}
          onSaved={() => go("rules")}
          onConflict={catchUp}
          onClose={() => setReviewed(undefined)}
        />
      )}
    </div>
  );
}

const blank = {
  data: { do: [{ action: "log" }] },
  text: '[[rule]]\nid = ""\non = ""\ndo = [{ action = "log", text = "" }]\n',
};

// An item's text begins with the comments above its header.
const firstLineOf = ({ line, text }: Item) =>
  line - text.split("\n").findIndex((it) => it.trim().startsWith("[["));

// With no item, it adds one.
export function ItemEditor(props: { version: string; item?: Item }) {
  const [item] = useState(props.item);
  const start = item ?? blank;
  const hasForm = (item?.kind ?? "rule") === "rule";
  const forms = useAnswer<Forms>("forms", {});
  const [asText, setAsText] = useState(!hasForm);
  const [data, setData] = useState<Table>(start.data);
  const [text, setText] = useState(start.text);
  const changed = asText
    ? text !== start.text
    : JSON.stringify(data) !== JSON.stringify(start.data);
  const fetchBase = async () => {
    const pack = await ask<Pack>("rules");
    return { version: pack.version, text: itemsOf(pack).find((it) => it.id === item?.id)?.text };
  };
  const switchOver = () => {
    if (changed && !confirm("What you have changed here will be lost. Switch all the same?"))
      return;
    setData(start.data);
    setText(start.text);
    setAsText(!asText);
  };
  return (
    <Editor
      title={item ? `Edit ${item.id}` : "Add a rule"}
      base={{ version: props.version, text: item?.text }}
      fetchBase={fetchBase}
      change={{ change: item ? "set" : "add", id: item?.id, ...(asText ? { text } : { data }) }}
      changed={changed}
      deletion={item && { change: "delete", id: item.id }}
    >
      {hasForm && (
        <button type="button" className="switch" onClick={switchOver}>
          {asText ? "Use the form" : "Edit as text"}
        </button>
      )}
      <Failure error={forms.error} />
      {asText && (
        <TomlText
          label="Text"
          value={text}
          onChange={setText}
          firstLine={item && firstLineOf(item)}
        />
      )}
      {!asText && forms.value && <RuleForm forms={forms.value} value={data} onChange={setData} />}
    </Editor>
  );
}

export function FileEditor({ file }: { file: string }) {
  const loaded = useAnswer<PackFile>("file", { file });
  const [draft, setDraft] = useState<string>();
  if (!loaded.value) return <Failure error={loaded.error} />;
  const text = draft ?? loaded.value.text;
  return (
    <Editor
      title={`Edit ${file}`}
      base={loaded.value}
      fetchBase={() => ask<PackFile>("file", { file })}
      change={{ change: "file", file, text }}
      changed={text !== loaded.value.text}
    >
      {text.includes("#: hidden") && (
        <p className="quiet">
          Lines that begin “#: hidden” stand for the installer’s settings. Leave them as they are.
        </p>
      )}
      <TomlText label="Text" value={text} onChange={setDraft} />
    </Editor>
  );
}
