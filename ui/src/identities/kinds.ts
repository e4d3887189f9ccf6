import type { Custody, DidKind, Identity } from "../api";

export const KINDS: Record<DidKind, { label: string; meaning: string }> = {
  selfCertifying: {
    label: "Self-certifying",
    meaning: "The DID is the key, so anyone can check it offline, and the key can never change.",
  },
  rotatable: {
    label: "Rotatable",
    meaning: "The DID stays while the key is replaced. Others need its key event log to know the current key.",
  },
  named: {
    label: "Named",
    meaning: "The DID is a chosen name. Others must pin its key, or take a registry's word for it.",
  },
  web: { label: "Web", meaning: "Its key is the one that its domain's HTTPS document and DNS records agree on." },
  foreign: { label: "Foreign", meaning: "It is not an Aroha DID, so only a pinned key can speak for it." },
};

export const CUSTODY: Record<Custody, string> = {
  keychain: "In the system keychain",
  passphrase: "In your passphrase vault",
  temporary: "In memory, until you quit",
};

export function roleOf({ own, human, standsInFor }: Identity) {
  if (human) return "Person";
  if (!own) return "Caller";
  return standsInFor ? "Stand-in" : "Agent";
}
