import { useEffect, useState } from "react";
import { call, type StudioError, type TrustItem, useAction } from "../api";
import { Callout, CodeBlock, ConfirmDialog, Loading, Section } from "../components";

const MEANINGS: Record<string, string> = {
  server: "The Studio will run this command, or send this server what is named here.",
  tool: "The guard will take this as the tool's price, and as whether it needs approval.",
  agent: "What each of its capabilities brings with it, and the most that it passes on.",
};

export function TrustDialog({ onDone }: { onDone: (solved: boolean) => void }) {
  // Read once: what is trusted must be what was on the screen, not something that arrived just before the click.
  const [items, setItems] = useState<TrustItem[]>();
  const [readError, setReadError] = useState<StudioError>();
  useEffect(() => void call("trust_items", {}).then(setItems, setReadError), []);
  const trust = useAction("trust_project", {
    onSuccess: (after) => (after.every(({ trusted }) => trusted) ? onDone(true) : setItems(after)),
  });
  const waiting = items?.filter(({ trusted }) => !trusted);

  return (
    <ConfirmDialog
      title="Trust these definitions?"
      confirmLabel="Trust"
      busy={trust.isPending || !(items || readError)}
      error={readError ?? trust.error}
      onConfirm={() => trust.mutate({ digests: waiting?.map(({ digest }) => digest) ?? [] })}
      onClose={() => onDone(false)}
    >
      <p className="muted">
        They are new in this project, or were changed outside the Studio. Nothing that uses them runs until you trust
        them, and any later change asks again.
      </p>
      {trust.isSuccess && <Callout tone="waiting">These changed while you were reading, and still wait.</Callout>}
      {!waiting && !readError && <Loading />}
      {waiting?.length === 0 && <Callout>Nothing is waiting any more.</Callout>}
      {waiting?.map(({ subject, definition, digest }) => (
        <Section key={digest} title={reveal(subject)} hint={MEANINGS[subject.split(" ")[0] ?? ""]}>
          <CodeBlock text={reveal(definition)} maxHeight={Number.MAX_SAFE_INTEGER} />
        </Section>
      ))}
    </ConfirmDialog>
  );
}

/** Spells out characters that draw nothing or reorder their neighbours. */
export function reveal(text: string) {
  return text.replace(/\p{Cf}/gu, (hidden) => `\\u{${hidden.codePointAt(0)?.toString(16)}}`);
}
