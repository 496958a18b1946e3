"""Scoring and ranking the findings of one image."""

from collections.abc import Iterable
from dataclasses import replace

from breastcad.findings import Analysis, Finding
from breastcad.model import AnyModel, UnscorableError


def score_analysis(analysis: Analysis, model: AnyModel) -> Analysis:
    """Score every finding, and put the most suspicious first."""
    return in_rank_order(with_scores(analysis, model))


def with_scores(analysis: Analysis, model: AnyModel) -> Analysis:
    """The findings keep the order in which they were asked for."""
    findings = (score_finding(finding, model, analysis.study.view) for finding in analysis.findings)
    return replace(analysis, findings=tuple(findings))


def in_rank_order(analysis: Analysis) -> Analysis:
    return replace(analysis, findings=ranked(analysis.findings))


def score_finding(finding: Finding, model: AnyModel, view: str | None = None) -> Finding:
    """The measured finding with its score, or with the reason why it has none."""
    if finding.problem or not finding.features:
        return finding
    try:
        return replace(finding, score=model.score(finding.features, view, finding.variants, finding.confidence))
    except UnscorableError as error:
        return replace(finding, score=None, problem=str(error))


def ranked(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    return tuple(sorted(findings, key=priority, reverse=True))


def priority(finding: Finding) -> float:
    """Confidence times score. One that was measured but has no score, as non-mass enhancement, counts as even odds."""
    if finding.score:
        return finding.confidence * finding.score.value
    return finding.confidence / 2 if finding.features else -1
