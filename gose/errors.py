"""Errors that a user can act on. Each message says where, what, and what to do."""


class GoseError(Exception):
    """The base of all errors that are reported without a traceback."""


class InputError(GoseError, ValueError):
    """A file or an option cannot be used. `record` names the protein at fault, if one is."""

    def __init__(self, message: str, *, record: str | None = None) -> None:
        super().__init__(message)
        self.record = record


class TooLarge(InputError):
    """Input is past a stated limit."""


class ModelError(GoseError):
    """A model bundle or an encoder is missing, damaged or mismatched."""


class DownloadError(GoseError):
    """A public file cannot be fetched."""


class PackError(GoseError):
    """A reference pack, or DIAMOND, is missing or damaged."""
