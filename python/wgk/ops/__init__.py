"""A function for each built-in operator of the domain ai.onnx, made from its manifest."""

from wgk._functions import serve_domain
from wgk.ops import microsoft as microsoft

__all__, __getattr__, __dir__ = serve_domain("ai.onnx", globals())
