"""Draws groups of bars as SVG, in two columns. Each group has its own scale."""

from dataclasses import dataclass
from xml.sax.saxutils import escape

WIDTH, MARGIN, TOP = 860, 20, 72
COLUMN_WIDTH, LONGEST_BAR, ROW_HEIGHT = 420, 260, 15
NAME_WIDTH = 92
COLOURS = ["#0b6bcb", "#55606e", "#98a2b0", "#d98a2b"]


@dataclass(frozen=True)
class Bar:
    series: str
    value: float


def text(x: float, y: float, words: str, weight: str = "normal") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" font-weight="{weight}">{escape(words)}</text>'


def box(x: float, y: float, width: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.1f}" height="12" rx="2" fill="{colour}"/>'


def legend(colours: dict[str, str]) -> list[str]:
    shapes, x = [], MARGIN
    for series, colour in colours.items():
        shapes += [box(x, 39, 12, colour), text(x + 18, 50, series)]
        x += 44 + 7 * len(series)
    return shapes


def group(x: float, y: float, name: str, bars: list[Bar], colours: dict[str, str]) -> list[str]:
    shapes = [text(x, y + 11, name, "bold")]
    for row, bar in enumerate(bars):
        top = y + row * ROW_HEIGHT
        length = LONGEST_BAR * bar.value / max(other.value for other in bars)
        shapes.append(box(x + NAME_WIDTH, top, length, colours[bar.series]))
        shapes.append(text(x + NAME_WIDTH + length + 6, top + 11, f"{bar.value:,.0f}"))
    return shapes


def draw(title: str, groups: dict[str, list[Bar]]) -> str:
    fullest_first = sorted(groups.values(), key=len, reverse=True)
    series = dict.fromkeys(bar.series for bars in fullest_first for bar in bars)
    colours = dict(zip(series, COLOURS, strict=False))
    group_height = (len(series) + 1) * ROW_HEIGHT
    height = TOP + group_height * ((len(groups) + 1) // 2)
    shapes = [text(MARGIN, 26, title, "bold"), *legend(colours)]
    for number, (name, bars) in enumerate(groups.items()):
        row, column = divmod(number, 2)
        shapes += group(MARGIN + column * COLUMN_WIDTH, TOP + row * group_height, name, bars, colours)
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}"'
            ' font-family="sans-serif" font-size="13" fill="#1c2430">',
            f"<title>{escape(title)}</title>",
            '<rect width="100%" height="100%" rx="6" fill="#fff"/>',
            *shapes,
            "</svg>\n",
        ]
    )
