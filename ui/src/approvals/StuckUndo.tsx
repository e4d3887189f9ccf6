import { RotateCw } from "lucide-react";
import { useState } from "react";
import { type SagaQuestion, type SagaResolution, useAction } from "../api";
import { Button, ConfirmDialog, ErrorNote } from "../components";

const RESOLUTIONS: Record<SagaResolution, { label: string; effect: string }> = {
  undone: { label: "Mark as undone", effect: "that nothing of it remains. Its money is given back" },
  kept: { label: "Mark as kept", effect: "that it stands. Its money is spent" },
};

/** What a person can do about a saga's step that could not be undone. `id` is the question's. */
export function StuckUndo({ id, saga }: { id: string; saga: SagaQuestion }) {
  const [resolution, setResolution] = useState<SagaResolution>();
  const close = () => setResolution(undefined);
  const retry = useAction("answer_approval");
  const resolve = useAction("resolve_saga", { onSuccess: close });
  return (
    <>
      <ErrorNote error={retry.error} />
      <div className="row wrap">
        {saga.kind === "undoFailed" && (
          <Button
            icon={RotateCw}
            command={`Retry the undo of ${saga.step}`}
            busy={retry.isPending || retry.isSuccess}
            onClick={() => retry.mutate({ id, answer: { decision: "approve" } })}
          >
            Retry the undo
          </Button>
        )}
        {(["undone", "kept"] as const).map((choice) => (
          <Button key={choice} command={`Mark ${saga.step} as ${choice}`} onClick={() => setResolution(choice)}>
            {RESOLUTIONS[choice].label}
          </Button>
        ))}
      </div>
      {resolution && (
        <ConfirmDialog
          title={`Mark ${saga.step} as ${resolution}?`}
          confirmLabel={RESOLUTIONS[resolution].label}
          busy={resolve.isPending}
          error={resolve.error}
          onConfirm={() => resolve.mutate({ id: saga.id, step: saga.step, resolution })}
          onClose={close}
        >
          <p>Check with the provider first. You sign {RESOLUTIONS[resolution].effect}, and this cannot be changed.</p>
        </ConfirmDialog>
      )}
    </>
  );
}
