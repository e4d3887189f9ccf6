import { useEffect } from "react";
import { registerRecovery, type StudioError } from "../api";
import { onDemand } from "../components";
import { createStore, useStore } from "../shell";

const KeysDialog = onDemand(() => import("./KeysDialog"), "KeysDialog");
const TrustDialog = onDemand(() => import("./TrustDialog"), "TrustDialog");

type Question = { error?: StudioError; answer: Promise<boolean>; onDone: (solved: boolean) => void };

/** Actions that fail together share one dialog, and its answer. */
function createPrompt() {
  const open = createStore<Question | null>(null);
  const ask = (error?: StudioError): Promise<boolean> => {
    const asked = open.get();
    if (asked) return asked.answer;
    let onDone: Question["onDone"] = () => {};
    const answer = new Promise<boolean>((resolve) => {
      onDone = (solved) => {
        open.set(null);
        resolve(solved);
      };
    });
    open.set({ error, answer, onDone });
    return answer;
  };
  return { open, ask };
}

const keys = createPrompt();
const trust = createPrompt();

export const askForKeys = () => keys.ask();
export const askForTrust = () => trust.ask();

export function Recoveries() {
  const [keysQuestion, trustQuestion] = [useStore(keys.open), useStore(trust.open)];
  useEffect(() => registerRecovery("keys_unavailable", keys.ask), []);
  useEffect(() => registerRecovery("untrusted", trust.ask), []);
  return (
    <>
      {trustQuestion && <TrustDialog onDone={trustQuestion.onDone} />}
      {keysQuestion && <KeysDialog error={keysQuestion.error} onDone={keysQuestion.onDone} />}
    </>
  );
}
