"""Finding a text table's separator, its header and its first row of data, from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from palace_core.errors import PalaceError

SPACES = " "
"""Stands for any run of spaces and tabs."""
SEPARATORS = ("\t", ";", ",", SPACES)
HEAD_LINES = 60
COMMENT = re.compile(r"[ \t]*(#+|%+|//)(\s|$)")
# Above the data, `#x,y` and `//X,Y,Z` are comments too. A spreadsheet's #N/A or #DIV/0! is a failed number.
_LEADING_COMMENT = re.compile(r"[ \t]*(#+(?!#*[,;\t]|N/A|[A-Z/0]+[!?])|%+|//)")
_NUMBER = re.compile(
    r"[-+−]?((\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?|(?i:nan|inf|infinity))|NA|#?N/A|n/a|#[A-Z/0]+[!?]"
)
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_FILLED = re.compile(r'[^\s,;"]')

Known = Callable[[str], bool]


class Row(NamedTuple):
    line: int
    start: int
    cells: list[str]
    """Without the empty ones at the end."""
    numeric: list[bool]
    comment: bool


@dataclass(frozen=True)
class Dialect:
    separator: str
    header: list[str] | None
    rows: list[Row]
    """The first row of data and perhaps a few more. Empty if there is no data."""


def is_number(cell: str) -> bool:
    """Whether a number was meant, though it may be a missing one."""
    return _NUMBER.fullmatch(cell) is not None


def is_filled(line: str) -> bool:
    return _FILLED.search(line) is not None


def lines_of(text: str, start: int = 0) -> Iterator[str]:
    return (match[0] for match in _LINE.finditer(text, start))


def split(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    if separator == SPACES:
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def sniff(text: str, known: Known, numeric: bool) -> Dialect:
    """The header is the row with the most `known` names. Failing that, a `numeric` table's is the row of
    words above its numbers, and any other table has none.
    """
    separator, head = _head(text)
    rows = [row for line in head if (row := _row(*line, separator, numeric)).cells]
    scores = [0 if row.comment or all(row.numeric) else sum(map(known, row.cells)) for row in rows]
    data = [row for row in rows if not row.comment]
    if any(scores):
        # A title may mention a column's name, but it is not as wide as the data.
        width = len(data[-1].cells)
        named = [row for row in zip(rows, scores, strict=True) if row[1]]
        header, _ = max(named, key=lambda pair: (len(pair[0].cells) >= width, pair[1]))
        if not numeric or _is_header(header, data, known):
            return Dialect(separator, header.cells, _below(header, data, numeric))
    if not numeric:
        return Dialect(separator, None, data)
    return _above_numbers(text, rows, separator)


def _head(text: str) -> tuple[str, list[tuple[int, int, str]]]:
    """The separator, and the lines down to the first one of numbers alone, below which no header can be."""
    head: list[tuple[int, int, str]] = []
    comments = 0
    for entry in _filled_lines(text):
        line = entry[2]
        if "\0" in line:
            raise PalaceError(
                f"line {entry[0]} holds a NUL byte, so this is not UTF-8 text; save it as CSV UTF-8"
            )
        if COMMENT.match(line) and (comments := comments + 1) > HEAD_LINES:
            continue
        head.append(entry)
        for separator in SEPARATORS:
            if separator in line or (separator == SPACES and "\t" in line):
                cells = _cells(line, separator)
                if len(cells) > 1 and all(map(is_number, cells)):
                    return separator, head
        if len(head) - min(comments, HEAD_LINES) == HEAD_LINES:
            break
    lines = [line for *_, line in head if not COMMENT.match(line)]
    return _commonest(lines[len(lines) // 2 :]), head  # the upper half may be titles


def _commonest(lines: list[str]) -> str:
    """The separator that cuts the most lines into the same number of cells."""

    def agreement(separator: str) -> int:
        widths = Counter(len(_cells(line, separator, trim=False)) for line in lines if line)
        return max((count for width, count in widths.items() if width > 1), default=0)

    agreements = {separator: agreement(separator) for separator in SEPARATORS}
    if 2 * max(agreements.values()) < len(lines):  # a single column
        return ","
    # A space after each comma, or in each name, would otherwise speak for spaces.
    marks = max(SEPARATORS[:-1], key=agreements.__getitem__)
    return marks if 2 * agreements[marks] >= max(agreements[SPACES], 1) else SPACES


def _cells(line: str, separator: str, trim: bool = True) -> list[str]:
    if '"' not in line:
        cells = line.split() if separator == SPACES else [cell.strip() for cell in line.split(separator)]
    else:
        cells = [cell.strip() for cell in next(split([line[: csv.field_size_limit()]], separator), [])]
    while trim and cells and not cells[-1]:
        cells.pop()
    return cells


def _row(number: int, start: int, line: str, separator: str, numeric: bool) -> Row:
    comment = (_LEADING_COMMENT if numeric else COMMENT).match(line)
    cells = _cells(line[comment.end() :] if comment else line, separator)
    return Row(number, start, cells, [is_number(cell) for cell in cells], comment is not None)


def _is_header(row: Row, data: list[Row], known: Known) -> bool:
    """As against a title with a known word in it, or a row of data whose name is one, such as yttrium's Y."""
    if any(numeric and not known(cell) for cell, numeric in zip(row.cells, row.numeric, strict=True)):
        return False
    return (
        len(row.cells) == len(data[-1].cells) or not any(data[-1].numeric) or sum(map(known, row.cells)) > 1
    )


def _below(header: Row, data: list[Row], numeric: bool) -> list[Row]:
    rows = [row for row in data if row.line > header.line]
    return rows[1:] if numeric and len(rows) > 1 and _is_units(rows[0]) and any(rows[1].numeric) else rows


def _is_units(row: Row) -> bool:
    return not any(row.numeric) and not any(re.match(r"\W*\d", cell) for cell in row.cells)


def _above_numbers(text: str, rows: list[Row], separator: str) -> Dialect:
    data = _without_count(text, [row for row in rows if not row.comment])
    first = next((row for row in data if _is_data(row, data[-1])), None)
    if first is None:
        if len(data) > 1:
            raise PalaceError(f"it has no row of numbers; line {data[-1].line} is {_shown(data[-1])}")
        return Dialect(separator, data[0].cells if data else None, [])
    below = [row for row in data if row.line >= first.line]
    numbered = [str(name) for name in range(max(len(first.cells) - 1, 2))]
    if first.cells == ["", *numbered]:
        return headed(text, Dialect(separator, None, below))  # as pandas writes an array
    width = len(data[-1].cells)
    above = [row for row in data if row.line < first.line]
    if wide := [row for row in above if len(row.cells) == width]:
        # Units below the names, and group names above them, repeat.
        return Dialect(separator, max(reversed(wide), key=lambda row: len(set(row.cells))).cells, below)
    adjacent = above and above[-1].line == first.line - 1 and len(above[-1].cells) > 1
    if adjacent and (separator != SPACES or text[above[-1].start] == '"'):
        # R's header, which is one name short, or one of the wrong width, which reading reports.
        return Dialect(separator, above[-1].cells, below)
    comments = [row for row in rows if row.comment and row.line < first.line and len(row.cells) == width]
    named = comments and {"x", "birth"} & {cell.lower() for cell in comments[-1].cells}
    return Dialect(separator, comments[-1].cells if named else None, below)


def _is_data(row: Row, last: Row) -> bool:
    """A damaged first row is data too, so that it is reported and not skipped as a title."""
    numbers = sum(row.numeric)
    return numbers > 0 and (len(row.cells) == len(last.cells) or 2 * numbers > len(row.cells))


def _without_count(text: str, rows: list[Row]) -> list[Row]:
    """XYZ and PTS files may start with the number of points, and XYZ then has a line of free text."""
    if (
        len(rows) < 2
        or len(rows[0].cells) > 1
        or len(rows[-1].cells) == 1
        or not rows[0].cells[0].isdecimal()
    ):
        return rows
    count, following = rows[0].cells[0], sum(map(is_filled, lines_of(text, rows[0].start))) - 1
    if count == str(following):
        return rows[1:]
    if count == str(following - 1) and (len(rows) > 2 or not all(rows[1].numeric)):
        return rows[2:]
    raise PalaceError(f"line {rows[0].line} announces {count} rows, and {following} follow")


def headed(text: str, dialect: Dialect) -> Dialect:
    """The same table, with its first row as the header."""
    first = dialect.rows[0]
    lines = islice(_filled_lines(text, first.start, first.line), 1, None)
    rows = (_row(*line, dialect.separator, False) for line in lines)
    return Dialect(dialect.separator, first.cells, list(islice((row for row in rows if not row.comment), 1)))


def _filled_lines(text: str, start: int = 0, number: int = 1) -> Iterator[tuple[int, int, str]]:
    numbered = enumerate(_LINE.finditer(text, start), number)
    return ((line, match.start(), match[0]) for line, match in numbered if is_filled(match[0]))


def _shown(row: Row) -> str:
    return repr(" ".join(row.cells)[:60])
