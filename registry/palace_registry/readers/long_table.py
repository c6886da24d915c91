"""One table with a row for each point of every cloud."""

import numpy as np

from palace_core.catalog import Catalog
from palace_core.data import Clouds, Dataset, ReadOptions, offsets_of
from palace_core.errors import PalaceError
from palace_registry.readers import columns
from palace_registry.readers.labels import Annotations, require_filled, require_one_spelling
from palace_registry.readers.samples import packed
from palace_registry.readers.table import Table


def read_long_table(table: Table, options: ReadOptions, catalog: Catalog) -> Dataset | None:
    """None unless a column says which sample each row belongs to."""
    kind = catalog.build("kind", options.input or Clouds.kind)
    if (sample := _sample_column(table, options)) is None:
        return None
    if kind.name != Clouds.kind:
        raise PalaceError(
            f"a table with a column of samples holds clouds, not {kind.name}; give a file for each"
        )
    evident = columns.chosen(table, options) or columns.axes(table)
    annotations = Annotations.of(table, options, [sample, *evident])
    used = columns.coordinates(table, options, [sample, *annotations.positions()])
    points, (ids, *texts) = table.read(used, [sample, *annotations.positions()])
    if not len(points):
        raise PalaceError("it has no rows")
    require_filled(table, sample, ids)
    require_one_spelling(table, sample, ids)
    order = np.argsort(ids.codes, kind="stable")
    offsets = offsets_of(np.bincount(ids.codes))
    firsts = order[offsets[:-1]]
    for position, column in zip(annotations.positions(), texts, strict=True):
        if (differs := column.codes != column.codes[firsts][ids.codes]).any() and options.labelled:
            row = int(differs.argmax())
            first = int(firsts[ids.codes[row]])
            raise PalaceError(
                f"{table.cell(row, position)} is {column.values[column.codes[row]]!r}, and the same sample "
                f"{ids.values[ids.codes[row]]!r} has {column.values[column.codes[first]]!r} on {table.place(first)}; "
                f"each sample needs an id of its own in column {table.title(sample)} (--id-column)"
            )
    clouds = np.split(points.take(order, axis=0), offsets[1:-1])
    if not evident:
        columns.refuse_counter(table, used, clouds[0])
    labels, groups = annotations.of_rows(texts, firsts)
    samples = packed(kind, clouds, [f"sample {name}" for name in ids.values])
    return Dataset("", samples, labels, groups, np.array(ids.values))


def _sample_column(table: Table, options: ReadOptions) -> int | None:
    if options.id_column:
        return columns.role(table, options.id_column, (), "--id-column", ())
    for name in (*columns.SAMPLES, *columns.FILES):
        for column in table.matching({name}):
            if name != "id":
                return column
            _, (ids,) = table.read(texts=[column])
            if len(ids.values) < len(ids.codes):  # otherwise they are the points' own
                return column
    return None
