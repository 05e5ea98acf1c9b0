"""The decorator for numba kernels."""

import warnings
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

# Kernels for one kind of record also serve records that extend it, which numba still calls experimental.
warnings.filterwarnings("ignore", category=numba.NumbaExperimentalFeatureWarning)

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile on first use, and keep the machine code on disk wherever that is allowed."""
    try:
        return cast(Function, numba.njit(cache=True, error_model="numpy")(function))
    except RuntimeError:  # neither the install nor the home folder is writable
        return cast(Function, numba.njit(error_model="numpy")(function))
