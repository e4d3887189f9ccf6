import { useState } from "react";
import { useAction, useQueryOf } from "../api";
import { Button, Checkbox, Dialog, describeMark, ErrorNote, Loading } from "../components";
import { useFile } from "./fields";

export const ONLY_TOOLS = ["studio", "onlyTools"];

/** Edits which of a server's tools the model is shown. */
export function ToolPicker({ server }: { server: string }) {
  const file = useFile();
  const [choosing, setChoosing] = useState(false);
  const connect = useAction("connect_mcp_server");
  const picked = file.keys(ONLY_TOOLS).includes(server) ? file.items([...ONLY_TOOLS, server]) : undefined;
  const choose = () => {
    setChoosing(true);
    connect.mutate({ server });
  };
  return (
    <div className="row">
      <p className="grow muted small agents-picked">
        The model sees {picked ? picked.join(", ") || "none of its tools" : "all its tools"}.
      </p>
      <Button command={`Choose the tools of ${server}`} onClick={choose}>
        Choose its tools
      </Button>
      {choosing && (
        <ToolsDialog
          server={server}
          picked={picked}
          error={connect.error}
          onPick={(tools) => file.set([...ONLY_TOOLS, server], tools)}
          onClose={() => setChoosing(false)}
        />
      )}
    </div>
  );
}

type DialogProps = {
  server: string;
  /** Absent while the model sees every tool. */
  picked?: string[];
  error: { message: string } | null;
  onPick: (tools?: string[]) => void;
  onClose: () => void;
};

function ToolsDialog({ server, picked, error, onPick, onClose }: DialogProps) {
  const catalog = useQueryOf("mcp_catalog", { server }, ["tools"]).data;
  const rules = useQueryOf("project", {}, ["project", "identities"]).data?.toolRules;
  const [ticked, setTicked] = useState(picked ?? []);
  // One that the server no longer has is listed too, so that it can be unticked.
  const names = [...new Set([...(catalog?.tools.map(({ name }) => name) ?? []), ...(picked ?? [])])];
  const submit = () => {
    onPick(ticked.length > 0 ? ticked : undefined);
    onClose();
  };
  const footer = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button type="submit" variant="primary">
        {ticked.length > 0 ? `Show only ${ticked.length}` : "Show them all"}
      </Button>
    </>
  );
  return (
    <Dialog title={`Tools of ${server}`} footer={footer} onSubmit={submit} onClose={onClose}>
      <p className="muted">
        Fewer tools cost fewer tokens, and a model chooses better among them. The mandate still decides what may run.
      </p>
      <ErrorNote error={error} />
      {!catalog && !error && <Loading label={`Starting ${server}`} />}
      <div className="agents-tools">
        {names.map((name) => (
          <Checkbox
            key={name}
            label={<code>{name}</code>}
            hint={describeMark(rules?.[`${server}/${name}`])}
            checked={ticked.includes(name)}
            onChange={(on) => setTicked(names.filter((other) => (other === name ? on : ticked.includes(other))))}
          />
        ))}
      </div>
    </Dialog>
  );
}
