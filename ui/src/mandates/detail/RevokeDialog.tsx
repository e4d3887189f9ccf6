import { useState } from "react";
import { useAction, useQueryOf } from "../../api";
import { Checkbox, ConfirmDialog, counted } from "../../components";
import { hasEnded } from "../words";

const EVERY = 2 ** 32 - 1;

export function RevokeDialog({ id, onClose }: { id: string; onClose: () => void }) {
  const family = useQueryOf("mandates", { selection: { only: { under: id }, limit: EVERY } }, ["mandates"]);
  const mandates = family.data ?? [];
  const [publishes, setPublishes] = useState(false);
  const [hasFailed, setFailed] = useState(false);
  const revoke = useAction(publishes ? "publish_revocation" : "revoke_mandate", {
    onSuccess: onClose,
    onError: () => setFailed(true),
  });
  const mandate = mandates.find((mandate) => mandate.id === id);
  // Parents are listed before their children.
  const ending = new Set([id]);
  for (const other of mandates) if (ending.has(other.parentId ?? "") && !hasEnded(other)) ending.add(other.id);
  const below = ending.size - 1;
  if (hasFailed && publishes && mandate?.state === "revoked") {
    return (
      <ConfirmDialog
        title="Revoked here only"
        confirmLabel="Tell the registry"
        busy={revoke.isPending}
        error={revoke.error}
        onConfirm={() => revoke.mutate({ id })}
        onClose={onClose}
      >
        <p className="card">{mandate.sentence}</p>
        <p>
          Servers elsewhere may still accept it. You can also tell the registry later, from Revocation status in its
          menu.
        </p>
      </ConfirmDialog>
    );
  }
  return (
    <ConfirmDialog
      danger
      title="Revoke this mandate?"
      confirmLabel={below > 0 ? `Revoke all ${ending.size}` : "Revoke"}
      busy={revoke.isPending || family.isPending}
      error={revoke.error ?? family.error}
      onConfirm={() => revoke.mutate({ id })}
      onClose={onClose}
    >
      <p className="card">{mandate?.sentence}</p>
      <p>
        {below > 0 && (
          <strong>{`${counted(below, "mandate")} delegated from it ${below === 1 ? "goes" : "go"} with it. `}</strong>
        )}
        {family.isError && <strong>Any mandate delegated from it goes with it. </strong>}
        Work that is running under it stops. This cannot be undone.
      </p>
      <Checkbox
        label="Tell the registry too"
        hint="Servers elsewhere can then learn of it. The registry sees the whole chain."
        checked={publishes}
        onChange={setPublishes}
      />
    </ConfirmDialog>
  );
}
