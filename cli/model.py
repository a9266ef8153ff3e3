"""`gose check` and `gose model …`"""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from gose.cli import options as shared
from gose.cli.console import count, note
from gose.errors import InputError

app = typer.Typer(no_args_is_help=True, help="Look into a model bundle, update it, or import one.")


def check(
    model: shared.Model = None,
    reference: shared.Reference = None,
    no_reference: shared.NoReference = False,
    encoder: shared.EncoderFolder = None,
    device: shared.Device = "auto",
    threads: shared.Threads = None,
    precision: shared.Precision = "fast",
) -> None:
    """Prove the install: predict for stored sequences, and compare with their stored scores."""
    from gose.models.function.predictor import Predictor

    shared.limit_threads(threads)
    pack = shared.chosen_pack(reference, no_reference)
    predictor = Predictor(
        model, reference=pack, encoder=encoder, device=device, threads=threads, precision=precision
    )
    difference = predictor.check()
    where = f"{predictor.model.id}, in {predictor.encoder},"
    print(f"OK: {where} is within {difference:.5f} of its stored scores.")
    if predictor.model.reference:
        print(f"OK: DIAMOND can search the pack {predictor.model.reference}.")


@app.command()
def card(model: shared.Model = None) -> None:
    """Print the card as JSON: encoder, GO release, training data, thresholds and accuracy."""
    from gose.models.function.bundle import bundle_folder, read_card

    print(read_card(bundle_folder(model)).model_dump_json(indent=2))


@app.command()
def classes(
    model: shared.Model = None,
    zero_shot: Annotated[bool, Option("--zero-shot", help="List the untrained classes too.")] = False,
) -> None:
    """List the GO classes that the model was trained on."""
    from gose.formats.streams import write_text
    from gose.formats.writers.tables import class_table
    from gose.models.function.bundle import bundle_folder, read_info

    info = read_info(bundle_folder(model))
    write_text(None, class_table(info, (info.trained | zero_shot).nonzero()[0].tolist()))


@app.command()
def update(
    output: Annotated[Path, Option("-o", "--output", metavar="DIR", help="A folder for the new bundle.")],
    ontology: Annotated[Path | None, shared.file("Another release of GO, in OBO or OWL.")] = None,
    define: Annotated[
        list[str] | None,
        Option(metavar="CLASS", help="Your own: 'LAB:1 name = GO:… and part_of some GO:…'. Repeatable."),
    ] = None,
    model: shared.Model = None,
    encoder: shared.EncoderFolder = None,
) -> None:
    """Move a bundle to a new GO release, or add your own classes, without training."""
    from gose.models.encoder.absent import encoder_for
    from gose.models.function.bundle import bundle_folder, check_unused, load_bundle
    from gose.models.function.update import update_bundle
    from gose.ontology.go_reader import read_go

    if not (ontology or define):
        raise InputError("Give a new release with --ontology, or a class with --define.")
    check_unused(output)
    bundle = load_bundle(bundle_folder(model))
    go = read_go(ontology) if ontology else bundle.info.ontology
    network = encoder_for(bundle.info.card.features, name=encoder, device="cpu")
    changes = update_bundle(bundle, output, go, define or [], network)
    for what, names in (
        ("Added, to be scored by their axioms", changes.added),
        ("Replaced", [f"{old} by {new}" for old, new in changes.replaced.items()]),
        ("Dropped, as obsolete or absent", changes.dropped),
    ):
        shown = ", ".join(sorted(names, key=lambda name: name.startswith("GO:"))[:5])
        note(f"{what}: {len(names):,}" + (f" ({shown}{', …' * (len(names) > 5)})." if names else "."))
    before, after = len(bundle.info.rows), len(changes.model.rows)
    note(f"Model {changes.model.id} keeps {after:,} of {before:,} trained classes.")
    note(f"Use it with: gose predict FASTA --model {output} --zero-shot")


@app.command("import")
def import_release(
    folder: Annotated[Path, Argument(exists=True, file_okay=False, help="The folder `data` of deepgo2.")],
    output: Annotated[Path, Option("-o", "--output", metavar="DIR", help="A folder for the bundle.")],
    encoder: Annotated[
        str, Option(metavar="NAME", help="The ESM2 of its models, by Hugging Face name or folder.")
    ] = "facebook/esm2_t36_3B_UR50D",
    device: shared.Device = "auto",
    threads: shared.Threads = None,
) -> None:
    """Make a bundle of deepgo2's published DeepGO-SE checkpoints."""
    from gose.models.encoder.encoder import Encoder
    from gose.models.function.bundle import check_unused
    from gose.models.function.deepgo2 import Release

    check_unused(output)
    release = Release(folder, note)
    shared.limit_threads(threads)
    network = Encoder(encoder, layers=[-1], device=device, threads=threads, precision="exact")
    model = release.save(output, network, "deepgo2")
    members, classes = count(len(model.card.members), "member"), count(len(model.rows), "class")
    note(f"Model {model.id} has {members} and {classes}.")
    note(f"Use it with: gose predict FASTA --model {output}")
