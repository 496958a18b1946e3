"""The files that CMake packages. Run this file to bring each module's lists up to date."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MODULES = tuple(re.findall(r"add_subdirectory\((\w+)\)", (ROOT / "CMakeLists.txt").read_text(encoding="utf-8")))

_LIST = re.compile(r"set\((MODULE_PYTHON_\w+)\n([^)]*)\)")


def packaged_files(module):
    """All in its folder but hidden files, bytecode, CMake's own file and the icon's source."""
    paths = (path.relative_to(ROOT / module) for path in (ROOT / module).rglob("*") if path.is_file())
    return sorted(
        path.as_posix()
        for path in paths
        if not any(part.startswith(".") or part == "__pycache__" for part in path.parts)
        and path.name not in ("CMakeLists.txt", f"{module}.svg")
    )


def lists_on_disk(module):
    files = packaged_files(module)
    return {
        "MODULE_PYTHON_SCRIPTS": [name for name in files if name.endswith(".py")],
        "MODULE_PYTHON_RESOURCES": [name for name in files if not name.endswith(".py")],
    }


def lists_in_cmake(module):
    text = (ROOT / module / "CMakeLists.txt").read_text(encoding="utf-8")
    return {name: files.split() for name, files in _LIST.findall(text)}


def update(module):
    path, lists = ROOT / module / "CMakeLists.txt", lists_on_disk(module)
    text = _LIST.sub(lambda old: "\n  ".join([f"set({old[1]}", *lists[old[1]], ")"]), path.read_text(encoding="utf-8"))
    path.write_text(text, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    for module in MODULES:
        update(module)
