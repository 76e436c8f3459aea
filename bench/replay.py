"""How long `clpool overhead` takes for a million allocations, and for ten times as many.

Each figure is the CPU time of the whole command for one allocator at one alignment, so it includes
making or reading the workload, and sorting it, which a run with many replays does only once.
"""

import json
import random
import resource
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from suite import Suite

LIBRARY = ["range", "buffer", "svm"]
MODELS = ["jemalloc (model)", "driver (model)", "bins (model)"]
UNIT = "s/million"


def child_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def replay(suite: Suite, source: list[str], allocator: str, count: int) -> float:
    command = [suite.options.subject, "overhead", *source, "--allocator", allocator.split()[0]]
    start = child_seconds()
    done = subprocess.run([*command, "--align", "512", "--json"], capture_output=True, text=True)
    seconds = child_seconds() - start
    if done.returncode != 0:
        suite.fail(done.stderr.strip())
    study = json.loads(done.stdout)
    if study["allocations"] != count or study["results"][0]["peak_reserved"] < study["peak_live"]:
        suite.fail(f"a wrong result from {' '.join(command)}")
    return seconds * 1e6 / count


def write_trace(path: Path, count: int) -> None:
    """Rows in order of freeing, as a recording has them, with about 4,096 blocks live."""
    chance = random.Random(1).random
    with path.open("w", encoding="ascii") as file:
        file.write("id,lower,upper,size\n")
        file.writelines(
            f"{i},{i + int(8192 * chance())},{i + 8192},{int(256 * 1024 ** chance())}\n"
            for i in range(count)
        )


def main() -> None:
    suite = Suite("replay", "the clpool command", rounds=3)
    fewer = 10_000 if suite.options.quick else 1_000_000
    counts = [fewer, 10 * fewer]

    # Ten times as many are slow to measure, so only the library gets them, on one mix.
    each = [(allocator, fewer) for allocator in LIBRARY + MODELS]
    more = [(allocator, 10 * fewer) for allocator in LIBRARY]
    for mix, runs in [("small", each + more), ("wide", each)]:
        suite.compare(
            f"clpool overhead: {mix} mix at alignment 512",
            UNIT,
            {
                f"{allocator}, {count:,}": partial(
                    replay, suite, ["--workload", mix, "--count", str(count)], allocator, count
                )
                for allocator, count in runs
            },
        )

    title = "clpool overhead: a trace file at alignment 512"
    if suite.wanted(title):
        with tempfile.TemporaryDirectory() as folder:
            files = {count: Path(folder, f"{count}.csv") for count in counts}
            for count, path in files.items():
                write_trace(path, count)
            suite.compare(
                title,
                UNIT,
                {
                    f"buffer, {count:,}": partial(replay, suite, [str(path)], "buffer", count)
                    for count, path in files.items()
                },
            )


if __name__ == "__main__":
    main()
