"""In-place LAPACK on C-ordered matrices. SciPy's own wrappers hold the GIL, which would serialise folds."""

import ctypes
from functools import cache
from typing import Any

import numpy as np

from palace_core.arrays import Floats

_UPPER = b"U"  # Fortran's upper triangle is the lower one in C order


@cache
def _routine(name: str, n_arguments: int) -> Any:
    from numba.extending import get_cython_function_address

    address = get_cython_function_address("scipy.linalg.cython_lapack", name)
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * n_arguments)(address)


def _call(name: str, *arguments: bytes | int | Floats) -> None:
    pointers: list[Any] = []
    for argument in arguments:
        if isinstance(argument, np.ndarray):
            if argument.dtype != np.float64 or not argument.flags.carray:
                raise TypeError(f"{name} needs writable, C-contiguous float64 arrays")
            pointers.append(argument.ctypes.data)
        else:
            pointers.append(argument if isinstance(argument, bytes) else ctypes.byref(ctypes.c_int(argument)))
    status = ctypes.c_int()
    _routine(name, len(pointers) + 1)(*pointers, ctypes.byref(status))
    if status.value:
        raise np.linalg.LinAlgError(
            f"{name} failed at row {status.value}: the matrix is not positive definite"
        )


def cholesky(matrix: Floats) -> Floats:
    """Overwrite the lower triangle with L, where matrix = L Lᵀ. The rest is neither read nor changed."""
    _call("dpotrf", _UPPER, len(matrix), matrix, max(len(matrix), 1))
    return matrix


def invert_lower(factor: Floats) -> Floats:
    """Overwrite the lower triangle with its inverse. The rest is neither read nor changed."""
    _call("dtrtri", _UPPER, b"N", len(factor), factor, max(len(factor), 1))
    return factor


def solve_cholesky(factor: Floats, rhs: Floats) -> Floats:
    """The solution of L Lᵀ x = rhs, for a vector or for columns."""
    solution = np.array(rhs.T, dtype=np.float64, order="C")
    size = max(len(factor), 1)
    _call("dpotrs", _UPPER, len(factor), solution.size // size, factor, size, solution, size)
    return solution.T
