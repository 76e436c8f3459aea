import re
from pathlib import Path


def test_the_examples_in_the_manual_run(capsys):
    page = (Path(__file__).parents[2] / "docs/python.md").read_text()
    examples = re.findall(r"^```python\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    assert len(examples) >= 5 and len(examples[0].splitlines()) == 10
    exec("".join(examples), {})
    assert capsys.readouterr().out.startswith("[ 0.  3. 12. 27.] ")
