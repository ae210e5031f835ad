"""CmdStan's columns, as a posterior's names and groups and a sampler's record."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.scenarios.results.posterior import Group
from bayesdeck.scenarios.results.sampling import Transitions


class Layout:
    def __init__(self, header: Sequence[str]) -> None:
        self.header = header
        # The sampler's own columns come first, and end in two underscores.
        self.first = next((n for n, name in enumerate(header) if name[-2:] != "__"), len(header))
        parts = [name.partition(".")[::2] for name in header[self.first :]]
        labels = [index.replace(".", ",") for _, index in parts]
        self.names = [
            f"{b}[{label}]" if label else b for (b, _), label in zip(parts, labels, strict=True)
        ]
        groups, start = [], 0
        for name, members in groupby(base for base, _ in parts):
            span = slice(start, start + len(list(members)))
            indexed = any(labels[span])
            dimension, own = (f"{name}_dim", tuple(labels[span])) if indexed else (None, ())
            groups.append(Group(name, span, dimension=dimension, labels=own))
            start = span.stop
        self.groups = tuple(groups)

    def column(self, rows: Floats, name: str, absent: float = np.nan) -> Floats:
        """One of the sampler's, from (draws, chains, the file's columns)."""
        if name in self.header[: self.first]:
            return rows[:, :, self.header.index(name)]
        return np.full(rows.shape[:2], absent)

    def transitions(self, rows: Floats) -> Transitions:
        return Transitions(
            log_density=self.column(rows, "lp__"),
            acceptance=self.column(rows, "accept_stat__"),
            divergent=self.column(rows, "divergent__", 0),
            energy=self.column(rows, "energy__"),
            tree_depth=self.column(rows, "treedepth__"),
            gradients=self.column(rows, "n_leapfrog__"),
        )


class Stack:
    """Chains side by side, as far as the shortest goes. Rows already handed out never change."""

    def __init__(self) -> None:
        self._rows, self._count = np.empty((0, 0, 0)), 0
        self._key: object = None

    def of(self, chains: Sequence[Floats], width: int, key: object) -> Floats:
        """`key` is equal for two calls when the second's chains continue the first's."""
        count = min(map(len, chains), default=0)
        if key != self._key:
            self._rows, self._count, self._key = np.empty((0, len(chains), width)), 0, key
        if count > len(self._rows):
            grown = np.empty((max(count, 2 * len(self._rows)), len(chains), width))
            grown[: self._count] = self._rows[: self._count]
            self._rows = grown
        for place, chain in enumerate(chains):
            self._rows[self._count : count, place] = chain[self._count : count]
        self._count = count
        return self._rows[:count]
