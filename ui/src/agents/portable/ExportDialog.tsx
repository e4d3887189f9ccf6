import { useState } from "react";
import { type AgentSummary, type ExportTarget, useAction, useQueryOf } from "../../api";
import { Button, Dialog, ErrorNote, FormDialog, Loading, PathField, SegmentedControl } from "../../components";
import { askForKeys, askForTrust } from "../../workspace/Recoveries";
import { CallerPicker, WriteFailure } from "./fields";
import { Caveats, Files, Written } from "./Outcome";

const TARGETS = [
  { value: "python", label: "Python project" },
  { value: "docker", label: "Docker image" },
] as const;

const ABOUT: Record<ExportTarget, string> = {
  python: "Code of your own on the official Aroha SDK, with the agent's prompt, model and MCP tools.",
  docker: "A Dockerfile around studioctl agent serve, so every step still passes the guard.",
};

export function ExportDialog({ agent, onClose }: { agent: AgentSummary; onClose: () => void }) {
  const [target, setTarget] = useState<ExportTarget>("python");
  const [typed, setTyped] = useState<string>();
  const [callers, setCallers] = useState<string[]>([]);
  const folder = typed ?? `exports/${agent.name}-${target}`;
  const request = { agent: agent.name, target, callers };
  const plan = useQueryOf("plan_export", { request }, ["project", "settings"], { keepPrevious: true, gcTime: 0 });
  const write = useAction("export_agent");
  const submit = (overwrite: boolean) => write.mutate({ request, folder: folder.trim(), overwrite });
  const title = agent.manifest?.name ?? agent.name;

  if (write.data) {
    const done = (
      <Button variant="primary" data-first onClick={onClose}>
        Done
      </Button>
    );
    return (
      <Dialog key="written" wide title={`Exported ${title}`} onClose={onClose} footer={done}>
        <Written generated={write.data} />
      </Dialog>
    );
  }
  const ready = !!folder.trim() && !plan.error;
  const remedy =
    plan.error?.code === "untrusted" ? (
      <Button onClick={askForTrust}>Review</Button>
    ) : (
      plan.error?.code === "keys_unavailable" && <Button onClick={askForKeys}>Unlock</Button>
    );
  return (
    <FormDialog
      wide
      title={`Export ${title}`}
      onClose={onClose}
      onSubmit={() => ready && submit(false)}
      submitLabel="Export"
      disabled={!ready}
      busy={write.isPending}
    >
      <div className="row">
        <SegmentedControl
          label="Export as"
          value={target}
          options={TARGETS}
          onChange={(chosen) => {
            setTarget(chosen);
            write.reset();
          }}
        />
      </div>
      <p className="muted">{ABOUT[target]} No key or other secret is written.</p>
      <PathField
        wanted="folder"
        label="Folder"
        hint="A full path, or one that starts at the project."
        value={folder}
        onChange={(text) => {
          setTyped(text);
          write.reset();
        }}
      />
      <WriteFailure error={write.error} onReplace={() => submit(true)} />
      <CallerPicker value={callers} onChange={setCallers} />
      {plan.error ? (
        <ErrorNote error={plan.error} title="It cannot be exported yet" action={remedy} />
      ) : plan.data ? (
        <>
          <Caveats generated={plan.data} />
          <Files files={plan.data.files} />
        </>
      ) : (
        <Loading />
      )}
    </FormDialog>
  );
}
