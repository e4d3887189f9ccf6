import { type ReactNode, useState } from "react";
import { Button, type ButtonProps } from "./Button";
import { ConfirmDialog } from "./Dialog";

type Props = Omit<ButtonProps, "onClick"> & { question: string; consequence: ReactNode; onConfirm: () => void };

/** A button for something that cannot be undone. Its words are repeated on the dialog's own button. */
export function ConfirmButton({ question, consequence, onConfirm, ...button }: Props & { children: string }) {
  const [asking, setAsking] = useState(false);
  const close = () => setAsking(false);
  const confirm = () => {
    close();
    onConfirm();
  };
  return (
    <>
      <Button {...button} onClick={() => setAsking(true)} />
      {asking && (
        <ConfirmDialog title={question} confirmLabel={button.children} danger onConfirm={confirm} onClose={close}>
          <p>{consequence}</p>
        </ConfirmDialog>
      )}
    </>
  );
}
