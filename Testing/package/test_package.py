"""What is shipped: CMake's lists, the catalog entry, the archive and the wheel."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest

from application.session import find_slicer
from breastcad import __version__
from package.file_lists import MODULES, ROOT, lists_in_cmake, lists_on_disk, packaged_files
from package.fresh_slicer import run_in_fresh_slicer

ENTRY = json.loads((ROOT / "Resources" / "BreastCAD.json").read_text(encoding="utf-8"))
CMAKE = (ROOT / "CMakeLists.txt").read_text(encoding="utf-8")
ALL_PASSED = {"BreastMRICAD": True, "CTLMCAD": True, "MammoCAD": True}


@pytest.fixture
def slicer_build():
    if not os.environ.get("SLICER_BUILD"):
        pytest.skip("needs a Slicer build tree: name its Slicer-build folder in SLICER_BUILD")
    return Path(os.environ["SLICER_BUILD"])


@pytest.fixture
def slicer_application():
    if find_slicer() is None or sys.version_info[:2] != (3, 12):
        pytest.skip("needs the Slicer application, and Python 3.12 to lend it packages")


@pytest.mark.parametrize("module", MODULES)
def test_cmake_lists_the_files_on_disk(module):
    assert lists_in_cmake(module) == lists_on_disk(module), "run python Testing/package/file_lists.py"


def test_no_file_takes_anothers_place_in_the_archive():
    files = [name.lower() for module in MODULES for name in packaged_files(module)]
    assert len(files) == len(set(files))
    assert sorted(name for name in files if "/" not in name) == sorted(f"{module.lower()}.py" for module in MODULES)


def test_the_catalogs_addresses_name_one_repository_and_its_files():
    assert "project(BreastCAD)" in CMAKE
    home = ENTRY["scm_url"].removesuffix(".git")
    assert f'set(EXTENSION_HOMEPAGE "{home}")' in CMAKE
    pictures = " ".join(re.findall(r'set\(EXTENSION_(?:ICONURL|SCREENSHOTURLS) "([^"]+)"\)', CMAKE)).split()
    assert len(pictures) >= 2
    for address in pictures:
        assert (ROOT / address.removeprefix(f"{home}/raw/{ENTRY['scm_revision']}/")).is_file(), address


def test_the_citation_has_this_version():
    assert f"\nversion: {__version__}\n" in (ROOT / "CITATION.cff").read_text(encoding="utf-8")


def test_the_catalog_entry_fits_slicers_schema(slicer_build):
    cache = (slicer_build / "CMakeCache.txt").read_text(encoding="utf-8")
    source = Path(re.search(r"^CMAKE_HOME_DIRECTORY:\w+=(.*)", cache, re.MULTILINE)[1])
    schema = source / "Schemas" / ENTRY["$schema"].rstrip("#").rpartition("/")[2]
    jsonschema.validate(ENTRY, json.loads(schema.read_bytes()))


@pytest.mark.xdist_group("slicer")
def test_the_archive_works_by_itself(slicer_build, slicer_application, tmp_path):
    cmake, build = os.environ.get("CMAKE", "cmake"), tmp_path / "build"
    subprocess.run([cmake, "-S", ROOT, "-B", build, "-Wno-dev", f"-DSlicer_DIR={slicer_build}"], check=True)
    subprocess.run([cmake, "--build", build, "--config", "Release", "--target", "package"], check=True)
    (archive,) = (*build.glob("*.tar.gz"), *build.glob("*.zip"))
    (tmp_path / "unpacked").mkdir()
    subprocess.run([cmake, "-E", "tar", "xf", archive], cwd=tmp_path / "unpacked", check=True)
    shutil.rmtree(build)

    (modules,) = (tmp_path / "unpacked").rglob("qt-scripted-modules")
    assert list((tmp_path / "unpacked").rglob("BreastCAD.s4ext"))
    assert [name for module in MODULES for name in packaged_files(module) if not (modules / name).exists()] == []
    seen = run_in_fresh_slicer(tmp_path, "examine_with_demo", module_folder=modules)
    assert (seen["passed"], seen["samples"]) == (ALL_PASSED, 4)
    assert Path(seen["core"]).is_relative_to(modules)


@pytest.mark.xdist_group("slicer")
def test_dropping_the_folder_on_slicer_loads_everything(slicer_application, tmp_path):
    seen = run_in_fresh_slicer(tmp_path, "drop", str(ROOT))
    assert (seen["passed"], seen["samples"]) == (ALL_PASSED, 4)
