import { Hourglass, KeyRound, RefreshCw } from "lucide-react";
import { useState } from "react";
import { type KeyStorage, type StudioError, useAction, useQueryOf } from "../api";
import { Button, Callout, Dialog, ErrorNote, Field, Loading, sentence, TextInput } from "../components";
import { followSwitch } from "./current";

type Props = { error?: StudioError; onDone: (solved: boolean) => void };

export function KeysDialog({ error, onDone }: Props) {
  const query = useQueryOf("key_storage", {}, []);
  const storage = query.isFetchedAfterMount ? query.data : undefined;
  const [passphrase, setPassphrase] = useState("");
  const [repeated, setRepeated] = useState("");
  const [differs, setDiffers] = useState(false);
  const [triedAgain, setTriedAgain] = useState(false);
  const unlock = useAction("unlock_vault", { onSuccess: () => onDone(true) });
  const temporary = useAction("use_temporary_keys", { onSuccess: () => followSwitch().then(() => onDone(true)) });

  // With the vault open, the key that was wanted is in the keychain, and no passphrase helps.
  const takesPassphrase = storage && !storage.vaultUnlocked;
  const isLockedVault = takesPassphrase && storage.hasVault;
  const cause = storage?.problem ?? error?.message;

  const submit = () => {
    if (!takesPassphrase) return;
    const mistyped = !storage.hasVault && passphrase !== repeated;
    setDiffers(mistyped);
    if (!mistyped) unlock.mutate({ passphrase });
  };
  const tryAgain = async () => {
    const { data } = await query.refetch();
    if (data && !data.problem) onDone(true);
    else setTriedAgain(true);
  };

  const retry = (
    <Button icon={RefreshCw} busy={query.isFetching} onClick={tryAgain}>
      Try again
    </Button>
  );
  const footer = (
    <>
      <Button onClick={() => onDone(false)}>Cancel</Button>
      {takesPassphrase && (
        <Button type="submit" variant="primary" busy={unlock.isPending}>
          {storage.hasVault ? "Unlock" : "Create vault"}
        </Button>
      )}
    </>
  );
  return (
    <Dialog title={titleOf(storage)} onClose={() => onDone(false)} onSubmit={submit} footer={footer}>
      {cause && !isLockedVault && (
        <Callout tone="waiting" icon={KeyRound} title={triedAgain ? "Still out of reach" : undefined} action={retry}>
          <Cause message={cause} />
        </Callout>
      )}
      <ErrorNote error={query.error} />
      {query.isFetching && !storage && <Loading label="Asking the keychain" />}
      {takesPassphrase && (
        <>
          <p className="muted">
            {storage.hasVault
              ? "Your vault is locked. Its passphrase opens it until you quit."
              : "A vault keeps new keys in a file, encrypted with a passphrase that cannot be recovered. Keys that are already in a keychain stay there."}
          </p>
          <Field label="Passphrase" error={unlock.error?.message}>
            <TextInput type="password" autoFocus value={passphrase} onChange={setPassphrase} />
          </Field>
          {!storage.hasVault && (
            <Field label="Repeat the passphrase" error={differs ? "the two passphrases differ" : null}>
              <TextInput type="password" value={repeated} onChange={setRepeated} />
            </Field>
          )}
        </>
      )}
      <div className="row workspace-alternative">
        <p className="grow muted small">Just looking? Everything but project files is forgotten when you quit.</p>
        <Button icon={Hourglass} busy={temporary.isPending} onClick={() => temporary.mutate({})}>
          Use temporary keys
        </Button>
      </div>
      <ErrorNote error={temporary.error} />
    </Dialog>
  );
}

/** The system's own words come in brackets, and are folded away. */
function Cause({ message }: { message: string }) {
  const brackets = / \((.*)\)/s;
  const detail = brackets.exec(message)?.[1];
  return (
    <>
      {sentence(message.replace(brackets, ""))}
      {detail && (
        <details className="small muted">
          <summary>Details</summary>
          {detail}
        </details>
      )}
    </>
  );
}

function titleOf(storage?: KeyStorage) {
  if (!storage || storage.vaultUnlocked) return "Your keys are out of reach";
  return storage.hasVault ? "Unlock your vault" : "Choose where to keep your keys";
}
