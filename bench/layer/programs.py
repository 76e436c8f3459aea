#!/usr/bin/env python3
"""Times real programs with and without the layer, in turns.

A program that prints "seconds: N" is judged by that, which leaves out its start; any other by its
whole run. tests/layer/programs.sh says which packages they need.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parents[2] / "tests" / "layer" / "programs"
PYTHON = os.environ.get("PYTHON", "/usr/bin/python3")
ARRAYS, UMAT = [PYTHON, str(SCRIPTS / "arrays.py")], [PYTHON, str(SCRIPTS / "umat.py")]
PROGRAMS = {
    "PyOpenCL arrays of 4 KiB": ARRAYS + ["400", "1024"],
    "PyOpenCL arrays of 4 MiB": ARRAYS + ["100", "1048576"],
    "PyOpenCL arrays of changing sizes": ARRAYS + ["200", "0"],
    "OpenCV UMat of 64 x 64": UMAT + ["1000", "64"],
    "OpenCV UMat of 1024 x 1024": UMAT + ["100", "1024"],
} | {f"CLBlast {name}": [f"clblast_test_{name}"] for name in ("xdot", "xnrm2", "xaxpy", "xgemv")}


def measure(command: list[str]) -> tuple[float, str]:
    """The seconds that the command took, and its output."""
    began = time.perf_counter()
    result = subprocess.run(command, capture_output=True, text=True, errors="replace")
    seconds = time.perf_counter() - began
    if result.returncode != 0 or "never loaded" in result.stderr:
        sys.exit(f"{' '.join(command)} failed:\n{result.stderr}")
    reported = re.search(r"^seconds: (\S+)$", result.stderr, re.MULTILINE)
    return float(reported[1]) if reported else seconds, result.stdout


def compare(sides: dict[str, list[str]], rounds: int) -> dict[str, list[float]]:
    """Each side's times, after one run to fill the kernel cache."""
    expected = measure(sides["driver"])[1]
    times: dict[str, list[float]] = {name: [] for name in sides}
    for turn in range(rounds):
        for name in sorted(sides, reverse=turn % 2 == 0):
            seconds, output = measure(sides[name])
            if output != expected:
                sys.exit(f"{' '.join(sides[name])} gave other results")
            times[name].append(seconds)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clpool", help="the path of the clpool command")
    parser.add_argument("--only", default="", help="only programs whose title has this text")
    parser.add_argument("--rounds", type=int, default=7, help="at least 2")
    parser.add_argument("--json", type=argparse.FileType("a"), help="a file to add rows to")
    options = parser.parse_args()
    titles = [title for title in PROGRAMS if options.only in title]
    if options.rounds < 2 or not titles:
        parser.error(f"--rounds needs at least 2, and --only part of one of: {', '.join(PROGRAMS)}")
    devices = json.loads(measure([options.clpool, "devices", "--json"])[1])["devices"]
    if len(devices) != 1:
        sys.exit("the programs choose their own device, so show them just one: see tests/on.sh")
    print(f"real programs on {devices[0]['name']}")

    for title in titles:
        command = PROGRAMS[title]
        sides = {"driver": command, "clpool layer": [options.clpool, "run", "--"] + command}
        if devices[0]["type"] == "CPU":
            sides["clpool layer, --no-zero"] = [options.clpool, "run", "--no-zero", "--"] + command
        if title.startswith("PyOpenCL"):
            sides["PyOpenCL's MemoryPool"] = ["env", "ARRAYS_MEMORY_POOL=1"] + command
        times = compare(sides, options.rounds)
        print(f"\n{title}\n  {'':36} {'ms':>12} {'spread':>8} {'speed':>8}")
        for name, seconds in times.items():
            low, median, high = statistics.quantiles(seconds, method="inclusive")
            spread, speed = (high - low) / median, statistics.median(times["driver"]) / median
            print(f"  {name:36} {median * 1e3:12.4g} {spread:8.1%} {speed:7.3f}x", flush=True)
            row = {"suite": "layer", "device": devices[0]["name"], "title": title, "name": name}
            row |= {"unit": "ms", "median": median * 1e3, "spread": spread, "speed": speed}
            if options.json:
                print(json.dumps(row), file=options.json, flush=True)


if __name__ == "__main__":
    main()
