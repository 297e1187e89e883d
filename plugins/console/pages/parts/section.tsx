import { type ReactNode, useId, useState } from "react";

export function Section(props: { title: string; aside?: ReactNode; children: ReactNode }) {
  const heading = useId();
  return (
    <section aria-labelledby={heading}>
      <div className="heading">
        <h2 id={heading}>{props.title}</h2>
        {props.aside}
      </div>
      {props.children}
    </section>
  );
}

// A list that shows its `first` items until asked for more, so that a flood leaves a phone usable.
export function LongList<Item>(props: {
  className: string;
  items: Item[];
  first: number;
  children: (item: Item, index: number) => ReactNode;
}) {
  const [more, setMore] = useState(0);
  const shown = props.items.slice(0, props.first + more);
  const hidden = props.items.length - shown.length;
  return (
    <>
      <ul className={props.className}>{shown.map(props.children)}</ul>
      {hidden > 0 && (
        <button type="button" className="more" onClick={() => setMore(more + 100)}>
          Show more ({hidden.toLocaleString()} left)
        </button>
      )}
    </>
  );
}
