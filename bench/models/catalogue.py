"""The models, and the inputs that each kind takes. Nothing here needs PyTorch."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from peers import Array

type Kind = Literal["text", "image", "audio", "decoder"]
type Tensors = dict[str, Array]

PAST, PRESENT = "past_key_values", "present"


@dataclass(frozen=True)
class Model:
    name: str
    kind: Kind
    architecture: str  # A class of `transformers`.
    config: dict[str, Any] = field(default_factory=dict)  # What differs from that class's defaults.
    repository: str = ""  # Holds its pretrained weights.
    size: int = 0  # Of a usual input: tokens, pixels on a side, or mel frames.

    @property
    def input_names(self) -> list[str]:
        return list(self.inputs(1))

    @property
    def output_names(self) -> list[str]:
        if self.kind == "decoder":
            return ["logits", *self.cache_names(PRESENT)]
        return ["logits" if self.kind == "image" else "last_hidden_state"]

    def cache_names(self, prefix: str) -> list[str]:
        layers = range(self.config["num_hidden_layers"])
        return [f"{prefix}.{layer}.{part}" for layer in layers for part in ("key", "value")]

    def cache_shape(self, batch: int, tokens: int) -> tuple[int, ...]:
        heads = self.config["num_attention_heads"]
        shared_heads = self.config.get("num_key_value_heads", heads)
        return (batch, shared_heads, tokens, self.config["hidden_size"] // heads)

    def inputs(self, batch: int, tokens: int = 0, past: int = 0) -> Tensors:
        """Seeded random inputs. A text batch's last row ends in padding."""
        random = np.random.default_rng(1)
        if self.kind == "image":
            return {"pixel_values": random.standard_normal((batch, 3, self.size, self.size), "f")}
        if self.kind == "audio":
            return {"input_features": random.standard_normal((batch, 80, self.size), "f")}

        tokens = tokens or self.size
        ids = random.integers(0, self.config["vocab_size"], (batch, tokens))
        mask = np.ones((batch, past + tokens), np.int64)
        inputs: Tensors = {"input_ids": ids, "attention_mask": mask}
        if self.kind == "decoder":
            inputs["position_ids"] = np.tile(np.arange(past, past + tokens), (batch, 1))
            for name in self.cache_names(PAST):
                inputs[name] = random.standard_normal(self.cache_shape(batch, past), "f")
            return inputs
        if batch > 1:
            mask[-1, tokens - tokens // 4 :] = 0
        if self.architecture == "BertModel":
            inputs["token_type_ids"] = np.zeros_like(ids)
        return inputs


def seeded_weight(name: str, shape: tuple[int, ...], middle: float, reach: float) -> Array:
    """Uniform within `reach` of `middle`, and the same in every process."""
    values = np.random.default_rng(list(name.encode())).random(shape, np.float32)
    values *= 2 * reach
    values += middle - reach
    return values


def _layers(count: int, width: int, heads: int, **others: Any) -> dict[str, Any]:
    return {"num_hidden_layers": count, "hidden_size": width, "num_attention_heads": heads} | others


MINILM = Model(
    "minilm",
    "text",
    "BertModel",
    _layers(6, 384, 12, intermediate_size=1536, vocab_size=30522),
    "sentence-transformers/all-MiniLM-L6-v2",
    size=128,
)
RESNET = Model(
    "resnet50",
    "image",
    "ResNetForImageClassification",
    {"num_labels": 1000},
    "microsoft/resnet-50",
    size=224,
)
VIT = Model(
    "vit-b",
    "image",
    "ViTForImageClassification",
    {"num_labels": 1000},
    "google/vit-base-patch16-224",
    size=224,
)
WHISPER = Model("whisper-tiny", "audio", "WhisperModel", {}, "openai/whisper-tiny", size=3000)
GPT2 = Model(
    "gpt2",
    "decoder",
    "GPT2LMHeadModel",
    _layers(12, 768, 12, vocab_size=50257),
    "openai-community/gpt2",
    size=16,
)
SMOLLM = Model(
    "smollm2",
    "decoder",
    "LlamaForCausalLM",
    _layers(30, 576, 9, num_key_value_heads=3, intermediate_size=1536, vocab_size=49152)
    | {"tie_word_embeddings": True},
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    size=16,
)
FULL = [MINILM, RESNET, VIT, WHISPER, GPT2, SMOLLM]


def _small(name: str, like: Model, size: int, architecture: str = "", /, **config: Any) -> Model:
    return replace(
        like,
        name=f"small-{name}",
        architecture=architecture or like.architecture,
        config=config,
        repository="",
        size=size,
    )


_NARROW = _layers(2, 64, 4, vocab_size=200)
_WHISPER_HALF = {"layers": 2, "attention_heads": 4, "ffn_dim": 96}
# The same architectures and a few more, small enough for a software adapter.
SMALL = [
    _small("bert", MINILM, 12, **_NARROW, intermediate_size=96),
    _small("distilbert", MINILM, 12, "DistilBertModel", **_NARROW, hidden_dim=96),
    _small("t5", MINILM, 12, "T5EncoderModel", **_NARROW, d_kv=16, d_ff=96),
    _small("resnet", RESNET, 40, embedding_size=16, hidden_sizes=[32, 64], depths=[1, 2]),
    _small("mobilenet", RESNET, 64, "MobileNetV2ForImageClassification", depth_multiplier=0.25),
    _small("vit", VIT, 32, **_layers(2, 64, 4), intermediate_size=96, image_size=32, patch_size=8),
    _small(
        "whisper",
        WHISPER,
        60,
        d_model=64,
        max_source_positions=30,
        **{f"{half}_{k}": v for half in ("encoder", "decoder") for k, v in _WHISPER_HALF.items()},
    ),
    _small("gpt2", GPT2, 5, **_NARROW),
    _small("llama", SMOLLM, 5, **_NARROW, num_key_value_heads=2, intermediate_size=96),
]
BY_NAME = {model.name: model for model in FULL + SMALL}
