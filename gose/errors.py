"""Errors that a user can act on. Each message says where, what, and what to do."""


class GoseError(Exception):
    """The base of all errors that are reported without a traceback."""


class InputError(GoseError, ValueError):
    """A file or an option cannot be used."""


class ModelError(GoseError):
    """A model bundle or an encoder is missing, damaged or mismatched."""
