"""docs/plugin-tutorial.md, followed to the letter from an empty folder."""

import re
from itertools import pairwise


def test_the_tutorial(environment, source, data_folder, tmp_path):
    """A Python block is the file that its first line names. A text block is what the block before prints."""
    page = (source / "docs/plugin-tutorial.md").read_text()
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    printed = ""
    for (language, code), (following, shown) in pairwise([*blocks, ("", "")]):
        if language == "python":
            (tmp_path / code.partition("\n")[0].removeprefix("# ")).write_text(code)
        elif language == "sh":
            done = environment.run(
                "sh", "-ec", code, cwd=tmp_path, check=False, PALACE_DATA=data_folder.resolve()
            )
            output = done.stdout + done.stderr
            assert bool(done.returncode) == (following == "text" and "failed:" in shown), output
            if following == "text":
                assert " ".join(shown.split()) in " ".join(output.split())
            printed += output
        elif language == "toml":
            assert code in (tmp_path / "neighbour-degree/pyproject.toml").read_text()
    assert "2 passed" in printed
    assert "accuracy" in printed.lower()
