import "./Button.css";
import { LoaderCircle, type LucideIcon } from "lucide-react";
import type { ComponentProps } from "react";
import { describeShortcut, type Shortcut } from "../shell/actions";

export type ButtonProps = ComponentProps<"button"> & {
  variant?: "primary" | "default" | "ghost" | "danger";
  icon?: LucideIcon;
  busy?: boolean;
  /** Named in the tooltip. `useShortcut` binds it. */
  shortcut?: Shortcut;
};

export function Button({
  variant = "default",
  icon: Icon,
  busy,
  shortcut,
  title,
  onClick,
  className = "",
  children,
  ...rest
}: ButtonProps) {
  return (
    <button
      type="button"
      className={`button ${className}`}
      data-variant={variant}
      title={[title, shortcut && describeShortcut(shortcut)].filter(Boolean).join(" · ") || undefined}
      aria-busy={busy}
      // Disabling a busy button would drop the keyboard focus.
      onClick={busy ? (event) => event.preventDefault() : onClick}
      {...rest}
    >
      {busy ? <LoaderCircle className="spin" /> : Icon && <Icon />}
      {children}
    </button>
  );
}

export function IconButton({ label, ...rest }: ButtonProps & { icon: LucideIcon; label: string }) {
  return <Button variant="ghost" data-square aria-label={label} title={label} {...rest} />;
}
