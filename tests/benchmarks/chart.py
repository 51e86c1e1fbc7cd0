"""Draws how many times faster Anneal was than Heat, as an SVG, and prints the same figures as a Markdown table.

python -m tests.benchmarks.chart RESULTS.json docs/images/speed.svg

The results are {"rows": [{"name": "WORKLOAD: STEP", "results": [HEAT, ANNEAL]}]}, where each has `wall_s` and `cpu_s`.
"""

import argparse
import json
import math
from dataclasses import dataclass
from html import escape
from itertools import groupby
from pathlib import Path

WIDTH, LEFT, RIGHT, TOP, LINE = 860, 190, 585, 78, 20
TICK = 0.01  # seconds; the kernel counts processor time in these, so less than one is taken as one
OPERATIONS = ("create", "update", "delete")
STYLE = """
svg { --paper: #fff; --ink: #1f2328; --faint: #59636e; --grid: #d1d9e0; --wall: #0969da; --cpu: #bc4c00; }
@media (prefers-color-scheme: dark) {
  svg { --paper: #0d1117; --ink: #f0f6fc; --faint: #9198a1; --grid: #3d444d; --wall: #4493f8; --cpu: #f0883e; }
}
text { font: 13px system-ui, sans-serif; fill: var(--ink); dominant-baseline: middle; }
line { stroke: var(--grid); }
.paper { fill: var(--paper); } .faint { fill: var(--faint); } .wall { fill: var(--wall); } .cpu { fill: var(--cpu); }
.head { font-weight: 600; } .end { text-anchor: end; } .middle { text-anchor: middle; }
"""


@dataclass(frozen=True)
class Row:
    workload: str
    step: str
    wall: tuple[float, float]  # Heat's seconds, and Anneal's
    cpu: tuple[float, float]

    @property
    def ratios(self):
        return self.wall[0] / self.wall[1], max(self.cpu[0], TICK) / max(self.cpu[1], TICK)


def rows_of(results):
    """Yields the creates, updates and deletes that both servers finished. Reads are too quick to compare."""
    for row in results["rows"]:
        if any(word in row["name"] for word in OPERATIONS) and all("wall_s" in side for side in row["results"]):
            seconds = (tuple(side[key] for side in row["results"]) for key in ("wall_s", "cpu_s"))
            yield Row(*row["name"].split(": "), *seconds)


def chart(rows):
    powers = [math.log10(ratio) for row in rows for ratio in row.ratios]
    least, most = math.floor(min(0, *powers)), math.ceil(max(1, *powers))

    def x_of(ratio):
        return round(LEFT + (RIGHT - LEFT) * (math.log10(ratio) - least) / (most - least), 1)

    marks, y = [], TOP
    for workload, steps in groupby(rows, lambda row: row.workload):
        marks.append(_text(16, y := y + 6, workload, "head"))
        for row in steps:
            marks += _row(row, y := y + LINE, x_of)
        y += LINE
    grid = [
        f'<line x1="{x_of(ratio)}" x2="{x_of(ratio)}" y1="{TOP - 8}" y2="{y - 8}"/>'
        + _text(x_of(ratio), TOP - 20, f"{ratio:,g}\N{MULTIPLICATION SIGN}", "faint middle")
        for ratio in (10**power for power in range(least, most + 1))
    ]
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {y + 4}" width="{WIDTH}">'
    paper = '<rect class="paper" width="100%" height="100%" rx="6"/>'
    return "\n".join([opening, f"<style>{STYLE}</style>", paper, *_heading(), *grid, *marks, "</svg>\n"])


def _heading():
    yield _text(16, 24, "Heat's time divided by Anneal's, on a logarithmic scale", "head")
    yield _dot(WIDTH - 220, 24) + _text(WIDTH - 210, 24, "wall time")
    yield _diamond(WIDTH - 124, 24) + _text(WIDTH - 114, 24, "processor time")
    for x, title in zip(_columns(), ("Wall", "Processor", "Anneal took"), strict=True):
        yield _text(x, TOP - 20, title, "faint end")


def _columns():
    return WIDTH - 180, WIDTH - 104, WIDTH - 16


def _row(row, y, x_of):
    wall, cpu = row.ratios
    yield _text(28, y, row.step)
    yield f'<line x1="{LEFT}" x2="{max(x_of(wall), x_of(cpu))}" y1="{y}" y2="{y}"/>'
    yield _dot(x_of(wall), y) + _diamond(x_of(cpu), y)
    cells = (_times(wall), "wall"), (_times(cpu), "cpu"), (f"{1000 * row.wall[1]:,.0f} ms", "faint")
    yield "".join(_text(x, y, text, f"{kind} end") for x, (text, kind) in zip(_columns(), cells, strict=True))


def _text(x, y, text, classes=""):
    return f'<text x="{x}" y="{y}" class="{classes}">{escape(text)}</text>'


def _dot(x, y):
    return f'<circle class="wall" cx="{x}" cy="{y}" r="5.5"/>'


def _diamond(x, y):
    return f'<path class="cpu" d="M{x} {y - 5}l5 5-5 5-5-5z"/>'


def _times(ratio):
    return f"{ratio:,.0f}" if ratio >= 10 else f"{ratio:.1f}"


def table(rows):
    yield "| Work | Heat: wall; CPU (s) | Anneal: wall; CPU (s) | Times faster: wall; CPU |"
    yield "|---|--:|--:|--:|"
    for row in rows:
        heat, anneal = (f"{wall:.3f}; {cpu:.2f}" for wall, cpu in zip(row.wall, row.cpu, strict=True))
        yield f"| {row.workload}: {row.step} | {heat} | {anneal} | {'; '.join(map(_times, row.ratios))} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("results", type=Path)
    parser.add_argument("svg", type=Path)
    options = parser.parse_args()
    rows = list(rows_of(json.loads(options.results.read_text())))
    options.svg.write_text(chart(rows))
    print(*table(rows), sep="\n")


if __name__ == "__main__":
    main()
