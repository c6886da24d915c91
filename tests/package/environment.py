"""A virtual environment, used as a user without root's privileges would use it."""

import json
import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

PACKAGES = ("palace_core", "palace_plugins", "palace_registry")
INSTALLED_AT = 1_700_000_000
# Root ignores permissions, unless it gives up this capability.
UNPRIVILEGED = (
    ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if not os.getuid() else []
)
MANY_COMMANDS = """
import json, sys
from click.testing import CliRunner
from palace_core.cli import main

outcomes = [CliRunner().invoke(main, words, catch_exceptions=False) for words in json.loads(sys.argv[1])]
print(json.dumps([[outcome.exit_code, outcome.stdout, outcome.output] for outcome in outcomes]))
"""


def call(*words, check=True, **options):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, timeout=900, **options)
    assert not (check and done.returncode), f"{words}\n{done.stdout}\n{done.stderr}"
    return done


class Environment:
    def __init__(self, folder):
        self.folder = folder
        venv.create(folder / "venv", symlinks=True)
        paths = sysconfig.get_paths("venv", vars={"base": folder / "venv", "platbase": folder / "venv"})
        self.site, self.python = Path(paths["purelib"]), Path(paths["scripts"], "python")
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("PYTHON", "NUMBA", "PYTEST"))}
        self.variables = inherited | {
            "PATH": os.pathsep.join([paths["scripts"], os.environ["PATH"]]),
            "PALACE_HOME": str(folder / "home"),
            "XDG_CACHE_HOME": str(folder / "cache"),
            "PIP_NO_BUILD_ISOLATION": "false",  # pip reads this as "no isolation": hatchling is installed once
        }

    def install_palace(self, *arguments):
        """Install, then make the package's folders read-only."""
        self.set_writable(True)
        call(sys.executable, "-m", "pip", "--python", self.python, "install", "--no-compile", *arguments)
        for path in self.files():
            os.utime(path, (INSTALLED_AT, INSTALLED_AT))  # so that a second install finds its code compiled
        call(self.python, "-m", "compileall", "-q", *(self.site / package for package in PACKAGES))
        self.set_writable(False)

    def files(self):
        return [path for package in PACKAGES for path in (self.site / package).rglob("*") if path.is_file()]

    def set_writable(self, writable):
        for path in [*self.files(), *(d for package in PACKAGES for d in (self.site / package).glob("**/"))]:
            path.chmod(path.stat().st_mode & ~0o222 | 0o200 * writable)

    def run(self, *words, cwd=None, check=True, **variables):
        return call(
            *UNPRIVILEGED, *words, cwd=cwd or self.folder, check=check, env=self.variables | variables
        )

    def palace(self, *commands, cwd):
        """The standard output of each command. They share one process, which spares most of their time."""
        listed = json.dumps([list(map(str, words)) for words in commands])
        outcomes = json.loads(self.run("python", "-c", MANY_COMMANDS, listed, cwd=cwd).stdout)
        for words, (status, _, output) in zip(commands, outcomes, strict=True):
            assert status == 0, f"{words}\n{output}"
        return [stdout for _, stdout, _ in outcomes]
