"""The work in one gradient, counted, so that no choice of a sampler has to read a clock."""

from bayesdeck.kernel.arrays import Indices
from bayesdeck.kernel.compiler.program import REDUCTIONS, SCALAR, Program
from bayesdeck.kernel.graph.array_operations import TAIL_FUNCTIONS

# In multiplications and additions of one number within a vector.
_WEIGHTS = {
    **dict.fromkeys(("literal", "number", "spread"), 0),
    **dict.fromkeys(("divide", "sqrt", "gather", "inv_logit"), 8),
    **dict.fromkeys(("segment_sum",), 16),
    **dict.fromkeys(("exp", "expm1", "log", "log1p", "tanh"), 30),
    **dict.fromkeys(("softplus", "power", "lgamma", "digamma", "log_ndtr"), 60),
    **dict.fromkeys(("sin", "cos", "atan", *TAIL_FUNCTIONS), 1000),
}
_SCALAR_PENALTY = 8


def operations_in(program: Program, table: Indices) -> int:
    def size(step: int) -> int:
        axis = program.steps[step].axis
        return _SCALAR_PENALTY if axis == SCALAR else int(table[axis])

    count = 0
    for number, step in enumerate(program.steps):
        if step.op in ("matrix_product", "transposed_product"):
            count += 2 * size(number) * size(step.args[0])
        else:
            count += _WEIGHTS.get(step.op, 1) * size(
                step.args[0] if step.op in REDUCTIONS else number
            )
    return count
