"""A function for each built-in operator of the domain com.microsoft, made from its manifest."""

from wgk._functions import serve_domain

__all__, __getattr__, __dir__ = serve_domain("com.microsoft", globals())
