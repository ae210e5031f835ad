"""The few bytes that turn one screenful into the next.

Textual resends a changed row from its widget's left edge, with every colour spelled out in full.
That is several times what a slow link can carry while chains stream.
"""

from functools import cache

import numpy as np

from bayesdeck.tui.plots.sheet import Sheet
from bayesdeck.tui.widgets.theme import Theme


def patch(old: Sheet, new: Sheet, theme: Theme) -> str:
    codes = _codes(theme)
    blank = new.characters == " "
    grounds = np.array([[ground for _, ground, _ in codes].index(g) for _, g, _ in codes])
    recoloured = np.where(blank, grounds[old.inks] != grounds[new.inks], old.inks != new.inks)
    changed = recoloured | (old.characters != new.characters)
    # The two cells of a wide character change together.
    wide = (new.characters[:, 1:] == "") & (changed[:, 1:] | changed[:, :-1])
    changed[:, :-1] |= wide
    changed[:, 1:] |= wide
    parts: list[str] = []
    pen: tuple[str, str, str] | None = None
    for y in np.flatnonzero(changed.any(axis=1)).tolist():
        characters, inks, at = new.characters[y].tolist(), new.inks[y].tolist(), -1
        for x in np.flatnonzero(changed[y]).tolist():
            character, code = characters[x], codes[inks[x]]
            if at < 0:
                parts.append(f"\x1b[{y + 1};{x + 1}H")
            elif x != at:
                parts.append(f"\x1b[{x - at}C" if x - at > 1 else "\x1b[C")
            if pen is None or pen[1] != code[1]:
                parts.append(f"\x1b[0;{code[1]}{code[0]}{code[2]}m")
                pen = code
            elif pen != code and character != " ":
                weight = "" if pen[0] == code[0] else f"22;{code[0]}"
                parts.append(f"\x1b[{weight}{code[2]}m")
                pen = code
            parts.append(character)
            at = x + 1
    return "".join(parts) + "\x1b[0m" if parts else ""


@cache
def _codes(theme: Theme) -> list[tuple[str, str, str]]:
    """For each ink, the terminal's codes for its weight, its background and its colour."""
    codes = []
    for ink in range(64):
        style = theme.style(ink if ink % 32 < len(theme.inks) else 0)
        ground = style.bgcolor.get_ansi_codes(foreground=False) if style.bgcolor else ()
        codes.append(
            (
                "1;" if style.bold else "2;" if style.dim else "",
                "".join(f"{code};" for code in (*ground, *["7"] * bool(style.reverse))),
                ";".join(style.color.get_ansi_codes()) if style.color else "39",
            )
        )
    return codes
