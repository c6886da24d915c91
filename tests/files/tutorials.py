"""Following a tutorial as its reader would."""

import re
import shlex
from pathlib import Path

from click.testing import CliRunner

from palace_core.cli import main

DOCS = Path(__file__).parents[2] / "docs"


def follow(page, *sections):
    """Run the `python` and `sh` blocks under these headings, or all, in the current folder."""
    parts = dict(part.split("\n", 1) for part in (DOCS / page).read_text(encoding="utf-8").split("\n## "))
    text = "".join(parts[section] for section in sections or parts)
    for language, block in re.findall(r"^```(python|sh)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if language == "python":
            exec(compile(block, page, "exec"), {})
            continue
        for program, *words in map(shlex.split, block.splitlines()):
            assert program == "palace"
            result = CliRunner().invoke(main, words, catch_exceptions=False)
            assert result.exit_code == 0, result.output
