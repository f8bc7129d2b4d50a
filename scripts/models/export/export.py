"""Writes a model as ONNX with the usual tools: export.py METHOD SOURCE FOLDER.

SOURCE is REPOSITORY@REVISION on Hugging Face, the name of an architecture, or for a change of
precision an ONNX file.
"""

import logging
import os
import runpy
import shutil
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import SimpleNamespace


def download(source: str) -> str:
    from huggingface_hub import snapshot_download

    repository, revision = source.split("@")
    wanted = ["*.json", "*.txt", "*.safetensors"]
    return snapshot_download(repository, revision=revision, allow_patterns=wanted)


def with_timm(source: str, target: Path) -> None:
    import timm
    import torch

    model = timm.create_model(f"hf-hub:{source}", pretrained=True).eval()
    torch.onnx.export(
        model,
        (torch.zeros(1, 3, 224, 224),),
        target,
        input_names=["pixel_values"],
        output_names=["logits"],
        dynamic_axes={"pixel_values": {0: "batch_size"}, "logits": {0: "batch_size"}},
        dynamo=False,
    )


def with_optimum(task: str, source: str, target: Path, **config: bool) -> None:
    from optimum.exporters.onnx import main_export

    main_export(
        download(source),
        target.parent,
        task=task,
        do_validation=False,
        model_loading_kwargs=config,
    )


def with_genai(source: str, target: Path) -> None:
    """ONNX Runtime's own builder: 4-bit weights, fused attention and normalization."""
    # PyTorch comes first, so that its newer C++ library is the one in the process.
    import torch  # noqa: F401, I001
    import onnx

    with tempfile.TemporaryDirectory() as scratch:
        places = ["-i", download(source), "-o", scratch, "-c", scratch]
        sys.argv[1:] = [
            *places,
            "-p",
            "int4",
            "-e",
            "cpu",
            "--extra_options",
            "hf_token=false",
        ]
        runpy.run_module("onnxruntime_genai.models.builder", run_name="__main__")
        onnx.save(onnx.load(Path(scratch) / "model.onnx"), target)


def untrained_yolo(source: str, target: Path) -> None:
    """Ultralytics' own network and exporter, with seeded random weights."""
    import torch

    with tempfile.TemporaryDirectory() as scratch:
        # Otherwise it reports its use, installs packages and writes to the home folder.
        os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_CONFIG_DIR=scratch)
        os.chdir(scratch)
        from ultralytics import YOLO

        torch.manual_seed(0)
        yolo = YOLO(source)
        # Without statistics in the batch norms, the signal dies out within a few layers.
        for layer in yolo.model.modules():
            if isinstance(layer, torch.nn.BatchNorm2d):
                layer.momentum = 1.0
        with torch.no_grad():
            yolo.model.train()(torch.rand(2, 3, 640, 640))
        shutil.move(yolo.export(format="onnx", opset=17, simplify=False), target)


def to_static_int8(source: str, target: Path) -> None:
    """An image classifier as QDQ, calibrated on the kind of noise that it is later given."""
    import numpy as np
    from onnxruntime.quantization import QuantFormat, quantize_static
    from onnxruntime.quantization.shape_inference import quant_pre_process

    noise = np.random.default_rng(0).uniform(-2, 2, (8, 1, 3, 224, 224)).astype(np.float32)
    batches = ({"pixel_values": batch} for batch in noise)
    reader = SimpleNamespace(get_next=lambda: next(batches, None))
    with tempfile.TemporaryDirectory() as scratch:
        prepared = Path(scratch) / "model.onnx"
        quant_pre_process(source, prepared, skip_symbolic_shape=True)
        quantize_static(prepared, target, reader, QuantFormat.QDQ, per_channel=True)


def to_int8(source: str, target: Path) -> None:
    from onnxruntime.quantization import QuantType, quantize_dynamic

    quantize_dynamic(source, target, per_channel=True, weight_type=QuantType.QInt8)


def to_4_bits(accuracy_level: int | None, source: str, target: Path) -> None:
    import onnx
    from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

    quantizer = MatMulNBitsQuantizer(
        onnx.load(source),
        block_size=32,
        is_symmetric=True,
        accuracy_level=accuracy_level,
        op_types_to_quantize=("MatMul", "Gather"),
    )
    quantizer.process()
    quantizer.model.save_model_to_file(str(target))


def to_float16(source: str, target: Path) -> None:
    import onnx
    from onnxruntime.transformers.onnx_model import OnnxModel

    model = OnnxModel(onnx.load(source))
    model.convert_float_to_float16(use_symbolic_shape_infer=False, keep_io_types=True)
    model.save_model_to_file(str(target))


def with_fixed_excitation(source: str, target: Path) -> None:
    """Kokoro, with a seeded spectrum for its excitation, and that sine's phase as an output.

    The real spectrum holds the angles of bins that are nothing but rounding error. They act as
    noise, so no two engines give the same waveform. Zeros will not do, as normalizations follow.
    """
    import numpy as np
    import onnx

    generator = "/decoder/decoder/generator"
    spectrum = f"{generator}/Concat_3_output_0"
    model = onnx.load(source)
    graph = model.graph
    place, join = next((i, node) for i, node in enumerate(graph.node) if spectrum in node.output)
    join.output[0] = "spectrum"
    random, size = np.random.default_rng(0), (1, 11, 997)
    polar = [random.uniform(0, 0.2, size), random.uniform(-np.pi, np.pi, size)]
    table = np.concatenate(polar, axis=1, dtype=np.float32)
    for name, value in {
        "table": table,
        "period": size[2],
        "n0": 0,
        "n1": 1,
        "n2": 2,
    }.items():
        graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(value), name))
    make = onnx.helper.make_node
    repeat_table = [
        make("Shape", ["spectrum"], ["sizes"]),
        make("Gather", ["sizes", "n2"], ["length"]),
        make("Range", ["n0", "length", "n1"], ["frames"]),
        make("Mod", ["frames", "period"], ["columns"]),
        make("Gather", ["table", "columns"], [spectrum], axis=2),
    ]
    for offset, node in enumerate(repeat_table, 1):
        graph.node.insert(place + offset, node)
    phase = f"{generator}/m_source/l_sin_gen/Resize_1_output_0"
    graph.output.append(onnx.helper.make_tensor_value_info(phase, onnx.TensorProto.FLOAT, None))
    onnx.save(model, target)


METHODS: dict[str, Callable[[str, Path], None]] = {
    "timm": with_timm,
    "classifier": partial(with_optimum, "image-classification"),
    # The checkpoint has the backbone's weights too.
    "detector": partial(with_optimum, "object-detection", use_pretrained_backbone=False),
    "speech": partial(with_optimum, "automatic-speech-recognition-with-past"),
    "language": partial(with_optimum, "text-generation-with-past"),
    "genai": with_genai,
    "untrained-yolo": untrained_yolo,
    "static-int8": to_static_int8,
    "int8": to_int8,
    "q4": partial(to_4_bits, None),
    "q4-accuracy-4": partial(to_4_bits, 4),
    "float16": to_float16,
    "fixed-excitation": with_fixed_excitation,
}

if __name__ == "__main__":
    method, origin, folder = sys.argv[1:]
    logging.disable(logging.WARNING)
    Path(folder).mkdir(parents=True, exist_ok=True)
    METHODS[method](origin, Path(folder) / "model.onnx")
