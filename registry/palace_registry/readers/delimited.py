"""CSV and its relatives. Regular text goes to Arrow or NumPy; the rest is read row by row, to name any fault."""

import csv
import io
import re
from array import array
from collections.abc import Iterator
from functools import cache, cached_property
from types import ModuleType

import numpy as np

from palace_core.arrays import Floats
from palace_core.errors import PalaceError
from palace_registry.readers import dialect
from palace_registry.readers.dialect import SPACES, Dialect, Known
from palace_registry.readers.table import Table, Texts, arrow_texts, arrow_values

TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
ARROW_FROM_BYTES = 28_000
"""Below this, NumPy's parser has finished before Arrow's has started."""
_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2},\d{3}")
_WORD = re.compile(r"[^\W\d]\S*$|[^\W\d]\D*$")

Columns = tuple[Floats, list[Texts]]


def decoded(content: bytes) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise PalaceError(
            f"line {line} is not UTF-8 text; save the file as UTF-8 (in Excel, CSV UTF-8)"
        ) from error


class Delimited(Table):
    def __init__(self, content: bytes, text: str, form: Dialect, comments: bool) -> None:
        """`comments` says whether lines such as `# note` between the rows are skipped."""
        self.content, self.text, self.form, self.comments = content, text, form, comments
        self.first = form.rows[0].cells if form.rows else []
        self.headed = form.header is not None
        self.names = form.header or [str(column + 1) for column in range(len(self.first))]
        if form.rows and len(self.first) == len(self.names) + 1 and text[form.rows[0].start] == '"':
            self.names = ["", *self.names]  # R gives its row names no header

    @classmethod
    def of(cls, content: bytes, known: Known, numeric: bool = True, comments: bool = True) -> "Delimited":
        """See `dialect.sniff`."""
        text = decoded(content)
        return cls(content, text, dialect.sniff(text, known, numeric), comments)

    def with_header(self) -> "Delimited":
        """The same table, with its first row as the header."""
        return Delimited(self.content, self.text, dialect.headed(self.text, self.form), self.comments)

    def holds_text(self, column: int) -> bool:
        cells = [row.cells[column] for row in self.form.rows if column < len(row.cells)]
        return bool(cells) and all(_WORD.match(cell) and not dialect.is_number(cell) for cell in cells)

    def place(self, row: int) -> str:
        return f"line {self._lines[row]}"

    @cached_property
    def _lines(self) -> "array[int]":
        return array("q", (line for line, _ in self._rows()))

    def _read(self, numbers: list[int], texts: list[int]) -> Columns:
        # The quick parsers stumble over empty rows and comments, as they should, only in a column of numbers.
        suitable = numbers and self.form.rows and not (texts and self.comments)
        quick = self._quickly(numbers, texts) if suitable else None
        return quick or self._row_by_row(numbers, texts)

    def _quickly(self, numbers: list[int], texts: list[int]) -> Columns | None:
        """None unless every row is regular."""
        separator, width, start = self.form.separator, len(self.names), self.form.rows[0].start
        point = "," if separator == ";" and not texts and not self._holds(".") else "."
        if len(self.text) - start >= ARROW_FROM_BYTES and (columns := self._by_arrow(point, numbers, texts)):
            return columns
        if texts:
            return None
        body = self.text[start:].replace(point, ".")
        try:
            delimiter = None if separator == SPACES else separator
            values = np.loadtxt(body.split("\n"), delimiter=delimiter, comments=None, ndmin=2)
        except ValueError:
            return None
        if values.shape[1] != width:
            return None
        return values if numbers == list(range(width)) else values[:, numbers], []

    def _holds(self, part: str) -> bool:
        """Whether it occurs below the header."""
        return self.text.find(part, self.form.rows[0].start) >= 0

    def _by_arrow(self, point: str, numbers: list[int], texts: list[int]) -> Columns | None:
        """From the file's own bytes, since a copy of a large table costs as much as parsing it."""
        arrow, separator, width, first = _arrow(), self.form.separator, len(self.names), self.form.rows[0]
        quoted = self._holds('"')
        spaced_quote = quoted and self._holds(' "')  # which Arrow takes literally
        if arrow is None or spaced_quote or (separator == SPACES and self._holds("\t")):
            return None
        line = next(dialect.lines_of(self.text, first.start))
        cells = next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator))
        if (
            len(cells) < width
            or (separator == SPACES and not all(cells[:width]))
            or set(numbers) & set(texts)
        ):
            return None
        types = dict.fromkeys(numbers, arrow.float64())
        types |= dict.fromkeys(texts, arrow.dictionary(arrow.int32(), arrow.string()))
        types |= dict.fromkeys(range(width, len(cells)), arrow.null())  # a separator at the end of each row
        named = {str(column): kind for column, kind in types.items()}
        names = list(map(str, range(len(cells))))
        try:
            table = arrow.csv.read_csv(
                arrow.BufferReader(self.content),
                arrow.csv.ReadOptions(use_threads=False, skip_rows=first.line - 1, column_names=names),
                arrow.csv.ParseOptions(delimiter=separator, newlines_in_values=quoted),
                arrow.csv.ConvertOptions(
                    column_types=named, include_columns=list(named), null_values=[""], decimal_point=point
                ),
            )
        except arrow.ArrowInvalid:
            return None
        found = dict(zip(types, table.columns, strict=True))
        if any(found[column].null_count for column in numbers):
            return None
        values = np.column_stack([arrow_values(found[column].chunks, np.float64) for column in numbers])
        return values, [arrow_texts(found[column]) for column in texts]

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        """The line and the cells of each row of data."""
        if not self.form.rows:
            return
        line, width = self.form.rows[0].line, len(self.names)
        lines = dialect.lines_of(self.text, self.form.rows[0].start)
        if self.comments:
            lines = ("" if dialect.COMMENT.match(one) else one for one in lines)
        reader = dialect.split(lines, self.form.separator, strict=True)
        try:
            for cells in reader:
                if "".join(cells).strip():
                    if len(cells) != width and (len(cells) < width or "".join(cells[width:]).strip()):
                        model = "the header" if self.headed else f"line {self.form.rows[0].line}"
                        shown = self.form.separator.join(cells)[:60]
                        raise PalaceError(
                            f"line {line} has {len(cells)} values and {model} has {width}: {shown!r}"
                        )
                    yield line, cells
                line = self.form.rows[0].line + reader.line_num
        except csv.Error as error:
            raise PalaceError(
                f"line {line} has a stray quotation mark or too long a cell ({error})"
            ) from error

    def _row_by_row(self, numbers: list[int], texts: list[int]) -> Columns:
        values, cells_of = array("d"), [list[str]() for _ in texts]
        point = comma = ""
        settled, count = self.form.separator == ";", 0
        for line, cells in self._rows():
            count += 1
            for column, kept in zip(texts, cells_of, strict=True):
                kept.append(cells[column])
            for column in numbers:
                cell = cells[column]
                try:
                    values.append(float(cell.replace(",", ".").replace("−", "-")))
                except ValueError:
                    found = f"is {cell.strip()[:40]!r}, not a number" if cell.strip() else "is empty"
                    raise PalaceError(f"line {line}, column {self.title(column)} {found}") from None
                if "," in cell:
                    comma = comma or f"line {line} has {cell.strip()!r}"
                    settled = settled or not _THOUSANDS.fullmatch(cell.strip())
                elif not point and "." in cell:
                    point = f"line {line} has {cell.strip()!r}"
        if comma and (point or not settled):
            doubt = f"and {point}" if point else "whose comma could mark decimals or thousands"
            raise PalaceError(
                f"{comma}, {doubt}; write numbers with a decimal point and no thousands separator"
            )
        return np.array(values).reshape(count, len(numbers)), [Texts.of(cells) for cells in cells_of]


@cache
def _arrow() -> ModuleType | None:
    try:
        import pyarrow.csv
    except ImportError:  # from version 26 it refuses NumPy 1, which PALACE supports
        return None
    return pyarrow
