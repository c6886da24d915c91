"""Every built-in plugin keeps its contract."""

import io

import numpy as np
import pandas as pd
import pytest

from palace_core.catalog import installed
from palace_core.conformance import run_checks

BUILT_INS = [entry.plugin for entry in installed().entries if entry.provider == "palace-tda"]
TRIANGLE = b"0 0 0\n1 0 0\n0 2 0\n"
PLY = b"ply\nformat ascii 1.0\nelement vertex 3\n%bend_header\n" % b"".join(
    b"property float %c\n" % axis for axis in b"xyz"
)
GRAPHML = (
    b'<graphml xmlns="http://graphml.graphdrawing.org/xmlns"><graph edgedefault="undirected">'
    b'<node id="a"/><node id="b"/><edge source="a" target="b"/></graph></graphml>'
)


def saved(save, *arrays, **named):
    file = io.BytesIO()
    save(file, *arrays, **named)
    return file.getvalue()


def example_files(name):
    return {
        "cloud-parquet": {"a.parquet": pd.DataFrame({"x": [0.0, 1.0], "y": [2.0, 4.0]}).to_parquet()},
        "cloud-text": {"a.xyz": TRIANGLE, "a.csv": b"x,y\n0,1\n2,3\n"},
        "cloud-array": {"a.npy": saved(np.save, np.eye(3, 2))},
        "ply": {"a.ply": PLY + TRIANGLE},
        "off": {"a.off": b"OFF\n3 1 0\n" + TRIANGLE + b"3 0 1 2\n"},
        "edge-list": {"a.edges": b"0 1\n1 2\n"},
        "graphml": {"a.graphml": GRAPHML},
        "graph-array": {"a.npy": saved(np.save, 1 - np.eye(3))},
        "diagram-text": {"a.csv": b"birth,death\n0,1\n0,inf\n"},
        "diagram-array": {"a.npy": saved(np.save, [[0.0, 1.0]])},
        "distances-text": {"a.txt": b"0 1 2\n1 0 1\n2 1 0\n"},
        "distances-array": {"a.npy": saved(np.save, 1 - np.eye(3))},
        "folders": {"a/1.xyz": TRIANGLE, "b/2.xyz": TRIANGLE},
        "file": {"a.xyz": TRIANGLE},
        "stack": {"all.npz": saved(np.savez, points=np.ones((2, 5, 3)), labels=[0, 1])},
        "table": {"all.csv": b"id,x,y,label\n1,0,0,a\n1,1,0,a\n2,0,1,b\n2,3,1,b\n"},
        "tu": {
            "T_A.txt": b"1, 2\n2, 1\n",
            "T_graph_indicator.txt": b"1\n1\n2\n",
            "T_graph_labels.txt": b"0\n1\n",
        },
    }[name]


@pytest.mark.parametrize("plugin", BUILT_INS, ids=lambda cls: f"{cls.role}-{cls.name}")
def test_built_in(plugin):
    if reason := plugin.unavailable():
        pytest.skip(reason)
    files = example_files(plugin.name) if plugin.role in ("reader", "layout") else None
    allowed = ("passed", "skipped") if plugin.role == "dataset" else ("passed",)
    assert [str(outcome) for outcome in run_checks(plugin, files) if outcome.status not in allowed] == []
