"""From a trained network to a small, fast ONNX file."""

import copy
import os
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import nn

from breastcad.mammo.network_layout import PATCH_SIDE

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
from onnxruntime.quantization import QuantType, quantize_dynamic

_LARGE = 4096
"""Values in a tensor that is worth compressing."""


def export(network: nn.Module, outputs: tuple[str, ...], path: Path, *, any_size: bool = False) -> None:
    """The wide matrix products get 7-bit weights, with which AVX2's 16-bit sums of products cannot saturate."""
    torch.onnx.export(
        copy.deepcopy(network).to("cpu", memory_format=torch.contiguous_format),
        (torch.rand(1, 1, PATCH_SIDE, PATCH_SIDE),),
        path,
        input_names=["image"],
        output_names=list(outputs),
        dynamic_axes={"image": {2: "rows", 3: "columns"}} if any_size else None,
        opset_version=20,
        dynamo=False,
    )
    wide = [node.name for node in onnx.load(path).graph.node if node.op_type == "MatMul" and "/mlp/" in node.name]
    quantize_dynamic(
        path, path, ["MatMul"], per_channel=True, reduce_range=True, weight_type=QuantType.QInt8, nodes_to_quantize=wide
    )
    model = onnx.load(path)
    _store_in_half_precision(model.graph)
    onnx.save(model, path)


def _store_in_half_precision(graph: onnx.GraphProto) -> None:
    """The other large tensors. ONNX Runtime casts them back once, when it loads the file."""
    for tensor in graph.initializer:
        values, name = numpy_helper.to_array(tensor), tensor.name
        if values.dtype == np.float32 and values.size >= _LARGE:
            tensor.CopyFrom(numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            graph.node.insert(0, helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT))
