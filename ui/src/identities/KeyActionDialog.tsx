import { TriangleAlert } from "lucide-react";
import { useState } from "react";
import { type Identity, type KeyAction, type KeyActionPreview, useAction, useQueryOf } from "../api";
import {
  Callout,
  Checkbox,
  ConfirmDialog,
  counted,
  ErrorNote,
  Field,
  Loading,
  sentence,
  TextInput,
} from "../components";
import { toast, toastError } from "../shell";

const WORDS: Record<KeyAction, { ask: string; confirm: string; done: string; effect: string }> = {
  rotate: {
    ask: "Rotate the key of",
    confirm: "Rotate key",
    done: "Rotated the key of",
    effect: "The DID stays and its next key takes over. The old key is destroyed, so back up again afterwards.",
  },
  recover: {
    ask: "Recover",
    confirm: "Recover agent",
    done: "Recovered",
    effect: "Its controller gives it two new keys. The old ones stop counting, whoever has them.",
  },
  revoke: {
    ask: "Revoke",
    confirm: "Revoke for good",
    done: "Revoked",
    effect: "It will never sign again, and its private keys are destroyed. This cannot be undone.",
  },
};

type Props = { identity: Identity; action: KeyAction; onClose: () => void };

export function KeyActionDialog({ identity: { did: who, name, kind }, action, onClose }: Props) {
  const words = WORDS[action];
  // Read once: the action itself changes the answer, which is still needed to send the log.
  const query = useQueryOf("preview_key_action", { who, action }, []);
  const preview = query.isFetchedAfterMount && !query.error ? query.data : undefined;
  const [reason, setReason] = useState("");
  const [sends, setSends] = useState(true);
  const send = useAction("send_key_log");
  const apply = useAction("apply_key_action", {
    onSuccess: async ({ warning }) => {
      toast(`${words.done} ${name}`, "ok");
      if (warning) toast(sentence(warning), "waiting");
      if (preview?.published && sends) await send.mutateAsync({ who }).catch(reportUnsent);
      onClose();
    },
  });
  return (
    <ConfirmDialog
      danger
      title={`${words.ask} ${name}?`}
      confirmLabel={words.confirm}
      busy={apply.isPending || (!preview && query.isFetching)}
      error={apply.error}
      onConfirm={() => preview && apply.mutate({ who, action, reason })}
      onClose={onClose}
    >
      <p>{words.effect}</p>
      {kind !== "rotatable" && <p className="muted">Only this machine learns of it: others go on accepting its key.</p>}
      <ErrorNote error={query.error} />
      {preview ? <Consequences preview={preview} /> : !query.error && <Loading label="Finding what it will void" />}
      {action === "revoke" && kind === "rotatable" && (
        <Field label="Reason (optional)" hint="It goes into the key event log, which others can read.">
          <TextInput value={reason} onChange={setReason} />
        </Field>
      )}
      {preview?.published && (
        <Checkbox
          label="Send the new log to the registry"
          hint="Until it has it, the registry gives out the old key."
          checked={sends}
          onChange={setSends}
        />
      )}
    </ConfirmDialog>
  );
}

function reportUnsent({ message }: { message: string }) {
  toastError({ message: `the registry still has the old log; send it from the key history (${message})` });
}

function Consequences({ preview: { voided, endedAgents, registryProblem } }: { preview: KeyActionPreview }) {
  const total = voided.reduce((sum, { descendants }) => sum + 1 + descendants, 0);
  return (
    <>
      {total === 0 ? (
        <Callout>No live mandate stored here is affected.</Callout>
      ) : (
        <Callout tone="waiting" icon={TriangleAlert} title={`This voids ${counted(total, "live mandate")}`}>
          <ul className="identities-voided">
            {voided.map(({ id, sentence, descendants }) => (
              <li key={id}>
                {sentence} {descendants > 0 && <span className="muted">(and {descendants} below it)</span>}
              </li>
            ))}
          </ul>
        </Callout>
      )}
      {endedAgents.length > 0 && (
        <Callout tone="waiting" icon={TriangleAlert} title="The agents that it controls end too">
          {endedAgents.map(({ name }) => name).join(", ")}
        </Callout>
      )}
      {registryProblem && (
        <Callout tone="waiting" icon={TriangleAlert} title="Not compared with the registry's log">
          {sentence(registryProblem)}
        </Callout>
      )}
    </>
  );
}
