"""Progress of long stages. Silent unless the command, or a user, installs a display."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

Advance = Callable[[int], None]
Display = Callable[[str, int | None], AbstractContextManager[Advance]]

display: ContextVar[Display | None] = ContextVar("display", default=None)


@contextmanager
def track(description: str, total: int | None) -> Iterator[Advance]:
    """Show a stage of `total` steps, and yield the function that counts finished ones."""
    show = display.get()
    if show is None:
        yield lambda steps: None
    else:
        with show(description, total) as advance:
            yield advance
