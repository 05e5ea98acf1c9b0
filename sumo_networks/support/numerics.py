"""This module defines the array types of all packages, and the decorator for numba kernels."""

import warnings
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from sumo_networks.support.sources import code_digest

# Kernels for one kind of record also serve records that extend it, which numba still calls experimental.
warnings.filterwarnings("ignore", category=numba.NumbaExperimentalFeatureWarning)

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Ints = NDArray[np.signedinteger[Any]]
Bools = NDArray[np.bool_]
Records: TypeAlias = NDArray[np.void]
Record: TypeAlias = Any  # one element of Records; numba reads its fields as attributes
Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile a function with numba on first use, and cache the machine code on disk where that is allowed."""
    # numba notices changes only in the kernel's own file. Its cache is keyed by name, so a digest in the name
    # makes it notice changes in the imported modules too.
    function.__qualname__ += f"_{code_digest(function.__module__)}"
    try:
        return cast(Function, numba.njit(cache=True, error_model="numpy")(function))
    except RuntimeError:  # neither the install nor the home folder is writable
        return cast(Function, numba.njit(error_model="numpy")(function))


def compilable(function: Function) -> Function:
    """Let kernels call a small function. Called from Python it stays plain Python, which starts faster."""
    return cast(Function, register_jitable(function))
