"""Cells read as numbers, in the spellings that people and spreadsheets use."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from bayesdeck.kernel.arrays import Floats

# In lower case.
MISSING = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", ".")
# These could be labels, but among numbers they mean the same.
_NOT_A_NUMBER = (*MISSING, "none", "nil", "missing", "n.a.", "-", "--", "–", "—", "?", "-nan")
_TRUTH = {"true": 1.0, "false": 0.0}


class UnreadableError(Exception):
    def __init__(self, row: int, cause: str, remedy: str, *, is_text: bool = False) -> None:
        super().__init__(cause)
        self.row, self.cause, self.remedy = row, cause, remedy
        # The column holds words, and not numbers with a fault among them.
        self.is_text = is_text


@dataclass(frozen=True, eq=False)
class Reading:
    values: Floats
    is_date: bool = False
    # How the cells were understood, where that was a choice.
    note: str = ""


def spelled(numbers: pl.Series) -> pl.Series:
    """Stored numbers as a person would type them."""
    return numbers.cast(pl.String).str.strip_suffix(".0").replace("NaN", None)


def _grammar(mark: str) -> str:
    point, group = re.escape(mark), "[,' ’]" if mark == "." else "[.' ’]"
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{2}})*(?:{group}[0-9]{{3}})+"
    if mark == ",":
        whole = rf"[0-9]+|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+"
    return rf"^[-+]?(?:(?:{whole})(?:{point}[0-9]*)?|{point}[0-9]+)(?:[eE][-+]?[0-9]+)?$"


_GRAMMARS = {mark: _grammar(mark) for mark in ".,"}


def decimal_mark(cells: Iterable[str]) -> str:
    """The mark that these cells show, if they show just one: 1,234 alone shows nothing."""
    point, comma = (re.compile(grammar).match for grammar in _GRAMMARS.values())
    marked = (cell.strip() for cell in cells if "." in cell or "," in cell)
    verdicts = {(bool(point(cell)), bool(comma(cell))) for cell in marked}
    return {(True, False): ".", (False, True): ","}.get(
        ((True, False) in verdicts, (False, True) in verdicts), ""
    )


def read_numbers(cells: pl.Series, file_mark: str) -> Reading:
    """`file_mark` is as in Grid. Empty cells give NaN."""
    values = _plain(cells, file_mark) if cells.dtype == pl.String else cells.cast(pl.Float64)
    values, note = _from_text(cells, file_mark) if values is None else (values, "")
    if values.is_infinite().any():
        row = values.is_infinite().arg_true()[0]
        remedy = "Give a finite number, or leave the cell empty."
        raise UnreadableError(row, f"`{cells[row]}` is not a finite number.", remedy)
    return Reading(values.to_numpy(writable=True), note=note)


def _plain(cells: pl.Series, file_mark: str) -> pl.Series | None:
    """The quick way, for cells that are all bare numbers with the file's mark, or missing."""
    if file_mark in (",", ";") and cells.str.contains(".", literal=True).any():
        return None
    pointed = cells.str.replace(",", ".", literal=True) if file_mark == "," else cells
    values = pointed.cast(pl.Float64, strict=False)
    if values.null_count() == cells.null_count():
        return values
    return None if present(cells.filter(values.is_null()).unique()).count() else values


def present(cells: pl.Series) -> pl.Series:
    """The cells without their padding, and null where they say that they are missing."""
    text = cells.str.normalize("NFKC").str.strip_chars().str.strip_chars("\0\u200b")
    return text.set(text.str.to_lowercase().is_in(_NOT_A_NUMBER).fill_null(False), None)


def _from_text(cells: pl.Series, file_mark: str) -> tuple[pl.Series, str]:
    text = present(cells)
    truths = text.str.to_lowercase().is_in(list(_TRUTH))
    if truths.any() and (truths | text.is_in(["0", "1"])).all():
        return text.str.to_lowercase().replace({"true": "1", "false": "0"}).cast(pl.Float64), ""
    text = _without_ornament(text)
    fits = {mark: text.str.contains(grammar) for mark, grammar in _GRAMMARS.items()}
    possible = [mark for mark in fits if fits[mark].all()]
    if not possible:
        raise _misfit(cells, max(fits.values(), key=lambda fit: fit.sum()))
    note = ""
    marked = text.str.contains("[.,]")
    if len(possible) > 1 and marked.any():
        row = marked.arg_true()[0]
        mark = _settled(text[row], file_mark, row)
        if mark != "." or "," in text[row]:
            note = f"{text[row]} is read as {_parsed(text.slice(row, 1), mark)[0]:.15g}."
        possible = [mark]
    return _parsed(text, possible[0]), note


def _without_ornament(text: pl.Series) -> pl.Series:
    """Signs as printers and accountants write them, and a currency that all cells share."""
    if not text.str.contains(r"[−–($€£¥₹]|-$").any():
        return text
    text = text.str.replace_all("[−–]", "-")
    if text.str.extract("([$€£¥₹])").drop_nulls().n_unique() == 1:
        text = text.str.replace(" ?[$€£¥₹] ?", "")
    return text.str.replace(r"^\((.*)\)$", "-$1").str.replace(r"^(.*[0-9])-$", "-$1")


def _parsed(text: pl.Series, mark: str) -> pl.Series:
    digits = text.str.replace_all("[,' ’]" if mark == "." else "[.' ’]", "")
    return digits.str.replace(",", ".", literal=True).cast(pl.Float64)


def _settled(cell: str, file_mark: str, row: int) -> str:
    """The decimal mark of a column whose every number, like 1.234, can be read both ways."""
    if file_mark in (".", ","):
        return file_mark
    if (file_mark == ";") == ("," in cell):
        return "," if "," in cell else "."
    whole, decimal = re.sub("[.,]", "", cell), cell.replace(",", ".")
    cause = f"`{cell}` may mean {whole} or {decimal}, and nothing in the file says which."
    remedy = f"Save the numbers with no separator of thousands, or with a fourth decimal: {cell}0."
    raise UnreadableError(row, cause, remedy)


def _misfit(cells: pl.Series, fits: pl.Series) -> UnreadableError:
    row = (~fits).arg_true()[0]
    cell = cells[row].strip()[:60]
    if cell.endswith("%"):
        remedy = "Save the column as plain numbers: 0.12 or 12 for 12%, as the model expects."
        return UnreadableError(row, f"`{cell}` is a percentage.", remedy)
    if fits.sum() < (~fits).sum():
        remedy = (
            f'Compare the column with a label, as in == "{cell}", or use it to index an unknown.'
        )
        return UnreadableError(row, f"`{cell}` is text, not a number.", remedy, is_text=True)
    if any(re.match(grammar, cell) for grammar in _GRAMMARS.values()):
        cause = f"`{cell}` has another decimal mark than the rest of its column."
        return UnreadableError(row, cause, "Use one mark throughout.")
    remedy = "Correct the cell, or leave it empty. Delete the line if it holds units or a note."
    return UnreadableError(row, f"`{cell}` is not a number.", remedy)
