"""Keep a run's work until it succeeds, and keep other runs out of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from gose.cli.console import count, note
from gose.errors import InputError
from gose.formats.fasta import FastaFile
from gose.models.encoder.cache import FeatureCache
from gose.settings import home


@contextmanager
def resumable(cache: FeatureCache, *, keep: bool = False) -> Iterator[FeatureCache]:
    """Delete the cache when the work is done. After a failure it stays, for the same command to go on."""
    with cache:
        if stored := len(cache):
            note(f"{'Reusing' if keep else 'Resuming with'} {count(stored, 'sequence')} from {cache.path}.")
        try:
            yield cache
        except BrokenPipeError:  # The reader, such as `head`, has all that it wants.
            if not keep:
                cache.delete()
            raise
        except BaseException:
            if cache.path and len(cache):
                note(f"Stopped. The work so far is in {cache.path}. Run the same command to go on.")
            elif not keep:
                cache.delete()
            raise
        if not keep:
            cache.delete()


@contextmanager
def alone_in(folder: Path, doing: str) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder / ".lock", blocking=False):
            yield
    except Timeout:
        raise InputError(f"Another gose run is {doing}. Let it finish.") from None


def cache_for(output: Path | None, records: FastaFile) -> FeatureCache:
    """Beside the output file. For standard output, in gose's home, under the name of the input's content."""
    if output:
        return FeatureCache(output.with_name(f"{output.name}.resume"))
    try:
        home().mkdir(mode=0o700, parents=True, exist_ok=True)
        return FeatureCache(home() / f"{records.digest.hexdigest()[:16]}.resume")
    except (OSError, InputError):  # A read-only home, or the same input in two runs, need not stop this one.
        return FeatureCache()
