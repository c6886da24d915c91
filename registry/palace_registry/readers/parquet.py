"""Parquet tables, through Arrow."""

import numpy as np

from palace_core.arrays import Floats
from palace_core.errors import PalaceError
from palace_registry.readers.table import Table, Texts, arrow_texts, arrow_values

PARQUET_SUFFIXES = (".parquet", ".pq")
MAX_CELLS = 500_000_000


class Parquet(Table):
    headed = True

    def __init__(self, content: bytes) -> None:
        try:
            import pyarrow.parquet
        except ImportError as error:
            raise PalaceError(f'{error}; beside NumPy 1, run: pip install "pyarrow<26"') from error
        try:
            self.file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(content))
        except (pyarrow.ArrowException, OSError) as error:
            raise PalaceError("it is not a Parquet file, or is cut off") from error
        self.names = self.file.schema_arrow.names

    def place(self, row: int) -> str:
        return f"row {row + 1}"

    def holds_text(self, column: int) -> bool:
        from pyarrow import types

        kind = self.file.schema_arrow.types[column]
        return not (types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind))

    def _read(self, numbers: list[int], texts: list[int]) -> tuple[Floats, list[Texts]]:
        import pyarrow

        count, used = self.file.metadata.num_rows, [*numbers, *texts]
        if count * len(used) > MAX_CELLS:
            raise PalaceError(
                f"it has {count:,} rows of {len(used)} columns, and the limit is {MAX_CELLS:,} cells"
            )
        values, columns = np.empty((count, len(numbers))), []
        for position, column in enumerate(used):
            try:
                cells = self.file.read([self.names[column]], use_threads=False)[0]
                if position < len(numbers):
                    cells = cells.cast(pyarrow.float64(), safe=False)
                    cells = cells.fill_null(np.nan) if cells.null_count else cells
                    values[:, position] = arrow_values(cells.chunks, np.float64)
                else:
                    cells = cells.cast(pyarrow.string())
                    columns.append(
                        arrow_texts((cells.fill_null("") if cells.null_count else cells).dictionary_encode())
                    )
            except (pyarrow.ArrowException, OSError) as error:
                raise PalaceError(f"column {self.title(column)} cannot be read: {error}") from error
        return values, columns
