import type { Editing } from "./fields";

// TOML with line numbers, as errors give those.
export function TomlText(props: Editing<string> & { label: string; firstLine?: number }) {
  const { label, value, onChange, firstLine = 1 } = props;
  const lines = value.split("\n");
  return (
    <div className="toml">
      <pre aria-hidden="true">{lines.map((_, index) => index + firstLine).join("\n")}</pre>
      <textarea
        aria-label={label}
        rows={Math.max(lines.length + 1, 8)}
        wrap="off"
        spellCheck={false}
        autoCapitalize="none"
        autoCorrect="off"
        value={value}
        onChange={(event) => onChange(event.target.value)}
      />
    </div>
  );
}
