import * as icons from "lucide-react";
import type { IdentityDetail } from "../api";
import { Callout, Details, Id, Section, sentence, Time } from "../components";
import { StateBadge } from "../mandates/MandateCard";
import { Link } from "../shell";
import { CUSTODY, KINDS } from "./kinds";

export function Alarm({ detail: { history, revoked, own, human, keyProblem, kind } }: { detail: IdentityDetail }) {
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

export function Facts({ detail }: { detail: IdentityDetail }) {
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

export function Mandates({ detail: { did, mandates, mandateCount } }: { detail: IdentityDetail }) {
  const more = mandateCount - mandates.length;
  return (
    <Section title="Mandates" hint={mandateCount === 0 && "None that it signed or holds is stored here."}>
      {mandateCount > 0 && (
        <ul className="identities-mandates">
          {mandates.map((mandate) => (
            <li key={mandate.id} className="row">
              <span className="muted small">{mandate.grantor.did === did ? "Signed" : "Holds"}</span>
              <span className="grow">
                <Link to={{ screen: "mandates", id: mandate.id }}>
                  <div className="truncate">{mandate.sentence}</div>
                </Link>
              </span>
              <StateBadge mandate={mandate} />
            </li>
          ))}
        </ul>
      )}
      {more > 0 && <p className="muted small">{more} older or ended ones are not listed.</p>}
    </Section>
  );
}
