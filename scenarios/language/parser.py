"""From tokens to syntax. Nothing is looked up or executed here."""

import math
from dataclasses import replace
from functools import lru_cache

from bayesdeck.scenarios.errors import InputError, Passage
from bayesdeck.scenarios.language.limits import MOST_NESTING
from bayesdeck.scenarios.language.syntax import (
    Call,
    Chain,
    Comparison,
    Definition,
    Index,
    ListOf,
    Name,
    Node,
    Number,
    Observe,
    Prior,
    Statement,
    Target,
    Text,
    Unary,
)
from bayesdeck.scenarios.language.tokens import Token, tokenise

_NOT, _COMPARISON, _SIGN, _POWER = 3, 4, 7, 9
_PRECEDENCE = {
    "or": 1,
    "and": 2,
    **dict.fromkeys(("<", "<=", ">", ">=", "==", "!=", "in"), _COMPARISON),
    **dict.fromkeys("+-", 5),
    **dict.fromkeys("*/%", 6),
    "@": 8,
    "**": _POWER,
}
_TYPES = ("real", "int", "vector")
_STATEMENTS = "Write name ~ prior(…), name = expression, or observe outcome ~ likelihood(…)."


@lru_cache(maxsize=16)
def parse_model(passage: Passage) -> tuple[Statement, ...]:
    return _Parser(passage).statements()


def parse_expression(passage: Passage) -> Node:
    return _Parser(passage).lone_expression()


class _Parser:
    def __init__(self, passage: Passage) -> None:
        self._tokens = tokenise(passage)
        self._place = 0
        self._depth = 0

    def statements(self) -> tuple[Statement, ...]:
        found = []
        while self._place < len(self._tokens):
            if self._next.kind != "end":
                found.append(self._statement())
            self._expect("end", "the end of the line")
        return tuple(found)

    def lone_expression(self) -> Node:
        *words, end = self._tokens
        self._tokens = [token for token in words if token.kind != "end"] + [end]
        node = self._expression()
        self._expect("end", "nothing more")
        return node

    @property
    def _next(self) -> Token:
        return self._tokens[self._place]

    def _take(self) -> Token:
        self._place += 1
        return self._tokens[self._place - 1]

    def _accept(self, kind: str) -> bool:
        if self._next.kind != kind:
            return False
        self._place += 1
        return True

    def _expect(self, kind: str, description: str) -> Token:
        if self._next.kind != kind:
            raise self._unexpected(description)
        return self._take()

    def _unexpected(self, description: str) -> InputError:
        token = self._next
        found = "the line ends" if token.kind == "end" else f"found {token.at.text}"
        if token.kind == "=":
            remedy = "Write == to compare."
        elif token.kind == "~":
            remedy = _STATEMENTS
        elif token[:2] == ("name", "T") and self._tokens[self._place + 1].kind == "[":
            remedy = "Bounds go inside the distribution, as in normal(0, 1, lower=0)."
        elif token.kind in ("name", "quoted", "number", "text", "("):
            remedy = (
                "Put an operator such as * or a comma before it, "
                "or backticks around a column whose name has spaces."
            )
        elif token.kind == "end":
            remedy = "Finish it. To go on over several lines, put the expression in brackets."
        else:
            remedy = "Remove it, or add what is missing before it."
        return token.at.error(f"Expected {description}, but {found}.", remedy)

    def _statement(self) -> Statement:
        first, second = self._next, self._tokens[self._place + 1]
        if first[:2] == ("name", "observe") and second.kind not in ("~", "="):
            self._take()
            outcome = self._expression()
            if not self._accept("~"):
                raise self._next.at.error(
                    "Expected ~ after the outcome.",
                    "Write observe y ~ normal(mu, sigma), with backticks if a column has spaces.",
                )
            return Observe(outcome, self._expression())
        if first.kind == "name" and first.value in _TYPES and second.kind in ("<", "name"):
            raise first.at.error(
                "Types are not declared here.",
                "A prior declares an unknown and its bounds, as in s ~ normal(0, 1, lower=0).",
            )
        left = [self._expression()]
        while self._accept(","):
            left.append(self._expression())
        if self._accept("~"):
            return Prior(tuple(map(_target, left)), self._expression())
        if len(left) == 1 and self._accept("="):
            return Definition(_target(left[0]), self._expression())
        raise self._next.at.error("Expected ~ or = here.", _STATEMENTS)

    def _expression(self, least: int = 1) -> Node:
        self._deepen()
        depth = self._depth
        left = self._prefixed()
        while (level := _PRECEDENCE.get(self._next.kind, 0)) >= least:
            operands, operators = [left], []
            while _PRECEDENCE.get(self._next.kind) == level:
                operators.append(self._take().kind)
                # A power groups to the right.
                operands.append(self._expression(level if level == _POWER else level + 1))
            chain = Comparison if level == _COMPARISON else Chain
            at = left.at.through(self._tokens[self._place - 1].at)
            left = chain(at, tuple(operands), tuple(operators))
        self._depth = depth - 1
        return left

    def _deepen(self) -> None:
        self._depth += 1
        if self._depth > MOST_NESTING:
            raise self._next.at.error(
                f"This is nested more than {MOST_NESTING} deep.",
                "Name an inner part on a line of its own.",
            )

    def _prefixed(self) -> Node:
        if self._next.kind in ("-", "+", "not"):
            sign = self._take()
            operand = self._expression(_NOT if sign.kind == "not" else _SIGN)
            return Unary(sign.at.through(operand.at), sign.kind, operand)
        node = self._atom()
        while self._accept("["):
            self._deepen()
            keys, close = self._items()
            node = Index(node.at.through(close.at), node, keys)
        return node

    def _atom(self) -> Node:
        if self._next.kind not in ("number", "text", "quoted", "name", "(", "["):
            raise self._unexpected("a number, a name or a bracket")
        token = self._take()
        if token.kind == "number":
            if math.isinf(value := float(token.value)):
                raise token.at.error("This number is too large.", "Write inf for infinity.")
            return Number(token.at, value)
        if token.kind == "text":
            return Text(token.at, token.value)
        if token.kind == "[":
            items, close = self._items()
            return ListOf(token.at.through(close.at), items)
        if token.kind == "(":
            inner = self._expression()
            close = self._expect(")", ")")
            # Messages quote a node, so its span must hold the brackets that it starts with.
            if isinstance(inner, Chain | Unary):
                return replace(inner, at=token.at.through(close.at))
            return inner
        if token.kind == "name" and self._accept("("):
            return self._call(token)
        return Name(token.at, token.value, token.kind == "quoted")

    def _items(self) -> tuple[tuple[Node, ...], Token]:
        items = [self._expression()]
        while self._accept(",") and self._next.kind != "]":
            items.append(self._expression())
        return tuple(items), self._expect("]", "a comma or ]")

    def _call(self, function: Token) -> Call:
        arguments: list[Node] = []
        keywords: dict[str, Node] = {}
        while self._next.kind != ")":
            if self._next.kind == "name" and self._tokens[self._place + 1].kind == "=":
                keyword, _ = self._take(), self._take()
                if keyword.value in keywords:
                    raise keyword.at.error(f"{keyword.value}= is given twice.", "Remove one.")
                keywords[keyword.value] = self._expression()
            elif keywords:
                raise self._next.at.error(
                    "An argument with no name follows a named one.", "Put the named ones last."
                )
            else:
                arguments.append(self._expression())
            if not self._accept(","):
                break
        close = self._expect(")", "a comma or )")
        return Call(function.at.through(close.at), function.value, tuple(arguments), keywords)


def _target(node: Node) -> Target:
    base, keys = (node.base, node.keys) if isinstance(node, Index) else (node, ())
    if not isinstance(base, Name):
        raise node.at.error(
            f"{node.brief} cannot be declared: the left side must be a name.",
            f"If it is data, write observe {node.brief} ~ ….",
        )
    return Target(node.at, base.name, keys)
