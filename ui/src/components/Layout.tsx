import "./Layout.css";
import type { ReactNode } from "react";

type Parent = { children?: ReactNode };

/** A full-height column: usually a `Header` above a `Body` or `Panes`. */
export function Screen({ children }: Parent) {
  return <div className="screen">{children}</div>;
}

/** Its children are the actions on the right. A pane's header is level 2. */
export function Header({
  title,
  detail,
  level = 1,
  children,
}: Parent & { title: ReactNode; detail?: ReactNode; level?: 1 | 2 }) {
  const Heading = `h${level}` as const;
  return (
    <header className="header">
      <Heading className="truncate">{title}</Heading>
      <div className="header-detail truncate muted">{detail}</div>
      {children}
    </header>
  );
}

export function Toolbar({ children }: Parent) {
  return <div className="toolbar">{children}</div>;
}

/** The padded part that scrolls. `narrow` centres it at a readable width. */
export function Body({ narrow, children }: Parent & { narrow?: boolean }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <div className="body" tabIndex={0} data-narrow={narrow || undefined}>
      <div>{children}</div>
    </div>
  );
}

export function Section({
  title,
  hint,
  actions,
  children,
}: Parent & { title: string; hint?: ReactNode; actions?: ReactNode }) {
  return (
    <section className="stack" aria-label={title}>
      <div className="row">
        <div className="grow">
          <h2>{title}</h2>
          {hint && <p className="muted small">{hint}</p>}
        </div>
        {actions}
      </div>
      {children}
    </section>
  );
}
