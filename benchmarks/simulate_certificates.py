"""How often certificates break their promise, where the true error is known.

    python -m benchmarks.simulate_certificates [--draws 1000] [--pipeline-draws 1000]

Each world is a finite population with known class probabilities, so a certificate's true error is a sum and
no estimate. A draw is one training set. The rows marked "faulty" break a rule on purpose, and have to fail.
"""

import argparse
import sys
import warnings
from dataclasses import dataclass, field, replace
from functools import cache, partial

import numpy as np
from scipy.special import expit, softmax
from scipy.stats import binom

from palace_core import PalaceClassifier, PalaceWarning, compute_diagrams
from palace_core.certificates import Certificate, Evidence, Guarantee, split_calibration

PLACES = np.linspace(-1, 1, 300)
GUARANTEE = Guarantee(0.1, 0.95)


def two_classes(second):
    return np.column_stack([1 - second, second])


def noisy(chances, noise):
    return (1 - noise) * chances + noise / chances.shape[1]


@dataclass
class World:
    """A sample is one of the places, each as likely, with a label drawn from that place's `chances`."""

    chances: np.ndarray
    size: int
    guarantee: Guarantee = field(default=GUARANTEE)
    bandwidth: float = 0.1
    score_step: float = 0.0
    largest_group: int = 1
    fixed_scores: np.ndarray | None = None

    def draw(self, rng, size=None):
        """Places, labels and groups. A group repeats one sample, the more often the easier that is."""
        places = rng.integers(len(self.chances), size=size or self.size)
        labels = (rng.random((len(places), 1)) > self.chances[places].cumsum(axis=1)[:, :-1]).sum(axis=1)
        easy = labels == self.chances[places].argmax(axis=1)
        groups = np.repeat(np.arange(len(places)), np.where(easy, self.largest_group, 1))
        return places[groups], labels[groups], groups

    def learn(self, places, labels, groups):
        """A kernel vote: the scores of all places, and those of the training rows without their group."""
        if self.fixed_scores is not None:
            return self.fixed_scores, self.fixed_scores[places]
        votes = np.zeros_like(self.chances)
        np.add.at(votes, (places, labels), 1)
        sums = np.exp(-np.abs(PLACES - PLACES[:, None]) / self.bandwidth) @ votes
        own = np.eye(votes.shape[1])[labels] * np.bincount(groups)[groups, None]
        scores = [part / (part.sum(axis=1, keepdims=True) + 0.1) for part in (sums, sums[places] - own)]
        return [np.round(part / self.score_step) if self.score_step else part for part in scores]


@dataclass
class Outcome:
    """The truth about one certificate. Under a guarantee for each class, `error` is the worst class's
    and `set_coverage` has an entry for each.
    """

    error: float
    certified: float
    set_coverage: np.ndarray

    @classmethod
    def of(cls, joint, labels, certified, sets, per_class=False):
        """`joint` is the probability of each (place, class); the rest is what is said of each place."""
        mass = joint.sum(axis=1) * certified
        wrong = mass - joint[np.arange(len(labels)), labels] * certified
        family = labels if per_class else np.zeros_like(labels)
        errors = np.bincount(family, wrong) / np.maximum(np.bincount(family, mass), 1e-300)
        covered = (joint * sets).sum(axis=0)
        covered = covered / joint.sum(axis=0) if per_class else covered.sum(keepdims=True)
        return cls(errors.max(), mass.sum(), covered)


def evidence(scores, labels, novel=None):
    return Evidence(scores, labels, np.zeros(len(labels), bool) if novel is None else novel)


def judge(certificate, scores, joint, novel):
    certified, sets = certificate.apply(scores, novel), certificate.sets(scores)
    return Outcome.of(joint, scores.argmax(axis=1), certified, sets, certificate.guarantee.per_class)


def one_draw(world, rng, fault=None):
    places, labels, groups = world.draw(rng)
    fit, rows = split_calibration(len(labels), None if fault == "rows" else groups, world.guarantee, rng)
    scores, held_out = world.learn(places[fit], labels[fit], groups[fit])
    novel = (places[fit].min() > np.arange(len(scores))) | (places[fit].max() < np.arange(len(scores)))
    if fault == "training":
        rows = fit
    calibration = evidence(scores[places[rows]], labels[rows], novel[places[rows]])
    certificate = Certificate.calibrate(world.guarantee, evidence(held_out, labels[fit]), calibration)
    return judge(certificate, scores, world.chances / len(scores), novel)


def added_class(rng, declared=True):
    """A hard third class is added from few samples, and will be as common as each old one."""
    chances = softmax(np.column_stack([-9 * PLACES, 9 * PLACES, -0.5 + 7 * PLACES]), axis=1)
    given_class = chances / chances.sum(axis=0)
    world, mix = World(chances, 0), np.full(3, 1 / 3)

    def sample(counts):
        places = [rng.choice(len(PLACES), n, p=given_class[:, label]) for label, n in enumerate(counts)]
        return np.concatenate(places), np.repeat([0, 1, 2], counts)

    places, labels = sample([600, 600, 150])
    scores, held_out = world.learn(places, labels, np.arange(len(labels)))
    planning = evidence(held_out, labels)
    places, labels = sample([600, 600, 150])
    calibration = evidence(scores[places], labels)
    certificate = Certificate.calibrate(GUARANTEE, planning, calibration, mix if declared else None, rng)
    return judge(certificate, scores, given_class * mix, np.zeros(len(scores), bool))


@cache
def ring_diagrams():
    """A noisy ring for each place. A diagram depends on its cloud alone, so all draws can share them."""
    angles = np.linspace(0, 2 * np.pi, 10, endpoint=False)
    ring = np.column_stack([np.cos(angles), np.sin(angles)])
    jitter = np.random.default_rng(0).normal(0, 0.03, (len(PLACES), *ring.shape))
    return compute_diagrams(list((2 + PLACES[:, None, None]) * ring + jitter), "alpha")


def whole_pipeline(rng, risk=0.1, add_class=False):
    """`PalaceClassifier` on noisy rings: in groups, or with a third class added to the fitted model."""
    rings = ring_diagrams()
    model = PalaceClassifier(strategy="multiscale:k=12", n_jobs=1)
    model.set_params(risk=risk, random_state=int(rng.integers(2**31)))
    places, labels, groups = World(SMOOTH, 300, largest_group=1 if add_class else 2).draw(rng)
    joint = SMOOTH / len(PLACES)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", PalaceWarning)
        model.fit(rings[places], labels, groups=None if add_class else groups)
        if add_class:
            new, mix = softmax(8 * PLACES), [0.35, 0.35, 0.3]
            added = rings[rng.choice(len(PLACES), 100, p=new)]
            model.add_class(added, 2, class_mix=dict(enumerate(mix)))
            joint = np.column_stack([SMOOTH / SMOOTH.sum(axis=0), new]) * mix
    result = model.certify(rings)
    return Outcome.of(joint, result.labels, result.certified, result.members)


SMOOTH = two_classes(expit(5 * PLACES))
RANKED = np.column_stack([np.zeros_like(PLACES), 2 + PLACES])
UNBALANCED = World(softmax(np.column_stack([0 * PLACES, 14 * PLACES - 11, -9 * PLACES - 7]), axis=1), 3000)
OVERFITTING = World(SMOOTH, 600, bandwidth=0.004)
GROUPED = World(SMOOTH, 500, largest_group=5)
WORLDS = {
    "small": World(two_classes(expit(6 * PLACES)), 120),
    "unbalanced": replace(UNBALANCED, guarantee=Guarantee(0.05, 0.95)),
    "unbalanced, for each class": replace(UNBALANCED, guarantee=Guarantee(0.2, 0.95, per_class=True)),
    "noisy labels": World(noisy(SMOOTH, 0.08), 2500),
    "tied scores": World(SMOOTH, 800, score_step=0.2),
    "grouped": GROUPED,
    "overfitting model": OVERFITTING,
    "error just above the risk everywhere": World(two_classes(0.8999 + 0 * PLACES), 800, fixed_scores=RANKED),
    "error that rises and falls": World(
        two_classes(0.8999 + 0.09 * np.cos(6 * np.pi * PLACES)), 2000, fixed_scores=RANKED
    ),
}
SOUND = {name: (partial(one_draw, world), world.guarantee) for name, world in WORLDS.items()}
SOUND["class added, mix declared"] = (added_class, GUARANTEE)
FAULTY = {
    "faulty: calibrates on its training data": (partial(one_draw, OVERFITTING, fault="training"), GUARANTEE),
    "faulty: ignores groups": (partial(one_draw, GROUPED, fault="rows"), GUARANTEE),
    "faulty: class added, rows pooled": (partial(added_class, declared=False), GUARANTEE),
}
PIPELINE = {
    "whole pipeline, grouped": (whole_pipeline, GUARANTEE),
    "whole pipeline, class added": (partial(whole_pipeline, risk=0.2, add_class=True), Guarantee(0.2, 0.95)),
}


@dataclass
class Verdict:
    violations: float
    certified: float
    set_coverage: float
    certificate_holds: bool
    sets_hold: bool


def simulate(draw, guarantee, draws, seed=0):
    """A promise holds unless it is broken more often than sampling error explains once in a thousand."""
    rng = np.random.default_rng(seed)
    outcomes = [draw(rng) for _ in range(draws)]
    violations = sum(outcome.error > guarantee.risk for outcome in outcomes)
    covered = np.array([outcome.set_coverage for outcome in outcomes])
    return Verdict(
        violations / draws,
        float(np.mean([outcome.certified for outcome in outcomes])),
        float(covered.mean(axis=0).min()),
        bool(binom.sf(violations - 1, draws, 1 - guarantee.confidence) > 0.001),
        bool(np.all(covered.mean(axis=0) + 3.1 * covered.std(axis=0) / np.sqrt(draws) >= 1 - guarantee.risk)),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--draws", type=int, default=1000)
    parser.add_argument("--pipeline-draws", type=int, default=1000)
    options = parser.parse_args()
    print("| World | Risk | Draws | Violations | Certified | Set coverage | Holds |")
    print("|---" * 7 + "|")
    surprises = 0
    for name, (draw, guarantee) in (SOUND | FAULTY | PIPELINE).items():
        draws = options.pipeline_draws if name in PIPELINE else options.draws
        if draws:
            verdict = simulate(draw, guarantee, draws)
            holds = verdict.certificate_holds and verdict.sets_hold
            surprises += holds == (name in FAULTY)
            shares = f"{verdict.violations:.1%} | {verdict.certified:.0%} | {verdict.set_coverage:.1%}"
            print(
                f"| {name} | {guarantee.risk} | {draws} | {shares} | {'yes' if holds else 'no'} |", flush=True
            )
    return surprises


if __name__ == "__main__":
    sys.exit(main())
