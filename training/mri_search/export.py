"""Write the trained networks as ONNX files."""

import sys
from pathlib import Path

import torch
from training.mri_search.network import BreastNetwork, LesionNetwork
from training.mri_search.planar import PlanarUNet

INPUTS: dict[str, tuple[type[BreastNetwork | LesionNetwork], list[str]]] = {
    "breast": (BreastNetwork, ["post"]),
    "lesions": (LesionNetwork, ["post", "pre", "breast"]),
}


def export(folder: Path) -> None:
    for task, (kind, names) in INPUTS.items():
        for name, state in torch.load(folder / f"{task}.pt", "cpu").items():
            network = kind().eval()
            network.load_state_dict(state)
            example = tuple(torch.rand(16, 32, 48) for _ in names)
            trained = network(*example)
            network.add_module("unet", PlanarUNet(network.unet))
            torch.testing.assert_close(network(*example), trained, atol=1e-3, rtol=1e-3)
            torch.onnx.export(
                network,
                example,
                folder / f"mri-{task}-{name}.onnx",
                input_names=names,
                output_names=["logits"],
                dynamic_axes={each: dict(enumerate("zyx")) for each in names},
                opset_version=17,
                dynamo=False,
            )


if __name__ == "__main__":
    export(Path(sys.argv[1]))
