"""Writing a program's instructions into the body of a numba function."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from operator import add
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from bayesdeck.kernel.compiler.lanes import (
    DOUBLE,
    INDEX,
    INTEGER,
    VECTOR,
    WIDTH,
    Lanes,
    call,
    joined,
    select,
    shared_call,
)
from bayesdeck.kernel.compiler.parts import Parts
from bayesdeck.kernel.compiler.program import READERS, REDUCTIONS, SCALAR, Program, Step
from bayesdeck.kernel.compiler.schedule import Loop, schedule
from bayesdeck.kernel.compiler.vector_math import LONG_FUNCTIONS, ON_LANES, maximum

_DOUBLES = types.CPointer(types.float64)
# positions, gradients, log densities, how many of each, the argument table, scratch memory.
SIGNATURE = types.void(
    _DOUBLES, _DOUBLES, _DOUBLES, types.int64, types.CPointer(types.int64), _DOUBLES
)
# Past this, a copy of each long function at each use would take many seconds to compile.
_MOST_STEPS_INLINED = 1000
_PREFETCH_NUMBERS = 1024
_ZEROS = ir.Constant(VECTOR, None)
_FOLDS = {"sum": (0.0, add), "max": (-math.inf, maximum)}


def fused(program: Program) -> Any:
    """A function for numba code to call, with `SIGNATURE`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        positions, gradients, log_densities, count, table, scratch = values
        with cgutils.for_range(builder, count) as point:
            size = builder.load(builder.gep(table, [INTEGER(program.size)]))
            start = [builder.mul(point.index, size)]
            position, gradient = builder.gep(positions, start), builder.gep(gradients, start)
            result = builder.gep(log_densities, [point.index])
            _Emitter(program, Parts(builder, [position, gradient, result, table, scratch])).write()
        return context.get_dummy_value()

    @intrinsic  # type: ignore[untyped-decorator]
    def body(context: Any, a: Any, b: Any, c: Any, d: Any, e: Any, f: Any) -> Any:
        return SIGNATURE, generate

    return body


class _Emitter:
    def __init__(self, program: Program, parts: Parts) -> None:
        self.program, self.steps, self.parts = program, program.steps, parts
        self._move_on()
        self.stored = dict(program.stored)
        self.written = {n for n, s in enumerate(self.steps) if s.op in ("coordinate", "array")}
        # Of the loop being written: its first place, its lanes in range, and its values so far.
        self.place: Any = None
        self.live = Lanes(self.builder, None)
        self.vectors: dict[int, Lanes] = {}

    def write(self) -> None:
        for item in schedule(self.program):
            self._move_on()
            if isinstance(item, Loop):
                self._loop(item)
            elif self.steps[item].op == "assemble":
                self._assemble(item)
            else:
                self.parts[item] = self._scalar(item)
        for coordinate, slope in self.program.slopes:
            self._move_on()
            step = self.steps[coordinate]
            target = self.builder.gep(self.gradient, [self._slot(step.slots[0])])
            if step.axis == SCALAR:
                self.builder.store(self.parts[slope].value, target)
            else:
                with self._over(step.axis):
                    self._masked("store", ir.VoidType(), target, self._vector(slope).value)
        self.builder.store(self.parts[self.program.log_density].value, self.result)
        self.parts.call_all()

    def _move_on(self) -> None:
        self.builder = self.parts.current()
        pointers = self.builder.function.args[:-1]
        self.position, self.gradient, self.result, self.table, self.scratch = pointers

    def _scalar(self, number: int) -> Lanes:
        step = self.steps[number]
        match step.op:
            case "literal":
                return Lanes(self.builder, DOUBLE(float(step.number)))
            case "number":
                return Lanes(self.builder, self.builder.bitcast(self._slot(step.slots[0]), DOUBLE))
            case "coordinate" | "array":
                return self._load(self._memory(number), INTEGER(0))
            case "pick":
                return self._load(self._memory(step.args[0]), self._slot(step.slots[0]))
        return self._apply(step.op, [self.parts[arg] for arg in step.args])

    def _apply(self, op: str, args: list[Lanes]) -> Lanes:
        if op in LONG_FUNCTIONS and len(self.steps) > _MOST_STEPS_INLINED:
            return shared_call(op, ON_LANES[op], *args)
        return ON_LANES[op](*args)

    def _assemble(self, number: int) -> None:
        step = self.steps[number]
        self._clear(self._memory(number), self._slot(step.axis))
        for arg, slot in zip(step.args, step.slots, strict=True):
            self._add_to(self._memory(number), self._slot(slot), self.parts[arg])
        self.written.add(number)

    def _loop(self, loop: Loop) -> None:
        running = {number: self._begin(number) for number in loop.results}
        with self._over(loop.axis):
            # Stores come last, so that no load has to wait for one that might overlap it.
            sources = [self.steps[n].args[0] if running[n] else n for n in loop.results]
            values = [self._vector(source) for source in sources]
            for number, value in zip(loop.results, values, strict=True):
                if running[number]:
                    self._accumulate(self.steps[number], running[number], value)
                else:
                    self._store_vector(self._memory(number), self.place, value)
        for number in loop.results:
            self._finish(number, running[number])
        self.written.update(loop.results)

    def _begin(self, number: int) -> Any:
        """The memory in which a reduction runs; None for a step that is only stored."""
        step = self.steps[number]
        if step.op not in REDUCTIONS:
            return None
        if step.op in _FOLDS:
            cell = cgutils.alloca_once(self.builder, VECTOR)
            self.builder.store(ir.Constant(VECTOR, [DOUBLE(_FOLDS[step.op][0])] * WIDTH), cell)
            return cell
        memory, size = self._memory(number), self._slot(step.axis)
        if step.op == "transposed_product":
            memory = self.builder.gep(self.scratch, [self._slot(step.slots[1])])
            size = self.builder.mul(size, INTEGER(WIDTH))
        self._clear(memory, size)
        return memory

    def _accumulate(self, step: Step, memory: Any, value: Lanes) -> None:
        neutral, combine = _FOLDS.get(step.op, _FOLDS["sum"])
        value = select(self.live, value, neutral)
        if step.op in _FOLDS:
            self.builder.store(combine(value.like(self.builder.load(memory)), value).value, memory)
        elif step.op == "segment_sum":
            for lane, place in enumerate(self._places(step)):
                self._add_to(memory, place, value.lane(lane))
        else:
            with self._columns(step, step.axis) as (column, entries):
                at = self.builder.mul(column, INTEGER(WIDTH))
                self._store_vector(memory, at, self._load_vector(memory, at) + entries * value)

    def _finish(self, number: int, memory: Any) -> None:
        step = self.steps[number]
        if step.op in _FOLDS:
            by_lane = Lanes(self.builder, self.builder.load(memory))
            self.parts[number] = by_lane.folded(_FOLDS[step.op][1])
        elif step.op == "transposed_product":
            with cgutils.for_range(self.builder, self._slot(step.axis)) as column:
                by_lane = self._load_vector(memory, self.builder.mul(column.index, INTEGER(WIDTH)))
                target = self.builder.gep(self._memory(number), [column.index])
                self.builder.store(by_lane.folded(add).value, target)

    def _vector(self, wanted: int) -> Lanes:
        """A step's value at the loop's place, with everything on this axis that it needs."""
        pending = [wanted]
        while pending:
            number = pending[-1]
            step = self.steps[number]
            inline = number not in self.written and step.op not in READERS
            known = (self.vectors, self.parts)
            missing = [a for a in step.args if inline and not any(a in k for k in known)]
            if missing:
                pending.extend(reversed(missing))
            elif pending.pop() not in self.vectors:
                self.vectors[number] = self._compute(number).widened()
        return self.vectors[wanted]

    def _compute(self, number: int) -> Lanes:
        step = self.steps[number]
        if step.op == "coordinate":
            return Lanes(self.builder, self._masked("load", VECTOR, self._memory(number)))
        if number in self.written:
            return self._load_vector(self._memory(number), self.place)
        if step.op == "gather":
            source = self._memory(step.args[0])
            return joined([self._load(source, place) for place in self._places(step)])
        if step.op == "matrix_product":
            vector, cell = self._memory(step.args[0]), cgutils.alloca_once(self.builder, VECTOR)
            self.builder.store(_ZEROS, cell)
            with self._columns(step, self.steps[step.args[0]].axis) as (column, entries):
                so_far = entries.like(self.builder.load(cell))
                self.builder.store((so_far + entries * self._load(vector, column)).value, cell)
            return Lanes(self.builder, self.builder.load(cell))
        args = [(self.parts if arg in self.parts else self.vectors)[arg] for arg in step.args]
        return args[0] if step.op == "spread" else self._apply(step.op, args)

    @contextmanager
    def _over(self, axis: int) -> Iterator[None]:
        builder, size = self.builder, self._slot(axis)
        with cgutils.for_range_slice(builder, INTEGER(0), size, INTEGER(WIDTH)) as (self.place, _):
            left = Lanes(builder, builder.trunc(builder.sub(size, self.place), INDEX)).widened()
            lanes = ir.Constant(left.value.type, [INDEX(lane) for lane in range(WIDTH)])
            self.live = left.like(builder.icmp_signed("<", lanes, left.value))
            self.vectors = {}
            yield

    @contextmanager
    def _columns(self, step: Step, axis: int) -> Iterator[tuple[Any, Lanes]]:
        builder, count = self.builder, self._slot(axis)
        tile = builder.gep(self._address(step.slots[0], DOUBLE), [builder.mul(self.place, count)])
        with cgutils.for_range(builder, count) as column:
            at = builder.mul(column.index, INTEGER(WIDTH))
            if step.op == "matrix_product":
                self._prefetch(builder.gep(tile, [at]))
            yield column.index, self._load_vector(tile, at)

    def _prefetch(self, memory: Any) -> None:
        """A matrix larger than the cache would otherwise arrive only as fast as it is used."""
        for line in range(0, WIDTH, 8):
            ahead = self.builder.gep(memory, [INTEGER(_PREFETCH_NUMBERS + line)])
            call(self.builder, "llvm.prefetch.p0", ir.VoidType(), ahead, *map(INDEX, (0, 3, 1)))

    def _places(self, step: Step) -> list[Any]:
        builder = self.builder
        index = builder.gep(self._address(step.slots[0], INDEX), [self.place])
        entries = (builder.load(builder.gep(index, [INTEGER(lane)])) for lane in range(WIDTH))
        return [builder.zext(entry, INTEGER) for entry in entries]

    def _slot(self, slot: int) -> Any:
        entry = self.builder.load(self.builder.gep(self.table, [INTEGER(slot)]))
        entry.set_metadata("invariant.load", self.builder.module.add_metadata([]))
        return entry

    def _address(self, slot: int, element: Any) -> Any:
        return self.builder.inttoptr(self._slot(slot), element.as_pointer())

    def _memory(self, number: int) -> Any:
        step = self.steps[number]
        if step.op == "array":
            return self._address(step.slots[0], DOUBLE)
        if step.op == "coordinate":
            return self.builder.gep(self.position, [self._slot(step.slots[0])])
        return self.builder.gep(self.scratch, [self._slot(self.stored[number])])

    def _load(self, memory: Any, place: Any) -> Lanes:
        return Lanes(self.builder, self.builder.load(self.builder.gep(memory, [place])))

    def _add_to(self, memory: Any, place: Any, value: Lanes) -> None:
        total = self._load(memory, place) + value
        self.builder.store(total.value, self.builder.gep(memory, [place]))

    def _vector_at(self, memory: Any, place: Any) -> Any:
        return self.builder.bitcast(self.builder.gep(memory, [place]), VECTOR.as_pointer())

    def _load_vector(self, memory: Any, place: Any) -> Lanes:
        return Lanes(self.builder, self.builder.load(self._vector_at(memory, place), align=8))

    def _store_vector(self, memory: Any, place: Any, value: Lanes) -> None:
        self.builder.store(value.value, self._vector_at(memory, place), align=8)

    def _masked(self, verb: str, result: Any, memory: Any, stored: Any = None) -> Any:
        """Positions and gradients are the caller's and have no spare lanes to run into."""
        where = (self._vector_at(memory, self.place), INDEX(8), self.live.value)
        args = (*where, _ZEROS) if stored is None else (stored, *where)
        return call(self.builder, f"llvm.masked.{verb}.v{WIDTH}f64.p0", result, *args)

    def _clear(self, memory: Any, size: Any) -> None:
        with cgutils.for_range_slice(self.builder, INTEGER(0), size, INTEGER(WIDTH)) as (place, _):
            self._store_vector(memory, place, Lanes(self.builder, _ZEROS))
