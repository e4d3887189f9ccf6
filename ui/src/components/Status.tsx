import "./Status.css";
import { CircleCheck, CircleX, Clock, Info, LoaderCircle, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "./Button";
import { sentence } from "./words";

export type Tone = "ok" | "waiting" | "refused" | "neutral";
type Toned = { tone?: Tone; icon?: LucideIcon };

const ICONS = { ok: CircleCheck, waiting: Clock, refused: CircleX, neutral: Info };

export function ToneIcon({ tone = "neutral", icon: Icon = ICONS[tone] }: Toned) {
  return <Icon />;
}

/** Colour never stands alone: a coloured badge always has an icon and a word. */
export function Badge({ tone = "neutral", icon, title, children }: Toned & { title?: string; children: ReactNode }) {
  return (
    <span className="badge" data-tone={tone} title={title}>
      {(icon || tone !== "neutral") && <ToneIcon tone={tone} icon={icon} />}
      {children}
    </span>
  );
}

export function Callout({
  tone = "neutral",
  icon,
  title,
  action,
  children,
}: Toned & { title?: string; action?: ReactNode; children?: ReactNode }) {
  return (
    <div className="callout" data-tone={tone} role={tone === "refused" ? "alert" : "note"}>
      <ToneIcon tone={tone} icon={icon} />
      <div className="grow">
        {title && <h2>{title}</h2>}
        {children}
      </div>
      {action}
    </div>
  );
}

/** Draws nothing when there is no error. */
export function ErrorNote({
  error,
  ...rest
}: {
  error?: { message: string } | null;
  title?: string;
  action?: ReactNode;
}) {
  return error ? (
    <Callout tone="refused" {...rest}>
      {sentence(error.message)}
    </Callout>
  ) : null;
}

export function EmptyState({
  icon: Icon,
  title,
  action,
  children,
}: {
  icon: LucideIcon;
  title: string;
  action?: ReactNode;
  children?: ReactNode;
}) {
  return (
    <div className="empty">
      <span className="empty-icon">
        <Icon />
      </span>
      <h2>{title}</h2>
      {children && <p>{children}</p>}
      {action && <div className="row">{action}</div>}
    </div>
  );
}

export function Loading({ label = "Loading" }: { label?: string }) {
  return (
    <div className="loading" role="status">
      <LoaderCircle className="spin" />
      {label}
    </div>
  );
}

/** Draws a query's error, its wait or its data. */
export function Loaded<Data>({
  query,
  children,
}: {
  query: { data: Data | undefined; error: { message: string } | null; refetch: () => unknown };
  children: (data: Data) => ReactNode;
}) {
  if (query.error)
    return <ErrorNote error={query.error} action={<Button onClick={() => query.refetch()}>Try again</Button>} />;
  return query.data === undefined ? <Loading /> : children(query.data);
}
