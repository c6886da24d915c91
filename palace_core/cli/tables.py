"""Predictions as rows of CSV or JSON."""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from palace_core.data import Dataset
from palace_core.engine.predictions import Predictions
from palace_core.files import atomic

COLUMNS = ("id", "label", "certified", "set", "novel", "probability", "note")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


def rows_of(predictions: Predictions) -> Iterator[dict[str, Any]]:
    columns = (
        predictions.labels.tolist(),
        predictions.certified.tolist(),
        predictions.sets,
        predictions.novel.tolist(),
        predictions.probabilities.max(axis=1).round(4).tolist(),
    )
    return (dict(zip(COLUMNS[1:-1], row, strict=True)) for row in zip(*columns, strict=True))


def in_source_order(dataset: Dataset, rows: Iterable[dict[str, Any] | None]) -> Iterator[dict[str, Any]]:
    """Give each sample's row its id, and each entry that could not be read a row in its own place."""
    samples = enumerate(rows)
    for position in range(len(dataset.samples) + len(dataset.left_out)):
        if position in dataset.left_out:
            name, reason = dataset.left_out[position]
            yield {"id": name, "label": None, "certified": False, "set": [], "note": reason}
        else:
            index, row = next(samples)
            if row is not None:
                yield {"id": dataset.id_of(index), **row}


@contextmanager
def writing(path: Path) -> Iterator[IO[str]]:
    with atomic(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        yield file


def write_csv(file: IO[str], columns: Iterable[str], rows: Iterable[dict[str, Any]]) -> None:
    writer = csv.DictWriter(file, list(columns), lineterminator="\n")
    writer.writeheader()
    writer.writerows({key: _cell(value) for key, value in row.items()} for row in rows)


def write_json(file: IO[str], rows: Iterable[dict[str, Any]]) -> None:
    """One array, written a row at a time."""
    file.write("[")
    for index, row in enumerate(rows):
        file.write(",\n"[not index :] + json.dumps(dict.fromkeys(COLUMNS) | row))
    file.write("\n]\n")


def _cell(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    text = "|".join(map(str, value)) if isinstance(value, list) else "" if value is None else str(value)
    # A spreadsheet would run this as a formula. The apostrophe keeps it text.
    risky = text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r"))
    return f"'{text}" if risky and not _NUMBER.fullmatch(text) else text
