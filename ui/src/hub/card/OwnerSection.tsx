import { KeyRound } from "lucide-react";
import { useState } from "react";
import { type RecordKind, type RecordVisibility, useAction } from "../../api";
import { Button, ConfirmDialog, ErrorNote, Section, SegmentedControl } from "../../components";
import { navigate, toast, useShortcut } from "../../shell";
import { VISIBILITIES, WHO_SEES } from "../words";
import { Grants } from "./Grants";

type Props = {
  kind: RecordKind;
  did: string;
  title: string;
  /** Absent if the record could not be resolved. It can still be withdrawn. */
  visibility?: RecordVisibility;
  canRotate?: boolean;
};

export function OwnerSection({ kind, did, title, visibility, canRotate = false }: Props) {
  const [confirming, setConfirming] = useState<"withdraw" | "rotate" | RecordVisibility>();
  const show = useAction("set_visibility", { onSuccess: () => setConfirming(undefined) });
  const withdraw = useAction("withdraw", {
    onSuccess: (outcome) => {
      navigate({ screen: "hub", kind }, { replace: true });
      toast(outcome === "removed" ? "Withdrawn from the registry" : "Made private: this registry removes none", "ok");
    },
  });
  const rotate = useAction("rotate_registered_key", {
    onSuccess: () => {
      setConfirming(undefined);
      toast(`${title} has a new key`, "ok");
    },
  });
  const close = () => {
    setConfirming(undefined);
    for (const action of [show, withdraw, rotate]) action.reset();
  };
  useShortcut({ label: "Withdraw from the registry", run: () => setConfirming("withdraw") });
  useShortcut({ label: "Rotate its key at the registry", run: () => setConfirming("rotate"), enabled: canRotate });
  // Arrow keys move through the choices, and must not expose a private record on the way.
  const choose = (next: RecordVisibility) =>
    visibility === "private" ? setConfirming(next) : show.mutate({ kind, did, visibility: next });
  const showing = (next: RecordVisibility) => ({
    label: `Make the record ${next}`,
    run: () => choose(next),
    enabled: !!visibility && visibility !== next,
  });
  useShortcut(showing("public"));
  useShortcut(showing("unlisted"));
  useShortcut(showing("private"));
  const opening = confirming === "public" || confirming === "unlisted" ? confirming : undefined;

  return (
    <Section title="Your record" hint={visibility && WHO_SEES[visibility]}>
      <div className="row wrap">
        {visibility && (
          <SegmentedControl label="Visibility" value={visibility} options={VISIBILITIES} onChange={choose} />
        )}
        <span className="grow" />
        {canRotate && (
          <Button icon={KeyRound} onClick={() => setConfirming("rotate")}>
            Rotate key
          </Button>
        )}
        <Button variant="danger" onClick={() => setConfirming("withdraw")}>
          Withdraw
        </Button>
      </div>
      <ErrorNote error={opening ? null : show.error} />
      {visibility === "private" && <Grants kind={kind} did={did} />}
      {opening && (
        <ConfirmDialog
          title={`Make ${title} ${opening}?`}
          confirmLabel={`Make it ${opening}`}
          busy={show.isPending}
          error={show.error}
          onConfirm={() => show.mutate({ kind, did, visibility: opening })}
          onClose={close}
        >
          <p>{WHO_SEES[opening]}</p>
        </ConfirmDialog>
      )}
      {confirming === "withdraw" && (
        <ConfirmDialog
          title={`Withdraw ${title}?`}
          confirmLabel="Withdraw"
          danger
          busy={withdraw.isPending}
          error={withdraw.error}
          onConfirm={() => withdraw.mutate({ kind, did })}
          onClose={close}
        >
          <p>
            The registry stops listing it. Anyone who has the manifest's CID may still read it, and its server keeps
            running.
          </p>
        </ConfirmDialog>
      )}
      {confirming === "rotate" && (
        <ConfirmDialog
          title={`Give ${title} a new key?`}
          confirmLabel="Rotate"
          danger
          busy={rotate.isPending}
          error={rotate.error}
          onConfirm={() => rotate.mutate({ did })}
          onClose={close}
        >
          <p>
            The old key is destroyed, and the mandates that it signed end. Serve the agent again afterwards, and publish
            it again to any other registry that has it.
          </p>
        </ConfirmDialog>
      )}
    </Section>
  );
}
