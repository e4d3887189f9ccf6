import { useState } from "react";
import { type McpContent, type McpPrompt, type McpResource, useAction } from "../api";
import { Button, CodeBlock, CopyButton, ErrorNote, Field, Section, TextInput } from "../components";
import { Browser } from "./Browser";

export function Resources({ server, resources }: { server: string; resources: McpResource[] }) {
  return (
    <Browser
      server={server}
      noun="resources"
      items={resources}
      row={({ uri, name, description, mimeType }) => ({ id: uri, title: name, detail: mimeType, description })}
    >
      {(resource) => <Resource server={server} listed={resource.uri} />}
    </Browser>
  );
}

function Resource({ server, listed }: { server: string; listed: string }) {
  const [uri, setUri] = useState(listed);
  const read = useAction("read_mcp_resource");
  return (
    <div className="stack">
      <form
        className="tools-line"
        onSubmit={(event) => {
          event.preventDefault();
          read.mutate({ server, uri });
        }}
      >
        <Field label="URI" error={read.error?.message}>
          <TextInput mono value={uri} onChange={setUri} />
        </Field>
        <Button type="submit" variant="primary" command="Read the resource" busy={read.isPending}>
          Read
        </Button>
      </form>
      {read.data?.length === 0 && <p className="muted">It is empty.</p>}
      {read.data?.map((part) => (
        <Content key={part.uri} part={part} />
      ))}
    </div>
  );
}

function Content({ part }: { part: McpContent }) {
  if (part.kind === "text") return <CodeBlock text={part.text} maxHeight={520} />;
  return (
    <div className="card row">
      <span className="grow">Binary content{part.mimeType && ` (${part.mimeType})`}</span>
      <CopyButton text={part.base64}>Copy as base64</CopyButton>
    </div>
  );
}

export function Prompts({ server, prompts }: { server: string; prompts: McpPrompt[] }) {
  return (
    <Browser
      server={server}
      noun="prompts"
      items={prompts}
      row={({ name, description }) => ({ id: name, title: name, description })}
    >
      {(prompt) => <Prompt server={server} prompt={prompt} />}
    </Browser>
  );
}

function Prompt({ server, prompt }: { server: string; prompt: McpPrompt }) {
  const [typed, setTyped] = useState(new Map<string, string>());
  const get = useAction("get_mcp_prompt");
  const messages = get.data?.map((message, position) => ({ ...message, position }));
  return (
    <>
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          get.mutate({ server, name: prompt.name, values: Object.fromEntries([...typed].filter(([, text]) => text)) });
        }}
      >
        {prompt.arguments.map(({ name, description, required }) => (
          <Field key={name} label={required ? name : `${name} (optional)`} hint={description}>
            <TextInput
              required={required}
              value={typed.get(name) ?? ""}
              onChange={(text) => setTyped(new Map(typed).set(name, text))}
            />
          </Field>
        ))}
        <div>
          <Button type="submit" variant="primary" command="Get the prompt" busy={get.isPending}>
            Get the prompt
          </Button>
        </div>
        <ErrorNote error={get.error} />
      </form>
      {messages?.map(({ role, text, position }) => (
        <Section key={position} title={role === "user" ? "User" : "Assistant"}>
          <CodeBlock text={text} />
        </Section>
      ))}
    </>
  );
}
