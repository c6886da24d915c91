"""The default recipe's accuracy, through `palace run`, as Markdown tables.

python -m benchmarks.accuracy [TABLE ...]
"""

import json
import os
import subprocess
import sys
import tempfile

import click
import numpy as np

from benchmarks.__main__ import line
from palace_plugins.experiments.graphs import NINE
from palace_plugins.presets import default

WITH_ATTRIBUTES = ("COX2", "DHFR", "PROTEINS", "ENZYMES")
OTHERS = ("ENZYMES", "tu:DD", "tu:REDDIT-BINARY", "orbit5k", "mpeg7 --normalize", "dales")


def run(dataset, options, cache=None):
    """The command's JSON, with its peak memory. The cache of diagrams is empty unless one is given."""
    command = [
        sys.executable,
        "-m",
        "palace_core.cli",
        "run",
        "--json",
        "--dataset",
        *dataset.split(),
        *options,
    ]
    with tempfile.TemporaryDirectory() as home:
        variables = os.environ | {"PALACE_HOME": cache or home}
        with subprocess.Popen(
            command, env=variables, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as process:
            printed = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise click.ClickException(f"{' '.join(command)} failed")
    return json.loads(printed) | {"gigabytes": usage.ru_maxrss / 2**20}


def percent(share):
    return "-" if share is None else f"{100 * share:.1f}"


def heading(*titles):
    print(f"\n{line(titles)}\n{line(['---'] * len(titles))}")


def results():
    heading(
        "Data",
        "Accuracy",
        "Geometry",
        "Majority",
        "Certified",
        "Their error",
        "Sets' coverage",
        "10 folds",
        "Memory",
    )
    accuracies = {}
    for name in (*NINE, *OTHERS):
        found = run(name, ["--repeats", "3"])
        accuracies[name], certificate = found["accuracy"], found["certificate"]
        shares = (*reversed(found["baselines"].values()), certificate["coverage"], certificate["error"])
        seconds = found["seconds"]["total"] - 2 / 3 * found["seconds"]["folds"]
        accuracy = f"{percent(found['accuracy'])} ± {percent(found['accuracy_std'])}"
        costs = f"{seconds:.0f} s", f"{found['gigabytes']:.1f} GB"
        print(line([name, accuracy, *map(percent, (*shares, found["sets"]["coverage"])), *costs]), flush=True)
    print(line(["Mean of the nine", f"{100 * np.mean([accuracies[name] for name in NINE]):.2f}"]))


def without():
    heading("Data", "No channel", "No attributes")
    accuracies = {}
    for name in (*NINE, "ENZYMES"):
        accuracies[name] = run(name, ["--repeats", "3", "--channel", "none"])["accuracy"]
        plain = (
            run(name, ["--repeats", "3", "--no-attributes"])["accuracy"] if name in WITH_ATTRIBUTES else None
        )
        print(line([name, percent(accuracies[name]), percent(plain)]), flush=True)
    print(line(["Mean of the nine", f"{100 * np.mean([accuracies[name] for name in NINE]):.2f}"]))


def filtrations(specs):
    return [word for spec in specs for word in ("--filtration", spec)]


def ablation():
    """Five folds on another seed than the results', without a calibration part."""
    stages = {
        "No learnt weights": ["--weighting", "balanced:learn=false"],
        "No scaling": ["--weighting", "none"],
        "Gaussian kernel": ["--kernel", "gaussian"],
        "`fps` landmarks": ["--strategy", "fps:k=48"],
    }
    clouds = {
        "The default": [],
        "No sweeps": filtrations(s for s in default.LOW_DIMENSIONS if "sweep" not in s),
    }
    clouds["Sweeps only"] = filtrations(s for s in default.LOW_DIMENSIONS if "sweep" in s)
    clouds["`alpha` alone"] = filtrations(["alpha"])
    clouds["`alpha` alone, by landmarks"] = [*filtrations(["alpha"]), "--vectorizer", "landmarks:bars=1000"]
    graphs = {
        "The default": [],
        "No channel": ["--channel", "none"],
        "Channel only": ["--filtration", "none"],
    }
    structural = filtrations(map(default.by_kind, default.STRUCTURE))
    graphs["Structural filtrations and channel only"] = [*structural, "--channel", "wl"]
    for names, variants in [
        (("orbit5k:seed=1,size=1500", "mpeg7 --normalize", "dales"), clouds),
        (("PTC_MR", "DHFR", "PROTEINS", "IMDB-BINARY", "ENZYMES"), graphs),
    ]:
        heading("Recipe", *names)
        with tempfile.TemporaryDirectory() as cache:
            for title, options in (variants | stages).items():
                common = ["--folds", "5", "--seed", "100", "--risk", "none"]
                print(
                    line([title, *(percent(run(n, common + options, cache)["accuracy"]) for n in names)]),
                    flush=True,
                )


TABLES = {"results": results, "without": without, "ablation": ablation}


@click.command(help=__doc__)
@click.argument("tables", nargs=-1, type=click.Choice(list(TABLES)))
def main(tables):
    for table in tables or TABLES:
        TABLES[table]()


if __name__ == "__main__":
    main()
