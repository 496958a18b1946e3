"""The Python packages that the extension needs, and how to add them to Slicer without changing what it has."""

import re
from collections.abc import Sequence
from importlib import metadata

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

REQUIREMENTS = (
    "filelock>=3.15",
    "highdicom>=0.27",
    "imbalanced-learn>=0.14.2",
    "jinja2>=3.1",
    "matplotlib>=3.9",
    "msgspec>=0.19",
    "numpy>=2.4",
    "onnxruntime>=1.23.2",
    "openpyxl>=3.1",
    "pillow>=12",
    "pydicom>=3.0",
    "scikit-image>=0.26",
    "scikit-learn>=1.8",
    "scipy>=1.17",
    "simpleitk>=2.5",
    "threadpoolctl>=3.5",
    "tifffile>=2024.8",
    "tqdm>=4.66",
)

LONGEST_CAUSE = 300
BUNDLED_WITH_SLICER = frozenset({"highdicom", "numpy", "pillow", "pydicom", "scipy", "simpleitk"})


def missing_requirements() -> list[Requirement]:
    """Those that are absent or too old. Nothing is imported to find out."""
    return [requirement for requirement in map(Requirement, REQUIREMENTS) if not _is_met(requirement)]


def installed_versions() -> dict[str, str]:
    # Reversed, so that the copy that Python would import wins over one later on the path.
    found = reversed(list(metadata.distributions()))
    return {canonicalize_name(package.name): package.version for package in found if package.name}


def constraints(installed: dict[str, str], wanted: list[Requirement]) -> str:
    """A pip constraints file that holds every installed package where it is, but for outdated ones of our own."""
    free = {canonicalize_name(requirement.name) for requirement in wanted} - BUNDLED_WITH_SLICER
    return "".join(f"{name}=={version}\n" for name, version in sorted(installed.items()) if name not in free)


def failure_cause(log: Sequence[str]) -> str:
    """Why pip failed, from its output. Offline, its errors would only say that it found no such package."""
    text = "\n".join(log)
    if "CERTIFICATE_VERIFY_FAILED" in text:
        return "pip does not trust the server's certificate, as happens behind some proxies."
    if re.search(r"NewConnectionError|NameResolutionError|ProxyError|(Connect|Read)TimeoutError", text):
        return "pip could not reach the package index; check the internet connection and any proxy."
    said = re.findall(r"^(?:ERROR|error): (.+)", text, re.MULTILINE) or text.strip().splitlines()[-1:]
    return f"pip says: {said[0].strip()[:LONGEST_CAUSE]}" if said else "pip ended without saying why."


def _is_met(requirement: Requirement) -> bool:
    try:
        return requirement.specifier.contains(metadata.version(requirement.name), prereleases=True)
    except metadata.PackageNotFoundError:
        return False
