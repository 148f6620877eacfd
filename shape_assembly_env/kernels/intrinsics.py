"""What numba lacks, written for LLVM: shared counters, and slices and copies with no checks."""

import os
from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from ..arrays import Array


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    counters = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(counters.data, [arguments[1]])


def _load(typing: Any, counters: Any, index: Any) -> Any:
    """counters[index], and all that was written before it was."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        return builder.load_atomic(address, "acquire", 8)

    return types.int64(counters, types.int64), generate


def _changing(operation: str) -> Any:
    """Combine counters[index] with a value, and return what it was."""

    def change(typing: Any, counters: Any, index: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            address = _address(context, builder, signature, arguments)
            return builder.atomic_rmw(operation, address, arguments[2], "acq_rel")

        return types.int64(counters, types.int64, types.int64), generate

    return intrinsic(change)


def _yield_core(typing: Any) -> Any:
    """Let any thread that waits for this core have it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if os.name == "posix":
            kind = ir.FunctionType(ir.IntType(32), [])
            builder.call(cgutils.get_or_insert_function(builder.module, kind, "sched_yield"), [])
        return context.get_dummy_value()

    return types.none(), generate


def _copy_bytes(typing: Any, destination: Any, source: Any, count: Any) -> Any:
    """From one address to another."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        to, origin = [builder.inttoptr(address, cgutils.voidptr_t) for address in arguments[:2]]
        cgutils.raw_memcpy(builder, to, origin, arguments[2], 1)
        return context.get_dummy_value()

    return types.none(types.int64, types.int64, types.int64), generate


def _rows(typing: Any, array: Any, start: Any, stop: Any) -> Any:
    """array[start:stop], for 0 <= start <= stop <= len(array).

    numba's own slices allow for every other case too, which took a large part of both the time to
    compile the rules and the time to play them.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        whole = context.make_array(array)(context, builder, arguments[0])
        shape = cgutils.unpack_tuple(builder, whole.shape)
        offset = arguments[1]
        for length in shape[1:]:
            offset = builder.mul(offset, length)
        view = context.make_array(array)(context, builder)
        shape[0] = builder.sub(arguments[2], arguments[1])
        data = builder.gep(whole.data, [offset])
        populate_array(
            view, data, shape, whole.strides, whole.itemsize, whole.meminfo, whole.parent
        )
        if context.enable_nrt:
            context.nrt.incref(builder, array, view._getvalue())
        return view._getvalue()

    return (array(array, types.int64, types.int64), generate) if array.layout == "C" else None


rows = cast(Callable[[Array, int, int], Array], intrinsic(_rows))
copy_bytes: Any = intrinsic(_copy_bytes)
yield_core: Any = intrinsic(_yield_core)
atomic_load: Any = intrinsic(_load)
atomic_add = _changing("add")
atomic_swap = _changing("xchg")
