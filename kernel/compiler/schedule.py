"""Fusing a program's steps into as few loops as their order allows."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from bayesdeck.kernel.compiler.program import READERS, REDUCTIONS, SCALAR, Program

_IN_MEMORY = ("coordinate", "array")


class Loop(NamedTuple):
    axis: int
    # Steps whose values this loop stores or reduces. It computes whatever they need on the way.
    results: list[int]


def schedule(program: Program) -> Iterator[int | Loop]:
    """Scalar steps and loops, in an order that can run."""
    steps, stored = program.steps, dict(program.stored)
    # A step is ready when its arguments are: a scalar once computed, and one with an axis once a
    # loop could compute it. Readers wait instead for their argument to be written.
    waiting = [len(set(step.args)) for step in steps]
    users: defaultdict[int, list[int]] = defaultdict(list)
    for number, step in enumerate(steps):
        for arg in set(step.args):
            users[arg].append(number)
    ready = [number for number, count in enumerate(waiting) if count == 0][::-1]
    due: defaultdict[int, list[int]] = defaultdict(list)

    def release(number: int, to_readers: bool, to_others: bool) -> None:
        for user in users[number]:
            if to_readers if steps[user].op in READERS else to_others:
                waiting[user] -= 1
                if waiting[user] == 0:
                    ready.append(user)

    while ready or due:
        while ready:
            number = ready.pop()
            step = steps[number]
            if step.op in REDUCTIONS:
                due[steps[step.args[0]].axis].append(number)
            elif step.axis == SCALAR or step.op == "assemble":
                yield number
                release(number, True, True)
            else:
                if number in stored:
                    due[step.axis].append(number)
                release(number, step.op in _IN_MEMORY, True)
        if due:
            axis = min(due, key=lambda axis: axis in program.row_axes)
            results = sorted(due.pop(axis))
            yield Loop(axis, results)
            for number in results:
                release(number, True, steps[number].op in REDUCTIONS)
