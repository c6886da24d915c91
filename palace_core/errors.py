"""What PALACE raises. The command shows these as one message, with no traceback."""


class PalaceError(ValueError):
    """Bad input or an impossible request. The message names the cause and what to do."""


class SampleError(PalaceError):
    """One sample is at fault. `index` counts within the batch at hand; callers renumber or name it."""

    def __init__(self, index: int, problem: str) -> None:
        super().__init__(index, problem)
        self.index = int(index)
        self.problem = problem

    def __str__(self) -> str:
        return f"sample {self.index}: {self.problem}"


class PalaceWarning(UserWarning):
    """The result stands, and the user should know something about it."""
