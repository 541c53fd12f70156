"""Exports models to ONNX, with dynamic batch and sequence sizes."""

import argparse
import shutil
import tempfile
import warnings
from pathlib import Path

import torch

from models.catalogue import BY_NAME, FULL, PAST, PRESENT, Model
from models.networks import EAGER, Network

TORCHSCRIPT_OPSET = 17


def dynamic_axes(model: Model) -> dict[str, dict[int, str]]:
    axes = {name: {0: "batch"} for name in model.input_names + model.output_names}
    for name, sizes in axes.items():
        if name.startswith(PAST):
            sizes[2] = "past"
        elif name.startswith(PRESENT):
            sizes[2] = "total"
        elif model.kind in ("text", "decoder"):
            sizes[1] = "total" if (model.kind, name) == ("decoder", "attention_mask") else "tokens"
    return axes


def export(model: Model, network: Network, path: Path, *, dynamo: bool = False) -> None:
    # An exporter takes a size of 0 or 1 for a constant.
    inputs = model.inputs(batch=2, past=3 if model.kind == "decoder" else 0)
    example = tuple(map(torch.from_numpy, inputs.values()))
    axes = dynamic_axes(model)
    options = (
        {"dynamic_shapes": (tuple(axes[name] for name in model.input_names),), "verbose": False}
        if dynamo
        else {"dynamic_axes": axes, "opset_version": TORCHSCRIPT_OPSET}
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            network,
            example,
            Path(folder) / path.name,
            input_names=model.input_names,
            output_names=model.output_names,
            dynamo=dynamo,
            **options,
        )
        # The model comes after its external data, so one that exists is whole.
        for file in sorted(Path(folder).iterdir(), key=lambda file: file.name == path.name):
            shutil.move(file, path.parent / file.name)


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="bench/models export", description=__doc__)
    parser.add_argument("folder", type=Path, help="gets NAME.onnx for each model")
    parser.add_argument("names", nargs="*", choices=BY_NAME, help="the full-size ones by default")
    parser.add_argument("--random", action="store_true", help="seeded weights, and no download")
    parser.add_argument("--dynamo", action="store_true", help="instead of TorchScript")
    parser.add_argument("--attention", choices=(EAGER, "sdpa"), default=EAGER)
    options = parser.parse_args(arguments)
    for model in [BY_NAME[name] for name in options.names] or FULL:
        pretrained = bool(model.repository) and not options.random
        network = Network(model, pretrained=pretrained, attention=options.attention)
        path = options.folder / f"{model.name}.onnx"
        export(model, network, path, dynamo=options.dynamo)
        print(path, flush=True)
    return 0
