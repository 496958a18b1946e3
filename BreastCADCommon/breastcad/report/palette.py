"""Segment names and every colour that has a meaning, so that files, reports and panels agree."""

import numpy as np

from breastcad.findings import Finding

Colour = tuple[int, int, int]

SUSPICIOUS: Colour = (240, 68, 56)
NOT_SUSPICIOUS: Colour = (62, 156, 232)
UNSCORED: Colour = (214, 178, 60)
BREAST: Colour = (222, 184, 160)
SPICULE: Colour = (255, 105, 230)
MARGIN_RAMP: tuple[Colour, ...] = ((255, 128, 0), (250, 240, 130), (0, 215, 255))
"""From a blurred margin to a sharp one."""

BREAST_NAME = "Breast"


def segment_name(finding: Finding, rank: int) -> str:
    return finding.lesion or f"Finding {rank}"


def segment_colour(finding: Finding) -> Colour:
    if finding.score is None:
        return UNSCORED
    return SUSPICIOUS if finding.score.suspicious else NOT_SUSPICIOUS


def margin_colour(sharpness: float) -> Colour:
    """The colour of a margin stroke whose strength, from 0 to 1, is `sharpness`."""
    stops = np.linspace(0, 1, len(MARGIN_RAMP))
    red, green, blue = (round(np.interp(sharpness, stops, channel)) for channel in zip(*MARGIN_RAMP, strict=True))
    return red, green, blue


def to_hex(colour: Colour) -> str:
    return "#" + bytes(colour).hex()
