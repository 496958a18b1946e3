import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_troubleshooting_page_quotes_messages_that_exist():
    sources = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("BreastCADCommon/**/*.py"))
    texts = re.sub(r'"\s+f?"', "", sources)  # A long message is written in pieces.
    page = (ROOT / "docs" / "how-to" / "troubleshooting.md").read_text(encoding="utf-8")
    quoted = re.findall("`(.*?)`", "".join(re.findall(r"^\| (`.*?`) \|", page, re.MULTILINE)))
    assert quoted
    assert [words for words in quoted if words not in texts] == []
