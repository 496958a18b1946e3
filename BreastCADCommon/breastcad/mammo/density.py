"""Breast density in the four BI-RADS categories."""

from bisect import bisect

_CUTS = (1.68, 2.34, 3.01)
"""A regression shrinks towards the middle, so these lie nearer to it than 1.5 and 3.5."""


def density_category(estimate: float) -> str:
    """From the detector's estimate for a view, or its mean over the views of a breast."""
    return "abcd"[bisect(_CUTS, estimate)]
