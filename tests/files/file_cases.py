"""Writing small files and reading them back."""

import io
import zipfile

import numpy as np

from palace_core import load_dataset


def written(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def saved(save, *arguments, **keywords):
    """What `save(file, ...)` writes."""
    buffer = io.BytesIO()
    save(buffer, *arguments, **keywords)
    return buffer.getvalue()


def loaded(folder, name, content, **options):
    return load_dataset(written(folder, {name: content}) / name, **options)


def one(folder, name, content, **options):
    """The sample in one file."""
    [sample] = loaded(folder, name, content, labelled=False, **options).samples
    return sample


def lists(samples):
    return [np.asarray(sample).tolist() for sample in samples]


TU = {
    "T/T_A.txt": "1, 2\n2, 1\n2, 3\n3, 3\n5, 6\n",
    "T/T_graph_indicator.txt": "1\n1\n1\n1\n2\n2\n3\n",
    "T/T_graph_labels.txt": "-1\n1\n1\n",
    "T/T_node_labels.txt": "0\n1\n2\n3\n4\n5\n6\n",
    "T/T_edge_labels.txt": "7\n7\n8\n9\n5\n",
    "T/T_node_attributes.txt": "".join(f" {node}.5,  -1\n" for node in range(7)),
}
"""A path with a self-loop and an isolated node; an edge in one direction; a last graph without edges."""
