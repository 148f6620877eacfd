"""Calls from one kernel to another, compiled at a fraction of numba's usual cost.

numba treats every function as if Python might call it: it wraps it, optimises it and turns it into
machine code, and then does the same again for each caller, with a copy inside. Here a callee is
only translated for LLVM. The kernel that Python calls is then optimised once, as a whole.

This module relies on how numba's compiler is built, so pyproject.toml allows only the minor
version of numba that it was tested with.
"""

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any

from numba import types
from numba.core import cgutils, compiler
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.registry import CPUDispatcher, cpu_target
from numba.core.runtime.nrt import rtsys
from numba.core.typing.templates import AbstractTemplate
from numba.extending import intrinsic, lower_builtin
from numba.np.arrayobj import populate_array

_DEFAULT_FLAGS: dict[str, Any] = compiler.Flags().values()


class LinkedKernel(CPUDispatcher):
    """From Python it is numba's usual function. Other kernels link its code in."""

    @property
    def _numba_type_(self) -> Any:
        function = self.py_func
        if function.__name__ in function.__code__.co_names:  # Only numba's own way can recurse.
            return super()._numba_type_
        return _callee_type(function, self.targetoptions["_nrt"])

    def enable_caching(self) -> None:
        self._cache = _Cache(self.py_func)  # type: ignore[no-untyped-call]


class _Cache(FunctionCache):
    """Loads cached code without importing all of numba's compiler, as its own class does."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)  # type: ignore[no-untyped-call]


class _Flags(compiler.Flags):
    """A faster `values`, which numba calls for every operator whose types it infers."""

    def values(self) -> dict[str, Any]:
        return _DEFAULT_FLAGS | self._values


class _Unfinished(JITCodeLibrary):
    """Code that is only ever linked into other code."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()  # type: ignore[no-untyped-call]
        self._finalized = True


@cache
def _callee_type(function: Callable[..., Any], allocates: bool) -> Any:
    python_signature = inspect.signature(function)

    @cache
    def translated(arguments: tuple[Any, ...]) -> Any:
        flags: Any = _Flags()  # type: ignore[no-untyped-call]
        flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
        flags.nrt, flags.error_model = allocates, "numpy"
        # A record of arrays is passed as dozens of numbers, which can cost more than the work.
        records = any(isinstance(each, types.BaseNamedTuple) for each in arguments)
        flags.forceinline = records and not allocates
        target = cpu_target.target_context
        library = _Unfinished(target.codegen(), function.__qualname__)  # type: ignore[no-untyped-call]
        return compiler.compile_extra(
            cpu_target.typing_context, target, function, arguments, None, flags, {}, library
        )

    class Call(AbstractTemplate):
        key = staticmethod(function)

        def generic(self, arguments: Any, keywords: Any) -> Any:
            bound = python_signature.bind(*arguments, **keywords)
            bound.apply_defaults()
            # A constant counts as its type, or each one would have the function compiled anew.
            given = (a if isinstance(a, types.Type) else types.Omitted(a) for a in bound.args)
            result = translated(tuple(map(types.unliteral, given)))
            return result.signature.replace(pysig=python_signature)

    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        result = translated(signature.args)
        context.add_linking_libs([result.library])
        return context.call_internal(builder, result.fndesc, signature, arguments)

    lower_builtin(function, types.VarArg(types.Any))(call)
    return types.Function(Call)


@intrinsic
def unchecked_rows(typing: Any, array: Any, start: Any, stop: Any) -> Any:
    """array[start:stop] with no bounds handling, which is faster to compile and to run."""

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
