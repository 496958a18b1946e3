from dataclasses import replace

from breastcad.pipeline.driver import measure_study


def measured(modality, study, request, settings=None, method=None):
    """The unscored analysis by one of the modality's methods, perhaps with other settings."""
    method = modality.method(method)
    return measure_study(modality, study, request, replace(method, settings=settings or method.settings))
