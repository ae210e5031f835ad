"""A long body cut into functions, since LLVM's time grows faster than a function's length."""

from collections.abc import Sequence
from typing import Any

from llvmlite import ir
from numba.core import cgutils

from bayesdeck.kernel.compiler.lanes import DOUBLE, INTEGER, Lanes

_MOST_INSTRUCTIONS = 3000


class Parts:
    """The functions, and the scalars computed so far, which reach later ones through memory."""

    def __init__(self, caller: Any, pointers: Sequence[Any]) -> None:
        self._caller, self._passed = caller, pointers
        self._builders: list[Any] = []
        self._scalars: dict[int, Lanes] = {}
        self._handed_on: dict[int, int] = {}

    def current(self) -> Any:
        """The builder to write with: a new function's, if the last is full."""
        blocks = self._builders[-1].function.blocks if self._builders else []
        if not blocks or sum(len(block.instructions) for block in blocks) > _MOST_INSTRUCTIONS:
            kinds = [*(pointer.type for pointer in self._passed), DOUBLE.as_pointer()]
            module, signature = self._caller.module, ir.FunctionType(ir.VoidType(), kinds)
            function = ir.Function(module, signature, module.get_unique_name("part"))
            function.linkage = "internal"
            function.args[-1].add_attribute("noalias")
            self._builders.append(ir.IRBuilder(function.append_basic_block()))
        return self._builders[-1]

    def call_all(self) -> None:
        memory = cgutils.alloca_once(self._caller, DOUBLE, max(1, len(self._handed_on)))
        for builder in self._builders:
            builder.ret_void()
            builder.function.attributes.add("noinline" if self._builders[1:] else "alwaysinline")
            self._caller.call(builder.function, [*self._passed, memory])

    def __contains__(self, number: int) -> bool:
        return number in self._scalars

    def __setitem__(self, number: int, scalar: Lanes) -> None:
        self._scalars[number] = scalar

    def __getitem__(self, number: int) -> Lanes:
        scalar, builder = self._scalars[number], self._builders[-1]
        if scalar.builder is builder or isinstance(scalar.value, ir.Constant):
            return Lanes(builder, scalar.value)
        if number not in self._handed_on:
            self._handed_on[number] = len(self._handed_on)
            scalar.builder.store(scalar.value, self._cell(scalar.builder, number))
        return Lanes(builder, builder.load(self._cell(builder, number)))

    def _cell(self, builder: Any, number: int) -> Any:
        return builder.gep(builder.function.args[-1], [INTEGER(self._handed_on[number])])
