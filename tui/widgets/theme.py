"""The look of each ink, and the ASCII that stands in for each sign."""

import unicodedata
from dataclasses import dataclass
from functools import cache

import numpy as np
from rich.style import Style

from bayesdeck.tui.plots.sheet import SELECTED, Ink, Sheet
from bayesdeck.tui.plots.strokes import BRAILLE


@dataclass(frozen=True)
class Theme:
    name: str
    # Rich's words for a style. Empty leaves the terminal's own background.
    ground: str
    selection: str
    # For each `Ink`, then the series, then the heat map's shades.
    inks: tuple[str, ...]

    def style(self, ink: int) -> Style:
        return _style(self, ink)


@cache
def _style(theme: Theme, ink: int) -> Style:
    if ink & SELECTED and theme.selection == "reverse":
        return Style(reverse=True)
    ground = theme.selection if ink & SELECTED else theme.ground
    return Style.parse(f"{theme.inks[ink & ~SELECTED]} {ground}".strip() or "none")


def _of_256(*numbers: int) -> tuple[str, ...]:
    return tuple("bold " * (ink == Ink.STRONG) + f"color({n})" for ink, n in enumerate(numbers))


# The series follow Okabe and Ito's palette for colour-blind readers. Codes of the 256 colours are
# half as long as those of true colour, and look the same through tmux.
THEMES = {
    theme.name: theme
    for theme in (
        Theme(
            "dark",
            "on color(234)",
            "on color(237)",
            _of_256(
                *(252, 255, 246, 240, 75, 78, 221, 203),
                *(74, 214, 36, 175, 227, 69, 166, 250),
                *(60, 67, 73, 114, 227),
            ),
        ),
        Theme(
            "light",
            "on color(231)",
            "on color(254)",
            _of_256(
                *(236, 16, 242, 250, 26, 28, 130, 160),
                *(25, 172, 29, 169, 100, 39, 124, 240),
                *(146, 74, 31, 25, 54),
            ),
        ),
        Theme(
            "terminal",
            "",
            "reverse",
            (
                *("", "bold", "", "bright_black", "cyan", "green", "yellow", "red"),
                *("cyan", "yellow", "green", "magenta", "bright_blue", "red", "", "blue"),
                *("blue", "blue", "cyan", "green", "yellow"),
            ),
        ),
        Theme("plain", "", "reverse", ("", "bold", "", "dim", "", "", "bold", "bold", *[""] * 13)),
    )
}

_STAND_INS = {
    sign: stand_in
    for signs, stand_ins in (
        ("─━┄│┊╵╭╮╰╯┏┓┗┛┬┴", "-=.|:'++++####++"),
        ("▁▂▃▄▅▆▇█░▒▓", "._-=+*%#:+*"),
        ("✓✗…·–−±×●○◆▲▸◂↑↓→←²’“”", '+x~.--~x*o#^><^v><2\'""'),
    )
    for sign, stand_in in zip(signs, stand_ins, strict=True)
}


def in_ascii(sheet: Sheet) -> None:
    for y, x in np.argwhere(sheet.characters == "±").tolist():
        if "".join(sheet.characters[y, max(x - 1, 0) : x + 2]) == " ± ":
            sheet.characters[y, x - 1 : x + 2] = list("+/-")
    signs, places = np.unique(sheet.characters, return_inverse=True)
    sheet.characters[:] = np.array([_stand_in(sign) for sign in signs.tolist()])[places]


@cache
def _stand_in(sign: str) -> str:
    if not sign:
        return " "
    if 0 <= (dots := ord(sign[0]) - BRAILLE) < 256:
        high, low = bool(dots & 0b00011011), bool(dots & 0b11100100)
        return " '.:"[high + 2 * low]
    letter = unicodedata.normalize("NFKD", sign)[0]
    return _STAND_INS.get(sign, letter if letter.isascii() else "?")
