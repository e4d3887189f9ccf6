import { Square, Upload } from "lucide-react";
import {
  call,
  type PublishRequest,
  type RecordKind,
  type RecordVisibility,
  type SkillType,
  useAction,
} from "../../api";
import { Button, Checkbox, type Choice, ErrorNote, Field, Section, Select, TextInput } from "../../components";
import { useDraft, useShortcut } from "../../shell";
import { VISIBILITIES } from "../words";
import { PublishDialog } from "./PublishDialog";

const WHAT_GOES: Record<RecordKind, string> = {
  agent: "Lists its manifest in the registry. Its script and Studio settings are never included.",
  mcp: "Lists its name and tools in the registry. Its entry in mcp.json is never included.",
  skill: "Lists it in the registry, with its instructions.",
};
const SKILL_TYPES: Choice<SkillType>[] = [
  { value: "custom", label: "Custom" },
  { value: "rag", label: "Retrieval" },
  { value: "web-search", label: "Web search" },
  { value: "memory", label: "Memory" },
  { value: "code", label: "Code" },
  { value: "data", label: "Data" },
];
const KEPT: Choice<RecordVisibility | ""> = { value: "", label: "As it was, or else public" };

type Form = Omit<PublishRequest, "kind" | "name">;
const BLANK: Form = { includePrompt: false, checkConformance: false, skipEndpointCheck: false };

type Props = { kind: RecordKind; name: string; title?: string; knownEndpoint?: string };

export function PublishSection({ kind, name, title = name, knownEndpoint }: Props) {
  const [form, setForm] = useDraft(`hub:publish:${kind}:${name}`, BLANK);
  const change = (changes: Partial<Form>) => setForm({ ...form, ...changes });
  const preview = useAction("preview_publication");
  const endpoint = form.endpoint ?? knownEndpoint ?? "";
  const isReady = kind === "skill" || endpoint.trim() !== "";
  const review = (changes?: Partial<Form>) =>
    preview.mutate({ request: { ...form, kind, name, endpoint, ...changes } });
  useShortcut({ label: "Review and publish", shortcut: "run", run: () => review(), enabled: isReady });
  const isAboutEndpoint = kind === "agent" && preview.error?.code === "bad_input";
  const endpointError = isAboutEndpoint ? preview.error?.message : null;

  return (
    <Section title="Publish" hint={WHAT_GOES[kind]}>
      <form
        className="card stack"
        onSubmit={(event) => {
          event.preventDefault();
          review();
        }}
      >
        <div className="columns">
          {kind === "skill" ? (
            <Field label="Type">
              <Select
                value={form.skillType ?? "custom"}
                options={SKILL_TYPES}
                onChange={(skillType) => change({ skillType })}
              />
            </Field>
          ) : (
            <Field
              label="Endpoint"
              hint={
                endpoint || kind === "mcp" ? "Where callers will reach it." : "Start serving, or type where it runs."
              }
              error={endpointError}
            >
              <TextInput
                mono
                value={endpoint}
                onChange={(text) => change({ endpoint: text === knownEndpoint ? undefined : text })}
                onBlur={() => form.endpoint === "" && change({ endpoint: undefined })}
              />
            </Field>
          )}
          <Field label="Visibility">
            <Select
              value={form.visibility ?? ""}
              options={[KEPT, ...VISIBILITIES]}
              onChange={(visibility) => change({ visibility: visibility || undefined })}
            />
          </Field>
        </div>
        {kind === "agent" ? (
          <>
            <Checkbox
              label="Include the system prompt"
              checked={form.includePrompt}
              onChange={(includePrompt) => change({ includePrompt })}
            />
            <Checkbox
              label="Run the conformance checks too"
              hint="They send it real messages."
              checked={form.checkConformance}
              onChange={(checkConformance) => change({ checkConformance })}
            />
          </>
        ) : (
          <div className="columns">
            <Field label="Description">
              <TextInput
                placeholder={kind === "skill" ? "As in its front matter" : undefined}
                value={form.description ?? ""}
                onChange={(description) => change({ description })}
              />
            </Field>
            <Field label="DID">
              <TextInput
                mono
                placeholder="Made from its name"
                value={form.did ?? ""}
                onChange={(did) => change({ did })}
              />
            </Field>
          </div>
        )}
        <ErrorNote error={endpointError ? null : preview.error} />
        <div className="row">
          <Button
            type="submit"
            variant={isReady ? "primary" : "default"}
            icon={Upload}
            disabled={!isReady}
            busy={preview.isPending}
          >
            Review and publish
          </Button>
          {preview.isPending && form.checkConformance && (
            <Button icon={Square} command="Stop checking" onClick={() => call("stop_publishing", {})}>
              Stop checking
            </Button>
          )}
        </div>
      </form>
      {preview.isSuccess && (
        <PublishDialog
          title={title}
          request={preview.variables.request}
          preview={preview.data}
          onReview={review}
          onClose={preview.reset}
        />
      )}
    </Section>
  );
}
