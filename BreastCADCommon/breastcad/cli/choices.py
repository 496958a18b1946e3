"""The model, method and recipe that the options ask for."""

import math
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

import msgspec

from breastcad.errors import InputError
from breastcad.model import Model
from breastcad.model_file import load_model
from breastcad.pipeline.method import Method, S
from breastcad.pipeline.modality import AnyModality, Modality

RECIPE_OPTIONS = ("selection", "classifier", "hidden_units", "oversample", "penalty")


def chosen_model(modality: Modality[S], options: Namespace) -> Model[S]:
    model = load_model(modality, options.model, options.method)
    method = _with_settings(model.method, options.set)
    modality.require_measured(method)
    return replace(model, method=method)


def chosen_method(modality: Modality[S], options: Namespace) -> Method[S]:
    method = _with_settings(modality.method(options.method), options.set)
    features = _features(modality, options.features) if options.features else method.recipe.features
    features = tuple(dict.fromkeys((*features, *_features(modality, options.add_features or ()))))
    changes = {name: getattr(options, name) for name in RECIPE_OPTIONS if getattr(options, name) is not None}
    recipe = replace(
        method.recipe, features=features, fallback=() if options.features else method.recipe.fallback, **changes
    )
    summary = method.summary if recipe == method.recipe else f'A variant of "{method.name}": see its recipe.'
    method = replace(method, summary=summary, recipe=replace(recipe, seed=options.seed))
    modality.require_measured(method)
    return method


def changes_recipe(options: Namespace) -> bool:
    return any(getattr(options, name) is not None for name in (*RECIPE_OPTIONS, "features", "add_features"))


def _features(modality: AnyModality, wanted: Sequence[str]) -> tuple[str, ...]:
    chosen: list[str] = []
    for name in wanted:
        matches = [feature.name for feature in modality.features if name in (feature.name, feature.group)]
        if not matches:
            groups = ", ".join(dict.fromkeys(feature.group for feature in modality.features))
            raise InputError(f'{modality.title} has no feature or group "{name}"; its groups are {groups}.')
        chosen += matches
    return tuple(chosen)


def _with_settings(method: Method[S], assignments: Sequence[str]) -> Method[S]:
    settings: Any = method.settings
    types = {field.name: field.type for field in fields(settings)}
    for assignment in assignments:
        name, _, text = assignment.partition("=")
        if name not in types:
            raise InputError(f'There is no setting "{name}"; choose from {", ".join(types)}.')
        try:
            value = msgspec.convert(text, types[name], strict=False)
        except msgspec.ValidationError as error:
            raise InputError(f'The setting {name} cannot be "{text}" ({error}).') from None
        if isinstance(value, float) and not math.isfinite(value):
            raise InputError(f'The setting {name} cannot be "{text}"; give a finite number.')
        settings = replace(settings, **{name: value})
    return replace(method, settings=settings)
