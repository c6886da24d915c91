"""What can be promised about predictions: certified labels, prediction sets, and what is unlike the data."""

from palace_core.certificates.certificate import Certificate
from palace_core.certificates.evidence import ABSENT, Evidence
from palace_core.certificates.guarantee import Guarantee
from palace_core.certificates.novelty import Novelty, novelty_signals
from palace_core.certificates.sampling import split_calibration
from palace_core.certificates.temperature import fit_temperature, probabilities

__all__ = [
    "ABSENT",
    "Certificate",
    "Evidence",
    "Guarantee",
    "Novelty",
    "fit_temperature",
    "novelty_signals",
    "probabilities",
    "split_calibration",
]
