import { FileDiff } from "lucide-react";
import { useState } from "react";
import { type ProjectOverview, queryClient, useAction, useQueryOf } from "../api";
import {
  Badge,
  Button,
  Callout,
  CodeBlock,
  Details,
  Dialog,
  ErrorNote,
  Field,
  Header,
  TextArea,
  TextInput,
} from "../components";
import { navigate, useDraft, useShortcut } from "../shell";
import { UsedBy } from "./UsedBy";

/** `base` is the revision of the file that the edit began from. */
type Edit = { text: string; base: string };

export function SkillEditor({ name, project }: { name: string; project: ProjectOverview }) {
  const source = useQueryOf("skill_source", { name }, ["project"]);
  const file = source.error ? undefined : source.data;
  const [edit, setEdit] = useDraft<Edit | null>(`tools:skill:${name}`, null);
  const save = useAction("save_skill", {
    onSuccess: (saved) => {
      queryClient.setQueryData(["skill_source", { name }], saved);
      // More may have been typed while it was being saved.
      setEdit((now) => (now && now.text !== saved.text ? { ...now, base: saved.revision } : null));
    },
    onError: () => source.refetch(),
  });
  const saveOver = (revision?: string) => edit && save.mutate({ name, text: edit.text, revision });
  const theirs = edit && file && edit.base !== file.revision && !save.isPending ? file : undefined;
  useShortcut({ label: "Save the skill", shortcut: "save", run: () => saveOver(edit?.base) });
  const discard = () => {
    save.reset();
    setEdit(null);
  };
  const text = edit?.text ?? file?.text;

  return (
    <>
      <Header title={name} detail={`skills/${name}/SKILL.md`} level={2}>
        {edit && <Badge>Unsaved</Badge>}
        <Button
          variant={edit ? "primary" : "default"}
          shortcut="save"
          disabled={!edit || !!theirs}
          busy={save.isPending}
          onClick={() => saveOver(edit?.base)}
        >
          Save
        </Button>
      </Header>
      {theirs ? (
        <Callout tone="waiting" icon={FileDiff} title="This file was changed outside the Studio">
          <div className="stack">
            <CodeBlock text={theirs.text} maxHeight={160} />
            <div className="row wrap">
              <Button onClick={discard}>Discard mine and load the file</Button>
              <Button variant="danger" onClick={() => saveOver(theirs.revision)}>
                Overwrite with mine
              </Button>
            </div>
          </div>
        </Callout>
      ) : (
        <ErrorNote error={save.error ?? source.error} />
      )}
      {text !== undefined && (
        <div className="stack tools-skill">
          <Details items={{ "Used by": <UsedBy project={project} capability={`skill:${name}`} /> }} />
          <Field label="Instructions" hint="Added to the agent's system prompt, without any YAML front matter.">
            <TextArea
              mono
              value={text}
              onChange={(text) =>
                setEdit(text === file?.text ? null : { text, base: edit?.base ?? file?.revision ?? "" })
              }
            />
          </Field>
        </div>
      )}
    </>
  );
}

export function NewSkillDialog({ onClose }: { onClose: () => void }) {
  const [typed, setTyped] = useState("");
  const name = typed.trim();
  const create = useAction("save_skill", {
    onSuccess: (_, { name }) => {
      navigate({ screen: "tools", skill: name });
      onClose();
    },
  });
  const footer = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button type="submit" variant="primary" disabled={!name} busy={create.isPending}>
        Create
      </Button>
    </>
  );
  return (
    <Dialog title="New skill" footer={footer} onSubmit={() => create.mutate({ name, text: "" })} onClose={onClose}>
      <Field label="Name" hint={`It becomes skills/${name || "NAME"}/SKILL.md.`} error={create.error?.message}>
        <TextInput placeholder="house-style" value={typed} onChange={setTyped} />
      </Field>
    </Dialog>
  );
}
