"""From studies to scored, linked and ranked findings."""

from breastcad.scoring.findings import priority, ranked, score_analysis, score_finding
from breastcad.scoring.result import (
    FUSIONS,
    Fusion,
    Reading,
    Result,
    analyse,
    analyse_views,
    analyse_visits,
    fuse,
    model_summary,
)

__all__ = [
    "FUSIONS",
    "Fusion",
    "Reading",
    "Result",
    "analyse",
    "analyse_views",
    "analyse_visits",
    "fuse",
    "model_summary",
    "priority",
    "ranked",
    "score_analysis",
    "score_finding",
]
