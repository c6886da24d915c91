"""Each reader beside the loops that one would write with other libraries, on files in the page cache.

The peers are told the separator, the header and the columns, and check nothing. PALACE finds them, checks
the values and packs the samples.
"""

import atexit
import csv
import shutil
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import Work, case
from palace_core import load_dataset


def scratch():
    folder = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder)
    return folder


def class_folders(suffix, count, write, peers, **options):
    """`write(path, random)` makes a file, and each of `peers` reads one."""
    folder, random = scratch(), np.random.default_rng(0)
    for index in range(count):
        (folder / f"class{index % 2}").mkdir(exist_ok=True)
        write(folder / f"class{index % 2}" / f"{index}{suffix}", random)

    def loop(read):
        return [(read(str(path)), path.parent.name) for path in sorted(folder.glob(f"*/*{suffix}"))]

    return Work(
        partial(load_dataset, folder, **options), {name: partial(loop, read) for name, read in peers.items()}
    )


def text_peers(separator, header):
    import pandas as pd
    import pyarrow.csv

    reading = pyarrow.csv.ReadOptions(use_threads=False, autogenerate_column_names=not header)
    parsing = pyarrow.csv.ParseOptions(delimiter=separator)
    return {
        "NumPy": lambda path: np.loadtxt(path, delimiter=separator, skiprows=int(header)),
        "pandas": lambda path: pd.read_csv(path, sep=separator, header=0 if header else None).to_numpy(),
        "pyarrow": lambda path: np.column_stack(pyarrow.csv.read_csv(path, reading, parsing).columns),
    }


def csv_cloud(points):
    return lambda path, random: np.savetxt(
        path, random.random((points, 2)), "%.17g", ",", header="x,y", comments=""
    )


@case("read 1,000 CSV clouds of 1,000 points", 1000)
def csv_clouds(size):
    return class_folders(".csv", size, csv_cloud(1000), text_peers(",", True))


@case("read 5,000 CSV clouds of 50 points", 5000)
def small_csv_clouds(size):
    return class_folders(".csv", size, csv_cloud(50), text_peers(",", True))


@case("read 10 XYZ clouds of 100,000 points", 100_000)
def xyz_clouds(size):
    def write(path, random):
        np.savetxt(path, 100 * random.random((size, 3)), "%.6f")

    return class_folders(".xyz", 10, write, text_peers(" ", False))


@case("read 2,000 NPY clouds of 1,000 points", 2000)
def npy_clouds(size):
    return class_folders(
        ".npy", size, lambda path, random: np.save(path, random.random((1000, 3))), {"NumPy": np.load}
    )


def meshes(suffix, size):
    import trimesh

    def write(path, random):
        faces = random.integers(1000, size=(2000, 3))
        trimesh.Trimesh(random.random((1000, 3)), faces, process=False).export(path)

    return class_folders(
        suffix, size, write, {"trimesh": lambda path: trimesh.load(path, process=False).vertices}
    )


case("read 500 PLY meshes of 1,000 vertices", 500)(partial(meshes, ".ply"))
case("read 200 OFF meshes of 1,000 vertices", 200)(partial(meshes, ".off"))


def long_table(suffix, size):
    import pandas as pd

    random = np.random.default_rng(0)
    owners = np.repeat(np.arange(size // 1000), 1000)
    frame = pd.DataFrame({"sample": np.char.add("s", owners.astype(str)), "label": owners % 5})
    frame[["x", "y"]] = random.random((len(owners), 2))
    path = scratch() / f"cells{suffix}"
    (frame.to_csv if suffix == ".csv" else frame.to_parquet)(path, index=False)

    def grouped(read):
        table = read(path)
        points, labels = table[["x", "y"]].to_numpy(), table["label"].to_numpy()
        return [
            (points[rows], labels[rows[0]]) for rows in table.groupby("sample", sort=False).indices.values()
        ]

    import pyarrow

    pyarrow.set_cpu_count(1)
    text = {"pandas": pd.read_csv, "pandas with pyarrow": partial(pd.read_csv, engine="pyarrow")}
    readers = text if suffix == ".csv" else {"pandas": pd.read_parquet}
    return Work(partial(load_dataset, path), {name: partial(grouped, read) for name, read in readers.items()})


case("read a CSV table of 1,000,000 points", 1_000_000)(partial(long_table, ".csv"))
case("read a Parquet table of 1,000,000 points", 1_000_000)(partial(long_table, ".parquet"))


def networks(suffix, size):
    import networkx as nx

    write, read = {
        ".edgelist": (partial(nx.write_edgelist, data=False), nx.read_edgelist),
        ".graphml": (nx.write_graphml, nx.read_graphml),
    }[suffix]
    return class_folders(
        suffix,
        size,
        lambda path, random: write(nx.gnm_random_graph(200, 600, int(random.integers(2**31))), path),
        {"NetworkX": read},
    )


case("read 500 edge lists of 600 edges", 500)(partial(networks, ".edgelist"))
case("read 100 GraphML files of 600 edges", 100)(partial(networks, ".graphml"))


@case("read a TU folder of 20,000 graphs", 20_000)
def tu_folder(size):
    import pandas as pd
    from scipy import sparse

    folder, random = scratch(), np.random.default_rng(0)
    links = np.repeat(30 * np.arange(size), 32)[:, None] + random.integers(30, size=(32 * size, 2)) + 1
    parts = {
        "A": np.unique(np.vstack([links, links[:, ::-1]]), axis=0),
        "graph_indicator": np.repeat(np.arange(size), 30) + 1,
        "node_labels": random.integers(20, size=30 * size),
        "graph_labels": np.arange(size) % 2,
    }
    for part, values in parts.items():
        np.savetxt(folder / f"T_{part}.txt", values, "%d", ", ")

    def plainly(read):
        tables = {part: read(folder / f"T_{part}.txt") for part in parts}
        ends = tables["A"].T - 1
        adjacency = sparse.csr_array(
            (np.ones(ends.shape[1], bool), tuple(ends)), shape=(30 * size, 30 * size)
        )
        return sparse.triu(adjacency + adjacency.T, 1), tables

    readers = {
        "NumPy and SciPy": partial(np.loadtxt, dtype=np.int64, delimiter=","),
        "pandas and SciPy": lambda path: pd.read_csv(path, header=None).to_numpy(),
    }
    return Work(
        partial(load_dataset, folder), {name: partial(plainly, read) for name, read in readers.items()}
    )


@case("read 5,000 SMILES", 5000)
def smiles(size):
    from rdkit import Chem

    random, pieces = (
        np.random.default_rng(0),
        ["C", "CC", "N", "O", "C(=O)", "c1ccc(cc1)", "C1CCN(CC1)", "C(F)"],
    )
    path = scratch() / "molecules.csv"
    rows = [f"C{''.join(random.choice(pieces, 9))}C,{index % 2}\n" for index in range(size)]
    path.write_text("smiles,label\n" + "".join(rows))

    def plainly():
        with path.open() as file:
            return [
                (
                    [(a.GetAtomicNum(), a.GetTotalNumHs(), a.GetIsAromatic()) for a in molecule.GetAtoms()],
                    [(b.GetBeginAtomIdx(), b.GetEndAtomIdx(), b.GetBondType()) for b in molecule.GetBonds()],
                )
                for molecule in (Chem.MolFromSmiles(row["smiles"]) for row in csv.DictReader(file))
            ]

    return Work(partial(load_dataset, path), {"RDKit": plainly})


@case("read 1,000 diagrams of 500 bars", 1000)
def diagrams(size):
    def write(path, random):
        bars = np.column_stack([np.sort(random.random((500, 2))), np.arange(500) % 2])
        np.savetxt(path, bars, "%.17g", ",", header="birth,death,dimension", comments="")

    return class_folders(".csv", size, write, text_peers(",", True), input="diagrams")


@case("read 100 distance matrices of 200 points", 100)
def distances(size):
    from scipy.spatial.distance import pdist, squareform

    def write(path, random):
        np.savetxt(path, squareform(pdist(random.random((200, 3)))), "%.17g", ",")

    return class_folders(".csv", size, write, text_peers(",", False), input="distances")
