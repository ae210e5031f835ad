"""Users' text, made safe for a terminal."""

import re

# C0 and C1 controls, line separators, marks that reorder text, and bytes that were not text.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str) -> str:
    """One line in which nothing moves the cursor, sets a colour or reorders what is shown."""
    return _CONTROLS.sub(lambda found: " " if found[0] in "\t\n\r" else "\ufffd", text)


def plain_lines(text: str) -> str:
    """`plain`, with the line breaks kept."""
    return "\n".join(plain(line.removesuffix("\r")) for line in text.split("\n"))
