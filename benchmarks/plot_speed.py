"""Draws the README's plot from speed.csv, which has figures that `make bench` printed.

    python benchmarks/plot_speed.py

A ratio is the peer's time over ours. Each panel, case and peer appears in the order of the file.
"""

import csv
from pathlib import Path

import matplotlib.pyplot as plt

FOLDER = Path(__file__).parent


def distinct(rows, column):
    return list(dict.fromkeys(row[column] for row in rows))


def draw(axes, rows, colors):
    cases, peers = distinct(rows, "case"), distinct(rows, "peer")
    height = 0.8 / len(peers)
    for place, peer in enumerate(peers):
        chosen = [row for row in rows if row["peer"] == peer]
        y = [cases.index(row["case"]) - 0.4 + (place + 0.5) * height for row in chosen]
        ratios = [float(row["ratio"]) for row in chosen]
        bars = axes.barh(y, ratios, 0.9 * height, color=colors[peer], label=peer)
        axes.bar_label(bars, fmt="{:.1f}x", padding=2, fontsize=9)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_yticks(range(len(cases)), [case.replace(", ", "\n", 1) for case in cases])
    axes.invert_yaxis()
    axes.margins(x=0.15)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.set_title(rows[0]["panel"], fontsize=11)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="upper center", bbox_to_anchor=(0.5, -0.08))


def main():
    rows = list(csv.DictReader((FOLDER / "speed.csv").read_text().splitlines()))
    colors = {peer: f"C{index}" for index, peer in enumerate(distinct(rows, "peer"))}
    panels = distinct(rows, "panel")
    figure, grid = plt.subplots(1, len(panels), figsize=(12, 4.4), layout="constrained")
    for axes, panel in zip(grid, panels, strict=True):
        draw(axes, [row for row in rows if row["panel"] == panel], colors)
    figure.suptitle("How many times as fast viewbridge is as each peer")
    figure.savefig(FOLDER.parent / "docs" / "speed.png", dpi=100)


if __name__ == "__main__":
    main()
