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
RELEASED_PAGES = (ROOT / "Testing" / "release" / "examples.md").read_text(encoding="utf-8").split("\n## ")[1:]
RELEASED = {text.split()[0]: text for text in RELEASED_PAGES}
TODAYS = {page.stem: page.read_text(encoding="utf-8") for page in PAGES}


def examples(text):
    """Each block of Python, and each command's arguments."""
    for language, code in re.findall(r"^```(python|console)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        commands = re.findall(r"^\$ breastcad (.*)", code.replace("\\\n", " "), re.MULTILINE)
        yield from [code] if language == "python" else (tuple(shlex.split(command)) for command in commands)


def run_examples(text, folder, written):
    """An example whose files are among those `written` already gives a copy of them."""
    variables = {"__name__": "__main__"}
    for example in examples(text):
        before = set(folder.iterdir())
        if written.get(example):
            for path in written[example]:
                (shutil.copytree if path.is_dir() else shutil.copy)(path, folder / path.name)
        elif isinstance(example, str):
            exec(example, variables)
        else:
            assert main(example) == 0, example
        written[example] = set(folder.iterdir()) - before


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.xdist_group("phantoms")
@pytest.mark.usefixtures("commands_in_this_process")
@pytest.mark.parametrize("name", sorted({*RELEASED, *(name for name, text in TODAYS.items() if any(examples(text)))}))
def test_a_pages_examples_run_and_so_do_those_that_it_was_released_with(name, demo, tmp_path, monkeypatch):
    written = {}
    for folder, pages in ((tmp_path / "today", TODAYS), (tmp_path / "released", RELEASED)):
        shutil.copytree(demo, folder / "demo")
        monkeypatch.chdir(folder)
        run_examples(pages.get(name, ""), folder, written)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_the_features_page_matches_the_declarations():
    script = runpy.run_path(str(ROOT / "docs" / "write_features.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["page"](), "run python docs/write_features.py"
