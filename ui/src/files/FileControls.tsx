import { FileDiff, Trash2, Undo2 } from "lucide-react";
import { useState } from "react";
import { useAction } from "../api";
import {
  Button,
  Callout,
  CodeBlock,
  ConfirmButton,
  ConfirmDialog,
  ErrorNote,
  Menu,
  type MenuItem,
} from "../components";
import { navigate } from "../shell";
import type { FileText } from "./drafts";

/** For each kind of file: the screen that lists them, and what outlives one. */
const DELETABLE = {
  agent: { screen: "agents", kept: "Its identity, mandates and runs are kept." },
  saga: { screen: "sagas", kept: "Its runs are kept, and any that has started goes on." },
  skill: { screen: "tools", kept: "Other files in its folder are kept, and agents that list it run without it." },
  suite: { screen: "tests", kept: "Its tables, its recordings and its history are kept." },
} as const;

/** `quiet` where another button saves too, and leads. */
export function SaveButton({ source, quiet }: { source: FileText; quiet?: boolean }) {
  const { kind, dirty, theirs, saving, save } = source;
  return (
    <Button
      variant={dirty && !quiet ? "primary" : "default"}
      command={`Save the ${kind}`}
      shortcut="save"
      disabled={!dirty || !!theirs}
      busy={saving.isPending}
      onClick={save}
    >
      Save
    </Button>
  );
}

/** The menu of a file's editor: `items`, and then discarding and deleting, which both ask first. */
export function FileMenu({ source, items = [] }: { source: FileText; items?: MenuItem[] }) {
  const { kind, dirty } = source;
  const [confirming, setConfirming] = useState<"discard" | "delete">();
  const close = () => setConfirming(undefined);
  const discard = { label: "Discard changes", icon: Undo2, disabled: !dirty, onSelect: () => setConfirming("discard") };
  const remove = {
    label: `Delete ${kind}`,
    icon: Trash2,
    danger: true,
    disabled: dirty && !!source.readError,
    onSelect: () => setConfirming("delete"),
  };
  return (
    <>
      <Menu label="More actions" items={[...items, discard, remove]} />
      {confirming === "discard" && <DiscardDialog source={source} onClose={close} />}
      {confirming === "delete" && <DeleteDialog source={source} onClose={close} />}
    </>
  );
}

/** Why an edit is not saved. If the file has changed under it, this offers the choice between the two. */
export function SaveProblem({ source }: { source: FileText }) {
  const { theirs, saving, saveOver } = source;
  const [discarding, setDiscarding] = useState(false);
  if (!theirs) return <ErrorNote error={saving.error} title="Not saved" />;
  return (
    <>
      <Callout tone="waiting" icon={FileDiff} title="The file changed outside the Studio">
        <div className="stack">
          <details>
            <summary className="link">Show the file as it is now</summary>
            <CodeBlock text={theirs.text} maxHeight={200} />
          </details>
          <div className="row wrap">
            <Button command="Use the file as it is now" onClick={() => setDiscarding(true)}>
              Use the file
            </Button>
            <ConfirmButton
              variant="danger"
              command="Overwrite the file with my edit"
              question={`Overwrite ${source.path}?`}
              consequence="What was changed outside the Studio is lost."
              onConfirm={() => saveOver(theirs.revision)}
            >
              Overwrite it with mine
            </ConfirmButton>
          </div>
        </div>
      </Callout>
      {discarding && <DiscardDialog source={source} onClose={() => setDiscarding(false)} />}
    </>
  );
}

type DialogProps = { source: FileText; onClose: () => void };

function DiscardDialog({ source, onClose }: DialogProps) {
  const discard = () => {
    source.discard();
    onClose();
  };
  return (
    <ConfirmDialog title="Discard your changes?" confirmLabel="Discard" danger onConfirm={discard} onClose={onClose}>
      <p>The editor goes back to what is in {source.path}.</p>
    </ConfirmDialog>
  );
}

function DeleteDialog({ source, onClose }: DialogProps) {
  const { kind, name, path } = source;
  const { screen, kept } = DELETABLE[kind];
  const remove = useAction(`delete_${kind}`, {
    onSuccess: () => {
      source.discard();
      onClose();
      navigate({ screen }, { replace: true });
    },
  });
  return (
    <ConfirmDialog
      title={`Delete ${name}?`}
      confirmLabel="Delete"
      danger
      busy={remove.isPending}
      error={remove.error}
      onConfirm={() => remove.mutate({ name })}
      onClose={onClose}
    >
      <p>
        The file {path} is deleted, with any unsaved edit. {kept}
      </p>
    </ConfirmDialog>
  );
}
