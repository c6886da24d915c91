"""What a fitted classifier promises, and that the calibration part stays unseen."""

import networkx as nx
import numpy as np
import pytest
from scipy.special import expit

from palace_core import PalaceClassifier, PalaceWarning
from palace_core.certificates import Guarantee, split_calibration
from palace_core.engine import planning
from palace_core.engine.samples import as_batch

pytestmark = pytest.mark.filterwarnings("ignore::palace_core.PalaceWarning")
SMALL = {"filtration": "alpha", "strategy": "multiscale:k=16", "n_jobs": 1}


def rings(rng, radii):
    angles = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    return [radius * circle + rng.normal(0, 0.05, circle.shape) for radius in radii]


def noisy_rings(rng, count):
    """Rings, and labels with known chances."""
    radii = rng.uniform(1, 3, count)
    chances = expit(6 * (radii - 2))
    return rings(rng, radii), (rng.random(count) < chances).astype(int), chances


def molecules(rng, count, kinds):
    labels, graphs = rng.integers(2, size=count), []
    for label in labels:
        graphs.append(
            nx.gnm_random_graph(8, int(rng.integers(7, 11) + 3 * label), seed=int(rng.integers(9999)))
        )
        nx.set_node_attributes(graphs[-1], dict(enumerate(rng.integers(kinds, size=8).tolist())), "label")
    return graphs, labels


def behind_certified_labels(model, samples):
    """All that the threshold is applied to, and all that plans it."""
    gram, signals = model.compare(model.extract(as_batch(samples)[0]))
    return model.head.scores(gram, len(model.classes)), signals, model.novelty.cutoffs, model.held_out.scores


@pytest.mark.parametrize(
    ("case", "recipe"),
    [
        ("clouds", {}),
        ("graphs", {}),
        ("groups", SMALL),
        ("streaming", SMALL),
        (
            "clouds",
            {"filtration": ["alpha", "density:k=3"], "selector": "cv", "kernel": "gaussian:gamma=0.1/1"},
        ),
        ("clouds", {"preset": "paper", "filtration": "alpha", "kernel": "additive:q=0.5/0.9"}),
    ],
)
def test_replacing_the_calibration_part_changes_nothing_behind_a_certified_label(case, recipe, monkeypatch):
    rng, count = np.random.default_rng(0), 120
    if case == "graphs":
        (samples, labels), others = molecules(rng, count, kinds=2), molecules(rng, count, kinds=7)[0]
    else:
        (samples, labels, _), others = noisy_rings(rng, count), rings(rng, rng.uniform(20, 30, count))
    if case == "streaming":
        monkeypatch.setattr(planning, "EXACT_ROWS", 48)
    groups = np.arange(count) // 2 if case == "groups" else None
    fit = split_calibration(count, groups, Guarantee(0.1, 0.95), np.random.default_rng(0))[0]

    def fitted(replaced):
        changed = [others[row] if replaced[row] else samples[row] for row in range(count)]
        classifier = PalaceClassifier(**recipe | {"n_jobs": 1}).fit(changed, labels ^ replaced, groups)
        return behind_certified_labels(classifier.model_, samples[:10])

    before, unseen = fitted(np.zeros(count, bool)), ~np.isin(np.arange(count), fit)
    assert unseen.sum() >= 30
    for old, new in zip(before, fitted(unseen), strict=True):
        np.testing.assert_allclose(old, new, atol=1e-6)
    assert not np.allclose(before[0], fitted(np.arange(count) == fit[0])[0], atol=1e-6)


@pytest.fixture(scope="module")
def fitted():
    return PalaceClassifier(**SMALL).fit(*noisy_rings(np.random.default_rng(1), 900)[:2])


@pytest.fixture(scope="module")
def new():
    return noisy_rings(np.random.default_rng(2), 600)


def test_certified_labels_are_the_calibrated_models_and_are_in_their_sets(fitted, new):
    result = fitted.certify(new[0])
    calibrated = behind_certified_labels(fitted.model_, new[0])[0].argmax(axis=1)
    assert 0.4 < result.certified.mean() < 1
    assert np.array_equal(result.labels[result.certified], calibrated[result.certified])
    assert np.array_equal(result.labels, fitted.predict(new[0]))
    assert all(label in members for label, members in zip(result.labels, result.sets, strict=True))


def test_probabilities_are_near_the_true_chances(fitted, new):
    assert np.abs(fitted.predict_proba(new[0])[:, 1] - new[2]).mean() < 0.06


def test_ordinary_samples_are_seldom_novel(fitted, new):
    assert fitted.certify(new[0]).novel.mean() < 0.02


def test_near_copies_within_groups_do_not_make_new_groups_look_novel(new):
    rng = np.random.default_rng(7)
    samples, labels, _ = noisy_rings(rng, 100)
    groups = np.repeat(np.arange(100), 4)
    copies = [samples[group] + rng.normal(0, 1e-4, (12, 2)) for group in groups]
    model = PalaceClassifier(**SMALL).fit(copies, labels[groups], groups)
    assert model.certify(new[0][:300]).novel.mean() < 0.05


@pytest.mark.parametrize("scale", [1e-3, 25.4, 1e3])
def test_other_units_are_flagged_and_not_certified(fitted, new, scale):
    result = fitted.certify([scale * cloud for cloud in new[0][:50]])
    assert result.novel.all()
    assert not result.certified.any()


def test_another_kind_of_cloud_is_flagged():
    rng = np.random.default_rng(3)
    model = PalaceClassifier(n_jobs=1).fit(*noisy_rings(rng, 200)[:2])
    result = model.certify(list(rng.uniform(-2, 2, (30, 12, 2))))
    assert result.novel.mean() > 0.9
    assert not result.certified[result.novel].any()


def test_another_kind_of_graph_is_flagged():
    graphs, labels = molecules(np.random.default_rng(4), 200, kinds=2)
    strangers = [
        nx.complete_graph(20),
        nx.star_graph(40),
        nx.convert_node_labels_to_integers(nx.grid_2d_graph(6, 6)),
    ]
    for graph in strangers:
        nx.set_node_attributes(graph, 0, "label")
    assert PalaceClassifier(n_jobs=1).fit(graphs, labels).certify(strangers).novel.all()


@pytest.mark.parametrize(("count", "group_size"), [(20, 1), (60, 1), (300, 5)])
def test_too_few_samples_or_groups_are_said_to_be_so(count, group_size):
    labels = np.arange(count) // group_size % 2
    samples = rings(np.random.default_rng(5), 1 + labels)
    with pytest.warns(
        PalaceWarning, match=r"Too little data.* at least 65 training samples.* could support a risk"
    ):
        model = PalaceClassifier(**SMALL).fit(samples, labels, np.arange(count) // group_size)
    assert not model.certify(samples).certified.any()


def test_an_added_class_gets_a_new_certificate_or_withdraws_it():
    rng, labels = np.random.default_rng(6), np.arange(400) % 2
    probes = rings(rng, np.repeat([1, 2, 3], 20))
    model = PalaceClassifier(**SMALL).fit(rings(rng, 1 + 2 * labels), labels)
    assert not model.certify(probes).certified[20:40].any()

    result = model.add_class(rings(rng, [2] * 200), 2).certify(probes)
    assert result.labels.tolist() == [0] * 20 + [2] * 20 + [1] * 20
    assert result.certified.mean() > 0.9
    with pytest.warns(PalaceWarning, match="withdrawn"):
        model.add_class(rings(rng, [2.5] * 6), 3)
    assert not model.certify(probes).certified.any()
