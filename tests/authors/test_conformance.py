"""Each check catches a plugin that is broken on purpose, and the scaffold that it was made from passes."""

import itertools
import socket
from dataclasses import replace
from functools import partial
from inspect import isfunction

import numpy as np
import pytest
from authors.packages import role_of, scaffolded

from palace_core import PalaceError, PalaceWarning
from palace_core.catalog import ROLES, installed
from palace_core.conformance import TRIALS, run_checks
from palace_core.contracts import StreamingClassifier
from palace_core.data import Clouds, Listed, Ragged
from palace_core.landmarks.configuration import Configuration
from palace_core.scaffold import KINDS
from palace_core.testing import check_plugin

FILES = {
    "reader": {"one.my-reader": b'{"points": [[0, 1], [2, 3]]}'},
    "layout": {"all.my-layout": b'[{"label": "a", "points": [[0, 1]]}]'},
}
tick = partial(next, itertools.count(1))


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    with scaffolded(tmp_path_factory.mktemp("packages")) as classes:
        yield classes


def variant(cls, changes):
    """A subclass. A function in `changes` gets the sound method, bound, and then the method's arguments."""

    def method(name, change):
        return lambda self, *arguments: change(getattr(super(subclass, self), name), *arguments)

    members = {key: method(key, value) if isfunction(value) else value for key, value in changes.items()}
    subclass = type("Broken", (cls,), {"name": cls.name, "__doc__": cls.__doc__} | members)
    return subclass


def giving(change):
    """Change what a method returns."""
    return lambda method, *arguments: change(method(*arguments))


def spoiling(array_of):
    """Write into the first argument."""

    def spoil(method, first, *others):
        array_of(first)[...] += 1
        return method(first, *others)

    return spoil


def hiding(method, *arguments):
    """Keep something learnt under a name that is not saved."""
    method.__self__._hidden = 2.0
    return method(*arguments)


def using_hidden(method, *arguments):
    return method(*arguments) * getattr(method.__self__, "_hidden", 1.0)


def remembering(method, left, right):
    return (
        vars(method.__self__).setdefault("_kept", {}).setdefault((id(left), id(right)), method(left, right))
    )


def shifted(bars, by):
    return {name: part + by for name, part in bars.items()}


def widened(landmarks):
    return replace(landmarks, radii=landmarks.radii * 1.01)


drifting = giving(lambda values: values * (1 + tick() * 1e-9))
centred = giving(lambda rows: rows - rows.mean(axis=0))
counting = giving(lambda rows: rows * len(rows))
SQUARE = Configuration(np.array([[0.0, 1.0]]), np.array([0.6]), np.ones(1))

GRAM_FAULTS = [
    ("valid-matrix", {"gram": giving(np.transpose)}),
    ("determinism", {"gram": drifting}),
    ("batch-independence", {"gram": counting}),
    ("state-survives-saving", {"fit": hiding, "gram": using_hidden}),
    ("positive-semi-definite", {"gram": giving(lambda gram: 1 - gram)}),
    ("positive-semi-definite", {"gram": giving(np.tril)}),
    ("positive-semi-definite", {"gram": lambda gram, a, b: gram(a, b) + (np.eye(len(a)) if a is b else 0)}),
    ("new-matrix", {"gram": remembering}),
]
FAULTS = {
    "graph-filtration": [
        ("valid-diagrams", {"node_values": giving(lambda values: values[1:])}),
        ("node-order", {"node_values": giving(lambda values: values + np.arange(len(values)))}),
        ("degenerate-input", {"node_values": lambda values, graph: values(graph) / graph.edges.max()}),
        ("batch-independence", {"packed_node_values": centred}),
        (
            "inputs-unchanged",
            {"node_values": lambda values, graph: (graph.edges.sort(axis=0), values(graph))[1]},
        ),
    ],
    "cloud-filtration": [
        ("valid-diagrams", {"diagram": giving(lambda bars: shifted(bars, np.nan))}),
        ("valid-diagrams", {"diagram": giving(lambda bars: {"H0": bars["H0"].ravel()})}),
        ("valid-diagrams", {"kinds": "clouds"}),
        ("determinism", {"diagram": giving(lambda bars: shifted(bars, tick()))}),
        ("inputs-unchanged", {"diagram": spoiling(np.asarray)}),
        (
            "state-survives-saving",
            {
                "check": hiding,
                "diagram": lambda diagram, cloud: diagram(cloud * getattr(diagram.__self__, "_hidden", 1)),
            },
        ),
    ],
    "vectorizer": [
        ("valid-vectors", {"transform": lambda transform, bars: transform(bars)[:, : len(bars)]}),
        ("determinism", {"transform": drifting}),
        ("inputs-unchanged", {"fit": spoiling(lambda bars: bars.values)}),
        ("degenerate-input", {"transform": giving(lambda rows: rows / rows[:, :1])}),
        ("batch-independence", {"transform": centred}),
        ("state-survives-saving", {"fit": hiding, "transform": using_hidden}),
        ("state-survives-saving", {"fit": lambda fit, *a: setattr(fit.__self__, "f_", len) or fit(*a)}),
        ("radius-cap", {"landmarks": giving(lambda _: SQUARE)}),
    ],
    "strategy": [
        ("valid-landmarks", {"place": giving(lambda found: found.positions)}),
        (
            "valid-landmarks",
            {"place": giving(lambda found: Configuration.capped(found.positions[[0, 0]], 1))},
        ),
        ("determinism", {"place": lambda place, bars, labels, seed: place(bars, labels, tick())}),
        ("inputs-unchanged", {"place": spoiling(lambda bars: bars.values)}),
        (
            "degenerate-input",
            {"place": lambda place, bars, *rest: (bars.values.max(), place(bars, *rest))[1]},
        ),
        ("radius-cap", {"place": giving(widened)}),
    ],
    "weighting": [
        ("valid-vectors", {"transform": giving(np.ravel)}),
        ("determinism", {"transform": drifting}),
        ("inputs-unchanged", {"transform": spoiling(lambda blocks: blocks[0])}),
        ("degenerate-input", {"transform": lambda join, blocks: join(blocks) / blocks[0].max()}),
        ("batch-independence", {"transform": centred}),
        ("state-survives-saving", {"fit": hiding, "transform": using_hidden}),
        ("valid-mix", {"mix": giving(np.negative)}),
    ],
    "kernel": [
        *GRAM_FAULTS,
        ("inputs-unchanged", {"fit": spoiling(np.asarray)}),
        ("degenerate-input", {"gram": lambda gram, left, right: gram(left, right) / right.std()}),
    ],
    "channel": [
        *GRAM_FAULTS,
        ("inputs-unchanged", {"describe": spoiling(lambda graphs: graphs.edges)}),
        (
            "degenerate-input",
            {"describe": lambda describe, graphs: (graphs.edges.max(), describe(graphs))[1]},
        ),
        (
            "batch-independence",
            {"describe": giving(lambda rows: Ragged(rows.values * len(rows), rows.offsets))},
        ),
    ],
    "selector": [
        ("valid-score", {"score": giving(lambda score: [score])}),
        ("determinism", {"score": drifting}),
        ("inputs-unchanged", {"score": spoiling(lambda candidate: candidate.labels)}),
        ("degenerate-input", {"score": lambda score, one: score(one) / float(one.gram.std())}),
        ("prefers-signal", {"score": giving(np.negative)}),
    ],
    "classifier": [
        ("valid-scores", {"fit": giving(lambda _: None)}),
        ("determinism", {"scores": drifting}),
        ("inputs-unchanged", {"fit": spoiling(lambda training: training.inputs)}),
        ("degenerate-input", {"scores": giving(lambda rows: rows[:, 0] if rows.shape[1] == 2 else rows)}),
        ("batch-independence", {"scores": centred}),
        ("state-survives-saving", {"fit": hiding, "scores": using_hidden}),
        ("learns", {"scores": giving(np.negative)}),
        ("held-out-scores", {"fit": lambda fit, rows: (fit(rows), fit.__self__.scores(rows.inputs))[1]}),
        ("held-out-scores", {"fit": lambda fit, rows: fit(replace(rows, groups=None))}),
        ("add-class", {"add_class": lambda _, training: None}),
        ("remove-class", {"remove_class": lambda _, label: None}),
    ],
    "preset": [
        ("valid-recipe", {"recipe": giving(lambda recipe: replace(recipe, kernel=None))}),
        ("valid-recipe", {"recipe": giving(lambda recipe: replace(recipe, filtration=None))}),
        ("valid-recipe", {"recipe": giving(lambda recipe: replace(recipe, filtration=["degree"]))}),
        ("determinism", {"recipe": giving(lambda recipe: replace(recipe, strategy=f"fps:k={tick()}"))}),
        ("inputs-unchanged", {"recipe": spoiling(lambda batch: getattr(batch, "values", np.zeros(1)))}),
        (
            "degenerate-input",
            {"recipe": lambda recipe, batch: 1 / int(batch.sizes()[0] - 1) and recipe(batch)},
        ),
    ],
    "kind": [
        ("valid-batch", {"pack": giving(lambda batch: batch[1:])}),
        ("valid-batch", {"signature": giving(lambda _: {"shape": (1, 2)})}),
        ("determinism", {"pack": giving(lambda batch: Listed(batch.kind, [one + tick() for one in batch]))}),
        ("inputs-unchanged", {"pack": lambda pack, samples: (samples[0].append(0), pack(samples))[1]}),
        (
            "batch-independence",
            {"pack": giving(lambda all: Listed(all.kind, [one / len(all) for one in all]))},
        ),
        ("known-names", {"baseline": "wl"}),
    ],
    "reader": [
        ("suffixes", {"suffixes": ("json",)}),
        ("damaged-files", {"read": lambda read, content, *rest: (content[0], read(content, *rest))[1]}),
        ("valid-sample", {"read": giving(lambda cloud: cloud * np.nan)}),
        ("determinism", {"read": drifting}),
    ],
    "layout": [
        ("other-paths", {"read": lambda read, path, *rest: read(path.with_suffix(".my-layout"), *rest)}),
        ("valid-dataset", {"read": giving(lambda data: data and replace(data, labels=np.arange(5)))}),
        ("determinism", {"read": giving(lambda data: data and replace(data, labels=np.array([tick()])))}),
    ],
    "dataset": [
        ("valid-facts", {"facts": classmethod(lambda cls: {"samples": np.int64(200)})}),
        ("valid-dataset", {"load": giving(lambda data: replace(data, samples=list(data.samples)))}),
        ("determinism", {"load": giving(lambda data: replace(data, ids=np.arange(200) + tick()))}),
        ("true-facts", {"facts": classmethod(lambda cls: {"samples": 100})}),
    ],
    "experiment": [
        ("declaration", {"name": "two words"}),
        ("declaration", {"__doc__": None}),
        ("declaration", {"__annotations__": {"k": int}}),
        ("declaration", {"__annotations__": {"name": str}}),
        ("methods", {"run": staticmethod(lambda quick: [])}),
    ],
}
BROKEN = [(kind, check, changes) for kind, faults in FAULTS.items() for check, changes in faults]


def outcome_of(check, plugin, examples=None):
    return next(outcome for outcome in run_checks(plugin, examples) if outcome.check == check)


@pytest.mark.parametrize("kind", KINDS)
def test_a_scaffold_passes_with_nothing_skipped(sound, kind):
    outcomes = list(run_checks(sound[kind], FILES.get(kind)))
    assert {outcome.status for outcome in outcomes} == {"passed"}, "\n".join(map(str, outcomes))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(("kind", "check", "changes"), BROKEN, ids=[f"{one[0]}-{one[1]}" for one in BROKEN])
def test_a_fault_is_caught_by_its_check(sound, kind, check, changes):
    broken = variant(sound[kind], changes)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("palace_core.conformance.trial.Trial.require_installed", lambda self: None)
        outcome = outcome_of(check, broken, FILES.get(kind))
    assert outcome.status == "failed"
    assert outcome.found
    assert f"Fix: {outcome.fix}" in str(outcome)


def test_statistics_that_do_not_add_up_are_caught(sound):
    class Streaming(sound["classifier"], StreamingClassifier):
        """Sums each anchor's similarities."""

        def statistics(self, gram, labels, anchor_labels):
            return [gram.sum(axis=0)]

    means = variant(Streaming, {"statistics": lambda _, gram, *rest: [gram.mean(axis=0)]})
    assert [outcome_of("statistics-add-up", one).status for one in (Streaming, means)] == ["passed", "failed"]


def test_a_kind_that_fails_on_awkward_samples_is_caught():
    picky = variant(
        installed().find("kind", "clouds"), {"pack": giving(lambda clouds: clouds[clouds.sizes() > 1])}
    )
    assert "one point" in outcome_of("degenerate-input", picky).found


def test_every_check_of_every_role_is_shown_to_fail():
    shown = {(role_of(kind), check) for kind, check, _ in BROKEN}
    shown |= {("classifier", "statistics-add-up"), ("kind", "degenerate-input")}
    shown |= set(itertools.product(TRIALS, ("declaration", "methods")))  # one implementation serves all roles
    assert shown == {(role, check.name) for role, trial in TRIALS.items() for check in trial.checks()}


def test_a_missing_method_is_named():
    for role, trial in TRIALS.items():
        if trial.needs:
            empty = type("Empty", (ROLES[role],), {"__doc__": "Does nothing."})
            assert trial.needs[0].split("|")[0] in outcome_of("methods", empty).found


def test_the_helper_says_what_is_wrong_where_and_how_to_fix_it(sound):
    class Hasty(sound["vectorizer"]):
        """Forgets that there may be no bar."""

        def fit(self, bars, labels, strategy, seed):
            self.lengths_ = np.linspace(0, np.diff(bars.values).max(), 5)

    report = (
        r"degenerate-input failed: on diagrams that are all empty, ValueError.*test_conformance.py, line \d+"
    )
    with pytest.raises(AssertionError, match=report + r"\)\n  Fix: Handle this case"):
        check_plugin(Hasty)
    check_plugin(Hasty, skip=["degenerate-input"])
    with pytest.raises(PalaceError, match="Choose from: determinism"):
        check_plugin(Hasty, skip=["valid-vectors"])


def test_the_helper_warns_of_a_check_that_cannot_run(sound):
    with pytest.warns(PalaceWarning, match="valid-sample skipped: it needs files"):
        check_plugin(sound["reader"])


def test_the_helper_runs_on_the_examples_given(sound):
    planar = variant(
        sound["cloud-filtration"], {"diagram": lambda diagram, cloud: diagram(cloud @ np.eye(2))}
    )
    clouds = list(np.random.default_rng(0).random((3, 9, 2)))
    check_plugin(planar, examples=clouds)
    check_plugin(planar, examples=Clouds.of(clouds))
    with pytest.raises(AssertionError, match="on clouds in 3-D"):
        check_plugin(planar)


def test_the_checks_never_download(sound):
    fetching = variant(sound["dataset"], {"fetch": lambda _: None, "load": lambda _: pytest.fail("loaded")})
    assert outcome_of("valid-dataset", fetching).status == "skipped"
    with socket.create_server(("127.0.0.1", 0)) as server:
        undeclared = variant(
            sound["dataset"], {"load": lambda _: socket.create_connection(server.getsockname())}
        )
        assert "needs the network" in outcome_of("valid-dataset", undeclared).found
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_the_command_takes_plugins_packages_and_options(sound, palace):
    outcome = palace("plugins", "check", "my-strategy:k=3/4", "palace-my-kind")
    titles = [line for line in outcome.stdout.splitlines() if not line.startswith(" ")]
    assert titles[:-1] == [
        "strategy my-strategy:k=3",
        "strategy my-strategy:k=4",
        "filtration my-kind-levels",
        "kind my-kind",
        "reader my-kind",
    ]
    assert outcome.exit_code == 0
    assert (
        "no installed plugin or package is called 'nothing'" in palace("plugins", "check", "nothing").output
    )


def test_the_command_fails_with_a_check(sound, palace, monkeypatch):
    monkeypatch.setattr(sound["selector"], "score", lambda self, candidate: 0.0)
    outcome = palace("plugins", "check", "my-selector")
    assert outcome.exit_code == 1
    assert "prefers-signal failed" in outcome.stdout
    assert "Fix: The highest score is picked" in outcome.stdout
