"""Three-link chains never seen before: `mandate verify --lines` beside the SDK's verifier, on the same file."""

import random
import statistics
import sys
import time

from common import Studio, timed

import base58
from aroha.mandate import SpendingConstraints, attenuate_to_cart, attenuate_to_payment, issue_intent_mandate, verify_mandate_chain
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

CHAINS = int(sys.argv[1]) if len(sys.argv) > 1 else 10_000
ROUNDS = 3


def identity() -> tuple[str, bytes]:
    key = Ed25519PrivateKey.generate()
    return "did:aroha:z" + base58.b58encode(key.public_key().public_bytes_raw()).decode(), key.private_bytes_raw()


def chain(person: tuple[str, bytes]) -> str:
    """Only the person is shared, so no other key has been decoded before."""
    planner, buyer, shop = identity(), identity(), identity()
    root = issue_intent_mandate(person[0], planner[0], SpendingConstraints(random.randint(500, 900)), person[1])
    cart = attenuate_to_cart(root, buyer[0], SpendingConstraints(random.randint(20_000, 40_000) / 100), planner[1])
    return str(attenuate_to_payment(cart, shop[0], SpendingConstraints(random.randint(1, 199)), buyer[1]).token)


def main() -> None:
    person, studio = identity(), Studio()
    tokens = [chain(person) for _ in range(CHAINS)]
    unseen, repeated = studio.root / "unseen.txt", studio.root / "repeated.txt"
    unseen.write_text("\n".join(tokens))
    repeated.write_text("\n".join(tokens[:1] * CHAINS))
    seconds: dict[str, list[tuple[float, float]]] = {"SDK": [], "unseen": [], "repeated": []}
    for _ in range(ROUNDS):
        wall, cpu = time.perf_counter(), time.process_time()
        assert all(verify_mandate_chain(token, expected_root=person[0]).valid for token in tokens)
        seconds["SDK"].append((time.perf_counter() - wall, time.process_time() - cpu))
        for file in (unseen, repeated):
            wall, cpu, output = timed(studio.command("mandate", "verify", str(file), "--lines", "--root", person[0]), studio.env)
            assert output.count(b'"trusted":true') == CHAINS
            seconds[file.stem].append((wall, cpu))
    rates = {name: [CHAINS / statistics.median(column) for column in zip(*rounds)] for name, rounds in seconds.items()}
    for name, (per_second, per_cpu_second) in rates.items():
        ratio = per_cpu_second / rates["SDK"][1]
        print(f"verify, {name}: {per_cpu_second:,.0f} chains per CPU second ({ratio:.2f}x the SDK), {per_second:,.0f} per second")


main()
