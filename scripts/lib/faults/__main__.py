"""Runs the scenarios that are named, or all."""

import sys
import tempfile
from pathlib import Path

import clock
import disk
import kills
from machine import Machine

SCENARIOS = {scenario.__name__: scenario for scenario in (*kills.SCENARIOS, *disk.SCENARIOS, *clock.SCENARIOS)}

for name in sys.argv[1:] or SCENARIOS:
    if name not in SCENARIOS:
        sys.exit(f"There is no scenario {name}. Choose from: {', '.join(SCENARIOS)}")
    with tempfile.TemporaryDirectory() as folder:
        print(f"{name}: {SCENARIOS[name](Machine(Path(folder)))}", flush=True)
