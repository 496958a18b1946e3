import re
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_no_two_classes_share_a_name():
    sources = [path.read_text(encoding="utf-8") for path in ROOT.glob("*CAD*/**/*.py")]
    names = Counter(name for source in sources for name in re.findall(r"^class (\w+)", source, re.MULTILINE))
    assert names["Finding"] == 1
    assert [name for name, count in names.items() if count > 1] == []
