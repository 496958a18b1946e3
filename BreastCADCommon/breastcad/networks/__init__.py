"""The one way to run a network. Weights are ONNX files, known by their SHA-256, each with a card beside it."""

from breastcad.networks.manifest import NetworkCard, card, cards, write_card
from breastcad.networks.runtime import run

__all__ = ["NetworkCard", "card", "cards", "run", "write_card"]
