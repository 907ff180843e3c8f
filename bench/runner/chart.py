"""The chart for the README: YokeCL's speed-up beside that of the summed speed."""

import math
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from runner.figures import Figure, Row

WIDTH, LEFT, RIGHT, TOP, ROW, BOTTOM = 720, 110, 130, 74, 24, 34
INK, FAINT, YOKED, SUMMED = "#1f2328", "#59636e", "#2f6fbd", "#d1d9e0"


def add(parent: Element, tag: str, text: str = "", **attributes: object) -> None:
    SubElement(parent, tag, {name.replace("_", "-"): f"{value:.1f}" if isinstance(value, float)
                             else str(value) for name, value in attributes.items()}).text = text


def bars_of(row: Row) -> tuple[Figure, float, float]:
    """YokeCL's time over the best member's, its part of the summed speed, and that speed."""
    time, part = row["time_over_best"], row["of_summed"]
    assert isinstance(time, Figure) and isinstance(part, Figure)
    return time, part.median, 1 / time.median / part.median


def chart(rows: list[Row], subtitle: str) -> str:
    bars = [bars_of(row) for row in rows]
    longest = max(max(1 / time.low, summed) for time, _, summed in bars)
    step = max(0.5, math.ceil(longest / 4) / 2)
    ticks = math.ceil(longest / step)
    unit = (WIDTH - LEFT - RIGHT) / (ticks * step)
    bottom = TOP + ROW * len(rows)

    svg = Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "font-family": "sans-serif",
                          "font-size": "12", "fill": INK, "width": str(WIDTH),
                          "viewBox": f"0 0 {WIDTH} {bottom + BOTTOM}"})
    add(svg, "rect", width="100%", height="100%", fill="white")
    add(svg, "text", "Speed-up over the best member alone", x=12, y=22, font_size=15,
        font_weight="bold")
    add(svg, "text", subtitle, x=12, y=40, fill=FAINT)
    for x, colour, name in (LEFT, YOKED, "YokeCL, with quartiles"), (LEFT + 180, SUMMED,
                                                                     "The summed speed"):
        add(svg, "rect", x=x, y=TOP - 20, width=12, height=12, fill=colour)
        add(svg, "text", name, x=x + 18, y=TOP - 10)
    add(svg, "text", "Of the summed speed", x=WIDTH - 12, y=TOP - 10, text_anchor="end")
    for place, (row, (time, part, summed)) in enumerate(zip(rows, bars)):
        y = TOP + ROW * place
        add(svg, "text", str(row["benchmark"]), x=LEFT - 8, y=y + 16, text_anchor="end")
        add(svg, "rect", x=LEFT, y=y + 3, width=unit * summed, height=18, fill=SUMMED)
        add(svg, "rect", x=LEFT, y=y + 7, width=unit / time.median, height=10, fill=YOKED)
        add(svg, "line", x1=LEFT + unit / time.high, x2=LEFT + unit / time.low, y1=y + 12,
            y2=y + 12, stroke=INK)
        add(svg, "text", f"{part:.2f}", x=WIDTH - 12, y=y + 16, text_anchor="end")
    for tick in range(ticks + 1):
        at = LEFT + unit * tick * step
        add(svg, "line", x1=at, x2=at, y1=TOP, y2=bottom + 4, stroke=FAINT, stroke_width=0.4)
        add(svg, "text", f"{tick * step:g}×", x=at, y=bottom + 18, text_anchor="middle")
    indent(svg)
    return tostring(svg, encoding="unicode") + "\n"
