import { FileWarning } from "lucide-react";
import { type StudioError, useQueryOf } from "../../api";
import { Button, Callout, Checkbox, ErrorNote, sentence } from "../../components";

/** With nobody chosen, the user alone may call. */
export function CallerPicker({ value, onChange }: { value: string[]; onChange: (callers: string[]) => void }) {
  const identities = useQueryOf("identities", {}, ["identities"]).data?.filter(({ revoked }) => !revoked) ?? [];
  const user = identities.find(({ own, human }) => own && human);
  const chosen = value.length === 0 && user ? [user.did] : value;
  const names = identities.filter(({ did }) => chosen.includes(did)).map(({ name }) => name);
  if (!user || identities.length === 1) return <p className="muted">Only you may call it.</p>;
  return (
    <details>
      <summary className="link">Who may call it: {names.join(", ")}</summary>
      <div className="portable-callers">
        {identities.map(({ did, name }) => (
          <Checkbox
            key={did}
            label={name}
            checked={chosen.includes(did)}
            disabled={chosen.length === 1 && chosen.includes(did)}
            onChange={(checked) => onChange(checked ? [...chosen, did] : chosen.filter((other) => other !== did))}
          />
        ))}
      </div>
    </details>
  );
}

export function WriteFailure({ error, onReplace }: { error: StudioError | null; onReplace: () => void }) {
  if (error?.code !== "conflict") return <ErrorNote error={error} />;
  const replace = (
    <Button variant="danger" onClick={onReplace}>
      Replace
    </Button>
  );
  return (
    <Callout tone="waiting" icon={FileWarning} title="Files are in the way" action={replace}>
      {sentence(error.message)}
    </Callout>
  );
}
