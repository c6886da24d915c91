import re
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[2] / "docs" / "objects.md"
EXAMPLES = [
    code for code in re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.S) if "torch" not in code
]


@pytest.mark.filterwarnings("ignore::palace_core.PalaceWarning")
@pytest.mark.parametrize("code", EXAMPLES, ids=range(len(EXAMPLES)))
def test_the_examples_give_results(code):
    statements, _, last = code.strip().rpartition("\n")
    names = {}
    exec(statements, names)
    assert len(eval(last, names)) > 0
