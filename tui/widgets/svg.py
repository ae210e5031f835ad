"""A sheet as SVG. Dots, blocks and lines are shapes, so that it needs no particular font."""

from collections.abc import Iterator
from html import escape

from rich.color import Color

from bayesdeck.tui.plots.sheet import SELECTED, Sheet
from bayesdeck.tui.plots.strokes import BRAILLE
from bayesdeck.tui.widgets.theme import THEMES, Theme

_WIDTH, _HEIGHT, _MARGIN = 9, 18, 8
_FONT = "'DejaVu Sans Mono',Menlo,Consolas,monospace"
# The centre of each bit's dot within its cell.
_DOTS = ((2, 2), (2, 6.5), (2, 11), (6.5, 2), (6.5, 6.5), (6.5, 11), (2, 15.5), (6.5, 15.5))
_BLOCKS = "▁▂▃▄▅▆▇█"
_SHADES = {"░": 0.3, "▒": 0.55, "▓": 0.8}
# From the cell's centre.
_LINES = {
    **dict.fromkeys("─━", "m-4.5 0h9"),
    "│": "m0-9v18",
    "┬": "m-4.5 0h9m-4.5 0v5",
    "┴": "m-4.5 0h9m-4.5 0v-9",
    "╭": "m0 9v-4.5q0-4.5 4.5-4.5",
    "╮": "m0 9v-4.5q0-4.5-4.5-4.5",
    "╰": "m0-9v4.5q0 4.5 4.5 4.5",
    "╯": "m0-9v4.5q0 4.5-4.5 4.5",
    "┏": "m0 9v-9h4.5",
    "┓": "m0 9v-9h-4.5",
    "┗": "m0-9v9h4.5",
    "┛": "m0-9v9h-4.5",
}


def svg(sheet: Sheet, theme: Theme) -> str:
    # The terminal's own colours cannot be known.
    theme = theme if theme.ground else THEMES["dark"]
    width, height = sheet.width * _WIDTH + 2 * _MARGIN, sheet.height * _HEIGHT + 2 * _MARGIN
    body = "\n".join("".join(_row(sheet, y, theme)) for y in range(sheet.height))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}"'
        f' height="{height}" font-family="{_FONT}" font-size="14.95" xml:space="preserve">\n'
        f'<rect width="100%" height="100%" rx="6" fill="{_hex(theme.style(0).bgcolor)}"/>\n'
        f'<g transform="translate({_MARGIN} {_MARGIN})">\n{body}\n</g>\n</svg>\n'
    )


def _hex(colour: Color | None) -> str:
    return colour.get_truecolor().hex if colour else "none"


def _row(sheet: Sheet, y: int, theme: Theme) -> Iterator[str]:
    runs, top = sheet.runs(y), y * _HEIGHT
    ends = [*(start for start, _, _ in runs[1:]), sheet.width]
    for (start, _, ink), end in zip(runs, ends, strict=True):
        style = theme.style(ink)
        if ink & SELECTED:
            box = f"M{start * _WIDTH} {top}h{(end - start) * _WIDTH}v{_HEIGHT}H{start * _WIDTH}z"
            yield f'<path d="{box}" fill="{_hex(style.bgcolor)}" shape-rendering="crispEdges"/>'
        cells, colour = sheet.characters[y, start:end].tolist(), _hex(style.color)
        shapes: dict[str, list[str]] = {}
        for place, cell in enumerate(cells):
            if shape := _shape(cell, (start + place) * _WIDTH, top, colour):
                shapes.setdefault(shape[0], []).append(shape[1])
                cells[place] = " "
        yield from (f'<path d="{"".join(parts)}" {paint}/>' for paint, parts in shapes.items())
        written = [place for place, cell in enumerate(cells) if cell != " "]
        if written:
            first, last = written[0], written[-1] + 1
            yield (
                f'<text x="{(start + first) * _WIDTH}" y="{top + 14}" fill="{colour}"'
                f' textLength="{(last - first) * _WIDTH}"'
                + ' font-weight="bold"' * bool(style.bold)
                + f">{escape(''.join(cells[first:last]), quote=False)}</text>"
            )


def _shape(cell: str, x: int, y: int, colour: str) -> tuple[str, str] | None:
    """How it is painted, and its path."""
    if len(cell) != 1:
        return None
    if 0 <= (bits := ord(cell) - BRAILLE) < 256:
        dots = (f"M{x + a:g} {y + b:g}h0" for n, (a, b) in enumerate(_DOTS) if bits >> n & 1)
        return f'stroke="{colour}" stroke-width="2.8" stroke-linecap="round"', "".join(dots)
    if cell in _LINES:
        paint = f'stroke="{colour}" fill="none" stroke-width="{3 if cell in "━┏┓┗┛" else 1.2}"'
        return paint, f"M{x + 4.5:g} {y + 9}{_LINES[cell]}"
    if cell in _BLOCKS or cell in _SHADES:
        rise = (_BLOCKS.find(cell) % 8 + 1) * _HEIGHT / 8
        paint = f'fill="{colour}" opacity="{_SHADES.get(cell, 1)}" shape-rendering="crispEdges"'
        return paint, f"M{x} {y + _HEIGHT}v-{rise:g}h{_WIDTH}v{rise:g}z"
    return None
