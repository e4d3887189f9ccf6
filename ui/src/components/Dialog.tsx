import "./Dialog.css";
import { X } from "lucide-react";
import { type ReactNode, type SyntheticEvent, useLayoutEffect, useRef } from "react";
import { Button, IconButton } from "./Button";
import { ErrorNote } from "./Status";

/** Props that keep a `<dialog>` modal while it is mounted. The browser traps the focus and gives it back. */
export function useModal(onClose: () => void) {
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    const first = (selector: string) => dialog?.querySelector<HTMLElement>(selector);
    (first("[data-first]") ?? first(":is(input, textarea, select):enabled") ?? first("[data-cancel]"))?.focus();
    return () => dialog?.close();
  }, []);
  const onCancel = (event: SyntheticEvent) => {
    event.preventDefault();
    event.stopPropagation();
    onClose();
  };
  return { ref, onCancel };
}

type DialogProps = {
  title: string;
  onClose: () => void;
  onSubmit?: () => void;
  footer?: ReactNode;
  wide?: boolean;
  children: ReactNode;
};

/** Open while it is mounted. Its content is a form, so Enter presses a `type="submit"` button. */
export function Dialog({ title, onClose, onSubmit, footer, wide, children }: DialogProps) {
  const submit = (event: SyntheticEvent) => {
    event.preventDefault();
    event.stopPropagation();
    onSubmit?.();
  };
  return (
    <dialog {...useModal(onClose)} className="dialog overlay" data-wide={wide || undefined} aria-label={title}>
      <form onSubmit={submit}>
        <header className="row">
          <h2 className="grow">{title}</h2>
          <IconButton icon={X} label="Close" onClick={onClose} />
        </header>
        <div className="dialog-body">
          <div className="stack">{children}</div>
        </div>
        {footer && <footer className="row">{footer}</footer>}
      </form>
    </dialog>
  );
}

type Progress = { busy?: boolean; error?: { message: string } | null };
type FormProps = Omit<DialogProps, "footer"> &
  Progress & {
    submitLabel: string;
    disabled?: boolean;
  };

/** A dialog that ends in one action, which Enter starts. */
export function FormDialog({ submitLabel, disabled, busy, error, children, ...rest }: FormProps) {
  const footer = (
    <>
      <Button onClick={rest.onClose}>Cancel</Button>
      <Button type="submit" variant="primary" disabled={disabled} busy={busy}>
        {submitLabel}
      </Button>
    </>
  );
  return (
    <Dialog {...rest} footer={footer}>
      {children}
      <ErrorNote error={error} />
    </Dialog>
  );
}

type ConfirmProps = Pick<DialogProps, "title" | "onClose" | "children"> &
  Progress & {
    confirmLabel: string;
    onConfirm: () => void;
    danger?: boolean;
  };

/** Confirming is never the default button. */
export function ConfirmDialog({ confirmLabel, onConfirm, danger, busy, error, children, ...rest }: ConfirmProps) {
  const footer = (
    <>
      <Button data-cancel onClick={rest.onClose}>
        Cancel
      </Button>
      <Button variant={danger ? "danger" : "primary"} busy={busy} onClick={onConfirm}>
        {confirmLabel}
      </Button>
    </>
  );
  return (
    <Dialog {...rest} footer={footer}>
      {children}
      <ErrorNote error={error} />
    </Dialog>
  );
}
