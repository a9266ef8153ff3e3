"""`gose submit`"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from gose.cli import options as shared
from gose.cli.console import Progress, count, duration, note
from gose.errors import InputError
from gose.settings import DEFAULT_SLIM

if TYPE_CHECKING:
    from gose.client import Client
    from gose.jobs.schemas import Job


def submit(
    fasta: Annotated[str | None, Argument(metavar="[FASTA]", help=shared.FASTA_HELP)] = None,
    server: Annotated[
        str, Option(metavar="URL", envvar="GOSE_SERVER", help="A gose service.")
    ] = "http://127.0.0.1:8000",
    key: Annotated[str | None, Option(envvar="GOSE_API_KEY", help="If the service needs one.")] = None,
    name: Annotated[str | None, Option(help="A label for the job.")] = None,
    job_id: Annotated[
        str | None, Option("--job", metavar="ID", help="Fetch an earlier job, in place of FASTA.")
    ] = None,
    detach: Annotated[bool, Option("--detach", help="Print the job's id, and do not wait.")] = False,
    output: shared.Output = None,
    format_name: shared.FormatName = None,
    also: shared.Also = None,
    threshold: shared.Threshold = None,
    ancestors: shared.Ancestors = False,
    aggregate: shared.Aggregate = "mean",
    precision: shared.Precision = "fast",
    taxon: shared.Taxon = None,
    zero_shot: shared.ZeroShot = False,
    terms: shared.Terms = None,
    reference: Annotated[
        bool | None,
        Option("--reference/--no-reference", help="Insist on the service's pack, or leave it out."),
    ] = None,
    genes: shared.Genes = None,
    gff: shared.Gff = None,
    slim: shared.Slim = DEFAULT_SLIM,
    translate: shared.Translate = False,
    genetic_code: shared.GeneticCode = None,
    interactions: shared.Interactions = None,
    min_score: shared.MinScore = None,
    domains: shared.Domains = None,
    functions: shared.Functions = None,
    all_evidence: shared.AllEvidence = False,
) -> None:
    """Have a gose service predict, and write what `gose predict` would have written."""
    from gose.cli import preflight
    from gose.cli.outputs import plan_run
    from gose.client import Client, ServiceError
    from gose.prediction import check_threshold

    started = time.monotonic()
    check_threshold(threshold)
    if (fasta is None) == (job_id is None):
        raise InputError("Give a FASTA file to submit, or --job to fetch a job, but not both.")
    fixed = (
        name,
        translate,
        genetic_code,
        aggregate != "mean",
        precision != "fast",
        taxon,
        zero_shot,
        terms,
        reference is not None,
        *(interactions, min_score, domains, functions, all_evidence),
    )
    if job_id and any(fixed):
        raise InputError("The name, and the options that change scores, are fixed when a job is submitted.")
    if detach and (job_id or output or also):
        raise InputError("--detach only submits. Name the outputs when you fetch the job, with --job.")
    outputs = plan_run(
        fasta or "-", output, format_name, also or [], gff, genes, interactions, domains, functions
    )
    with Client(server, key=key, on_retry=lambda why: note(f"{why} Still trying.")) as client:
        if fasta:
            # A pipe can be read only once. For it, these faults show at the download, which can be repeated.
            if Path(fasta).is_file() and (genes or gff or any(o.name == "gaf" for o in outputs)):
                with shared.read_fasta(fasta, translate, genetic_code) as records:
                    preflight.check_run(records, outputs, gff, genes, taxon)
            code = shared.chosen_code(translate, genetic_code)
            job = client.submit(
                fasta,
                name=name,
                aggregate=aggregate,
                precision=precision,
                taxon=taxon,
                zero_shot=zero_shot,
                terms=terms or (),
                reference=reference,
                genetic_code=code,
                interactions=interactions,
                min_score=min_score,
                domains=domains,
                functions=functions,
                all_evidence=all_evidence,
            )
            note(f"Submitted {count(job.proteins.total, 'record')} as job {job.id}.")
        else:
            job = client.status(job_id or "")
        for text in job.input_notes:
            note(text)
        if detach:
            print(job.id)
            return
        if job.zero_shot or job.terms:
            preflight.report_unmarked(outputs)
        with _resumable(client, job):
            job = _follow(client, job)
            for each in outputs if job.status == "done" else []:
                client.download(
                    job.id,
                    each.path,
                    format=each.name,
                    threshold=threshold,
                    ancestors=ancestors,
                    slim=slim,
                    gff=gff if each.name == "gff3" else None,
                    genes=genes,
                )
        client.wait(job.id)
        _report(client, job, time.monotonic() - started)
    if job.proteins.failed:
        raise ServiceError(
            f"The results lack {count(job.proteins.failed, 'protein')} that could not be scored."
        )


@contextmanager
def _resumable(client: "Client", job: "Job") -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except BaseException:
        note(f"Stopped. To fetch the job later: gose submit --server {client.url} --job {job.id}")
        raise


def _follow(client: "Client", job: "Job") -> "Job":
    waiting_for, label = None, f"Predicting {count(job.proteins.total, 'protein')}"
    with Progress(label, job.residues) as progress:
        for job in client.watch(job.id):  # noqa: B020
            reason = None
            if job.workers == 0:
                reason = "The service has no worker at present. The job will wait for one."
            elif (job.queue_position or 0) > 1:
                reason = f"The job is number {job.queue_position} in the queue."
            if reason and reason != waiting_for:
                note(reason)
            waiting_for = reason
            progress.show(job.residues_done, job.seconds_left)
    return job


def _report(client: "Client", job: "Job", seconds: float) -> None:
    from gose.cli.summary import report_forbidden, report_notes, report_title
    from gose.formats.fasta import Record

    report_title(job.ignored_lines)
    noted = client.proteins(job.id, threshold=1, noted=True) if job.warnings else ()
    report_notes(Record(p.protein, warnings=tuple(p.warnings), skipped=p.skipped or p.failure) for p in noted)
    counts = job.proteins
    note(
        f"{count(counts.total, 'record')} in {duration(seconds)}: {counts.done:,} scored "
        f"({counts.reused:,} of them known already), {counts.skipped:,} skipped, {counts.failed:,} failed."
    )
    kept = f" The service keeps the job until {job.expires_at:%Y-%m-%d %H:%M} UTC." if job.expires_at else ""
    if job.taxon or job.forbidden_terms:
        report_forbidden(
            job.forbidden_terms, f"{job.taxon.name} ({job.taxon.id})" if job.taxon else "their taxa"
        )
    pack = f"reference pack {job.reference}" if job.reference else "no reference pack"
    note(f"Used model {job.model} and {pack}.{kept}")
