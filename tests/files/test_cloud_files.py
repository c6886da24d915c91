import io

import numpy as np
import pandas as pd
import pytest
from files.file_cases import one, saved
from hypothesis import given
from hypothesis import strategies as st

from palace_core import PalaceError, PalaceWarning
from palace_core.data import ReadOptions
from palace_registry.readers import delimited
from palace_registry.readers.clouds import TextCloud

POINTS = [[0.5, 1.25], [1234.5, -2.75], [3, 4], [7.5, 8]]
BODY = "0.5,1.25\n1234.5,-2.75\n3,4\n7.5,8\n"
COUNTED = "".join(f"{row},{line}\n" for row, line in enumerate(BODY.splitlines()))


def each_line(pattern):
    return "".join(pattern.format(*line.split(",")) + "\n" for line in BODY.splitlines())


SAME = {
    "bare": BODY,
    "header": "x,y\n" + BODY,
    "other names": "east,north\n" + BODY,
    "names with units": "X (µm),Y (µm)\n" + BODY,
    "longer names": "Centroid X µm\tCentroid Y µm\n" + BODY.replace(",", "\t"),
    "reversed": "y,x\n" + each_line("{1},{0}"),
    "semicolons": BODY.replace(",", ";"),
    "decimal commas": "x;y\n" + BODY.replace(",", ";").replace(".", ","),
    "decimal commas and tabs": BODY.replace(",", "\t").replace(".", ","),
    "decimal commas and spaces": BODY.replace(",", " ").replace(".", ","),
    "quoted decimal commas": each_line('"{}","{}"').replace(".", ","),
    "aligned": each_line("  {:>8} \t{:>8} "),
    "spaces after commas": "x, y\n" + BODY.replace(",", ", "),
    "Windows": "\ufeff" + BODY.replace("\n", "\r\n"),
    "old Mac": BODY.replace("\n", "\r"),
    "no last line end": BODY.strip(),
    "empty rows": "\n" + BODY.replace("\n", "\n \n") + ",\n,\n",
    "trailing separators": "x,y,\n" + each_line("{},{},"),
    "title": "Scan 12 of the oak\n\n" + BODY,
    "title and header": "Oak,\nPoints,4\n\nx,y\n" + BODY,
    "title with a quotation mark": 'Scan of the 12" oak\n\nx,y\n' + BODY,
    "title and mixed line ends": "\ufeffOak µ\r\r\n\n\rx,y\r" + BODY,
    "sep line": "sep=;\nx;y\n" + BODY.replace(",", ";"),
    "units": "x,y\nmm,mm\n" + BODY,
    "units below other names": "east,north\nmm,mm\n" + BODY,
    "comments": "# made today\n" * 100 + BODY.replace("3,4", "# here\n3,4"),
    "count": "4\n" + BODY.replace(",", " "),
    "typographic minus": BODY.replace("-", "−"),
    "pandas index": ",x,y\n" + COUNTED,
    "pandas array": ",0,1\n" + COUNTED,
    "index by name": "index,east,north\n" + COUNTED,
    "point ids": "id,x,y\n" + COUNTED,
    "R": '"east" "north"\n' + "".join(f'"{row}" {x} {y}\n' for row, (x, y) in enumerate(POINTS, 1)),
}


@pytest.mark.parametrize("form", SAME)
@pytest.mark.parametrize("arrow_from", [0, delimited.ARROW_FROM_BYTES], ids=["as large", "as small"])
def test_a_file_as_users_save_it_gives_the_same_points(tmp_path, form, arrow_from, monkeypatch):
    monkeypatch.setattr(delimited, "ARROW_FROM_BYTES", arrow_from)
    assert one(tmp_path, "cloud.CSV", SAME[form]).tolist() == POINTS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (COUNTED, "column 1 counts the rows.*--columns 2,3"),
        ("n,east,north\n" + COUNTED, "column 'n' counts the rows.*--columns east,north"),
        ("0,1\n" + BODY, "line 1 could be a point or the header"),
        ("about 0.5,1.25\n" + BODY, "line 1, column 1 is 'about 0.5'"),
        ("about 0.5 1.25\n" + BODY.replace(",", " "), "line 1, column 1 is 'about'"),
        ("NA,NA\n" + BODY, "line 1, column 1 is 'NA'"),
        ("#N/A,1.25\n" + BODY, "line 1, column 1 is '#N/A'"),
        (",1.25\n" + BODY, "line 1, column 1 is empty"),
        ("x,y\n" + BODY + "\n1,nan\n", "line 7, column 'y' is missing or NaN"),
        ("x,y\n" + BODY.replace("1234", "1,234"), "line 3 has 3 values and the header has 2"),
        ("x,y\n0,5,1,25\n", "line 2 has 4 values and the header has 2"),
        ("1,234\t5\n6\t7,500\n", "decimals or thousands"),
        ("1,5;2\n2.5;3\n", "line 1 has '1,5', and line 2 has '2.5'"),
        ("a,b,c\n" + each_line("{}mm,{},1"), "line 2, column 'a' is '0.5mm'"),
        ("5\n" + BODY, "announces 5 rows, and 4 follow"),
        ('x,y\n1,"2\n3,4\n', "line 2 has a stray quotation mark"),
        ("x,y\n", "no points"),
        ("", "empty"),
        ("x (µm),y\n1,2\n".encode("cp1252"), "line 1 is not UTF-8"),
        (BODY.encode("utf-16-le"), "not UTF-8"),
        ("source,target\n1,2\n", "--input graphs"),
        ("birth,death\n1,2\n", "--input diagrams"),
        (saved(np.savetxt, 1 - np.eye(4)), "--input distances"),
        (saved(np.savetxt, np.ones((3, 50))), "transpose"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_name_and_the_cause(tmp_path, content, message):
    with pytest.raises(PalaceError, match=f"cloud.csv: .*{message}"):
        one(tmp_path, "cloud.csv", content)


@pytest.mark.parametrize(
    ("content", "columns", "points"),
    [
        (COUNTED, "2,3", POINTS),
        ("0,1\n" + BODY, "0,1", POINTS),
        ("0,1\n" + BODY, "1,2", [[0, 1], *POINTS]),
        ("0,1\n1,1\n1,0\n0,0\n", None, [[0, 1], [1, 1], [1, 0], [0, 0]]),
        ("Title\nA b,North,kind\n" + each_line("{},{},oak"), "a_b,north", POINTS),
    ],
)
def test_columns_settle_a_doubt(tmp_path, content, columns, points):
    assert one(tmp_path, "cloud.csv", content, columns=columns).tolist() == points


def test_unread_columns_are_named(tmp_path):
    with pytest.warns(PalaceWarning, match="not 'height'"):
        assert one(tmp_path, "cloud.csv", "x,y,height\n" + each_line("{},{},9")).tolist() == POINTS


@pytest.mark.filterwarnings("ignore::palace_core.PalaceWarning")
@pytest.mark.parametrize(
    "content",
    [
        "1 2 3 255 0 0\n4.5 5 6 0 0 255\n",
        "//X,Y,Z,Intensity\n1,2,3,9\n4.5,5,6,9\n",
        "2\nsalt, relaxed in 3 steps\nNa 1 2 3\nCl 4.5 5 6\n",
        "2\n\nY 1 2 3\nO 4.5 5 6\n",
        "2\n-76.4\nO 1 2 3\nH 4.5 5 6\n",
    ],
)
def test_xyz_gives_positions_only(tmp_path, content):
    assert one(tmp_path, "cloud.xyz", content).tolist() == [[1, 2, 3], [4.5, 5, 6]]


@given(
    seed=st.integers(0, 1000),
    separator=st.sampled_from([",", ";", "\t", " ", ", ", "   "]),
    header=st.booleans(),
    ending=st.sampled_from(["\n", "\r\n", "\n\n"]),
    trailing=st.booleans(),
    rows=st.sampled_from([1, 5, 700]),
)
def test_every_parser_returns_the_exact_numbers(seed, separator, header, ending, trailing, rows):
    random = np.random.default_rng(seed)
    points = random.normal(size=(rows, 3)) * 10.0 ** random.integers(-20, 20, (rows, 3))
    lines = [list("xyz")] * header + [map(repr, point) for point in points.tolist()]
    content = "".join(separator.join(line) + separator * trailing + ending for line in lines).encode()
    assert np.array_equal(TextCloud().read(content, "a.txt", ReadOptions(input="clouds")), points)


@pytest.mark.parametrize("with_arrow", [True, False])
@pytest.mark.parametrize(
    ("fault", "message"), [("1,", "is empty"), ("1,2,3", "has 3 values"), ("1,inf", "infinite")]
)
def test_a_fault_deep_in_a_large_file_is_found(tmp_path, monkeypatch, with_arrow, fault, message):
    if not with_arrow:
        monkeypatch.setattr(delimited, "_arrow", lambda: None)
    with pytest.raises(PalaceError, match=f"line 6002.*{message}"):
        one(tmp_path, "cloud.csv", f"x,y\n{BODY * 1500}{fault}\n{BODY}")


@given(st.text('0123456789.,;\t \n"#-exyNA', max_size=60))
@pytest.mark.filterwarnings("ignore::palace_core.PalaceWarning")
def test_any_text_gives_finite_points_or_a_refusal(text):
    try:
        points = TextCloud().read(text.encode(), "a.csv", ReadOptions())
    except PalaceError:
        return
    assert points.ndim == 2
    assert np.isfinite(points).all()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.npy", saved(np.save, np.float32(POINTS))),
        ("a.npz", saved(np.savez_compressed, POINTS)),
        ("a.npz", saved(np.savez, normals=np.ones((4, 2)), points=POINTS)),
        ("a.parquet", pd.DataFrame(POINTS, columns=["x", "y"], index=[9, 4, 7, 1]).to_parquet()),
    ],
    ids=["npy", "npz", "npz with points", "parquet"],
)
def test_binary_formats(tmp_path, name, content):
    assert one(tmp_path, name, content).tolist() == POINTS


def test_columns_pick_an_array_and_its_columns(tmp_path):
    content = saved(np.savez, scan=np.column_stack([np.arange(4), POINTS]), other=np.ones(3))
    assert one(tmp_path, "a.npz", content, columns="scan,2,3").tolist() == POINTS
    with pytest.raises(PalaceError, match="scan, other; name one"):
        one(tmp_path, "a.npz", content)


VERTICES = [[0, 0, 0.5], [1.5, 0, 0], [0, 2, 0], [0, 2, 0], [9, 9, 9]]
ROWS = "".join(f"{x} {y} {z}\n" for x, y, z in VERTICES)


def ply(form, body, faces):
    vertices = "element vertex 5\n" + "".join(f"property float {axis}\n" for axis in "xyz")
    face = f"element face {faces}\nproperty list uchar int vertex_indices\n" * (faces is not None)
    return f"ply\nformat {form} 1.0\ncomment a scan\n{vertices}{face}end_header\n".encode() + body


MESHES = {
    "points.ply": ply("ascii", ROWS.encode(), None),
    "no faces.ply": ply("ascii", ROWS.encode(), 0),
    "mixed faces.ply": ply("ascii", f"{ROWS}3 0 1 2\n4 0 1 2 3\n".encode(), 2),
    "big-endian.ply": ply("binary_big_endian", np.array(VERTICES, ">f4").tobytes(), None),
    "binary mesh.ply": ply(
        "binary_little_endian",
        np.array(VERTICES, "<f4").tobytes() + b"\3" + np.arange(3, dtype="<i4").tobytes(),
        1,
    ),
    "mesh.off": f"OFF\n# a scan\n5 1 0\n{ROWS}3 0 1 2\n".encode(),
    "ModelNet.off": f"OFF5 1 0\n{ROWS}3 0 1 2\n".encode(),
    "colours.off": ("COFF\n5 0 0\n" + ROWS.replace("\n", " 1 1 1 1\n")).encode(),
}


@pytest.mark.parametrize("name", MESHES)
def test_a_mesh_gives_every_vertex(tmp_path, name):
    assert one(tmp_path, name, MESHES[name]).tolist() == VERTICES


def stating_a_huge_shape():
    buffer = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        buffer, {"descr": "<f8", "fortran_order": False, "shape": (10**13, 3)}
    )
    return buffer.getvalue()


DAMAGED = {
    "cut.ply": (MESHES["points.ply"][:-6], "states 5 vertices, and it has 4"),
    "cut binary.ply": (MESHES["big-endian.ply"][:-6], "cut off"),
    "cut.off": (MESHES["colours.off"][:-14], "cut off"),
    "4-D.off": (b"4OFF\n1 0 0\n1 2 3 4\n", "3-D"),
    "cut.npy": (saved(np.save, POINTS)[:-8], "cut off"),
    "huge.npy": (stating_a_huge_shape(), "cut off"),
    "pickle.npy": (saved(np.save, np.array([{}])), "pickled"),
    "page.npz": (b"<html>", "not a NumPy file"),
    "page.parquet": (b"<html>", "not a Parquet file"),
}


@pytest.mark.parametrize("name", DAMAGED)
def test_a_damaged_file_is_refused(tmp_path, name):
    content, message = DAMAGED[name]
    with pytest.raises(PalaceError, match=f"{name}: .*{message}"):
        one(tmp_path, name, content)
