import { Play } from "lucide-react";
import { useState } from "react";
import { useAction, type WrapFramework } from "../../api";
import { Button, Dialog, Field, FormDialog, PathField, Select, TextInput } from "../../components";
import { navigate } from "../../shell";
import { CallerPicker, WriteFailure } from "./fields";
import { Written } from "./Outcome";

const FRAMEWORKS: Record<WrapFramework, { label: string; example: string; takes: string }> = {
  langgraph: { label: "LangGraph", example: "helper:graph", takes: "a compiled graph whose state has messages" },
  langchain: { label: "LangChain", example: "helper:chain", takes: "a chain, or any other Runnable" },
  crewai: { label: "CrewAI", example: "helper:crew", takes: "a crew, or a function from the message to one" },
  "google-adk": { label: "Google ADK", example: "helper.agent:root_agent", takes: "an agent or a runner" },
  openai: { label: "OpenAI", example: "helper:agent", takes: "an Agents SDK agent, or a plain client" },
  autogen: { label: "AutoGen", example: "helper:agent", takes: "an AgentChat agent or team" },
};
const OPTIONS = (Object.keys(FRAMEWORKS) as WrapFramework[]).map((value) => ({
  value,
  label: FRAMEWORKS[value].label,
}));
const BLANK = { object: "", name: "", description: "", folder: "", port: "", inputKey: "", model: "" };

export function WrapDialog({ onClose }: { onClose: () => void }) {
  const [framework, setFramework] = useState<WrapFramework>("langgraph");
  const [form, setForm] = useState(BLANK);
  const [callers, setCallers] = useState<string[]>([]);
  const wrap = useAction("wrap_agent", { onSuccess: ({ agent }) => navigate({ screen: "agents", name: agent }) });
  const bind = (field: keyof typeof BLANK) => ({
    value: form[field],
    onChange: (text: string) => {
      setForm((before) => ({ ...before, [field]: text }));
      wrap.reset();
    },
  });
  const given = (field: keyof typeof BLANK) => form[field].trim() || undefined;
  const port = given("port") === undefined ? undefined : Number(form.port);
  const badPort = port !== undefined && !(Number.isInteger(port) && port >= 1 && port <= 65535);
  const ready = !!given("object") && !badPort;
  const submit = (overwrite: boolean) =>
    wrap.mutate({
      request: {
        object: form.object,
        framework,
        name: given("name"),
        description: given("description"),
        folder: given("folder"),
        port,
        callers,
        inputKey: framework === "langchain" ? given("inputKey") : undefined,
        model: framework === "openai" ? given("model") : undefined,
        overwrite,
      },
    });

  if (wrap.data) {
    const { agent, generated } = wrap.data;
    const next = (
      <>
        <Button data-first onClick={onClose}>
          Done
        </Button>
        <Button variant="primary" icon={Play} onClick={() => navigate({ screen: "playground", agent })}>
          Try in playground
        </Button>
      </>
    );
    return (
      <Dialog key="written" wide title={`Added ${agent}`} onClose={onClose} footer={next}>
        <Written generated={generated} />
      </Dialog>
    );
  }
  const { example, takes } = FRAMEWORKS[framework];
  return (
    <FormDialog
      wide
      title="Bring your agent"
      onClose={onClose}
      onSubmit={() => ready && submit(false)}
      submitLabel="Add agent"
      disabled={!ready}
      busy={wrap.isPending}
    >
      <p className="muted">
        Writes a short script that serves your Python agent through the official SDK, and adds it to this project. Your
        code is not changed or run.
      </p>
      <div className="columns">
        <Field label="Framework">
          <Select value={framework} options={OPTIONS} onChange={setFramework} />
        </Field>
        <Field label="Module and object" hint={`As Python imports it: ${takes}.`}>
          <TextInput mono placeholder={example} {...bind("object")} />
        </Field>
      </div>
      <WriteFailure error={wrap.error} onReplace={() => submit(true)} />
      {framework === "langchain" && (
        <Field label="Input key" hint="The chain's input that takes the message.">
          <TextInput mono placeholder="message" {...bind("inputKey")} />
        </Field>
      )}
      {framework === "openai" && (
        <Field label="Model" hint="Only for a plain client. An Agents SDK agent has its own.">
          <TextInput mono {...bind("model")} />
        </Field>
      )}
      <PathField
        wanted="folder"
        label="Folder of your code"
        hint="The script goes here. Left empty, the project."
        {...bind("folder")}
      />
      <div className="columns">
        <Field label="Name">
          <TextInput placeholder="After its module" {...bind("name")} />
        </Field>
        <Field label="Port" error={badPort ? "A port is a whole number from 1 to 65535" : undefined}>
          <TextInput inputMode="numeric" placeholder="From 8000 up" {...bind("port")} />
        </Field>
      </div>
      <Field label="Description">
        <TextInput {...bind("description")} />
      </Field>
      <CallerPicker value={callers} onChange={setCallers} />
    </FormDialog>
  );
}
