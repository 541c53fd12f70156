"""Checks wgk against ONNX Runtime on the CPU, on pretrained models at batch 1."""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import onnxruntime as ort
import skimage.data
import transformers

from models import on_wgk
from models.catalogue import BY_NAME, FULL, PAST, Model, Tensors
from models.exported import BUILD, export_missing
from models.workload import Workload, token_feed
from peers import Array

# From scikit-image. The first two are CC0, by Stefan van der Walt and by Rachel Michetti. The
# others are in the public domain, by NASA and by SpaceX.
PHOTOGRAPHS = ("chelsea", "coffee", "astronaut", "rocket")
# These need no torchvision.
IMAGE_PROCESSORS = {"resnet50": "ConvNextImageProcessorPil", "vit-b": "ViTImageProcessorPil"}
PROMPT = "The best way to learn a new language is"
GREEDY_TOKENS = 32
MIN_COSINE = 0.9999

# Whether a claim holds, and what was seen.
type Findings = Iterator[tuple[bool, str]]


def run_both(model: Model, path: Path, feeds: list[Tensors]) -> Iterator[tuple[Array, Array]]:
    """wgk's first output and ONNX Runtime's, for each feed."""
    session = ort.InferenceSession(path)
    expected = [session.run(None, feed)[0] for feed in feeds]
    return zip(on_wgk.measure(Workload(model, path, feeds)).outputs, expected, strict=True)


def same_top_five(model: Model, path: Path) -> Findings:
    prepare = getattr(transformers, IMAGE_PROCESSORS[model.name]).from_pretrained(model.repository)
    labels = transformers.AutoConfig.from_pretrained(model.repository).id2label
    images = (getattr(skimage.data, name)() for name in PHOTOGRAPHS)
    feeds = [dict(prepare(image, return_tensors="np")) for image in images]
    for name, (ours, theirs) in zip(PHOTOGRAPHS, run_both(model, path, feeds), strict=True):
        top, expected = (np.argsort(-logits[0])[:5].tolist() for logits in (ours, theirs))
        found = ", ".join(labels[index].partition(",")[0] for index in top)
        yield top == expected, f"{name}: {found} ({largest_difference(ours, theirs)})"


def same_states(model: Model, path: Path) -> Findings:
    feed = model.inputs(1)
    if model.kind == "audio":
        prepare = transformers.AutoFeatureExtractor.from_pretrained(model.repository)
        rate = prepare.sampling_rate
        seconds = np.arange(20 * rate) / rate
        pulsing_sweep = np.sin(2 * np.pi * 150 * seconds**2) * np.sin(3 * seconds)
        feed = dict(prepare(pulsing_sweep, sampling_rate=rate, return_tensors="np"))
    ((ours, theirs),) = run_both(model, path, [feed])
    lengths = np.linalg.norm(ours, axis=-1) * np.linalg.norm(theirs, axis=-1)
    least = ((ours * theirs).sum(axis=-1) / lengths).min()
    yield least >= MIN_COSINE, f"least cosine {least:.7f} ({largest_difference(ours, theirs)})"


def same_greedy_tokens(model: Model, path: Path) -> Findings:
    """wgk is given ONNX Runtime's tokens. If it picks each next one, it would write them all."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(model.repository)
    prompt = tokenizer(PROMPT, return_tensors="np")["input_ids"]
    length = prompt.shape[1]
    feeds = [model.inputs(1, length) | {"input_ids": prompt}]
    session = ort.InferenceSession(path)
    expected: list[Array] = []
    cache: Tensors = {}
    for step in range(GREEDY_TOKENS):
        logits, *present = session.run(None, feeds[-1] | cache)
        cache = dict(zip(model.cache_names(PAST), present, strict=True))
        expected.append(logits[0, -1])
        feeds.append(token_feed(logits[:, -1].argmax(axis=-1), length + step))
    del session

    outputs = on_wgk.measure(Workload(model, path, feeds[:GREEDY_TOKENS])).outputs
    ours, theirs = np.stack([logits[0, -1] for logits in outputs]), np.stack(expected)
    same = int((ours.argmax(axis=1) == theirs.argmax(axis=1)).sum())
    text = tokenizer.decode(ours.argmax(axis=1))
    seen = f"{same} of {GREEDY_TOKENS} tokens: {text!r} ({largest_difference(ours, theirs)})"
    yield same == GREEDY_TOKENS, seen


def largest_difference(ours: Array, theirs: Array) -> str:
    return (
        f"differs by {np.abs(ours - theirs).max():.1e} in values up to {np.abs(theirs).max():.3g}"
    )


PROOFS: dict[str, Callable[[Model, Path], Findings]] = {
    "text": same_states,
    "audio": same_states,
    "image": same_top_five,
    "decoder": same_greedy_tokens,
}


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="bench/models prove", description=__doc__)
    names = [model.name for model in FULL]
    parser.add_argument("names", nargs="*", choices=names, help="all by default")
    parser.add_argument("--models", type=Path, default=BUILD / "models", help="keeps the exports")
    options = parser.parse_args(arguments)
    models = [BY_NAME[name] for name in options.names] or FULL
    paths = export_missing(models, options.models, pretrained=True)
    failures = 0
    for model in models:
        try:
            findings = list(PROOFS[model.kind](model, paths[model.name]))
        except RuntimeError as error:
            findings = [(False, str(error))]
        for holds, seen in findings:
            print(f"{'ok    ' if holds else 'FAILED'} {model.name}: {seen}", flush=True)
            failures += not holds
    return int(failures > 0)
