import type { Identity, MandateView, Party } from "../../api";

export type Branch = { key: string; parent?: Branch; children: Branch[] } & (
  | { kind: "person"; party: Party; trusted: boolean; isUser: boolean; canGrant: boolean }
  | { kind: "mandate"; mandate: MandateView }
);
export type Forest = { people: Branch[]; byKey: Map<string, Branch> };

/** Stands for the user until their first grant makes them an identity. */
const NEW_USER: Party = { did: "", name: "You", known: true, human: true };

/** Hangs every mandate under its parent, and every root under whoever signed it. Newest first; the user first. */
export function growForest(mandates: MandateView[], identities: Identity[]): Forest {
  const own = identities.filter(({ own, human, revoked }) => own && human && !revoked);
  const forest: Forest = { people: [], byKey: new Map() };
  const personFor = (party: Party, trusted: boolean) => {
    const key = `person:${party.did}`;
    const isUser = forest.people.length === 0;
    const canGrant = isUser || own.some(({ did }) => did === party.did);
    const known = forest.byKey.get(key);
    if (known) return known;
    const person: Branch = { kind: "person", key, party, trusted, isUser, canGrant, children: [] };
    forest.people.push(person);
    forest.byKey.set(key, person);
    return person;
  };
  personFor(own[0] ? { ...NEW_USER, did: own[0].did, name: own[0].name } : NEW_USER, true);
  for (const mandate of mandates) {
    const parent = forest.byKey.get(mandate.parentId ?? "") ?? personFor(mandate.grantor, mandate.trusted);
    const branch: Branch = { kind: "mandate", key: mandate.id, mandate, parent, children: [] };
    parent.children.push(branch);
    forest.byKey.set(branch.key, branch);
  }
  for (const branch of forest.byKey.values()) branch.children.reverse();
  return forest;
}

/** The keys of a branch and of everything above it. */
export function lineage(branch: Branch | undefined): string[] {
  return branch ? [branch.key, ...lineage(branch.parent)] : [];
}

/** The mandates in which every word occurs, and those together with their ancestors. */
export function search({ byKey }: Forest, text: string) {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return undefined;
  const matches = [...byKey.values()].filter((branch) => {
    if (branch.kind !== "mandate") return false;
    const { id, grantee, allowed, capUsd, state } = branch.mandate;
    const described = [grantee.name, ...(allowed ?? []), capUsd === null ? "" : `$${capUsd}`, state].join(" ");
    const isId = (word: string) => word.length > 3 && [id, grantee.did].some((it) => it.toLowerCase().startsWith(word));
    return words.every((word) => described.toLowerCase().includes(word) || isId(word));
  });
  return { matches: new Set(matches.map(({ key }) => key)), kept: new Set(matches.flatMap(lineage)) };
}
