"""Random bench cases for each operator, each with a neighbour of almost the same shape."""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

MIN_BYTES, MAX_BYTES = 0.25e6, 64e6
ROUND_SHARE = 0.2  # Of the shapes, those made of powers of two.
# On a shorter axis one element changes the size so much that launch cost would look like a cliff.
MIN_NEIGHBOUR_AXIS = 16
ELEMENT_BYTES = {"float32": 4, "float16": 2, "uint32": 4}

type Json = dict[str, Any]
type Shape = list[int]


@dataclass(frozen=True)
class Problem:
    shape: Shape  # Of the main input.
    dtype: str
    attrs: Json = field(default_factory=dict)


@dataclass(frozen=True)
class Sizes:
    """Draws the axes of one shape."""

    rng: random.Random
    is_round: bool

    def axis(self, low: int, high: int) -> int:
        size = _log_uniform(self.rng, low, high)
        return 1 << round(math.log2(size)) if self.is_round else round(size)

    def feature_map(self) -> Shape:
        """Batch, channels, then a signal, a square image, any image or a volume."""
        side = self.axis(3, 1024)
        spatial = [
            [self.axis(8, 65536)],
            [side, side],
            [side, self.axis(max(3, side // 3), side * 3)],
            [self.axis(2, 64), self.axis(3, 128), self.axis(3, 128)],
        ]
        batch = 1 if self.rng.random() < 0.3 else self.axis(1, 64)
        return [batch, self.axis(1, 2048), *self.rng.choices(spatial, [15, 40, 30, 15])[0]]


@dataclass(frozen=True)
class Operator:
    draw: Callable[[Sizes], tuple[Shape, Json]]  # The main input's shape, and the attributes.
    tensors: Callable[[Problem], tuple[Json, Json]]  # A case's inputs and outputs.


def _data(shape: Shape, dtype: str) -> Json:
    return {"dtype": dtype, "shape": shape, "dist": "normal"}


def _output(shape: Shape, dtype: str) -> Json:
    return {"dtype": dtype, "shape": shape}


def _global_pool_tensors(problem: Problem) -> tuple[Json, Json]:
    pooled = problem.shape[:2] + [1] * (len(problem.shape) - 2)
    return {"x": _data(problem.shape, problem.dtype)}, {"y": _output(pooled, problem.dtype)}


def _draw_log_softmax(sizes: Sizes) -> tuple[Shape, Json]:
    limits = sizes.rng.choice([[131072, 262144], [64, 4096, 65536], [64, 256, 1024, 1024]])
    shape = [sizes.axis(1, limit) for limit in limits]
    axis = -1 if sizes.rng.random() < 0.6 else sizes.rng.randrange(len(shape) - 1)
    shape[axis] = sizes.axis(2, limits[axis])
    return shape, {"axis": axis}


def _log_softmax_tensors(problem: Problem) -> tuple[Json, Json]:
    return {"x": _data(problem.shape, problem.dtype)}, {"y": _output(problem.shape, problem.dtype)}


def _draw_pad(sizes: Sizes) -> tuple[Shape, Json]:
    rng = sizes.rng
    matrix = [sizes.axis(4, 8192), sizes.axis(4, 8192)]
    shape = rng.choices([matrix, [sizes.axis(1, 64), *matrix], sizes.feature_map()], [1, 1, 3])[0]
    rank = len(shape)
    spatial = rank > 3 and rng.random() < 0.8
    pads = [0] * (2 * rank)
    largest = rng.choice([1, 3, 3, 8, 64])
    for axis in range(2, rank) if spatial else rng.sample(range(rank), rng.randint(1, 2)):
        # Half the axis at most, so that the neighbour can be reflected too.
        after = min(rng.randint(1, largest), shape[axis] // 2)
        pads[axis], pads[rank + axis] = rng.choice([after, 0, rng.randint(0, after)]), after
    mode = rng.choices(["constant", "reflect", "edge", "wrap"], [50, 20, 20, 10])[0]
    return (shape, {"pads": pads, "mode": mode}) if any(pads) else _draw_pad(sizes)


def _pad_tensors(problem: Problem) -> tuple[Json, Json]:
    pads, rank = problem.attrs["pads"], len(problem.shape)
    padded = [size + pads[axis] + pads[rank + axis] for axis, size in enumerate(problem.shape)]
    return {"data": _data(problem.shape, problem.dtype)}, {"output": _output(padded, problem.dtype)}


def _draw_max_unpool(sizes: Sizes) -> tuple[Shape, Json]:
    shape = sizes.feature_map()
    window = sizes.rng.choices([2, 3, 4], [80, 15, 5]) * (len(shape) - 2)
    return shape, {"kernel_shape": window, "strides": window}


def _max_unpool_tensors(problem: Problem) -> tuple[Json, Json]:
    spatial = zip(problem.shape[2:], problem.attrs["strides"], strict=True)
    unpooled = problem.shape[:2] + [size * stride for size, stride in spatial]
    # Like MaxPool's, these indices are distinct, stay in their plane and cover it evenly.
    spread = {"kind": "linspace", "start": 0, "end": math.prod(unpooled) - 1}
    indices = {"dtype": "uint32", "shape": problem.shape, "data": spread}
    inputs = {"x": _data(problem.shape, problem.dtype), "indices": indices}
    return inputs, {"output": _output(unpooled, problem.dtype)}


_GLOBAL_POOL = Operator(lambda sizes: (sizes.feature_map(), {}), _global_pool_tensors)
OPERATORS = {
    "ai.onnx.GlobalAveragePool": _GLOBAL_POOL,
    "ai.onnx.GlobalMaxPool": _GLOBAL_POOL,
    "ai.onnx.LogSoftmax": Operator(_draw_log_softmax, _log_softmax_tensors),
    "ai.onnx.MaxUnpool": Operator(_draw_max_unpool, _max_unpool_tensors),
    "ai.onnx.Pad": Operator(_draw_pad, _pad_tensors),
}


def random_cases(op: str, count: int, seed: int) -> list[Json]:
    """`count` cases, each followed by its neighbour. A larger count only adds to the list."""
    rng = random.Random(f"{op} {seed}")
    operator = OPERATORS[op]
    cases = []
    for index in range(count):
        problem = _draw_problem(rng, operator)
        cases.append(_case(operator, problem, f"{index:03}"))
        cases.append(_case(operator, _neighbour(rng, problem), f"{index:03}n"))
    return cases


def bytes_moved(case: Json) -> int:
    tensors = (*case["inputs"].values(), *case["outputs"].values())
    return sum(math.prod(tensor["shape"]) * ELEMENT_BYTES[tensor["dtype"]] for tensor in tensors)


def _case(operator: Operator, problem: Problem, label: str) -> Json:
    inputs, outputs = operator.tensors(problem)
    name = f"{label}-{problem.dtype}-{'x'.join(map(str, problem.shape))}"
    return {"name": name, "attrs": problem.attrs, "inputs": inputs, "outputs": outputs}


def _log_uniform(rng: random.Random, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def _draw_problem(rng: random.Random, operator: Operator) -> Problem:
    """Picks an octave of sizes first, then draws shapes until one falls in it."""
    least_bytes = _log_uniform(rng, MIN_BYTES, MAX_BYTES / 2)
    dtype = rng.choices(["float32", "float16"], [2, 1])[0]
    sizes = Sizes(rng, is_round=rng.random() < ROUND_SHARE)
    while True:
        shape, attrs = operator.draw(sizes)
        problem = Problem(shape, dtype, attrs)
        size = bytes_moved(_case(operator, problem, ""))
        if least_bytes <= size <= 2 * least_bytes and max(shape) >= MIN_NEIGHBOUR_AXIS:
            return problem


def _neighbour(rng: random.Random, problem: Problem) -> Problem:
    shape = problem.shape.copy()
    axes = [axis for axis, size in enumerate(shape) if size >= MIN_NEIGHBOUR_AXIS]
    # The innermost axis decides alignment, so it gets at least half of the draws.
    shape[rng.choice([axes[-1], rng.choice(axes)])] += rng.choice([-1, 1])
    return replace(problem, shape=shape)
