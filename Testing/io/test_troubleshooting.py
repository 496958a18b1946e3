import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_troubleshooting_page_quotes_messages_that_exist():
    nodes = (node for path in ROOT.glob("BreastCADCommon/**/*.py") for node in ast.walk(ast.parse(path.read_bytes())))
    texts = "\n".join(node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str))
    page = (ROOT / "docs" / "how-to" / "troubleshooting.md").read_text(encoding="utf-8")
    quoted = re.findall("`(.*?)`", "".join(re.findall(r"^\| (`.*?`) \|", page, re.MULTILINE)))
    assert quoted
    assert [words for words in quoted if words not in texts] == []
