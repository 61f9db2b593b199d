"""Draws docs/images/performance.svg from the first table of docs/reference/performance.md."""

import re
from pathlib import Path

DOCS_DIRECTORY = Path(__file__).resolve().parents[2] / "docs"
LEFT_MARGIN = 150
TOP_MARGIN = 44
ROW_HEIGHT = 24
PIXELS_PER_RATIO = 220


def main() -> None:
    section = (DOCS_DIRECTORY / "reference/performance.md").read_text().split("\n## ")[1]
    rows = re.findall(r"^\| ([a-z-]+) \|.*\| ([\d.]+) \| ([\d.]+) \| \d+ MB \|$", section, re.MULTILINE)
    bars = [(name, float(ratio), float(target)) for name, ratio, target in rows]
    bottom = TOP_MARGIN + ROW_HEIGHT * len(bars)
    elements = [
        '<rect width="100%" height="100%" fill="white"/>',
        '<text x="12" y="24" font-weight="bold">Time against the reference, which is 1. A mark is the target.</text>',
        f'<path d="M{LEFT_MARGIN + PIXELS_PER_RATIO} {TOP_MARGIN - 4}V{bottom}" stroke="#bbb" stroke-dasharray="3"/>',
    ]
    for row_index, (name, ratio, target) in enumerate(bars):
        y = TOP_MARGIN + ROW_HEIGHT * row_index
        colour = "#2f7d6d" if ratio <= target else "#c2682b"
        elements += [
            f'<text x="{LEFT_MARGIN - 8}" y="{y + 13}" text-anchor="end">{name}</text>',
            f'<rect x="{LEFT_MARGIN}" y="{y}" width="{ratio * PIXELS_PER_RATIO:.0f}" height="17" rx="2" fill="{colour}"/>',
            f'<text x="{LEFT_MARGIN + 6}" y="{y + 13}" fill="white">{ratio:.2f}</text>',
            f'<path d="M{LEFT_MARGIN + target * PIXELS_PER_RATIO:.0f} {y - 2}v21" stroke="#222" stroke-width="2"/>',
        ]
    svg_start_tag = f'<svg xmlns="http://www.w3.org/2000/svg" width="630" height="{bottom + 8}" font-family="sans-serif" font-size="13">'
    (DOCS_DIRECTORY / "images/performance.svg").write_text("\n".join([svg_start_tag, *elements, "</svg>\n"]))


if __name__ == "__main__":
    main()
