import { useState } from "react";
import { type McpServerInfo, type McpServerView, useAction } from "../api";
import {
  Body,
  Button,
  Callout,
  CodeBlock,
  ConfirmButton,
  Details,
  ErrorNote,
  Field,
  Section,
  TextInput,
} from "../components";
import { toast } from "../shell";

type Props = { server: McpServerView; info?: McpServerInfo };

export function ServerSetup({ server, info }: Props) {
  const secrets = Object.entries(server.secrets);
  const signOut = useAction("mcp_sign_out");
  const signedIn = (
    <span className="row">
      Signed in
      <ConfirmButton
        question={`Sign out of ${server.name}?`}
        consequence="Its tokens are deleted from this machine, and agents cannot use it until you sign in again."
        command="Sign out of the server"
        busy={signOut.isPending}
        onConfirm={() => signOut.mutate({ server: server.name })}
      >
        Sign out
      </ConfirmButton>
    </span>
  );
  return (
    <Body>
      <Details
        items={{
          Software: info?.name && `${info.name} ${info.version ?? ""}`,
          "MCP revision": info?.protocolVersion,
          OAuth: server.signedIn && signedIn,
        }}
      />
      <ErrorNote error={signOut.error} />
      {secrets.length > 0 && (
        <Section
          title="Secrets"
          hint="Kept in your keychain or vault, and never shown. A new value restarts the server."
        >
          {secrets.map(([name, isSet]) => (
            <SecretForm key={name} name={name} isSet={!!isSet} />
          ))}
        </Section>
      )}
      <Section title="Definition" hint="As in mcp.json. Edit it from the menu above.">
        {server.hasPlainSecret && (
          <Callout tone="waiting" title="mcp.json holds a secret in plain text">
            It is masked here. Paste the file into “Add servers” and replace this server to move the secret out.
          </Callout>
        )}
        <CodeBlock text={server.definition} />
      </Section>
    </Body>
  );
}

function SecretForm({ name, isSet }: { name: string; isSet: boolean }) {
  const [value, setValue] = useState("");
  const save = useAction("set_mcp_secret", {
    onSuccess: () => {
      setValue("");
      toast(`Stored ${name}`);
    },
  });
  return (
    <form
      className="tools-line"
      onSubmit={(event) => {
        event.preventDefault();
        save.mutate({ name, value });
      }}
    >
      <Field label={name} error={save.error?.message}>
        <TextInput
          type="password"
          placeholder={isSet ? "Stored. Type a new value to replace it" : "No value yet"}
          value={value}
          onChange={setValue}
        />
      </Field>
      <Button type="submit" aria-label={`Store ${name}`} disabled={!value} busy={save.isPending}>
        Store
      </Button>
    </form>
  );
}
