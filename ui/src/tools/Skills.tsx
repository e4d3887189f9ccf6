import { useState } from "react";
import { type ProjectOverview, useAction } from "../api";
import { Badge, ErrorNote, Field, FormDialog, Header, TextArea, TextInput } from "../components";
import { useFileText } from "../files/drafts";
import { FileMenu, SaveButton, SaveProblem } from "../files/FileControls";
import { navigate } from "../shell";
import { useWorkspace } from "../workspace/current";
import { UsedBy } from "./UsedBy";

export function SkillEditor({ name, project }: { name: string; project: ProjectOverview }) {
  const source = useFileText("skill", `${useWorkspace().data?.projectPath}/skills`, name);
  const { text, dirty, readError } = source;
  return (
    <>
      <Header title={name} detail={source.path} level={2}>
        {dirty && <Badge>Unsaved</Badge>}
        <SaveButton source={source} />
        <FileMenu source={source} />
      </Header>
      <SaveProblem source={source} />
      <ErrorNote error={readError} />
      <UsedBy project={project} capability={`skill:${name}`} />
      {text !== undefined && (
        <div className="stack tools-skill">
          <Field label="Instructions" hint="Added to the agent's system prompt, without any YAML front matter.">
            <TextArea mono value={text} onChange={(typed) => source.edit(() => typed)} />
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
  return (
    <FormDialog
      title="New skill"
      submitLabel="Create"
      disabled={!name}
      busy={create.isPending}
      onSubmit={() => create.mutate({ name, text: "" })}
      onClose={onClose}
    >
      <Field label="Name" hint={`It becomes skills/${name || "NAME"}/SKILL.md.`} error={create.error?.message}>
        <TextInput placeholder="house-style" value={typed} onChange={setTyped} />
      </Field>
    </FormDialog>
  );
}
