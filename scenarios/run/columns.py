"""The reported columns of a model's draws."""

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.graph.model import Model
from bayesdeck.scenarios.results.posterior import Group


class Columns:
    def __init__(self, model: Model) -> None:
        self.width = model.width
        self.names = [name for variable in model.reported for name in variable.names()]
        roles = {(u.name, u.symbol): "unknown" for u in model.sampled}
        roles |= {(u.name, u.symbol): "prediction" for u in model.predicted if model.observations}
        roles |= {(u.name, u.symbol): "unknown" for u in model.predicted if not model.observations}
        self.groups = tuple(
            Group(
                variable.name,
                variable.columns,
                roles.get((variable.name, variable.value), "quantity"),
                variable.axis.name if variable.axis else None,
                [variable.axis.label(n) for n in range(variable.axis.size)]
                if variable.axis
                else (),
                variable.line,
            )
            for variable in model.reported
        )
        self.sampled = np.zeros(len(self.names), dtype=bool)
        for group in self.groups:
            self.sampled[group.columns] = group.role == "unknown"

    def of(self, values: Floats) -> Floats:
        return values[..., : len(self.names)]
