"""The methods that `gose train` takes. A file here is a method, under its name with hyphens."""

import pkgutil

from gose.errors import InputError

DEFAULT_METHOD = "deepgo-se"
METHODS = sorted(module.name.replace("_", "-") for module in pkgutil.iter_modules(__path__))


def method_name(text: str) -> str:
    if (name := text.lower().replace("_", "-")) not in METHODS:
        raise InputError(f"{text!r} is not a method of this gose. Choose from {', '.join(METHODS)}.")
    return name
