"""For suites in Python: the options, method, table and JSON rows of harness/harness.h."""

import argparse
import json
import sys
from pathlib import Path
from typing import Callable, NoReturn

# Does the work once, checks the result, and returns the cost.
Contender = Callable[[], float]


class Suite:
    def __init__(self, name: str, subject_help: str, rounds: int = 11) -> None:
        parser = argparse.ArgumentParser(prog=f"bench-{name}")
        parser.add_argument("subject", help=subject_help)
        parser.add_argument("--device")
        parser.add_argument("--quick", action="store_true")
        parser.add_argument("--only", default="")
        parser.add_argument("--json", type=Path)
        self.options = parser.parse_args()
        self.name = name
        self.rounds = 2 if self.options.quick else rounds
        self.device_name = ""

    def fail(self, message: str) -> NoReturn:
        sys.exit(f"bench-{self.name}: {message}")

    def wanted(self, title: str) -> bool:
        return self.options.only in title

    def compare(self, title: str, unit: str, contenders: dict[str, Contender]) -> None:
        """Warms each up, runs them in turn, and reports their speed relative to the first."""
        if not self.wanted(title):
            return
        names = list(contenders)
        costs: dict[str, list[float]] = {name: [] for name in names}
        for run in contenders.values():
            run()
        for first in range(self.rounds):
            for turn in range(len(names)):
                name = names[(first + turn) % len(names)]
                costs[name].append(contenders[name]())

        print(f"\n{title}\n  {'':36} {unit:>12} {'spread':>8} {'speed':>8}")
        baseline = sorted(costs[names[0]])[self.rounds // 2]
        for name in names:
            ranked = sorted(costs[name])
            median = ranked[self.rounds // 2]
            spread = (ranked[self.rounds * 3 // 4] - ranked[self.rounds // 4]) / median
            speed = baseline / median
            print(f"  {name:36} {median:12.4g} {spread:8.1%} {speed:7.3f}x")
            if self.options.json:
                row = {"suite": self.name, "device": self.device_name, "title": title}
                figures = {"median": median, "spread": spread, "speed": speed}
                with self.options.json.open("a", encoding="utf-8") as file:
                    print(json.dumps({**row, "name": name, "unit": unit, **figures}), file=file)
