"""Bringing the content of an older model file up to today's format."""

from collections.abc import Callable
from typing import Any

Content = dict[str, Any]


def _from_format_1(content: Content) -> None:
    """Its features' group said which of them never rule out a score, and only their records held their versions."""
    features, method = content["features"], content["method"]
    versions = {name: record["version"] for name, record in features.items()}
    versions[method["settings"]["outliner"]] = content["outliner_version"]
    method["versions"] = {name: version for name, version in versions.items() if version != 1}
    for view in content["views"].values():
        classifier = view["classifier"]
        classifier["unguarded"] = [name for name in classifier["features"] if features[name]["group"] == "shape"]


_STEPS: tuple[Callable[[Content], None], ...] = (_from_format_1,)
FORMAT_VERSION = len(_STEPS) + 1


def migrated(content: Content) -> Content:
    for step in _STEPS[content["format_version"] - 1 :]:
        step(content)
    return content
