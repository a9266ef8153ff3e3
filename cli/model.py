"""`gose check` and `gose model …`"""

import typer

from gose.cli import options as shared

app = typer.Typer(no_args_is_help=True, help="Look into a model bundle.")


def check(
    model: shared.Model = None,
    encoder: shared.EncoderFolder = None,
    device: shared.Device = "auto",
    threads: shared.Threads = None,
) -> None:
    """Prove the install: predict for stored sequences, and compare with their stored scores."""
    from gose.models.function.predictor import Predictor

    shared.limit_threads(threads)
    predictor = Predictor(model, encoder=encoder, device=device, threads=threads)
    difference = predictor.check()
    where = f"{predictor.model.id} on {predictor.encoder.device}"
    print(f"OK: {where} is within {difference:.5f} of its stored scores.")


@app.command()
def card(model: shared.Model = None) -> None:
    """Print the card as JSON: encoder, GO release, training data, thresholds and accuracy."""
    from gose.models.function.bundle import bundle_folder, read_card

    print(read_card(bundle_folder(model)).model_dump_json(indent=2))


@app.command()
def classes(model: shared.Model = None) -> None:
    """List the GO classes that the model can predict."""
    from gose.formats.streams import write_text
    from gose.models.function.bundle import bundle_folder, load_bundle

    trained = load_bundle(bundle_folder(model)).info.ontology.classes
    write_text(None, ["go_id\taspect\tname\n", *(f"{c.id}\t{c.aspect}\t{c.name}\n" for c in trained)])
