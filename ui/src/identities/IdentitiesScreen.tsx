import "./identities.css";
import * as icons from "lucide-react";
import { useState } from "react";
import { type Identity, queryClient, useQueryOf } from "../api";
import { Body, Button, EmptyState, Header, IconButton, Id, Loaded, Menu, Panes } from "../components";
import { navigate, toast, useParams } from "../shell";
import { BackupDialog } from "./BackupDialog";
import { ImportLogDialog } from "./FileDialogs";
import { IdentityList } from "./IdentityList";
import { IdentityPane } from "./IdentityPane";
import { NewIdentityDialog } from "./NewIdentityDialog";
import { ResolveDialog } from "./ResolveDialog";
import { TrustDialog } from "./TrustDialogs";

declare module "../shell/router" {
  interface ScreenParams {
    identities: { did?: string };
  }
}

const TASKS = {
  trust: { label: "Trust someone…", icon: icons.ShieldCheck },
  resolve: { label: "Resolve a DID…", icon: icons.Search },
  importKey: { label: "Import a key…", icon: icons.KeyRound },
  importLog: { label: "Import a key event log…", icon: icons.ScrollText },
  backUp: { label: "Back up identities…", icon: icons.Archive },
  restore: { label: "Restore a backup…", icon: icons.ArchiveRestore },
};
type Task = { name: keyof typeof TASKS | "new"; did?: string };

export function IdentitiesScreen() {
  const { did } = useParams("identities");
  const query = useQueryOf("identities", {}, ["identities"]);
  const identities = query.data ?? [];
  const selected = did ? identities.find((identity) => identity.did === did) : identities[0];
  const [task, setTask] = useState<Task>();
  const start = (name: Task["name"]) => () => setTask({ name });

  const items = Object.entries(TASKS).map(([name, item]) => ({ ...item, onSelect: start(name as Task["name"]) }));
  const list = (
    <>
      <Header title="Identities">
        <IconButton
          icon={icons.Plus}
          label="New identity"
          command="New identity"
          shortcut="create"
          onClick={start("new")}
        />
        <Menu label="More identity tasks" items={items} />
      </Header>
      <IdentityList identities={identities} selected={selected?.did} />
    </>
  );
  return (
    <Panes id="identities" list={list}>
      {selected ? (
        <IdentityPane key={selected.did} identity={selected} identities={identities} />
      ) : (
        <Body>
          <Loaded query={query}>{() => <Nobody did={did} onStart={setTask} />}</Loaded>
        </Body>
      )}
      {task && <TaskDialog task={task} identities={identities} onChange={setTask} />}
    </Panes>
  );
}

function Nobody({ did, onStart }: { did?: string; onStart: (task: Task) => void }) {
  const button = (name: Task["name"], label: string, variant?: "primary") => (
    <Button key={name} variant={variant} onClick={() => onStart({ name, did })}>
      {label}
    </Button>
  );
  return did ? (
    <EmptyState
      icon={icons.CircleHelp}
      title="Not yours, and not trusted"
      action={[button("resolve", "Resolve…"), button("trust", "Trust…")]}
    >
      <Id value={did} length={48} />
    </EmptyState>
  ) : (
    <EmptyState
      icon={icons.Fingerprint}
      title="No identities yet"
      action={[button("new", "Create your identity", "primary"), button("restore", "Restore a backup")]}
    >
      An identity is a key that signs mandates. Start with your own: every chain begins at a person.
    </EmptyState>
  );
}

type TaskProps = { task: Task; identities: Identity[]; onChange: (task?: Task) => void };

function TaskDialog({ task: { name, did }, identities, onChange }: TaskProps) {
  const onClose = () => onChange(undefined);
  const onDone = async ({ did }: { did: string }) => {
    // Read first, or the new identity would show as a stranger for a moment.
    await queryClient.refetchQueries({ queryKey: ["identities"] });
    navigate({ screen: "identities", did });
    onClose();
  };
  const onImported = (did: string) => {
    toast("The log is verified", "ok");
    return onDone({ did });
  };
  switch (name) {
    case "new":
    case "importKey":
      return (
        <NewIdentityDialog importing={name === "importKey"} identities={identities} onDone={onDone} onClose={onClose} />
      );
    case "trust":
      return <TrustDialog did={did} onDone={onDone} onClose={onClose} />;
    case "resolve":
      return <ResolveDialog did={did} onTrust={(did) => onChange({ name: "trust", did })} onClose={onClose} />;
    case "importLog":
      return <ImportLogDialog onDone={onImported} onClose={onClose} />;
    case "backUp":
    case "restore":
      return <BackupDialog restoring={name === "restore"} onClose={onClose} />;
  }
}
