import "./workspace.css";
import { Hourglass, TriangleAlert } from "lucide-react";
import { Fragment, type ReactNode, useLayoutEffect, useState } from "react";
import { useAction } from "../api";
import { ConfirmDialog, CopyButton, EmptyState, sentence } from "../components";
import { useShortcut, useStore } from "../shell";
import { follow, followSwitch, generation, useWorkspace } from "./current";

/** Holds the current screen, and starts it afresh in each workspace. */
export function WorkspaceFrame({ children }: { children: ReactNode }) {
  const { data: workspace, error } = useWorkspace();
  const key = useStore(generation);
  useLayoutEffect(() => workspace && follow(workspace), [workspace]);

  if (error) {
    const copy = <CopyButton text={error.message}>Copy the error</CopyButton>;
    return (
      <div className="screen workspace-failure" role="alert">
        <EmptyState icon={TriangleAlert} title="The Studio could not open" action={copy}>
          {sentence(error.message)}. Then start the Studio again.
        </EmptyState>
      </div>
    );
  }
  return (
    <>
      <Fragment key={key}>{children}</Fragment>
      {workspace?.temporary && <TemporaryNotice />}
    </>
  );
}

function TemporaryNotice() {
  const [confirming, setConfirming] = useState(false);
  const leave = useAction("leave_temporary_keys", { onSuccess: followSwitch });
  useShortcut({ label: "Leave temporary keys", group: "Window", run: () => setConfirming(true) });
  return (
    <aside className="workspace-temporary row small" aria-label="Temporary keys">
      <Hourglass />
      <span className="grow truncate">Temporary keys: everything but project files is forgotten when you quit.</span>
      <button type="button" className="link" onClick={() => setConfirming(true)}>
        Leave temporary keys
      </button>
      {confirming && (
        <ConfirmDialog
          title="Leave temporary keys?"
          confirmLabel="Leave and forget"
          danger
          busy={leave.isPending}
          error={leave.error}
          onConfirm={() => leave.mutate({})}
          onClose={() => setConfirming(false)}
        >
          <p>
            The identities, mandates, runs and settings made on them are forgotten, and your own come back. Project
            files stay as they are.
          </p>
        </ConfirmDialog>
      )}
    </aside>
  );
}
