"""A model's card."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Card:
    """What a reader should know before trusting a model."""

    name: str
    data: str
    """What it was trained on, as a phrase: "scanned film from CBIS-DDSM"."""
    terms: str = ""
    simulated: bool = False
    patients: int = 0
    findings: int = 0
    malignant: int = 0
    validation: str = ""
    """How `figures` were measured."""
    figures: dict[str, float] = field(default_factory=dict)
    breastcad_version: str = ""
    networks: dict[str, str] = field(default_factory=dict)
    """By role, what each of its networks does and was trained on, with its credit."""

    @property
    def score_name(self) -> str:
        return "shape score (simulated training)" if self.simulated else "score"
