import "./Field.css";
import { CircleAlert } from "lucide-react";
import { createContext, type ReactNode, use, useId } from "react";
import { sentence } from "./words";

const ControlContext = createContext<{ id?: string; "aria-describedby"?: string; "aria-invalid"?: boolean }>({});

/** The attributes that tie a control to the `Field` around it. */
export const useFieldControl = () => use(ControlContext);

export function Field({
  label,
  hint,
  error,
  children,
}: {
  label: string;
  hint?: ReactNode;
  error?: string | null;
  children: ReactNode;
}) {
  const id = useId();
  const noteId = error || hint ? `${id}-note` : undefined;
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <ControlContext value={{ id, "aria-describedby": noteId, "aria-invalid": !!error }}>{children}</ControlContext>
      {error ? (
        <p id={noteId} className="field-error" role="alert">
          <CircleAlert />
          {sentence(error)}
        </p>
      ) : (
        hint && (
          <p id={noteId} className="field-hint">
            {hint}
          </p>
        )
      )}
    </div>
  );
}
