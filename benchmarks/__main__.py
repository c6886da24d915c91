"""Run the benchmarks, each in a fresh process with an empty cache, and print a Markdown table."""

import json
import os
import pkgutil
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import click

from benchmarks.harness import CASES, measure

COLUMNS = ("Work", "Cores", "PALACE", "Peers, fastest first", "Ratio", "Growth at 10×", "Peak memory")
CORE_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "LOKY_MAX_CPU_COUNT")


def line(cells):
    return f"| {' | '.join(map(str, cells))} |"


def timing(seconds, accuracy):
    text = f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{float(f'{seconds:.3g}'):g} s"
    return text if accuracy is None else f"{text} ({accuracy:.1%})"


def formatted(row):
    peers = sorted(row["peers"].items(), key=lambda item: item[1][0])
    return line(
        [
            row["name"],
            row["cores"],
            timing(row["seconds"], row["accuracy"]),
            "<br>".join(f"{name}: {timing(*theirs)}" for name, theirs in peers),
            "<br>".join(f"{seconds / row['seconds']:.1f}×" for _, (seconds, _) in peers),
            "" if row["growth"] is None else f"{row['growth']:.1f}×",
            "" if row["megabytes"] is None else f"{row['megabytes']:.0f} MB",
        ]
    )


def measured_apart(name, scale):
    """The case's row, or None if it failed. Processes that it starts are held to its cores too."""
    with tempfile.TemporaryDirectory() as home:
        variables = os.environ | dict.fromkeys(CORE_LIMITS, str(CASES[name].cores)) | {"PALACE_HOME": home}
        variables.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
        command = [sys.executable, "-m", "benchmarks", "--worker", name, "--scale", str(scale)]
        done = subprocess.run(command, env=variables, stdout=subprocess.PIPE)
    return None if done.returncode else json.loads(done.stdout.splitlines()[-1])


@click.command(help="Time the benchmarks whose names hold one of WORDS, or all of them.")
@click.argument("words", nargs=-1)
@click.option("--slow/--no-slow", default=True, help="Include those that take minutes.")
@click.option("--scale", default=1.0, help="Multiply every size by this, for a quick trial.")
@click.option("--list", "listing", is_flag=True, help="Only name them.")
@click.option("--worker", hidden=True)
def main(words, slow, scale, listing, worker):
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        if module.name.startswith("time_"):
            import_module(f"benchmarks.{module.name}")
    if worker:
        click.echo(json.dumps(measure(CASES[worker], scale)))
        return
    wanted = [word.lower() for word in words or [""]]
    names = [n for n, c in CASES.items() if (slow or not c.slow) and any(w in n.lower() for w in wanted)]
    if not names:
        raise click.UsageError("no benchmark has such a name; see --list")
    if listing:
        click.echo("\n".join(names))
        return
    click.echo(f"{line(COLUMNS)}\n{line(['---'] * len(COLUMNS))}")
    failed = False
    for name in names:
        row = measured_apart(name, scale)
        failed |= row is None
        title = name if scale == 1 else f"{name}, at {scale:g} of the size"
        click.echo(formatted(row | {"name": title}) if row else line([title, "failed"]))
    sys.exit(failed)


if __name__ == "__main__":
    main()
