import "./Button.css";
import { LoaderCircle, type LucideIcon } from "lucide-react";
import { type ComponentProps, useId } from "react";
import { describeShortcut, OfferedAction, type Shortcut } from "../shell/actions";

export type ButtonProps = ComponentProps<"button"> & {
  variant?: "primary" | "default" | "ghost" | "danger";
  icon?: LucideIcon;
  busy?: boolean;
  /** Offers the button in the command palette, under this name. */
  command?: string;
  /** Named in the tooltip. `command` binds it, or else a `useShortcut` must. */
  shortcut?: Shortcut;
};

export function Button({
  variant = "default",
  icon: Icon,
  busy,
  command,
  shortcut,
  title,
  onClick,
  className = "",
  children,
  ...rest
}: ButtonProps) {
  const id = useId();
  return (
    <button
      id={command && id}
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
      {command && (
        <OfferedAction
          label={command}
          shortcut={shortcut}
          enabled={!rest.disabled && !busy}
          run={() => document.getElementById(id)?.click()}
        />
      )}
    </button>
  );
}

export function IconButton({ label, ...rest }: ButtonProps & { icon: LucideIcon; label: string }) {
  return <Button variant="ghost" data-square aria-label={label} title={label} {...rest} />;
}
