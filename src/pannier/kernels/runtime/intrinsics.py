"""The machine instructions that Numba has no name for, as LLVM.

`simd` and `scratch` say in plain Python what each of these does.
"""

import operator
from collections.abc import Callable
from functools import cache
from typing import Any

import llvmlite.binding
import numba
from llvmlite import ir
from numba.core import cgutils, codegen, types
from numba.extending import lower_builtin, models, register_model, type_callable

LANES = 8
RUN = 16
SLOW_EXTRACT = ("bdver4", "znver1", "znver2")
_LONG, _INT = ir.IntType(64), ir.IntType(32)
_ONE, _RUN = _LONG(1), ir.VectorType(_INT, RUN)
_FUSED = ("contract",)

Definition = tuple[Any, Callable[..., Any]]


class LanesType(types.Type):  # type: ignore[misc]
    """Eight float64 or uint64 values in vector registers."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


_REALS, _BITS = LanesType(types.float64), LanesType(types.uint64)


def _lanes_model(manager: Any, lanes: LanesType) -> Any:
    element = manager.lookup(lanes.dtype).get_value_type()
    return models.PrimitiveModel(manager, lanes, ir.VectorType(element, LANES))


register_model(LanesType)(_lanes_model)


def _define_operator(symbol: Any, on_reals: str, on_bits: str) -> None:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if signature.return_type == _REALS:
            return getattr(builder, on_reals)(*values, flags=_FUSED)
        return getattr(builder, on_bits)(*values)

    def typer(left: Any, right: Any) -> Any:
        return left if isinstance(left, LanesType) and left == right else None

    type_callable(symbol)(lambda context: typer)
    lower_builtin(symbol, LanesType, LanesType)(emit)


_define_operator(operator.add, "fadd", "add")
_define_operator(operator.sub, "fsub", "sub")
_define_operator(operator.mul, "fmul", "mul")
_define_operator(operator.truediv, "fdiv", "udiv")


def _call(builder: Any, name: str, returns: Any, *values: Any) -> Any:
    shape = ir.FunctionType(returns, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), values)


def _address(
    context: Any, builder: Any, array_type: Any, array: Any, at: Any, pointee: Any, count: Any = _ONE
) -> Any:
    """A pointer to `count` values of type `pointee` in an array. NUMBA_BOUNDSCHECK checks that they fit."""
    array = context.make_array(array_type)(context, builder, array)
    if context.enable_boundscheck:
        needed = builder.mul(count, _LONG(context.get_abi_sizeof(pointee)))
        room = builder.mul(builder.sub(array.nitems, at), array.itemsize)
        outside = builder.or_(builder.icmp_signed("<", at, _LONG(0)), builder.icmp_signed("<", room, needed))
        with cgutils.if_unlikely(builder, outside):
            context.call_conv.return_user_exc(builder, IndexError, ("index is out of bounds",))
    return builder.bitcast(builder.gep(array.data, [at]), pointee.as_pointer())


def load(typing: Any, array: Any, at: Any) -> Definition:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = context.get_value_type(signature.return_type)
        address = _address(context, builder, array, values[0], values[1], vector)
        return builder.load(address, align=8, typ=vector)

    return LanesType(array.dtype)(array, types.int64), emit


def store(typing: Any, array: Any, at: Any, lanes: Any) -> Definition:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(
            values[2], _address(context, builder, array, values[0], values[1], values[2].type), align=8
        )

    return types.none(array, types.int64, lanes), emit


def _spread(builder: Any, value: Any, vector: Any) -> Any:
    first = builder.insert_element(vector(None), value, _INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT, vector.count)(None))


def splat(typing: Any, value: Any) -> Definition:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _spread(builder, values[0], context.get_value_type(_REALS))

    return _REALS(types.float64), emit


def nothing(typing: Any, array: Any) -> Definition:
    lanes = LanesType(array.dtype)
    return lanes(array), lambda context, *_: ir.Constant(context.get_value_type(lanes), None)


def both(typing: Any, left: Any, right: Any) -> Definition:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.fmul(*values, flags=_FUSED) if left == _REALS else builder.and_(*values)

    return left(left, right), emit


def without(typing: Any, left: Any, right: Any) -> Definition:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if left == _REALS:
            return builder.fmul(values[0], builder.fsub(values[1].type([1.0] * LANES), values[1]))
        return builder.and_(values[0], builder.not_(values[1]))

    return left(left, right), emit


def mass(typing: Any, lanes: Any) -> Definition:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return values[0] if lanes == _REALS else _call(builder, "llvm.ctpop.v8i64", values[0].type, *values)

    return lanes(lanes), emit


def total(typing: Any, lanes: Any) -> Definition:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if lanes == _BITS:
            return builder.sitofp(
                _call(builder, "llvm.vector.reduce.add.v8i64", _LONG, *values), ir.DoubleType()
            )
        vector = values[0]
        for step in (4, 2, 1):
            order = ir.VectorType(_INT, LANES)([lane ^ step for lane in range(LANES)])
            vector = builder.fadd(vector, builder.shuffle_vector(vector, vector, order))
        return builder.extract_element(vector, _INT(0))

    return types.float64(lanes), emit


def add_totals(typing: Any, sums: Any, at: Any, four: Any) -> Definition:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        add = builder.fadd if four.dtype == _REALS else builder.add

        def fold(left: Any, right: Any, picks: list[int]) -> Any:
            orders = (ir.VectorType(_INT, len(picks))([pick + odd for pick in picks]) for odd in (0, 1))
            return add(*(builder.shuffle_vector(left, right, order) for order in orders))

        first, second, third, fourth = cgutils.unpack_tuple(builder, values[2])
        evens, quartet = list(range(0, 2 * LANES, 2)), ir.VectorType(ir.DoubleType(), 4)
        if four.dtype == _REALS:
            totals = fold(fold(first, second, evens), fold(third, fourth, evens), evens)
            totals = fold(totals, totals, evens[:4])
        else:  # two counts fit one cell, and before AVX-512 only 32-bit integers become floats at once
            shift = first.type([32] * LANES)
            totals = fold(
                add(first, builder.shl(second, shift)), add(third, builder.shl(fourth, shift)), evens
            )
            for size in (4, 2):
                totals = fold(totals, totals, evens[:size])
            totals = builder.sitofp(builder.bitcast(totals, ir.VectorType(_INT, 4)), quartet)
        address = _address(context, builder, sums, values[0], values[1], quartet)
        builder.store(builder.fadd(builder.load(address, align=8, typ=quartet), totals), address, align=8)

    return types.none(sums, types.int64, four), emit


def _run_at(context: Any, builder: Any, array_type: Any, array: Any, at: Any) -> Any:
    return _address(context, builder, array_type, array, at, _RUN)


def count_below(typing: Any, values: Any, at: Any, limit: Any) -> Definition:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        loaded = builder.load(_run_at(context, builder, values, *arguments[:2]), align=4, typ=_RUN)
        below = builder.icmp_signed("<", loaded, _spread(builder, arguments[2], _RUN))
        return builder.zext(builder.ctpop(builder.bitcast(below, ir.IntType(RUN))), _LONG)

    return types.int64(values, types.int64, types.int32), emit


def copy_run(typing: Any, source: Any, at: Any, out: Any, to: Any) -> Definition:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        loaded = builder.load(_run_at(context, builder, source, *values[:2]), align=4, typ=_RUN)
        builder.store(loaded, _run_at(context, builder, out, *values[2:]), align=4)

    return types.none(source, types.int64, out, types.int64), emit


def fill_run(typing: Any, out: Any, to: Any, first: Any, step: Any) -> Definition:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        steps = builder.mul(_RUN(list(range(RUN))), _spread(builder, values[3], _RUN))
        run = builder.add(_spread(builder, values[2], _RUN), steps)
        builder.store(run, _run_at(context, builder, out, *values[:2]), align=4)

    return types.none(out, types.int64, types.int32, types.int32), emit


def lowest_bit(typing: Any, word: Any) -> Definition:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], cgutils.true_bit)

    return types.uint64(types.uint64), emit


def popcount(typing: Any, word: Any) -> Definition:
    return types.int64(types.uint64), lambda context, builder, signature, values: builder.ctpop(values[0])


@cache
def has_fast_extract() -> bool:
    """Whether the processor that kernels are compiled for has x86's `pext`, and not just in microcode."""
    if not numba.config.CPU_NAME and llvmlite.binding.get_host_cpu_name() in SLOW_EXTRACT:
        return False
    chosen = numba.config.CPU_FEATURES
    features = codegen.get_host_cpu_features() if chosen is None and not numba.config.CPU_NAME else chosen
    return "+bmi2" in (features or "").split(",") and "-bmi2" not in (features or "")


def extract(typing: Any, word: Any, mask: Any) -> Definition:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _call(builder, "llvm.x86.bmi.pext.64", _LONG, *values)

    return types.uint64(types.uint64, types.uint64), emit


def is_bitmap(cells: Any) -> Callable[[Any], bool]:
    answer = bool(cells.dtype == types.uint64)
    return lambda cells: answer


def prefetch(typing: Any, array: Any, at: Any) -> Definition:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        cell = builder.gep(context.make_array(array)(context, builder, values[0]).data, [values[1]])
        address = builder.bitcast(cell, cgutils.voidptr_t)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, _INT(0), _INT(3), _INT(1))

    return types.none(array, types.int64), emit


def is_raised(typing: Any, flag: Any) -> Definition:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, flag, values[0], _LONG(0), _LONG)
        return builder.icmp_signed("!=", builder.load_atomic(address, "monotonic", 8, typ=_LONG), _LONG(0))

    return types.boolean(flag), emit


def _array_at(
    context: Any, builder: Any, signature: Any, owner_type: Any, owner: Any, at: Any, size: Any
) -> Any:
    array = context.make_array(signature.return_type)(context, builder)
    element = context.get_data_type(signature.return_type.dtype)
    data = _address(context, builder, owner_type, owner, at, element, size)
    stride = _LONG(context.get_abi_sizeof(element))
    context.populate_array(array, data=data, shape=[size], strides=[stride], itemsize=stride, meminfo=None)
    return array._getvalue()


def view(typing: Any, scratch: Any, at: Any, size: Any, like: Any) -> Definition:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _array_at(context, builder, signature, scratch, *values[:3])

    return types.Array(like.dtype, 1, "C")(scratch, types.int64, types.int64, like), emit


def column(typing: Any, matrix: Any, slot: Any) -> Definition:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        cells, width = cgutils.unpack_tuple(builder, values[0])
        return _array_at(context, builder, signature, matrix[0], cells, builder.mul(values[1], width), width)

    return matrix[0](matrix, types.int64), emit


def take(claim: Callable[..., int]) -> Callable[..., Definition]:
    def define(typing: Any, scratch: Any, size: Any, like: Any) -> Definition:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            size_in_bytes = builder.mul(values[1], _LONG(like.dtype.bitwidth // 8))
            claiming = types.int64(scratch, types.int64)
            at = context.compile_internal(builder, claim, claiming, [values[0], size_in_bytes])
            return _array_at(context, builder, signature, scratch, values[0], at, values[1])

        return types.Array(like.dtype, 1, "C")(scratch, types.int64, like), emit

    return define
