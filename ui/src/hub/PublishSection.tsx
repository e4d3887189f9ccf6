import { TriangleAlert, Upload } from "lucide-react";
import { type PublishPreview, type PublishRequest, useAction } from "../api";
import {
  Button,
  Callout,
  Checkbox,
  CodeBlock,
  ConfirmDialog,
  Details,
  ErrorNote,
  Field,
  Id,
  Section,
  TextInput,
} from "../components";
import { navigate, toast, useDraft } from "../shell";

export function PublishSection({ name, knownEndpoint }: { name: string; knownEndpoint?: string }) {
  const [typed, setTyped] = useDraft<string | null>(`hub:endpoint:${name}`, null);
  const [includePrompt, setIncludePrompt] = useDraft(`hub:prompt:${name}`, false);
  const preview = useAction("preview_publication");
  const endpoint = typed ?? knownEndpoint ?? "";
  const endpointError = preview.error?.code === "bad_input" ? preview.error.message : null;

  return (
    <Section
      title="Publish"
      hint="Lists its manifest in the registry. Its script and Studio settings are never included."
    >
      <form
        className="card stack"
        onSubmit={(event) => {
          event.preventDefault();
          preview.mutate({ request: { agent: name, endpoint: endpoint.trim(), includePrompt } });
        }}
      >
        <Field
          label="Endpoint"
          hint={endpoint ? "Where callers will reach it." : "Start serving to fill this in, or type where it runs."}
          error={endpointError}
        >
          <TextInput
            mono
            value={endpoint}
            onChange={(text) => setTyped(text === knownEndpoint ? null : text)}
            onBlur={() => typed === "" && setTyped(null)}
          />
        </Field>
        <Checkbox label="Include the system prompt" checked={includePrompt} onChange={setIncludePrompt} />
        <ErrorNote error={endpointError ? null : preview.error} />
        <Button
          type="submit"
          variant={endpoint ? "primary" : "default"}
          icon={Upload}
          disabled={!endpoint.trim()}
          busy={preview.isPending}
        >
          Review and publish
        </Button>
      </form>
      {preview.isSuccess && (
        <PublishDialog request={preview.variables.request} preview={preview.data} onClose={preview.reset} />
      )}
    </Section>
  );
}

type DialogProps = { request: PublishRequest; preview: PublishPreview; onClose: () => void };

function PublishDialog({ request, preview: { did, cid, text, registryUrl }, onClose }: DialogProps) {
  const publish = useAction("publish", {
    onSuccess: () => {
      navigate({ screen: "hub", did });
      toast(`Published ${request.agent}`, "ok");
    },
  });
  return (
    <ConfirmDialog
      title={`Publish ${request.agent}?`}
      confirmLabel="Publish"
      busy={publish.isPending}
      error={publish.error}
      onConfirm={() => publish.mutate({ request, cid })}
      onClose={onClose}
    >
      {registryUrl ? (
        <Callout tone="waiting" icon={TriangleAlert} title="Publishing is public and permanent">
          This goes to {registryUrl}. Withdrawing it later does not erase what others have fetched.
        </Callout>
      ) : (
        <Callout>This goes to the built-in hub, and stays on this machine.</Callout>
      )}
      <Details items={{ DID: <Id value={did} length={46} />, CID: <Id value={cid} length={46} /> }} />
      <Section title="The exact bytes">
        <div className="hub-bytes">
          <CodeBlock text={text} maxHeight={300} />
        </div>
      </Section>
    </ConfirmDialog>
  );
}
