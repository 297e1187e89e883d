import { DrillBadge } from "../parts/badges";
import type { Entry } from "../protocol";
import { exactClock } from "../words";
import { describe, kinds } from "./describe";

const longestText = 300;
const cut = (text: string) => (text.length > longestText ? `${text.slice(0, longestText)}…` : text);

// With `href` it is a link, and long text is left for the page that it leads to.
export function EntryRow({ entry, href }: { entry: Entry; href?: string }) {
  const { what, detail } = describe(entry);
  const content = (
    <>
      <time dateTime={entry.at}>{exactClock(entry.at)}</time>
      <span className={`badge kind ${entry.kind}`}>{kinds[entry.kind]}</span>
      <span className="what">
        <strong>{href ? cut(what) : what}</strong> <DrillBadge mode={entry.mode} />{" "}
        <span className="quiet">{href ? cut(detail) : detail}</span>
      </span>
    </>
  );
  return (
    <li>
      {href ? (
        <a className="entry" href={href}>
          {content}
        </a>
      ) : (
        <div className="entry">{content}</div>
      )}
    </li>
  );
}
