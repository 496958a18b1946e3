"""A trained model, its card, its training and the migration of its older files."""

from breastcad.model.card import Card
from breastcad.model.model import AnyModel, Model, UnscorableError

__all__ = ["AnyModel", "Card", "Model", "UnscorableError"]
