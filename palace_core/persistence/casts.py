"""Casts for compiled code, which compiles a function anew for each literal or narrower type that it is passed."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np

as_int = cast(Callable[[Any], int], np.int64)
as_bool = cast(Callable[[Any], bool], np.bool_)
