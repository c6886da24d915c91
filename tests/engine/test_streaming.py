import numpy as np
import pytest
from engine.toy import QUICK, loops, molecules

from palace_core import PalaceClassifier
from palace_core.engine import planning, streaming
from palace_plugins.kernels.euclidean import Cauchy


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    monkeypatch.setattr(planning, "EXACT_ROWS", 60)
    monkeypatch.setattr(streaming, "TASK_ROWS", 100)


def test_many_samples_need_no_square_matrix():
    widths = []

    class Watched(Cauchy):
        def gram(self, left, right):
            widths.append(len(right))
            return super().gram(left, right)

    model = PalaceClassifier(kernel=Watched(), **QUICK).fit(*loops(900, classes=3, noise=0.2))
    assert max(widths) <= 128
    new, labels = loops(150, classes=3, seed=1, noise=0.2)
    result = model.certify(new)
    assert np.mean(result.labels == labels) > 0.9
    assert result.certified.mean() > 0.7


def test_the_summed_rows_are_learnt_from(monkeypatch):
    training, test = loops(600, noise=0.9), loops(400, seed=1, noise=0.9)
    streamed = PalaceClassifier(risk=None, **QUICK).fit(*training).decision_function(test[0])
    monkeypatch.setattr(planning, "EXACT_ROWS", 6000)
    exact = PalaceClassifier(risk=None, **QUICK).fit(*training).decision_function(test[0])
    few = (
        PalaceClassifier(risk=None, **QUICK)
        .fit(training[0][:50], training[1][:50])
        .decision_function(test[0])
    )
    assert np.corrcoef(streamed, exact)[0, 1] > max(0.9, np.corrcoef(few, exact)[0, 1])


def test_a_streamed_model_with_a_channel_is_the_same_on_two_threads_and_when_saved(tmp_path):
    graphs, labels = molecules(300)
    one, two = (PalaceClassifier(risk=None, n_jobs=n_jobs).fit(graphs, labels) for n_jobs in (1, 2))
    two.save(tmp_path / "model")
    scores = PalaceClassifier.load(tmp_path / "model").decision_function(graphs[:20])
    np.testing.assert_allclose(scores, one.decision_function(graphs[:20]), atol=1e-6)


def test_what_cannot_fit_in_memory_is_refused_with_the_way_out(monkeypatch):
    monkeypatch.setattr(planning, "memory_bytes", lambda: 200_000)
    with pytest.raises(ValueError, match="use the classifier pairwise-ridge"):
        PalaceClassifier(classifier="svm", **QUICK).fit(*loops(200))
