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

HEADER = "| Work | Cores | PALACE | Fastest peer | Ratio | Growth at 10× | Peak memory |\n|---|---|---|---|---|---|---|"


def timing(seconds, accuracy):
    text = f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"
    return text if accuracy is None else f"{text} ({accuracy:.1%})"


def formatted(row):
    peer = ratio = ""
    if row["peers"]:
        name, (seconds, accuracy) = min(row["peers"].items(), key=lambda item: item[1][0])
        peer, ratio = f"{name}: {timing(seconds, accuracy)}", f"{seconds / row['seconds']:.1f}×"
    growth = "" if row["growth"] is None else f"{row['growth']:.1f}×"
    ours = timing(row["seconds"], row["accuracy"])
    return f"| {row['name']} | {row['cores']} | {ours} | {peer} | {ratio} | {growth} | {row['megabytes']:.0f} MB |"


@click.command(help="Time the benchmarks whose names hold one of WORDS, or all of them.")
@click.argument("words", nargs=-1)
@click.option("--slow/--no-slow", default=True, help="Include those that take minutes.")
@click.option("--list", "listing", is_flag=True, help="Only name them.")
@click.option("--worker", hidden=True)
def main(words, slow, listing, worker):
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        if module.name.startswith("time_"):
            import_module(f"benchmarks.{module.name}")
    if worker:
        click.echo(json.dumps(measure(CASES[worker])))
        return
    names = [n for n, c in CASES.items() if (slow or not c.slow) and any(w in n for w in words or [""])]
    click.echo("\n".join(names) if listing else HEADER)
    failed = False
    for name in [] if listing else names:
        with tempfile.TemporaryDirectory() as home:
            command = [sys.executable, "-m", "benchmarks", "--worker", name]
            done = subprocess.run(command, env=os.environ | {"PALACE_HOME": home}, stdout=subprocess.PIPE)
        failed |= done.returncode != 0
        click.echo(
            f"| {name} | failed |" if done.returncode else formatted(json.loads(done.stdout.splitlines()[-1]))
        )
    sys.exit(failed)


if __name__ == "__main__":
    main()
