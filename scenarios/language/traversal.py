"""Which parts of an expression bear on the row at hand."""

from collections.abc import Iterable

from bayesdeck.scenarios.language.syntax import Call, Chain, Node, Observe, is_call

REDUCTIONS = ("sum", "mean", "sd", "var", "min", "max")
# These reduce over draws.
CAPITALS = ("P", "E", "SD", "Q")


def is_reduction(node: Node) -> bool:
    """`max(x)` reduces over an axis, whereas `max(x, 0)` works place by place."""
    return isinstance(node, Call) and node.function in REDUCTIONS and len(node.arguments) == 1


def row_parts(node: Node) -> Iterable[Node]:
    return () if is_reduction(node) else node.children


def same_row_parts(node: Node) -> Iterable[Node]:
    return () if is_call(node, "lag") else row_parts(node)


def unconditional_parts(node: Node) -> Iterable[Node]:
    """Those that every row needs: no branch of `where`, and nothing after `and` or `or`."""
    if is_call(node, "where") or (isinstance(node, Chain) and node.operators[0] in ("and", "or")):
        return node.children[:1]
    return () if is_call(node, "missing") else same_row_parts(node)


def uncensored(observe: Observe) -> Node:
    """The likelihood of a value that is yet to be seen."""
    right = observe.right
    return right.children[0] if is_call(right, "censored") and right.children else right
