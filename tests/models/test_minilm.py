"""Xenova/all-MiniLM-L6-v2 with its published weights, against ONNX Runtime on the CPU."""

import re
import shlex
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from minilm_files import download
from onnxruntime.transformers.float16 import convert_float_to_float16

import similarity
import wgk

README = (Path(__file__).resolve().parents[2] / "README.md").read_text("utf-8")
COMMAND, PRINTED = re.search(
    r"python examples/similarity.py (.*?[^\\])\n(.*?)```", README, re.S
).groups()
SENTENCES = shlex.split(COMMAND.replace("\\\n", ""))


@pytest.fixture(scope="module")
def inputs():
    download("tokenizer.json")
    inputs = similarity.tokenize(SENTENCES)
    assert not inputs["attention_mask"].all(), "padding is part of the test"
    return inputs


def least_cosine(states, file, inputs):
    """Over the sentences and over their tokens, against ONNX Runtime on that published file."""
    (expected,) = onnxruntime.InferenceSession(download(file)).run(None, inputs)
    mask = inputs["attention_mask"]
    sentences = [similarity.embeddings(each, mask) for each in (states, expected)]
    ours, theirs = (
        np.concatenate([pooled, each[mask == 1]])
        for pooled, each in zip(sentences, (states, expected), strict=True)
    )
    lengths = np.linalg.norm(ours, axis=1) * np.linalg.norm(theirs, axis=1)
    return ((ours * theirs).sum(axis=1) / lengths).min()


def test_the_readmes_example_in_float32(inputs, monkeypatch, capsys):
    download("onnx/model.onnx")
    run_model, runs = similarity.run_model, []
    monkeypatch.setattr(
        similarity, "run_model", lambda *args: runs.append(run_model(*args)) or runs[0]
    )

    similarity.main(SENTENCES)

    assert least_cosine(runs[0], "onnx/model.onnx", inputs) >= 0.9999
    assert capsys.readouterr().out == PRINTED


def test_float16(inputs, tmp_path):
    """Converted here, since not every mirror of the Hub has the published float16 file."""
    model = convert_float_to_float16(
        onnx.load(download("onnx/model.onnx"), "protobuf"), keep_io_types=True
    )
    onnx.save(model, tmp_path / "model.onnx")
    states = similarity.run_model(wgk.InferenceSession(tmp_path / "model.onnx"), inputs)
    assert least_cosine(states, "onnx/model.onnx", inputs) >= 0.999


def test_quantised(inputs):
    file = "onnx/model_quantized.onnx"
    download(file)
    states = similarity.run_model(wgk.InferenceSession(f"{similarity.MODEL}:{file}"), inputs)
    assert least_cosine(states, file, inputs) >= 0.99
