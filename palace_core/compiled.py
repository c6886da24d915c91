"""The one way that hot loops are compiled."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile on first call and cache on disk. The result releases the GIL, so threads run it in parallel."""
    jit = partial(numba.njit, nogil=True, error_model="numpy")
    try:
        return cast(Function, jit(cache=True)(function))
    except RuntimeError:  # nowhere to write, as in a read-only container
        return cast(Function, jit()(function))


def inlined(function: Function) -> Function:
    """A small helper of compiled loops. Inlining spares the reference counting of its array arguments."""
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))
