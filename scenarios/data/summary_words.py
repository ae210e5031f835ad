"""The labels that people give to rows that sum up other rows."""

from __future__ import annotations

import re

_TOTAL = (
    "(?:sub-?|zwischen|gesamt|end)?(?:totals?|summe)|sum|totale|totaal|totaux|totalt|totales"
    "|gesamt|insgesamt|gesamtergebnis|somme|suma|summa|soma|razem|ogółem|celkem|összesen|yhteensä"
    "|toplam|итого|всего"
)
_MEAN = (
    "averages?|avg|means?|mittelwert|durchschnitt|moyenne|m[eé]dia|promedio|gemiddelde|średnia"
    "|medelvärde|среднее"
)
# For each kind of row, its words. Scripts that put no space between words need no boundary.
_WORDS = {
    "total": rf"\b(?:{_TOTAL})\b|合計|合计|总计|總計|小計|小计|합계",
    "mean": rf"\b(?:{_MEAN})\b|平均|평균",
    "median": r"\bm[eé]dian[ae]?\b",
    "standard deviation": r"\b(?:sd|std|std?\.? ?dev|standard deviation)\b",
    "minimum": r"\bmin(?:imum)?\b",
    "maximum": r"\bmax(?:imum)?\b",
    "count": r"\b(?:count|n)\b",
    "summary": r"\b(?:all|overall|summary|combined|pooled)\b",
}
ANY_WORD = "(?i)" + "|".join(_WORDS.values())
_ORNAMENT = re.compile(r"(?i)\(.*\)|\b(?:grand|overall|all|general|général)\b")


def kind_of(label: str) -> str:
    """What a row of this label would hold, such as "mean". Empty for an ordinary label."""
    return next((kind for kind, words in _WORDS.items() if re.search(words, label, re.I)), "")


def is_bare(label: str) -> bool:
    """True of `Grand total` and `Mean (all)`, and not of `Total cholesterol`."""
    rest = _ORNAMENT.sub("", re.sub(ANY_WORD, "", label, count=1))
    return bool(kind_of(label)) and not re.search(r"\w", rest)
