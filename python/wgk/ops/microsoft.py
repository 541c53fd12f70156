"""A function for each built-in operator of the domain com.microsoft, made from its manifest."""

from wgk import _functions

__all__, __getattr__, __dir__ = _functions.serve_domain("com.microsoft", globals())
