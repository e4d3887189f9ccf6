"""The SDK's verdict on key event logs: the ones given, or ones it generates from a seed, most of them faulty."""

import copy
import json
import random
import sys
from collections.abc import Callable
from typing import Any

from aroha import kel
from aroha.identity import to_multibase

Json = dict[str, Any]


def verdict(case: Json) -> str:
    """The current key in multibase, `revoked`, or the SDK's error code."""
    try:
        state = kel.verify_kel(case["did"], case["log"], lambda _: case["controller"], require_controller=True)
    except kel.KelError as error:
        return error.code
    return "revoked" if state.revoked or state.controller_revoked else state.current_keys[0]


class Generator:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.seeds: list[bytes] = []

    def key(self) -> bytes:
        self.seeds.append(self.random.randbytes(32))
        return self.seeds[-1]

    def incept(self, kind: str, controller: str | None = None) -> kel.KelIdentity:
        return kel.incept(kind, controller=controller, private_key=self.key(), next_private_key=self.key())

    def rotate(self, identity: kel.KelIdentity) -> kel.KelIdentity:
        return kel.rotate_kel(identity, next_private_key=self.key())

    def case(self) -> Json:
        self.seeds.clear()
        person = self.incept("person")
        agent = self.incept("agent", person.did)
        for _ in range(self.random.randrange(5)):
            step = self.random.randrange(3)
            if step == 0:
                person = self.rotate(person)
            elif step == 1:
                agent = self.rotate(agent)
            else:
                fresh = self.incept("agent")
                person, agent.kel = kel.recover_agent(
                    person, agent.kel, fresh.public_key, kel.key_digest(fresh.next_public_key)
                )
                agent.next_private_key, agent.next_public_key = fresh.next_private_key, fresh.next_public_key

        ending = self.random.randrange(10)
        if ending == 0:
            agent.kel = kel.revoke_kel_self(agent, reason="retired")
        elif ending == 1:
            person.kel = kel.revoke_kel_self(person)
        elif ending == 2:
            person, agent.kel = kel.revoke_agent(person, agent.kel, reason="lost")
        elif ending == 3:
            person, _ = kel.revoke_agent(person, agent.kel)
            agent = self.rotate(agent)
        elif ending == 4:
            person = self.incept("agent")
            agent = self.incept("agent", person.did)

        subject = self.random.choice([agent, agent, person])
        case: Json = {"did": subject.did, "log": copy.deepcopy(subject.kel), "controller": person.kel}
        self.random.choice(self.faults())(case)
        return case

    def faults(self) -> list[Callable[[Json], object]]:
        return [
            lambda case: None,
            lambda case: case["log"].pop(),
            lambda case: self.random.shuffle(case["log"]),
            lambda case: case["log"].append(case["log"][-1]),
            lambda case: case.update(controller=None),
            lambda case: case.update(controller=case["controller"][:1]),
            lambda case: case.update(did=self.incept("person").did),
            lambda case: self.edit(self.random.choice(case["log"])),
            *[self.edit_and_sign] * 8,
        ]

    def edit(self, event: Json) -> None:
        name = self.random.choice([*event, "controller", "reason", "sig", "note"])
        stranger = self.incept("person")
        key = to_multibase(stranger.public_key)
        values: list[Any] = [None, 2, 1.0, "", "rotate", "anchor", "controller", "agent", [], [{}], key, [key]]
        values += [event.get("keys", []) * 2, stranger.did, kel.key_digest(stranger.public_key)]
        if self.random.randrange(5) == 0:
            event.pop(name, None)
        else:
            event[name] = self.random.choice(values)

    def edit_and_sign(self, case: Json) -> None:
        """An edit by the rightful signer, so that a rule other than the signature has to catch it."""
        event = case["log"][-1]
        signers = [seed for seed in self.seeds if kel._sign_event(kel._signing_body(event), seed) == event]
        self.edit(event)
        for seed in signers:
            event.update(kel._sign_event(kel._signing_body(event), seed))
        if len(case["log"]) == 1:
            case["did"] = kel.did_from_inception(event)


def main() -> None:
    request = json.load(sys.stdin)
    generator = Generator(request.get("seed", 0))
    cases = request.get("cases") or [generator.case() for _ in range(request["count"])]
    json.dump([{**case, "verdict": verdict(case)} for case in cases], sys.stdout)


main()
