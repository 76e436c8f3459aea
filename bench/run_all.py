"""Runs every benchmark of a build folder, and gathers the results. bench/run.sh starts it."""

import argparse
import json
import os
import platform
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

BENCH = Path(__file__).resolve().parent

# How a suite says that a peer is not installed.
LEFT_OUT = re.compile(r"(\S+) was not .*, and is left out")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bench/run.sh",
        description="Builds clpool and runs its benchmarks, beside each peer that is installed.",
        allow_abbrev=False,
    )
    parser.add_argument("--device", help="an index or part of a name, as in `clpool devices`")
    parser.add_argument("--quick", action="store_true", help="only prove that everything works")
    parser.add_argument(
        "--only", metavar="TEXT", help="the suite of that name, or else the titles that contain it"
    )
    parser.add_argument("--json", metavar="FILE", type=Path, help="also write the results there")
    parser.add_argument("--build", metavar="FOLDER", type=Path, help="use this build as it is")
    parser.add_argument("--check-options", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.json and (options.json.is_dir() or not os.access(options.json.parent, os.W_OK)):
        parser.error(f"cannot write {options.json}")
    if options.check_options:
        sys.exit(0)
    if not options.build or not (options.build / "meson-info").is_dir():
        parser.error(f"{options.build} is not a meson build folder")
    return options


def read_build_info(build: Path, name: str) -> Any:
    return json.loads((build / "meson-info" / f"intro-{name}.json").read_text(encoding="utf-8"))


def find_suites(build: Path) -> dict[str, list[str]]:
    """Each suite's command, by name."""
    programs = sorted(build.glob("bench/*/bench-*"))
    suites = {p.name.removeprefix("bench-"): [str(p)] for p in programs if is_program(p)}
    python = [sys.executable, "-B"]
    suites["pyopencl"] = [*python, "-m", "pyopencl_pools", str(build / "alloc/libclpool.so")]
    command = build / "alloc/cli/clpool"
    probe = [str(command), "overhead", "--help"]
    if is_program(command) and subprocess.run(probe, capture_output=True).returncode == 0:
        suites["replay"] = [*python, "-m", "replay", str(command)]
    else:
        print("This build has no `clpool overhead` to time: that needs Jansson and libcsv.")
    return suites


def is_program(path: Path) -> bool:
    return path.is_file() and os.access(path, os.X_OK)


def processor_name() -> str:
    info = Path("/proc/cpuinfo")
    found = re.search(r"^model name\s*: (.*)", info.read_text(), re.M) if info.exists() else None
    return found[1] if found else platform.machine()


def describe_device(build: Path, selector: str | None) -> dict[str, Any]:
    """Empty for a build without the command, which needs Jansson."""
    command = [str(build / "alloc/cli/clpool"), "devices", "--json"]
    if not is_program(Path(command[0])):
        return {}
    listing = subprocess.run(
        command + ([f"--device={selector}"] if selector else []), stdout=subprocess.PIPE
    )
    if listing.returncode != 0:
        sys.exit(2)  # it has said why
    return dict(next(d for d in json.loads(listing.stdout)["devices"] if d["selected"]))


def describe_host() -> dict[str, Any]:
    return {
        "cpu": processor_name(),
        "cores": len(os.sched_getaffinity(0)),
        "memory": os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"),
        "system": f"{platform.system()} {platform.machine()}",
    }


def describe_build(build: Path) -> dict[str, str]:
    targets = read_build_info(build, "targets")
    compiler = next(t for t in targets if t["name"] == "clpool")["target_sources"][0]["compiler"]
    banner = compiler[-1]
    if shutil.which(compiler[0]):  # a build may be run on another machine
        banner = subprocess.check_output([*compiler, "--version"], text=True)
    options = {option["name"]: option["value"] for option in read_build_info(build, "buildoptions")}
    return {
        "version": read_build_info(build, "projectinfo")["version"],
        "compiler": banner.partition("\n")[0],
        "buildtype": options["buildtype"],
    }


def complain(message: str) -> None:
    print(f"bench/run.sh: {message}", file=sys.stderr)


def run_suite(command: list[str], missing: set[str]) -> bool:
    """Passes the suite's tables on as they come, and notes the peers that it lacks."""
    paths = [str(BENCH), *filter(None, [os.environ.get("PYTHONPATH")])]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(paths), "PYTHONUNBUFFERED": "1"}
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, env=environment, text=True, errors="replace"
    ) as suite:
        for line in suite.stdout or []:
            print(line, end="", flush=True)
            if left_out := LEFT_OUT.match(line):
                missing.add(left_out[1])
    if suite.returncode < 0:
        complain(f"{command[0]}: {signal.strsignal(-suite.returncode)}")
    return suite.returncode == 0


def main() -> int:
    options = parse_options()
    build = options.build.resolve()
    device, host = describe_device(build, options.device), describe_host()
    built = describe_build(build)
    print("clpool {version}, {buildtype} build by {compiler}".format(**built))
    print("Host: {cpu}, {cores} cores".format(**host))

    suites = find_suites(build)
    arguments = [f"--device={options.device}"] if options.device else []
    if options.quick:
        arguments.append("--quick")
    if options.only in suites:
        suites = {options.only: suites[options.only]}
    elif options.only:
        arguments.append(f"--only={options.only}")

    missing: set[str] = set()
    failed = []
    with tempfile.NamedTemporaryFile("r", encoding="utf-8", errors="replace") as rows:
        for name, command in suites.items():
            print(f"\n==== {name} ====", flush=True)
            if not run_suite([*command, *arguments, f"--json={rows.name}"], missing):
                failed.append(name)
        results = [json.loads(row) for row in rows if row.endswith("\n")]

    print()
    if missing:
        print(f"Peers that were not installed: {', '.join(sorted(missing))}")
    if options.quick:
        print("This was a quick run: its figures mean nothing.")
    if not results and not failed and options.only not in suites:
        complain(f"nothing matches --only {options.only}; the suites are {', '.join(suites)}")
        return 2
    if options.json:
        device.setdefault("name", next((row["device"] for row in results if row["device"]), ""))
        document = {
            "hardware": {"device": device, **host},
            "build": built,
            "quick": options.quick,
            "missing_peers": sorted(missing),
            "failed_suites": failed,
            "results": results,
        }
        options.json.write_text(json.dumps(document, indent=1) + "\n", encoding="utf-8")
    if failed:
        complain(f"these suites failed: {', '.join(failed)}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
