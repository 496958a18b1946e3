import hashlib
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from breastcad import ctlm, networks
from breastcad.errors import InputError
from breastcad.modalities import MODALITY_NAMES, modality_named
from breastcad.model_file import load_model, save_model
from breastcad.networks import manifest

WATCHED_ANALYSIS = """
import os, sys

def watch(event, arguments):
    if event.startswith("socket.") and event != "socket.gethostname":
        os._exit(7)
    if event == "import" and arguments[0] == "onnxruntime" and os.environ.get("ORT_DISABLE_TELEMETRY") != "1":
        os._exit(8)

sys.addaudithook(watch)
from breastcad.cli import main

assert main(["ctlm", sys.argv[1], "--out", sys.argv[2]]) == 0
assert "onnxruntime" in sys.modules
"""


def test_every_card_names_its_weights_and_together_they_are_small():
    files = {sha256: path for sha256, (_, path) in networks.cards().items()}
    assert {hashlib.sha256(path.read_bytes()).hexdigest(): path for path in files.values()} == files
    assert sum(path.stat().st_size for path in files.values()) < 40_000_000


@pytest.mark.parametrize("name", MODALITY_NAMES)
def test_shipped_models_name_their_methods_networks_and_what_those_learned_from(name):
    modality = modality_named(name)
    for method in modality.methods:
        model = load_model(modality, method.name)
        assert model.method.networks == method.networks
        assert model.card.networks.keys() == method.networks.keys()


def test_a_model_whose_weights_are_not_here_is_refused(tmp_path):
    model = load_model(ctlm.MODALITY)
    save_model(replace(model, method=replace(model.method, networks={"detector": "ab" * 32})), tmp_path / "later.json")
    with pytest.raises(InputError, match="the detector abababababab, which this BreastCAD does not have"):
        load_model(ctlm.MODALITY, tmp_path / "later.json")


def test_replaced_weights_are_never_run(tmp_path, monkeypatch):
    weights = tmp_path / "mine.onnx"
    weights.write_bytes(b"first")
    sha256 = networks.write_card(weights, "A test.", "nothing", "")
    weights.write_bytes(b"second")
    monkeypatch.setattr(manifest, "cards", lambda: {sha256: (None, weights)})
    with pytest.raises(InputError, match="damaged or were replaced"):
        networks.run(sha256)


def test_an_analysis_opens_no_connection_and_starts_no_telemetry(tmp_path):
    """Python's own sockets are watched. ONNX Runtime's telemetry is native, but first makes its store in the home."""
    home = tmp_path / "home"
    home.mkdir()
    ignored = ("ORT_DISABLE_TELEMETRY", "CI", "XDG_CACHE_HOME")
    environment = {name: value for name, value in os.environ.items() if name not in ignored} | {"HOME": str(home)}
    image = Path(__file__).with_name("release") / "models" / "ctlm.nrrd"
    assert (
        subprocess.run([sys.executable, "-c", WATCHED_ANALYSIS, image, tmp_path / "out"], env=environment).returncode
        == 0
    )
    assert not list(home.rglob("*onnxruntime*"))
