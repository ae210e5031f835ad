"""How a sampler reaches a model: through a function pointer, so that it is compiled only once."""

from collections.abc import Callable
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from bayesdeck.kernel.arrays import Floats, Indices
from bayesdeck.kernel.compiler.density import Density


class Target(NamedTuple):
    """For one thread's use."""

    address: int
    arguments: Indices
    scratch: Floats


def target_of(density: Density) -> Target:
    return Target(density.address, density.table, density.new_scratch())


def log_density(target: Any, position: Floats, gradient: Floats) -> float:
    """Fills `gradient`. For compiled code, where the target's class chooses what it does."""
    raise NotImplementedError


def log_density_of(kind: type) -> Callable[[Callable[..., float]], None]:
    def register(implementation: Callable[..., float]) -> None:
        def choose(target: Any, position: Floats, gradient: Floats) -> Any:
            return implementation if target.instance_class is kind else None

        options = {"error_model": "numpy", "_nrt": False}
        overload(log_density, jit_options=options, strict=False)(choose)

    return register


@intrinsic  # type: ignore[untyped-decorator]
def _call(_: Any, address: Any, position: Any, gradient: Any, arguments: Any, scratch: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        arrays = zip(signature.args[1:], values[1:], strict=True)
        pointers = [context.make_array(kind)(context, builder, v).data for kind, v in arrays]
        result = cgutils.alloca_once(builder, ir.DoubleType())
        passed = [*pointers[:2], result, ir.IntType(64)(1), *pointers[2:]]
        function = ir.FunctionType(ir.VoidType(), [value.type for value in passed])
        builder.call(builder.inttoptr(values[0], function.as_pointer()), passed)
        return builder.load(result)

    return types.float64(address, position, gradient, arguments, scratch), generate


@log_density_of(Target)
def _of_model(target: Target, position: Floats, gradient: Floats) -> float:
    result: float = _call(target.address, position, gradient, target.arguments, target.scratch)
    return result
