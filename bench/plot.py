#!/usr/bin/python3
"""Draws the two plots of docs/performance.md. It needs Matplotlib (python3-matplotlib).

  clpool overhead --json >small.json
  clpool overhead --workload wide --json >wide.json
  bench/plot.py overhead docs/overhead.svg small.json wide.json

  bench/run.sh --only access --json access.json
  bench/plot.py layouts docs/layouts.svg access.json --titles '}$'
"""

import argparse
import json
import re
import sys
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator

# Colours that colour-blind readers can tell apart.
COLOURS = ["#009e73", "#0072b2", "#d55e00", "#cc79a7", "#555555", "#e69f00"]
OURS, OTHERS = "#0072b2", "#a0a0a0"
THROUGH_ACCESSORS = r"(natural|reordered|packed|tight|tiled), (whole|by field)"

# Text stays text and ids are fixed, so the files are small and change only with the figures.
STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "clpool",
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titlesize": 10,
    "font.size": 9,
}


def draw_study(axes: Any, study: dict[str, Any]) -> None:
    names = list(dict.fromkeys(result["allocator"] for result in study["results"]))
    for index, name in enumerate(names):
        results = [result for result in study["results"] if result["allocator"] == name]
        model = results[0]["model"]
        axes.plot(
            [result["alignment"] for result in results],
            [result["ratio"] for result in results],
            "--" if model else "-",
            color=COLOURS[index % len(COLOURS)],
            linewidth=1.2 if model else 3.4 - index,  # so that lines which coincide all show
            label=f"{name} (model)" if model else name,
        )
    alignments = sorted({result["alignment"] for result in study["results"]})
    axes.set_xscale("log", base=2)
    axes.set_xticks(alignments[::2], [str(alignment) for alignment in alignments[::2]])
    if max(result["ratio"] for result in study["results"]) > 4:
        axes.set_yscale("log", base=2)
    axes.set_ylim(bottom=1)
    axes.yaxis.set_major_formatter(FuncFormatter(lambda ratio, _: f"{ratio:g}×"))
    axes.yaxis.set_minor_locator(NullLocator())
    axes.grid(axis="y", color="#e2e2e2")
    axes.set(title=study["workload"], xlabel="alignment in bytes")


def plot_overhead(paths: list[Path]) -> Any:
    figure = Figure(figsize=(8.6, 3.6), layout="constrained")
    panels = figure.subplots(1, len(paths), squeeze=False)[0]
    for axes, path in zip(panels, paths):
        draw_study(axes, json.loads(path.read_text(encoding="utf-8")))
    panels[0].set_ylabel("peak reserved over peak live bytes")
    panels[0].legend(frameon=False)
    return figure


def read_rows(path: Path) -> list[dict[str, Any]]:
    """From the document of bench/run.sh, or from the lines that a single suite writes."""
    text = path.read_text(encoding="utf-8")
    if text.startswith('{"suite"'):
        return [json.loads(line) for line in text.splitlines()]
    return list(json.loads(text)["results"])


def draw_comparison(axes: Any, rows: list[dict[str, Any]], fastest: float) -> None:
    bars = axes.barh(
        [row["name"] for row in rows],
        [row["speed"] for row in rows],
        color=[OURS if re.match(THROUGH_ACCESSORS, row["name"]) else OTHERS for row in rows],
    )
    axes.bar_label(bars, fmt="%.2f×", padding=3)
    axes.invert_yaxis()
    axes.set_title(rows[0]["title"], loc="right", fontweight="bold", fontsize=9)
    axes.set(xlim=(0, 1.18 * fastest), xticks=[])
    axes.spines["bottom"].set_visible(False)
    axes.tick_params(length=0)


def plot_layouts(paths: list[Path], titles: str) -> Any:
    rows = [row for path in paths for row in read_rows(path)]
    comparisons: dict[tuple[str, str], list[dict[str, Any]]] = {}
    for row in rows:
        if row["suite"] == "access" and "speed" in row and re.search(titles, row["title"]):
            comparisons.setdefault((row["device"], row["title"]), []).append(row)
    if not comparisons:
        raise ValueError(f"no comparison of the suite 'access' matches '{titles}'")
    lines = (len(comparisons) + 1) // 2
    bars = max(map(len, comparisons.values()))
    figure = Figure(figsize=(8.6, 0.4 + lines * (0.4 + 0.19 * bars)), layout="constrained")
    fastest = max(row["speed"] for group in comparisons.values() for row in group)
    for index, group in enumerate(comparisons.values()):
        draw_comparison(figure.add_subplot(lines, 2, index + 1), group, fastest)
    devices = " and ".join(dict.fromkeys(device for device, _ in comparisons))
    figure.suptitle(f"Speed on {devices}, relative to each first bar; clpool's layouts in blue")
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("plot", choices=["overhead", "layouts"])
    parser.add_argument("picture", type=Path, help="the .svg or .png file to write")
    parser.add_argument("figures", type=Path, nargs="+", help="JSON files")
    parser.add_argument("--titles", default="", metavar="REGEX", help="which comparisons to draw")
    options = parser.parse_args()
    matplotlib.rcParams.update(STYLE)
    try:
        if options.plot == "overhead":
            figure = plot_overhead(options.figures)
        else:
            figure = plot_layouts(options.figures, options.titles)
        figure.savefig(options.picture, metadata={"Date": None, "Creator": None})
    except KeyError as error:
        sys.exit(f"bench/plot.py: these are not figures for '{options.plot}': {error} is missing")
    except (OSError, ValueError, re.error) as error:
        sys.exit(f"bench/plot.py: {error}")


if __name__ == "__main__":
    main()
