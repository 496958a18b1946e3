"""The examples of this manual and of the released one run, and its links lead somewhere."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

from breastcad.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def examples(text):
    return re.findall(r"^```(python|console)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


RELEASED = (ROOT / "Testing" / "release" / "examples.md").read_text(encoding="utf-8").split("\n## ")[1:]
TEXTS = {page.name: page.read_text(encoding="utf-8") for page in PAGES}
TEXTS |= {f"released {text.split()[0]}": text for text in RELEASED}


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [page for page, text in TEXTS.items() if examples(text)])
def test_examples_run(page, demo, tmp_path, monkeypatch):
    shutil.copytree(demo, tmp_path / "demo")
    monkeypatch.chdir(tmp_path)
    variables = {"__name__": "__main__"}
    for language, code in examples(TEXTS[page]):
        if language == "python":
            exec(code, variables)
        for command in re.findall(r"^\$ breastcad (.*)", code.replace("\\\n", " "), re.MULTILINE):
            assert main(shlex.split(command)) == 0, command


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_the_features_page_matches_the_declarations():
    script = runpy.run_path(str(ROOT / "docs" / "write_features.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["page"](), "run python docs/write_features.py"
