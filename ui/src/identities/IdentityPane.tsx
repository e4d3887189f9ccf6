import * as icons from "lucide-react";
import { useState } from "react";
import { type Identity, type IdentityDetail, type KeyAction, useAction, useQueryOf } from "../api";
import { Body, Button, CodeBlock, ConfirmDialog, Header, Loaded, Menu, type MenuItem, Section } from "../components";
import { toast } from "../shell";
import { ExportKeyDialog, ExportLogDialog } from "./FileDialogs";
import { Alarm, Facts, Mandates } from "./IdentityFacts";
import { KeyActionDialog } from "./KeyActionDialog";
import { KeyTimeline } from "./KeyTimeline";
import { roleOf } from "./kinds";
import { PayloadDialog } from "./PayloadDialog";
import { RenameDialog } from "./RenameDialog";
import { TrustDialog, UntrustDialog } from "./TrustDialogs";

type Task = KeyAction | "rename" | "exportKey" | "exportLog" | "send" | "encrypt" | "decrypt" | "trust" | "untrust";

export function IdentityPane({ identity, identities }: { identity: Identity; identities: Identity[] }) {
  const query = useQueryOf("identity", { who: identity.did }, ["identities", "mandates"]);
  const [task, setTask] = useState<Task>();
  return (
    <>
      <Header level={2} title={identity.name} detail={`${roleOf(identity)} · ${identity.own ? "yours" : "trusted"}`}>
        {query.data?.canRotate && (
          <Button icon={icons.RefreshCw} command="Rotate the key" onClick={() => setTask("rotate")}>
            Rotate key…
          </Button>
        )}
        {query.data && <Menu label="Identity actions" items={menuOf(query.data, setTask)} />}
      </Header>
      <Body narrow>
        <Loaded query={query}>
          {(detail) => (
            <>
              <Alarm detail={detail} />
              <Facts detail={detail} />
              {detail.history && (
                <Section
                  title="Key history"
                  hint="Only the current key counts: whatever an earlier one signed is void."
                  actions={
                    <Menu
                      label="Key log actions"
                      items={[
                        { label: "Export log…", icon: icons.Download, onSelect: () => setTask("exportLog") },
                        { label: "Send log to the registry…", icon: icons.Send, onSelect: () => setTask("send") },
                      ]}
                    />
                  }
                >
                  <KeyTimeline history={detail.history} identities={identities} />
                </Section>
              )}
              <Mandates detail={detail} />
              {detail.document != null && (
                <Section title="DID document">
                  <CodeBlock text={JSON.stringify(detail.document, null, 2)} maxHeight={240} />
                </Section>
              )}
            </>
          )}
        </Loaded>
      </Body>
      {task && <TaskDialog task={task} identity={identity} onClose={() => setTask(undefined)} />}
    </>
  );
}

function menuOf(detail: IdentityDetail, open: (task: Task) => void): MenuItem[] {
  const isGood = !detail.revoked && !detail.forked;
  const canTrustFurther = !detail.human || detail.kind === "named" || detail.kind === "web";
  const items: [Task, string, icons.LucideIcon, boolean][] = [
    ["rename", "Rename…", icons.Pencil, true],
    ["trust", "Change trust…", icons.ShieldCheck, !detail.own && isGood && canTrustFurther],
    ["exportKey", "Export key…", icons.Download, isGood],
    ["encrypt", "Encrypt to it…", icons.Lock, isGood],
    ["decrypt", "Decrypt with it…", icons.LockOpen, isGood && detail.own],
    ["recover", "Recover…", icons.LifeBuoy, detail.canRecover],
    ["untrust", "Stop trusting…", icons.ShieldOff, !detail.own],
    ["revoke", "Revoke…", icons.Ban, detail.canRevoke],
  ];
  return items
    .filter(([, , , shown]) => shown)
    .map(([task, label, icon]) => ({
      label,
      icon,
      danger: task === "revoke" || task === "untrust",
      onSelect: () => open(task),
    }));
}

function TaskDialog({ task, ...props }: { task: Task; identity: Identity; onClose: () => void }) {
  switch (task) {
    case "rename":
      return <RenameDialog {...props} />;
    case "exportKey":
      return <ExportKeyDialog {...props} />;
    case "exportLog":
      return <ExportLogDialog {...props} />;
    case "send":
      return <SendLogDialog {...props} />;
    case "encrypt":
    case "decrypt":
      return <PayloadDialog {...props} decrypting={task === "decrypt"} />;
    case "trust":
      return <TrustDialog known={props.identity} onDone={props.onClose} onClose={props.onClose} />;
    case "untrust":
      return <UntrustDialog {...props} />;
    default:
      return <KeyActionDialog {...props} action={task} />;
  }
}

function SendLogDialog({ identity, onClose }: { identity: Identity; onClose: () => void }) {
  const send = useAction("send_key_log", {
    onSuccess: () => {
      toast("The registry has the log", "ok");
      onClose();
    },
  });
  return (
    <ConfirmDialog
      title={`Send the log of ${identity.name}?`}
      confirmLabel="Send log"
      busy={send.isPending}
      error={send.error}
      onConfirm={() => send.mutate({ who: identity.did })}
      onClose={onClose}
    >
      <p>Its public keys and their dates go to your registry for good, with those of its controller if it has one.</p>
    </ConfirmDialog>
  );
}
