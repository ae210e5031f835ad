"""Arithmetic that writes machine instructions, for one number or for many side by side.

Loops over rows are written `WIDTH` lanes at a time rather than left to LLVM's vectoriser, which
gives up on gathers, on many arrays and on calls. LLVM fits them to whatever registers the CPU has.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from llvmlite import binding, ir
from numba.core import cgutils

# Two registers' worth, so that one computes while the other waits on its last result.
WIDTH = 16 if binding.get_host_cpu_features().get("avx512f") else 8
DOUBLE, INTEGER, INDEX = ir.DoubleType(), ir.IntType(64), ir.IntType(32)
VECTOR = ir.VectorType(DOUBLE, WIDTH)

# A product and a sum may fuse. Nothing is reordered, and infinities and NaN keep their meaning.
_FUSE = ("contract",)


@dataclass(frozen=True, eq=False)
class Lanes:
    builder: Any
    value: Any

    @property
    def wide(self) -> bool:
        return isinstance(self.value.type, ir.VectorType)

    def like(self, value: Any) -> Lanes:
        return Lanes(self.builder, value)

    def typed(self, element: Any) -> Any:
        return ir.VectorType(element, WIDTH) if self.wide else element

    def constant(self, number: float, element: Any = DOUBLE) -> Any:
        one = ir.Constant(element, number)
        return ir.Constant(self.typed(element), [one] * WIDTH) if self.wide else one

    def widened(self) -> Lanes:
        if self.wide:
            return self
        empty = ir.Constant(ir.VectorType(self.value.type, WIDTH), ir.Undefined)
        first = self.builder.insert_element(empty, self.value, INDEX(0))
        zeros = ir.Constant(ir.VectorType(INDEX, WIDTH), None)
        return self.like(self.builder.shuffle_vector(first, empty, zeros))

    def lane(self, number: int) -> Lanes:
        return self.like(self.builder.extract_element(self.value, INDEX(number)))

    def _arithmetic(self, instruction: str, a: Number, b: Number) -> Lanes:
        return self.like(getattr(self.builder, instruction)(*_matched(a, b), flags=_FUSE))

    def _compared(self, sign: str, other: Number) -> Lanes:
        return self.like(self.builder.fcmp_ordered(sign, *_matched(self, other)))

    def __add__(self, other: Number) -> Lanes:
        return self._arithmetic("fadd", self, other)

    def __sub__(self, other: Number) -> Lanes:
        return self._arithmetic("fsub", self, other)

    def __rsub__(self, other: float) -> Lanes:
        return self._arithmetic("fsub", other, self)

    def __mul__(self, other: Number) -> Lanes:
        return self._arithmetic("fmul", self, other)

    def __truediv__(self, other: Number) -> Lanes:
        return self._arithmetic("fdiv", self, other)

    def __rtruediv__(self, other: float) -> Lanes:
        return self._arithmetic("fdiv", other, self)

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Lanes:
        return self.like(self.builder.fneg(self.value))

    def __abs__(self) -> Lanes:
        return self.intrinsic("fabs")

    def __lt__(self, other: Number) -> Lanes:
        return self._compared("<", other)

    def __le__(self, other: Number) -> Lanes:
        return self._compared("<=", other)

    def __gt__(self, other: Number) -> Lanes:
        return self._compared(">", other)

    def equals(self, other: Number) -> Lanes:
        return self._compared("==", other)

    def __and__(self, other: Lanes) -> Lanes:
        return self.like(self.builder.and_(*_matched(self, other)))

    def intrinsic(self, name: str) -> Lanes:
        suffix = f"v{WIDTH}f64" if self.wide else "f64"
        return self.like(call(self.builder, f"llvm.{name}.{suffix}", self.value.type, self.value))

    def folded(self, combine: Callable[[Lanes, Lanes], Lanes]) -> Lanes:
        """All lanes combined into one number, half against half."""
        result, half = self, WIDTH // 2
        while half:
            order = [INDEX((lane + half) % WIDTH) for lane in range(WIDTH)]
            rotation = ir.Constant(ir.VectorType(INDEX, WIDTH), order)
            rotated = self.builder.shuffle_vector(result.value, result.value, rotation)
            result, half = combine(result, self.like(rotated)), half // 2
        return result.lane(0)


Number: TypeAlias = Lanes | float


def _matched(*numbers: Number) -> list[Any]:
    """Values of one width."""
    model = max((n for n in numbers if isinstance(n, Lanes)), key=lambda lanes: lanes.wide)
    return [
        (n.widened() if model.wide else n).value if isinstance(n, Lanes) else model.constant(n)
        for n in numbers
    ]


def select(condition: Lanes, yes: Number, no: Number) -> Lanes:
    return condition.like(condition.builder.select(*_matched(condition, yes, no)))


def call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    signature = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values)


def joined(numbers: Sequence[Lanes]) -> Lanes:
    vector = ir.Constant(VECTOR, ir.Undefined)
    for lane, number in enumerate(numbers):
        vector = number.builder.insert_element(vector, number.value, INDEX(lane))
    return numbers[0].like(vector)


def shared_call(name: str, body: Callable[..., Lanes], *args: Lanes) -> Lanes:
    """A call to the one copy of `body` in this module."""
    builder, values = args[0].builder, _matched(*args)
    name = f"{name}.{values[0].type}"
    if name not in builder.module.globals:
        signature = ir.FunctionType(values[0].type, [value.type for value in values])
        function = ir.Function(builder.module, signature, name)
        function.linkage = "internal"
        function.attributes.add("noinline")
        inside = ir.IRBuilder(function.append_basic_block())
        inside.ret(body(*(Lanes(inside, value) for value in function.args)).value)
    return args[0].like(builder.call(builder.module.globals[name], values))


def library_call(name: str, *args: Lanes) -> Lanes:
    """A C function of doubles, called for one lane after another."""
    if any(arg.wide for arg in args):
        by_lane = ([a.lane(lane) if a.wide else a for a in args] for lane in range(WIDTH))
        return joined([library_call(name, *scalars) for scalars in by_lane])
    return args[0].like(call(args[0].builder, name, DOUBLE, *(arg.value for arg in args)))
