"""`gose ontology …`"""

import typer

from gose.cli.ontology import models, reasoning

app = typer.Typer(no_args_is_help=True, help="Reason over any ontology, and build models of it.")
for command in (reasoning.classify, reasoning.normalize):
    app.command()(command)
for verb in (models.embed, models.entails, models.evaluate, models.plot):
    app.command()(verb)
