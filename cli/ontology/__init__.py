"""`gose ontology …`"""

import gc

import typer

from gose.cli.ontology import evaluate, models, pairs, reasoning

app = typer.Typer(no_args_is_help=True, help="Reason over any ontology, and build models of it.")


@app.callback()
def _collect_seldom() -> None:
    gc.set_threshold(100_000)  # By default the collector walks a large ontology's axioms again and again.


app.command()(reasoning.classify)
app.command()(reasoning.normalize)
app.command()(reasoning.project)
app.command()(models.embed)
app.command()(models.entails)
app.command()(pairs.neighbours)
app.command()(pairs.rank)
app.command()(evaluate.evaluate)
app.command()(models.plot)
