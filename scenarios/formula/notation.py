"""A formula's text, parsed by `formulae` and expanded into terms by R's rules."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, TypeAlias

from formulae.expr import Binary, Call, Grouping, Literal, QuotedName, Unary, Variable
from formulae.parser import ParseError, Parser
from formulae.scanner import ScanError, Scanner
from formulae.token import Token

from bayesdeck.scenarios.errors import InputError, Place

MOST_TERMS = 1_000
_MOST_CHARACTERS = 5_000
_EXAMPLE = "A formula looks like y ~ x + (1 + x | group)."

# A node of formulae's syntax tree.
Syntax: TypeAlias = Any


def fault(cause: str, remedy: str = _EXAMPLE) -> InputError:
    return InputError(cause, remedy, Place("formula"))


@dataclass(frozen=True)
class Formula:
    left: Syntax
    right: Syntax
    # Every word that may be a column.
    names: tuple[str, ...]
    # Those of them before the ~.
    outcome_names: tuple[str, ...]


@dataclass(frozen=True)
class Factor:
    """A variable, or a function of variables. Two that are spelled alike are one."""

    spelling: str


Term: TypeAlias = tuple[Factor, ...]
INTERCEPT: Term = ()


@dataclass(frozen=True)
class Varying:
    terms: tuple[Term, ...]
    group: Term
    correlated: bool


def parse_formula(text: str) -> Formula:
    if len(text) > _MOST_CHARACTERS:
        raise fault(f"A formula may have at most {_MOST_CHARACTERS:,} characters.", "Use `.`.")
    carets_as_stars = re.sub(r"""(`[^`]*`|"[^"]*")|\^""", lambda found: found[1] or "**", text)
    try:
        tokens = list(_as_r_reads(Scanner(carets_as_stars).scan(add_intercept=False)))
        parser = Parser(tokens)
        tree = parser.parse()
    except IndexError:
        raise fault("A backtick is never closed.") from None
    except (ScanError, ValueError) as error:
        remedy = "Put backticks around a column whose name has signs or spaces."
        raise fault(f"The formula cannot be read. {error}", f"{remedy} {_EXAMPLE}") from None
    except ParseError:
        tree = None
    if tree is None or not parser.at_end():
        word = parser.peek().lexeme
        raise fault(f"`{word}` is out of place." if word else "The formula ends too soon.")
    if operator(tree) != "~":
        raise fault("The formula needs an outcome, then ~, then its terms.")
    before = takewhile(lambda token: token.lexeme != "~", tokens)
    return Formula(tree.left, tree.right, _names(tokens), _names(before))


def _names(tokens: Iterable[Token]) -> tuple[str, ...]:
    return tuple(t.lexeme.strip("`") for t in tokens if t.kind in ("IDENTIFIER", "BQNAME"))


def _as_r_reads(tokens: Sequence[Token]) -> Iterator[Token]:
    """`||` is one operator, and a lone dot is a name."""
    kinds = ["", *(token.kind for token in tokens), ""]
    for before, token, after in zip(kinds, tokens, kinds[2:], strict=False):
        if token.kind == "PERIOD":
            yield Token("IDENTIFIER", ".")
        elif token.kind == after == "PIPE":
            yield Token("PIPE", "||")
        elif not token.kind == before == "PIPE":
            yield token


def operator(node: Syntax) -> str:
    return str(node.operator.lexeme) if isinstance(node, Binary) else ""


def function(node: Syntax) -> str:
    return spelling(node.callee) if isinstance(node, Call) else ""


def column_name(node: Syntax) -> str | None:
    if isinstance(node, QuotedName):
        return str(node.expression.lexeme[1:-1])
    return str(node.name.lexeme) if isinstance(node, Variable) else None


def spelling(node: Syntax) -> str:
    if (name := column_name(node)) is not None:
        return name
    if isinstance(node, Call):
        return f"{function(node)}({', '.join(map(spelling, node.args))})"
    if isinstance(node, Binary):
        return f"{spelling(node.left)} {operator(node)} {spelling(node.right)}"
    if isinstance(node, Unary):
        return f"{node.operator.lexeme}{spelling(node.right)}"
    if isinstance(node, Grouping):
        return f"({spelling(node.expression)})"
    if isinstance(node, Literal):
        return repr(node.value)
    return f"{spelling(node.name)} = {spelling(node.value)}"


class Expansion:
    """The right side of a formula as terms. `others` are the columns that a dot stands for."""

    def __init__(self, right: Syntax, others: Sequence[str]) -> None:
        self._others = others
        self.syntax: dict[Factor, Syntax] = {}
        self.offsets: list[Syntax] = []
        self.varying: list[Varying] = []
        self.terms = self._with_intercept(right, is_top=True)

    def _with_intercept(self, node: Syntax, *, is_top: bool) -> tuple[Term, ...]:
        return tuple(sorted(self._sum(node, [INTERCEPT], is_top=is_top), key=len))

    def _sum(self, node: Syntax, terms: list[Term], *, is_top: bool = False) -> list[Term]:
        for sign, part in _summands(node):
            inner = part.expression if isinstance(part, Grouping) else None
            if isinstance(part, Literal) and part.value in (0, 1):
                terms = [term for term in terms if term]
                terms += [INTERCEPT] if (part.value == 1) == (sign == "+") else []
            elif sign == "-":
                gone = [set(term) for term in self._product(part)]
                terms = [term for term in terms if set(term) not in gone]
            elif is_top and function(part) == "offset" and len(part.args) == 1:
                self.offsets.append(part.args[0])
            elif is_top and operator(inner) in ("|", "||"):
                self._vary(inner)
            else:
                terms = _distinct([*terms, *self._product(part)])
        return terms

    def _vary(self, node: Syntax) -> None:
        terms = self._with_intercept(node.left, is_top=False)
        groups = self._product(node.right)
        if not terms or not all(groups):
            raise fault(f"In ({spelling(node)}), nothing varies by a group.")
        self.varying += [Varying(terms, group, operator(node) == "|") for group in groups]

    def _product(self, node: Syntax) -> list[Term]:
        sign = operator(node)
        if isinstance(node, Grouping):
            return self._sum(node.expression, [])
        if sign in ("+", "-"):
            return self._sum(node, [])
        if sign == "**":
            return self._power(node)
        if sign in (":", "*", "/"):
            left, right = self._product(node.left), self._product(node.right)
            if sign == "/":
                return _distinct([*left, *_crossed([sum(left, ())], right)])
            both = _crossed(left, right)
            return both if sign == ":" else _distinct([*left, *right, *both])
        if sign in ("|", "||"):
            raise fault(f"({spelling(node)}) must be added to the other terms, on its own.")
        if isinstance(node, Literal | Unary):
            raise fault(f"{spelling(node)} is no term.", "Put arithmetic inside I(…): I(2 * x).")
        if isinstance(node, Variable) and column_name(node) == ".":
            return [self._term(QuotedName(Token("BQNAME", f"`{n}`"))) for n in self._others]
        return [self._term(node)]

    def _power(self, node: Syntax) -> list[Term]:
        terms = base = self._product(node.left)
        order = node.right.value if isinstance(node.right, Literal) else None
        if len(base) < 2 or not isinstance(order, int) or order < 1:
            cause = "In a formula, ^ crosses terms with each other, as in (a + b + c)^2."
            raise fault(cause, "For a power of a column, write I(x^2).")
        for _ in range(min(order, len(base)) - 1):
            terms = _distinct([*terms, *_crossed(terms, base)])
        return terms

    def _term(self, node: Syntax) -> Term:
        factor = Factor(spelling(node))
        self.syntax[factor] = node
        return (factor,)


def _summands(node: Syntax) -> list[tuple[str, Syntax]]:
    parts = []
    while operator(node) in ("+", "-"):
        parts.append((operator(node), node.right))
        node = node.left
    parts.append((node.operator.lexeme, node.right) if isinstance(node, Unary) else ("+", node))
    return parts[::-1]


def _crossed(left: Sequence[Term], right: Sequence[Term]) -> list[Term]:
    return _distinct(tuple(dict.fromkeys((*a, *b))) for a in left for b in right)


def _distinct(terms: Iterable[Term]) -> list[Term]:
    found: dict[frozenset[Factor], Term] = {}
    for term in terms:
        found.setdefault(frozenset(term), term)
        if len(found) > MOST_TERMS:
            raise fault(f"The formula has more than {MOST_TERMS:,} terms.", "Cross fewer of them.")
    return list(found.values())
