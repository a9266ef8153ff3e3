"""The entry point: the list of commands, and the one place where errors become messages."""

import atexit
import gc
import os
import signal
import sys
from typing import Annotated

import typer

from gose import __version__
from gose.cli import (
    admin,
    data,
    embed,
    evaluate,
    model,
    ontology,
    predict,
    reference,
    service,
    submit,
    taxon,
    train,
)
from gose.cli.console import note
from gose.errors import GoseError

_ONTOLOGY_EXTRA = ("gensim", "matplotlib", "pyhornedowl", "pyoxigraph")

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(predict.predict)
app.command()(model.check)
app.command()(taxon.taxon)
app.add_typer(reference.app, name="reference")
app.command()(data.data)
app.command()(embed.embed)
app.command()(train.train)
app.command()(evaluate.evaluate)
app.add_typer(model.app, name="model")
app.add_typer(ontology.app, name="ontology")
for command in (submit.submit, service.serve, service.worker, service.migrate):
    app.command(rich_help_panel="Service")(command)
app.add_typer(admin.app, name="admin", rich_help_panel="Service")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"gose {__version__}")
        raise typer.Exit


@app.callback()
def _main(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Predict the Gene Ontology functions of proteins from their sequences."""


def run() -> None:
    # Schedulers send SIGTERM at the time limit. As an exception, it removes unfinished files.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    # The Hub's client warns of things that a user of one public model cannot act on.
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    atexit.register(gc.freeze)  # Collecting PyTorch's objects at the exit would take half a second.
    try:
        app(prog_name="gose")
    except GoseError as error:
        note(f"Error: {error}")
        sys.exit(1)
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] not in _ONTOLOGY_EXTRA:
            raise
        note(f"Error: this needs {error.name}. Install gose with its extra: pip install '.[ontology]'")
        sys.exit(1)
    except OSError as error:
        note(f"Error: {error.filename}: {error.strerror}." if error.filename else f"Error: {error}.")
        sys.exit(1)
