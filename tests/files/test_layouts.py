import pickle
import struct
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from files.file_cases import lists, loaded, saved, written, zipped

from palace_core import PalaceError, PalaceWarning, load_dataset
from palace_core.data import Lazy
from palace_registry.readers import samples, tree

CLASSES = {"ash/2.csv": "1,2\n", "ash/10.CSV": "3,4\n5,6\n", "oak/1.xyz": "7 8\n"}
CLOUDS = [[[1, 2]], [[3, 4], [5, 6]], [[7, 8]]]
CLUTTER = {"README.txt": "Trees", ".DS_Store": b"\0", "ash/._2.csv": b"\0", "__MACOSX/ash/2.csv": b"\0"}


def inside(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", ["folder", "zip", "zip of the folder", "zip from Windows"])
def test_class_folders(tmp_path, form):
    files = inside("trees", CLASSES | CLUTTER) if "the folder" in form else CLASSES | CLUTTER
    files = {name.replace("/", "\\"): text for name, text in files.items()} if "Windows" in form else files
    data = (
        load_dataset(written(tmp_path, files))
        if form == "folder"
        else loaded(tmp_path, "a.ZIP", zipped(files))
    )
    assert lists(data.samples) == CLOUDS
    assert data.labels.tolist() == ["ash", "ash", "oak"]
    assert data.ids.tolist() == list(CLASSES)


@pytest.mark.parametrize("labelled", [True, False])
def test_other_files_are_skipped_with_a_note(tmp_path, labelled):
    written(tmp_path, CLASSES | {"notes.txt": "Files\nwere scanned in May", "oak/2.las": b"LASF"})
    with pytest.warns(PalaceWarning, match="1 .las, 1 .txt"):
        assert lists(load_dataset(tmp_path, labelled=labelled).samples) == CLOUDS


def test_splits_within_classes_are_pooled(tmp_path):
    files = {"ash/train/1.csv": "1,2\n", "ash/test/2.csv": "1,2\n", "oak/train/1.csv": "1,2\n"}
    assert load_dataset(written(tmp_path, files)).labels.tolist() == ["ash", "ash", "oak"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (inside("train", CLASSES) | inside("test", CLASSES), "splits, not classes"),
        (inside("north", CLASSES) | inside("south", CLASSES), "nested folders"),
        ({"1.csv": "1,2\n", "2.csv": "1,2\n"}, "no labels"),
        (CLASSES | {"oak/1.npy": saved(np.save, [[7, 8]])}, "one sample in two formats"),
        (CLASSES | {"oak/3.csv": "1,2,3\n"}, "3.csv: its points have dimension 3"),
        ({"ash/1.las": "LASF"}, "found no samples.*ending in .*xyz"),
    ],
)
def test_a_doubtful_folder_is_refused(tmp_path, files, message):
    with pytest.raises(PalaceError, match=message):
        load_dataset(written(tmp_path, files))


def test_the_kind_follows_the_suffixes(tmp_path):
    data = load_dataset(written(tmp_path, {"0/a.edgelist": "a b\n", "1/a.edgelist": "a b\nb c\n"}))
    assert (data.samples.kind, data.labels.tolist()) == ("graphs", [0, 1])


@pytest.mark.parametrize("packed", [False, True])
def test_files_to_predict_are_read_only_when_needed(tmp_path, packed):
    files = {"1.csv": "1,2\n", "2.csv": "1,oops\n1,2\n", "3.csv": "3,4\n"}
    path = written(tmp_path, {"a.zip": zipped(files)}) / "a.zip" if packed else written(tmp_path, files)
    data = load_dataset(path, labelled=False)
    assert (data.labels, data.ids.tolist()) == (None, list(files))
    assert lists(pickle.loads(pickle.dumps(data.samples[::2])).load()) == [[[1, 2]], [[3, 4]]]
    with pytest.raises(PalaceError, match=r"2\.csv.*'oops'"):
        data.samples.load()


def test_many_labelled_files_are_read_lazily_too(tmp_path, monkeypatch):
    monkeypatch.setattr(samples, "BYTES_IN_MEMORY", 5)
    data = load_dataset(written(tmp_path, CLASSES))
    assert isinstance(data.samples, Lazy)
    assert lists(data.samples) == CLOUDS


def test_reading_clouds_imports_nothing_heavy(tmp_path):
    written(tmp_path, {"large.csv": "x,y\n" + "0.5,1.5\n" * 5000})
    code = "import sys, palace_core as p; p.load_dataset(sys.argv[1], labelled=False).samples[0]; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code, tmp_path], text=True).split()
    assert not {"pandas", "networkx", "trimesh", "pooch", "sklearn", "rdkit"} & set(modules)


@pytest.mark.parametrize("member", ["../ash/1.csv", "/ash/1.csv", "ash\\..\\..\\1.csv", "C:/ash/1.csv"])
def test_a_member_outside_the_archive_is_refused(tmp_path, member):
    with pytest.raises(PalaceError, match="points outside"):
        loaded(tmp_path, "a.zip", zipped(CLASSES | {member: "1,2\n"}))


def with_stated_size(archive, size):
    """The archive, with its first member's size changed in the directory."""
    field = archive.index(b"PK\1\2") + 24
    return archive[:field] + struct.pack("<I", size) + archive[field + 4 :]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (with_stated_size(zipped(CLASSES), 2**30), "unpacks to 1,024 MB"),
        (with_stated_size(zipped(CLASSES), 3 * 2**30), "a file may have 2"),
        (
            with_stated_size(zipped({"ash/1.csv": "1,2\n" * 9999} | CLASSES), 8),
            "1.csv in a.zip cannot be read",
        ),
        (zipped(CLASSES)[:-40], "cut off"),
    ],
    ids=["bomb", "huge member", "understated member", "cut off"],
)
def test_a_bad_archive_is_refused(tmp_path, content, message):
    with pytest.raises(PalaceError, match=message):
        loaded(tmp_path, "a.zip", content)


def test_an_npz_is_held_to_the_limits_of_archives(tmp_path, monkeypatch):
    monkeypatch.setattr(tree, "ALWAYS_ALLOWED_BYTES", 1000)
    with pytest.raises(PalaceError, match="unpacks to"):
        loaded(tmp_path, "a.npz", saved(np.savez_compressed, np.zeros((100_000, 2))), labelled=False)


SCANS = {"scans/a.csv": "1,2\n", "scans/b.csv": "3,4\n5,6\n", "scans/c.csv": "7,8\n"}
LISTING = "file,label,group\nscans/a.csv,NA,007\nscans/b.csv,EU,7\nscans/c.csv,NA,007\n"


@pytest.mark.parametrize("given", ["table", "folder", "zip"])
@pytest.mark.parametrize(
    "listing",
    [
        LISTING,
        LISTING.replace("/", "\\").replace(",", ";").replace("\n", "\r\n"),
        LISTING.replace("scans/", "").replace(".csv", ""),
        "Field notes,,\n,,\n"
        + LISTING.replace("file,label", " File name , Class").replace("EU", " EU ")
        + ",,\n",
    ],
    ids=["clean", "Windows", "bare names", "spreadsheet"],
)
def test_a_table_of_files(tmp_path, given, listing):
    files = SCANS | {"index.csv": listing}
    folder = written(tmp_path, {"a.zip": zipped(inside("all", files))} if given == "zip" else files)
    data = load_dataset(folder / {"table": "index.csv", "folder": "", "zip": "a.zip"}[given])
    assert lists(data.samples) == CLOUDS
    assert (data.labels.tolist(), data.groups.tolist()) == (["NA", "EU", "NA"], ["007", "7", "007"])


def test_options_name_the_columns_of_a_table_of_files(tmp_path):
    listing = "scan,group,plot,tag\nscans/c.csv,1.0,n,t1\nscans/a.csv,0.0,s,t2\n"
    options = {"columns": "scan", "label_column": "group", "group_column": "plot", "id_column": "tag"}
    with pytest.warns(PalaceWarning, match="does not list.*b.csv"):
        data = load_dataset(written(tmp_path, SCANS | {"t.csv": listing}), **options)
    assert lists(data.samples) == [CLOUDS[2], CLOUDS[0]]
    assert (data.labels.tolist(), data.groups.tolist(), data.ids.tolist()) == (
        [1, 0],
        ["n", "s"],
        ["t1", "t2"],
    )


def test_patients_are_groups_unless_the_user_objects(tmp_path):
    path = written(tmp_path, SCANS | {"t.csv": LISTING.replace("group", "Patient ID")}) / "t.csv"
    with pytest.warns(PalaceWarning, match="stay in one fold"):
        assert load_dataset(path).groups.tolist() == ["007", "7", "007"]
    assert load_dataset(path, group_column="none").groups is None


@pytest.mark.parametrize(
    ("listing", "message"),
    [
        ("file,label\na.csv,x\nd.csv,y\n", "line 3: the file 'd.csv' is not in"),
        ("file,label\na.csv,x\nscans/a.csv,y\n", "line 2 and line 3 both list"),
        ("file,label\na.csv,x\nb.csv,\n", "line 3, column 'label' is empty"),
        ("file,label\na.csv,1\nb.csv,NA\n", "'NA', among numbers"),
        ("file,label\na.csv,oak\nb.csv,Oak\n", "spell them alike"),
        ("file,age,sex\na.csv,1,f\n", "--label-column"),
        ("scan,tree\na.csv,oak\n", "--columns"),
    ],
)
def test_a_faulty_table_of_files_is_refused(tmp_path, listing, message):
    with pytest.raises(PalaceError, match=f"t.csv: .*{message}"):
        loaded(written(tmp_path, SCANS), "t.csv", listing)


def test_labels_are_not_needed_for_predicting(tmp_path):
    data = loaded(written(tmp_path, SCANS), "t.csv", "file,label\nb.csv,\na.csv,x\n", labelled=False)
    assert (lists(data.samples), data.labels) == (CLOUDS[1::-1], None)


def long_frame(rows):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(rows, 2)), columns=["x", "y"])
    frame["sample"] = random.choice(["007", "7", "NA", "a, b"], rows)
    frame["label"] = frame["sample"].map({"007": "NA", "7": "01", "NA": "1", "a, b": "NA"})
    return frame.assign(group=frame["sample"].str.len())


WRITERS = {
    "a.csv": lambda frame: frame.to_csv(),
    "a.tsv": lambda frame: frame.to_csv(sep="\t", index=False),
    "german.csv": lambda frame: frame.to_csv(sep=";", decimal=",", index=False),
    "a.parquet": lambda frame: frame.astype({"label": "category"}).to_parquet(row_group_size=700),
    "a.zip": lambda frame: zipped({"cells.csv": frame.to_csv()}),
}


@pytest.mark.parametrize("rows", [30, 2000])
@pytest.mark.parametrize("name", WRITERS)
def test_a_long_table_is_grouped_as_pandas_does(tmp_path, name, rows):
    frame = long_frame(rows)
    data = loaded(tmp_path, name, WRITERS[name](frame))
    found = zip(
        data.ids.tolist(), data.labels.tolist(), data.groups.tolist(), lists(data.samples), strict=True
    )
    parts = frame.groupby(["sample", "label", "group"], sort=False)
    assert list(found) == [(*key, part[["x", "y"]].to_numpy().tolist()) for key, part in parts]


def test_options_name_the_columns_of_a_long_table(tmp_path):
    content = "slide,u,v,area,grade\n1,1,2,9,lo\n2,3,4,9,hi\n2,5,6,9,hi\n3,7,8,9,lo\n"
    data = loaded(tmp_path, "a.csv", content, id_column="slide", columns=["u", "v"], label_column="grade")
    assert (lists(data.samples), data.labels.tolist()) == (CLOUDS, ["lo", "hi", "lo"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "sample,label,x,y\n1,a,0,0\n1,b,0,1\n",
            "line 3, column 'label' is 'b', and the same sample '1' has 'a'",
        ),
        ("sample,label,x,y\n1,a,0,0\n,a,0,1\n", "line 3, column 'sample' is empty"),
        ("sample,x,y\n1,0,0\n", "--label-column"),
        ("x,y\n0,0\n", "one sample without a label"),
    ],
)
def test_a_faulty_long_table_is_refused(tmp_path, content, message):
    with pytest.raises(PalaceError, match=message):
        loaded(tmp_path, "a.csv", content)


def test_a_stack_of_clouds(tmp_path):
    stack = np.random.default_rng(0).normal(size=(3, 5, 2))
    data = loaded(tmp_path, "a.npz", saved(np.savez, X=stack, y=["a", "b", "a"], groups=[1, 1, 2]))
    assert lists(data.samples) == stack.tolist()
    assert (data.labels.tolist(), data.groups.tolist()) == (["a", "b", "a"], [1, 1, 2])
    assert lists(loaded(tmp_path, "a.npy", saved(np.save, stack), labelled=False).samples) == stack.tolist()
    with pytest.raises(PalaceError, match=r"3 samples, and 'y' has shape \(2,\)"):
        loaded(tmp_path, "a.npz", saved(np.savez, X=stack, y=[0, 1]))


@pytest.mark.parametrize(
    ("name", "count", "classes", "dimension"), [("dales", 499, 5, 3), ("MPEG7", 1400, 70, 2)]
)
def test_real_class_folders(data_folder, name, count, classes, dimension):
    data = load_dataset(name)
    assert (len(data.samples), len(set(data.labels)), data.samples.dimension) == (count, classes, dimension)
