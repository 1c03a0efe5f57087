"""Rows of 64 numbers, such as codon states or genes, that numba keeps in vector registers.

numba's loop vectoriser cannot hold a block of sums in registers, which is what makes a small matrix
product fast. LLVM splits these vectors to fit any processor. Arrays are C-ordered, shape (n, 64),
or (n, 12) for short rows.
"""

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

WIDTH, SHORT = 64, 12
# The columns that a product works on at once: four such strips of sums must fit the registers.
STRIP = 32 if binding.get_host_cpu_features().get("avx512f") else 8

kernel = njit(cache=True, error_model="numpy")
summing = njit(cache=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz"})
inlined = njit(forceinline=True, error_model="numpy")
# For kernels that only other kernels call.
_inner = partial(njit, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)
callee = _inner()
# Without reference counts, which cost more than the work where tuples of arrays are passed around.
# Such a function cannot allocate.
bare, bare_inlined = _inner(_nrt=False), _inner(_nrt=False, forceinline=True)
_instruction: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


class _Vector(types.Type):
    """LLVM breaks a vector into single numbers unless its width is a power of two, so a short row
    has spare places in the registers. They are never stored or summed."""

    def __init__(self, used: int) -> None:
        self.used, self.width = used, 1 << (used - 1).bit_length()
        self.code = ir.VectorType(ir.DoubleType(), self.width)
        self.stride = SHORT if used == SHORT else WIDTH
        super().__init__(f"Vector{used}")


def _resized(builder: Any, value: Any, width: int) -> Any:
    """Cut short, or padded with zeros."""
    places = [min(place, value.type.count) for place in range(width)]
    order = ir.VectorType(ir.IntType(32), width)(places)
    return builder.shuffle_vector(value, value.type(None), order)


@register_model(_Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: object, vector: _Vector) -> None:
        super().__init__(manager, vector, vector.code)  # type: ignore[no-untyped-call]


def _address(context: Any, builder: Any, signature: Any, values: Any, vector: _Vector) -> Any:
    """Of the element that the first three arguments name: array, row and column."""
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    offset = builder.add(builder.mul(values[1], values[1].type(vector.stride)), values[2])
    stored = ir.VectorType(ir.DoubleType(), vector.used)
    return builder.bitcast(builder.gep(data, [offset]), stored.as_pointer())


def _loader(vector: _Vector) -> Callable[..., Any]:
    def load(_: object, array: Any, row: object, column: object) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            address = _address(context, builder, signature, values, vector)
            return _resized(builder, builder.load(address, align=8), vector.width)

        return vector(array, types.int64, types.int64), emit

    return _instruction(load)


_load_row, _load_short, strip = (_loader(_Vector(width)) for width in (WIDTH, SHORT, STRIP))


@_instruction
def put_strip(_: object, array: Any, row: object, column: object, vector: _Vector) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, signature, values, vector)
        builder.store(_resized(builder, values[3], vector.used), address, align=8)

    return types.void(array, types.int64, types.int64, vector), emit


@bare_inlined
def row(array: Floats, index: int) -> Any:
    return _load_row(array, index, 0)


@bare_inlined
def short_row(array: Floats, index: int) -> Any:
    return _load_short(array, index, 0)


@bare_inlined
def put_row(array: Floats, index: int, values: Any) -> None:
    put_strip(array, index, 0, values)


@_instruction
def filled(_: object, like: _Vector, number: object) -> Any:
    """A vector as wide as `like`, with one number in every place."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        index = ir.IntType(32)
        first = builder.insert_element(like.code(None), values[1], index(0))
        return builder.shuffle_vector(first, first, ir.VectorType(index, like.width)(None))

    return like(like, types.float64), emit


@_instruction
def total(_: object, vector: _Vector) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        number, used = ir.DoubleType(), _resized(builder, values[0], vector.used)
        function = cgutils.get_or_insert_function(
            builder.module,
            ir.FunctionType(number, [number, used.type]),
            f"llvm.vector.reduce.fadd.v{vector.used}f64",
        )
        return builder.call(function, [number(-0.0), used], fastmath=["reassoc"])

    return types.float64(vector), emit


@_instruction
def lane(_: object, vector: _Vector, index: object) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.extract_element(*values)

    return types.float64(vector, types.int64), emit


@_instruction
def larger(_: object, left: _Vector, right: _Vector) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *values), *values)

    return left(left, right), emit


@_instruction
def _as_exponent(_: object, vector: _Vector) -> Any:
    """The numbers whose exponents are the lowest bits of these."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        integers = ir.VectorType(ir.IntType(64), vector.width)
        bits = builder.shl(builder.bitcast(values[0], integers), integers([52] * vector.width))
        return builder.bitcast(bits, vector.code)

    return vector(vector), emit


def _define(operation: Callable[[Any, Any], Any], name: str) -> None:
    """Let an operator take a vector on its right, and a vector or a number on its left."""

    @_instruction
    def apply(_: object, left: _Vector, right: _Vector) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return getattr(builder, name)(*values, flags=["contract"])

        return left(left, right), emit

    def choose(left: Any, right: Any) -> Any:
        if isinstance(left, _Vector) and left == right:
            return lambda left, right: apply(left, right)
        if isinstance(left, types.Float) and isinstance(right, _Vector):
            return lambda left, right: apply(filled(right, left), right)
        return None

    overload(operation, jit_options={"forceinline": True}, strict=False)(choose)


_define(operator.add, "fadd")
_define(operator.iadd, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")

_ROUNDER = 1.5 * 2.0**52 + 1023  # adding it leaves a whole number, biased like an exponent
_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(12, -1, -1))
_LOG_2 = math.log(2)


@bare_inlined
def exponential(vector: Any, least: float) -> Any:
    """exp of each number, which is first raised to `least`. They must be within 700 of zero."""
    vector = larger(vector, filled(vector, least))
    rounded = _ROUNDER + (1 / _LOG_2) * vector
    rest = vector - _LOG_2 * (-_ROUNDER + rounded)
    series = filled(vector, 0.0)
    for coefficient in _EXP_SERIES:
        series = coefficient + series * rest
    return series * _as_exponent(rounded)


@njit(error_model="numpy")
def multiply(
    left: Floats,
    left_at: tuple[int, int, int],
    right: Floats,
    right_at: tuple[int, int],
    out: Floats,
    out_at: tuple[int, int],
    n: int,
    depth: int,
    adds: bool,
) -> None:
    """out[i] = the sum over k < depth of left[i, k] * right[k], for i < n; or add that to it.

    `left` is flat, and `left_at` is its first place and its steps for i and k. The others' are
    the first row and the step between rows.
    """
    start, across, along = left_at
    for column in range(0, WIDTH, STRIP):
        zero = filled(strip(right, right_at[0], column), 0.0)
        for i in range(0, n - 3, 4):
            first, step = out_at[0] + i * out_at[1], out_at[1]
            a = b = c = d = zero
            if adds:
                a, b = strip(out, first, column), strip(out, first + step, column)
                c, d = strip(out, first + 2 * step, column), strip(out, first + 3 * step, column)
            for k in range(depth):
                values = strip(right, right_at[0] + k * right_at[1], column)
                place = start + i * across + k * along
                a += left[np.uint64(place)] * values
                b += left[np.uint64(place + across)] * values
                c += left[np.uint64(place + 2 * across)] * values
                d += left[np.uint64(place + 3 * across)] * values
            put_strip(out, first, column, a)
            put_strip(out, first + step, column, b)
            put_strip(out, first + 2 * step, column, c)
            put_strip(out, first + 3 * step, column, d)
        for i in range(n - n % 4, n):
            first = out_at[0] + i * out_at[1]
            a = strip(out, first, column) if adds else zero
            for k in range(depth):
                values = strip(right, right_at[0] + k * right_at[1], column)
                a += left[np.uint64(start + i * across + k * along)] * values
            put_strip(out, first, column, a)


@_instruction
def lowest_bit(_: object, bits: object) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], cgutils.true_bit)

    return types.int64(types.uint64), emit


def aligned(shape: tuple[int, ...]) -> Floats:
    """An empty array that starts on a cache line."""
    memory = np.empty(math.prod(shape) + 8)
    start = -memory.ctypes.data % 64 // 8
    return memory[start : start + math.prod(shape)].reshape(shape)


class Workspace:
    """Buffers that the genes of a scan reuse: fresh memory costs more than the sums done in it."""

    def __init__(self) -> None:
        self._buffers: dict[object, Floats] = {}

    def rows(self, name: object, n: int) -> Floats:
        """At least n rows, each on a cache line. What they held may be lost if n has grown."""
        buffer = self._buffers.get(name)
        if buffer is None or len(buffer) < n:
            self._buffers.pop(name, None)
            buffer = self._buffers[name] = aligned((n, WIDTH))
        return buffer
