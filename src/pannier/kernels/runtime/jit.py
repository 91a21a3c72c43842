"""The one place that holds Numba's options.

Kernels run without Numba's allocator: they cannot create arrays, and borrow from `scratch` instead. That
spares every call its reference counting, and lets a cached kernel load without the compiler.
"""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, Protocol, cast

import numba
from llvmlite.binding import Linkage
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.extending import intrinsic, overload, register_jitable

from pannier.kernels.runtime.cache import KernelCache

KERNELS: dict[str, Any] = {}
"""Those that have been imported."""
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


class _Decorator(Protocol):
    def __call__[Function: Callable[..., Any]](self, function: Function, /) -> Function: ...


class _Unbuilt(JITCodeLibrary):  # type: ignore[misc]
    """A helper's code, left for the kernel that links it to optimise and turn into machine code.

    Numba would do both for the helper alone, and again for each caller on the way up.
    """

    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _HelperCompiler(Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> Any:
        self.state.library = _Unbuilt(self.state.targetctx.codegen(), self.state.func_id.func_qualname)
        return super().define_pipelines()


class _Sealed(JITCodeLibrary):  # type: ignore[misc]
    """A kernel's code, whose helpers nothing else can call.

    LLVM may then drop the arguments that they do not use. Numba passes seven words for every array.
    """

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage == Linkage.linkonce_odr:
                # Not `internal`, which keeps the name: other compiled code would then call this changed copy.
                function.linkage = Linkage.private
        super()._optimize_final_module()


class _KernelCompiler(Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> Any:
        self.state.library = _Sealed(self.state.targetctx.codegen(), self.state.func_id.func_qualname)
        self.state.library.enable_object_caching()
        return super().define_pipelines()


_HELPER_OPTIONS = {**_OPTIONS, "pipeline_class": _HelperCompiler}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A function that Python calls. It releases the GIL, and its annotations give its signatures."""
    if numba.config.DISABLE_JIT:
        return function
    dispatcher = numba.njit(nogil=True, pipeline_class=_KernelCompiler, **_OPTIONS)(function)
    dispatcher._cache = KernelCache(function)
    KERNELS[f"{function.__module__}.{function.__name__}"] = dispatcher
    return cast(Function, dispatcher)


def helper[Function: Callable[..., Any]](function: Function) -> Function:
    """A function that kernels call."""
    return cast(Function, register_jitable(forceinline=False, **_HELPER_OPTIONS)(function))


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """A small helper that is compiled into its callers."""
    return cast(Function, register_jitable(forceinline=True, **_HELPER_OPTIONS)(function))


def recursive[Function: Callable[..., Any]](function: Function) -> Function:
    """A helper that calls itself.

    Every call must pass the same types, so no literal numbers: Numba links a call to another
    specialisation by a name that does not survive its cache.
    """
    return cast(Function, numba.njit(no_cpython_wrapper=True, forceinline=False, **_HELPER_OPTIONS)(function))


def compiled_as(definition: Callable[..., Any]) -> _Decorator:
    """Have kernels use the instructions of `definition`. The Python body serves when the JIT is off."""
    return lambda function: function if numba.config.DISABLE_JIT else intrinsic(definition)


def specialised(choose: Callable[..., Any]) -> _Decorator:
    """Have kernels inline the body that `choose` picks for their types. Python callers keep their own."""

    def register[Function: Callable[..., Any]](function: Function) -> Function:
        overload(function, jit_options={"forceinline": True, **_HELPER_OPTIONS}, strict=False)(choose)
        return function

    return register
