import * as icons from "lucide-react";
import { useState } from "react";
import { type Identity, type IdentityDetail, type KeyAction, useAction, useQueryOf } from "../api";
import {
  Body,
  Button,
  Callout,
  CodeBlock,
  ConfirmDialog,
  Details,
  Header,
  Id,
  Loaded,
  Menu,
  type MenuItem,
  Section,
  sentence,
  Time,
} from "../components";
import { StateBadge } from "../mandates/MandateCard";
import { Link, toast } from "../shell";
import { ExportKeyDialog, ExportLogDialog } from "./FileDialogs";
import { KeyActionDialog } from "./KeyActionDialog";
import { KeyTimeline } from "./KeyTimeline";
import { CUSTODY, KINDS, roleOf } from "./kinds";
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
          <Button icon={icons.RefreshCw} onClick={() => setTask("rotate")}>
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

function Alarm({ detail: { history, revoked, own, human, keyProblem, kind } }: { detail: IdentityDetail }) {
  if (history?.forkedAt != null) {
    return (
      <Callout tone="refused" icon={icons.GitFork} title="Fork alarm: this identity is blocked">
        Two validly signed logs differ at event {history.forkedAt}, so its keys were used in two places. Nothing that it
        signs counts here any more. {own ? "Revoke it and make a new identity." : "Ask its owner for a new identity."}
      </Callout>
    );
  }
  if (revoked) {
    return (
      <Callout tone="refused" icon={icons.Ban} title="Revoked">
        It can no longer sign or hold a mandate.
        {own && !human && " To give a project agent of this name a new identity, rename this one."}
      </Callout>
    );
  }
  if (!keyProblem) return null;
  return kind === "rotatable" ? (
    <Callout tone="waiting" title="It has no key yet">
      {sentence(keyProblem)}
    </Callout>
  ) : (
    <Callout title="No key is pinned">Its key is looked up whenever it calls.</Callout>
  );
}

function Facts({ detail }: { detail: IdentityDetail }) {
  const { did, kind, own, custody, history, publicKeyB64, standsInFor } = detail;
  const controller = history?.controller;
  return (
    <Details
      items={{
        DID: <Id value={did} length={64} />,
        Kind: (
          <>
            {KINDS[kind].label}
            <p className="muted small">{KINDS[kind].meaning}</p>
          </>
        ),
        "Public key": publicKeyB64 && !detail.keyProblem ? <Id value={publicKeyB64} length={64} /> : null,
        "Private key": own && (custody ? CUSTODY[custody] : detail.revoked ? "Destroyed" : "Not on this machine"),
        [own ? "Controller" : "Claimed controller"]: controller && (
          <Link to={{ screen: "identities", did: controller.did }}>{controller.name}</Link>
        ),
        "Stands in for": standsInFor && <Id value={standsInFor} length={64} />,
        [own ? "Created" : "Trusted"]: <Time value={detail.createdAt} />,
      }}
    />
  );
}

function Mandates({ detail: { did, mandates, mandateCount } }: { detail: IdentityDetail }) {
  const more = mandateCount - mandates.length;
  return (
    <Section title="Mandates" hint={mandateCount === 0 && "None that it signed or holds is stored here."}>
      {mandateCount > 0 && (
        <ul className="identities-mandates">
          {mandates.map((mandate) => (
            <li key={mandate.id} className="row">
              <span className="muted small">{mandate.grantor.did === did ? "Signed" : "Holds"}</span>
              <span className="grow">
                <Link to={{ screen: "mandates", id: mandate.id }}>{mandate.sentence}</Link>
              </span>
              <StateBadge mandate={mandate} />
            </li>
          ))}
        </ul>
      )}
      {more > 0 && <Link to={{ screen: "mandates" }}>See {more} more on the canvas</Link>}
    </Section>
  );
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
