"""Thresholds that certify labels and bound prediction sets."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from palace_core.arrays import Bools, Floats, Ints
from palace_core.certificates.boundary import cuts, lowest_threshold, plan_boundary
from palace_core.certificates.evidence import Evidence, margins, rounding, shortfalls
from palace_core.certificates.guarantee import Guarantee
from palace_core.certificates.sampling import LARGEST_SHARE, OVERDRAW, draw_mix
from palace_core.certificates.sets import fit_allowances
from palace_core.certificates.temperature import fit_temperature
from palace_core.record import Record

TOSS_UP = 1 / 3


class Certificate(Record):
    """A guarantee, calibrated for one model. Its arrays have an entry for each class."""

    guarantee: Guarantee
    thresholds: Floats
    """A predicted class is certified when its margin is above this."""
    allowances: Floats
    """A class is in the prediction set when its score is at most this far below the best."""
    class_mix: Floats | None
    scarcest: int | None
    """Under a class mix, the class whose few calibration samples limit those of the others."""
    tested: Ints
    """The calibration samples that were predicted as the class, and were not novel."""
    supported_risk: float
    """About the lowest risk at which this data could certify something; 1 if there is none."""

    @classmethod
    def calibrate(
        cls,
        guarantee: Guarantee,
        held_out: Evidence,
        calibration: Evidence,
        class_mix: Floats | None = None,
        rng: np.random.Generator | None = None,
    ) -> "Certificate":
        """Test on `calibration`, independent samples that nothing has seen. `held_out` only plans the test.

        With `class_mix`, the rows need only be independent within each class; the guarantee is for that mix.
        """
        n_classes = held_out.scores.shape[1]
        level, scarcest = 1 - guarantee.confidence, None
        class_mix = None if class_mix is None else class_mix / class_mix.sum()
        allowances = fit_allowances(guarantee, calibration, class_mix)
        if class_mix is not None:
            available = np.bincount(calibration.labels, minlength=n_classes)
            scarcest = int(np.argmax(class_mix / (available + 0.5)))
            drawn = draw_mix(calibration.labels, class_mix, np.random.default_rng(rng or 0))
            calibration, level = calibration.take(drawn), level * (1 - OVERDRAW)

        everything = np.arange(n_classes)
        families = list(everything[:, None]) if guarantee.per_class else [everything]
        floor = _floor(held_out, guarantee.risk)
        trials = [_ranked(calibration, classes, floor) for classes in families]
        levels = _share_level([len(wrong) for _, wrong in trials], guarantee.risk, level)
        thresholds = np.empty(n_classes)
        for classes, (leads, wrong), own_level in zip(families, trials, levels, strict=True):
            # A class that was added later has no held-out scores, so the others stand in for it.
            like = classes if np.isin(held_out.labels, classes).any() else everything
            needed = plan_boundary(_ranked(held_out, like, floor)[1], len(wrong), guarantee.risk, own_level)
            thresholds[classes] = max(lowest_threshold(leads, wrong, needed), floor)

        eligible = margins(calibration.scores, calibration.novel) > -np.inf
        tested = np.bincount(calibration.scores.argmax(axis=1)[eligible], minlength=n_classes)
        if len(calibration) or class_mix is not None:
            supported = min(
                _supported_risk(*_ranked(calibration, own), level / len(families)) for own in families
            )
        else:  # what the largest calibration part could have done
            supported = 1 - level ** (1 / max(math.floor(len(held_out) * LARGEST_SHARE), 1))
        return cls(guarantee, thresholds, allowances, class_mix, scarcest, tested, supported)

    def apply(self, scores: Floats, novel: Bools) -> Bools:
        """Which of the labels `scores.argmax(axis=1)` are certified."""
        return margins(scores, novel) > self.thresholds[scores.argmax(axis=1)]

    def sets(self, scores: Floats) -> Bools:
        """(samples, classes): the classes that cannot be ruled out, always with the best one."""
        return shortfalls(scores) <= self.allowances + rounding(self.allowances)

    def statement(self, class_names: Sequence[Any] | None = None) -> str:
        """The guarantee in one sentence, with the class mix if it assumes one."""
        if self.class_mix is None:
            return f"{self.guarantee.statement()}."
        if np.ptp(self.class_mix) < 1e-12:
            return (
                f"{self.guarantee.statement()} in which all {len(self.class_mix)} classes are equally common."
            )
        named = zip(class_names or range(len(self.class_mix)), self.class_mix, strict=True)
        shares = ", ".join(f"{name}: {100 * share:.3g}%" for name, share in named)
        return f"{self.guarantee.statement()} with this class mix: {shares}."

    def shortfall(self, class_names: Sequence[Any]) -> str | None:
        """Why nothing can be certified, or nothing of some classes under a guarantee for each."""
        failed = self.thresholds == np.inf
        if not failed.any():
            return None
        guarantee = self.guarantee
        asked = f"at risk {guarantee.risk:g} with confidence {guarantee.confidence:g}"
        least = guarantee.least_to_certify()
        if not failed.all():
            names = [
                f"{class_names[label]} ({self.tested[label]})" for label in np.flatnonzero(failed).tolist()
            ]
            listed = ", ".join(names[:8]) + (f" and {len(names) - 8} more" if len(names) > 8 else "")
            return (
                f"Some classes cannot be certified {asked}. Each needs at least {least} calibration samples "
                f"predicted as that class, and more if some are wrong or many classes are tested. "
                f"The classes, with what they have: {listed}."
            )
        tested = int(self.tested.max() if guarantee.per_class else self.tested.sum())
        each = " of a class" if guarantee.per_class else ""
        need = (
            f"at least {least} calibration samples{each}, all predicted correctly, so at least "
            f"{math.ceil(least / LARGEST_SHARE)} training samples (or groups){each}"
        )
        if tested < least:
            cause = (
                f"Too little data to certify {asked}: that takes {need}. There are {tested} to calibrate on."
            )
        else:
            cause = (
                f"Nothing could be certified {asked}: too few predictions were both confident and right, "
                f"among {tested} calibration samples{each}. It takes {need}, and more for each error."
            )
        if self.scarcest is not None:
            cause = (
                f"The certificate is withdrawn after the change of classes. {cause} In the assumed class mix, "
                f"the samples of {class_names[self.scarcest]} run out first; fitting again on all classes avoids that."
            )
        supported = math.ceil(100 * max(self.supported_risk, 1.1 * guarantee.risk)) / 100
        hope = f"a risk of about {supported:g} at best" if supported < 1 else "no useful risk"
        return f"{cause} This data could support {hope}. Prediction sets remain valid."


def _floor(held_out: Evidence, risk: float) -> float:
    """The margin below which a prediction is too near a toss-up to certify, even if the average could bear it.

    It rests on the fit part and is applied before the test, so the test stays exact.
    """
    doubt = min(max(TOSS_UP, 1.5 * risk), 0.5)
    return fit_temperature(held_out.scores, held_out.labels) * math.log(1 / doubt - 1)


def _ranked(evidence: Evidence, classes: Ints, floor: float = 0) -> tuple[Floats, Bools]:
    """The samples that could be certified as one of `classes`, surest first: margins, and which are wrong."""
    chosen = evidence.take(np.isin(evidence.scores.argmax(axis=1), classes))
    leads = margins(chosen.scores, chosen.novel)
    order = np.argsort(-leads, kind="stable")[: np.count_nonzero(leads > floor)]
    return leads[order], chosen.wrong()[order]


def _share_level(sizes: list[int], risk: float, level: float) -> Floats:
    """Equal levels for as many of the largest tests as can then still pass, and 0 for the others.

    Given their sizes the tests are independent, so Šidák's correction is exact.
    """
    largest = np.argsort(np.negative(sizes), kind="stable")
    shared = 1 - (1 - level) ** (1 / np.arange(1, len(sizes) + 1))
    count = np.count_nonzero((1 - risk) ** np.take(sizes, largest) <= shared)
    levels = np.zeros(len(sizes))
    levels[largest[:count]] = shared[count - 1]
    return levels


def _supported_risk(leads: Floats, wrong: Bools, level: float) -> float:
    """The best Clopper-Pearson bound of any threshold. Being the best of many, it is only a hint."""
    from scipy.special import betaincinv

    _, above, errors = cuts(leads, wrong)
    last = (np.diff(errors, append=len(wrong) + 1) > 0) & (errors < above)
    return float(betaincinv(errors[last] + 1, (above - errors)[last], 1 - level).min(initial=1))
