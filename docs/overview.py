"""Draws overview.png from generated data: `python docs/overview.py`."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from palace_core import evaluate, load_dataset
from palace_core.report.results import draw_certified
from palace_core.report.samples import painter
from palace_core.report.topology import draw_landmarks

data = load_dataset("orbit5k:size=3000")
evaluation = evaluate(data, test_size=0.25, risk=0.02, baseline=False)
model, samples = evaluation.model, data.samples[:200].load()
loops = next(block for block in model.representation.blocks if block.part == "H1")

figure = Figure((11, 3.3), layout="constrained")
left, middle, right = figure.subfigures(1, 3, width_ratios=[1, 1.1, 1.6])
left.suptitle("Point clouds of different classes")
for axes, row in zip(left.subplots(2, 2).flat, np.unique(data.labels, return_index=True)[1][1:], strict=True):
    painter("clouds", data.samples[row])(axes, data.samples[row])
    axes.set(aspect="equal", xticks=[], yticks=[])
    axes.spines[:].set_color("#dde2e7")
middle.suptitle("Their loops, under landmarks")
draw_landmarks(middle.subplots(), loops.bars(model.extract(samples).diagrams).values, loops.landmarks())
right.suptitle("Which predictions to trust")
axes = right.subplots()
draw_certified(axes, evaluation)
axes.legend(loc="upper left")

path = Path(__file__).with_suffix(".png")
figure.savefig(path, dpi=130)
Image.open(path).convert("RGB").quantize(96).save(path, optimize=True)
