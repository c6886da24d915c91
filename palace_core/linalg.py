"""In-place LAPACK on matrices in either order. SciPy's own wrappers hold the GIL, which would serialise folds."""

import ctypes
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np

from palace_core.arrays import Array, Floats

SINGLE_FROM = 384
"""The size from which single precision, which is twice as fast, repays the refinement."""
SINGLE_RIDGE = 3e-4
"""The least ridge, relative to the mean diagonal, that keeps a single-precision factor good to three digits."""
REFINEMENTS = 6
ROUNDING = 4 * np.finfo(float).eps

_PREFIXES = {np.dtype(np.float32): "s", np.dtype(np.float64): "d"}


@cache
def _routine(library: str, name: str, n_arguments: int) -> Any:
    from numba.extending import get_cython_function_address

    address = get_cython_function_address(f"scipy.linalg.cython_{library}", name)
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * n_arguments)(address)


def _call(library: str, name: str, *arguments: bytes | int | Array) -> None:
    """Call the routine of this name in the precision of the arrays."""
    arrays = [argument for argument in arguments if isinstance(argument, np.ndarray)]
    dtype = arrays[0].dtype
    if dtype not in _PREFIXES or not all(
        a.dtype == dtype and a.flags.forc and a.flags.behaved for a in arrays
    ):
        raise TypeError(f"{name} needs writable, contiguous arrays of one floating-point type")
    pointers: list[Any] = []
    for argument in arguments:
        if isinstance(argument, np.ndarray):
            pointers.append(argument.ctypes.data)
        else:
            pointers.append(argument if isinstance(argument, bytes) else ctypes.byref(ctypes.c_int(argument)))
    status = ctypes.c_int()
    if library == "lapack":
        pointers.append(ctypes.byref(status))
    _routine(library, _PREFIXES[dtype] + name, len(pointers))(*pointers)
    if status.value:
        raise np.linalg.LinAlgError(
            f"{name} failed at row {status.value}: the matrix is not positive definite"
        )


def _lower(matrix: Array) -> bytes:
    """Fortran's name for the lower triangle."""
    return b"U" if matrix.flags.c_contiguous else b"L"


def cholesky(matrix: Array) -> Array:
    """Overwrite the lower triangle with L, where matrix = L Lᵀ. The rest is neither read nor changed."""
    _call("lapack", "potrf", _lower(matrix), len(matrix), matrix, max(len(matrix), 1))
    return matrix


def invert_lower(factor: Array) -> Array:
    """Overwrite the lower triangle with its inverse. The rest is neither read nor changed."""
    _call("lapack", "trtri", _lower(factor), b"N", len(factor), factor, max(len(factor), 1))
    return factor


def solve_cholesky(factor: Array, rhs: Array) -> Array:
    """The solution of L Lᵀ x = rhs, for a vector or for columns."""
    solution, size = rhs.T.astype(factor.dtype, order="C"), max(len(factor), 1)
    if rhs.ndim > 1:
        _call("lapack", "potrs", _lower(factor), len(factor), len(solution), factor, size, solution, size)
    else:  # several times faster than as one column
        for transposed in (b"T", b"N") if factor.flags.c_contiguous else (b"N", b"T"):
            _call("blas", "trsv", _lower(factor), transposed, b"N", len(factor), factor, size, solution, 1)
    return solution.T


def factor_and_solve(system: Floats, rhs: Floats, ridge: float = 0.0) -> tuple[Array, Floats]:
    """L and x for a system that is given by its lower triangle, and may be overwritten.

    `ridge` is at most its smallest eigenvalue. Where that is large enough, L is in single precision, and x is
    refined to double.
    """
    if len(system) >= SINGLE_FROM and ridge >= SINGLE_RIDGE * system.diagonal().mean():
        with suppress(np.linalg.LinAlgError):
            factor = cholesky(system.astype(np.float32))
            solution, residual = np.zeros(len(rhs)), rhs
            for _ in range(REFINEMENTS):
                solution += solve_cholesky(factor, residual)
                residual = rhs - _symmetric_product(system, solution)
                if np.abs(residual).max() <= ROUNDING * system.trace() * np.abs(solution).max():
                    return factor, solution
    return cholesky(system), solve_cholesky(system, rhs)


def _symmetric_product(lower: Floats, vector: Floats) -> Floats:
    size, product = len(lower), np.zeros(len(lower))
    _call("blas", "symv", _lower(lower), size, np.ones(1), lower, size, vector, 1, np.zeros(1), product, 1)
    return product
