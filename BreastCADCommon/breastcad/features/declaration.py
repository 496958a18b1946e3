"""How a measured quantity is declared. Panels, reports, models and the manual all read these declarations."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Feature:
    name: str
    """Its key in results and its column in tables, with its unit: `area_mm2`."""
    title: str
    group: str
    """What a radiologist would call it: "spiculation", "margin", "shape", "size", ..."""
    unit: str
    meaning: str
    """One plain sentence, with the formula where there is one."""
    version: int = 1
    """Of its newest definition. The earlier ones stay beside it, and `Method.version` says which to measure."""
    guarded: bool = True
    """Whether a value far outside a model's training range rules out a score. That of a shape does not, since automatic
    outlines are smooth and a reader's correction may be any shape."""
    reported: bool = False
    """Whether a report lists it among the measurements, even if the model does not use it."""
    dictated: bool = False
    """Whether a report leads with it, after the lesion's place and size."""
    remainder: bool = False
    """Whether it holds all that a network sees beyond the other features, so that a score with it ignores nothing."""
