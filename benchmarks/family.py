"""Train every method of `gose train`, and compare them and the shipped model on the test sets.

    python -m benchmarks.family DATA WORK [--only METHOD ...] [--plot FILE] [--valid]

DATA has the folders that docs/training.md lists, and ppi/. WORK keeps bundles and scores, so a run goes on.
"""

import argparse
import gzip
import random
import re
import subprocess
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy import sparse

from benchmarks.turns import GOSE
from gose import Predictor
from gose.formats.annotations import read_annotations
from gose.formats.cafa import read_weights
from gose.formats.context import ContextFiles, Contexts
from gose.formats.domains import read_domains
from gose.formats.fasta import Context, FastaFile, Record
from gose.formats.streams import write_text
from gose.models.encoder.store import read_features
from gose.models.evaluation import GroundTruth, label_matrix
from gose.models.function.method import find_method
from gose.models.function.methods import DEFAULT_METHOD
from gose.models.function.tuning import score_matrix_of
from gose.ontology.go import ASPECTS
from gose.ontology.go_reader import read_go
from gose.reference import diamond

ON_SEQUENCES = ("naive", "diamond-score", "deepgocnn", "mlp-esm2", "deepgo-se-published", DEFAULT_METHOD)
ON_FAMILIES = ("mlp", "deepgozero", "deepgraphgo")
ON_NETWORKS = ("deepgraphgo", "deepgogat-se", "deepgogatmf-se", "deepgogatmf-se-pred", DEFAULT_METHOD)
SPLITS = ("train", "valid_remote", "valid_typical", "test_remote", "test_typical")
SEEDS, YEAST, ROUNDS = 10_000, "OX=559292", 200
MEASURES = ("Fmax", "Smin", "AUPR", "AUC")


class Data:
    def __init__(self, folder: Path, work: Path, prefix: str) -> None:
        self.folder, self.work, self.prefix = folder, work, prefix
        self.fasta, self.tables = (
            {s: folder / "benchmark" / f"{s}.{kind}.gz" for s in SPLITS} for kind in ("fasta", "tsv")
        )
        self.go, self.split = read_go(folder / "go" / "go.obo.gz").without_roots(), {}
        self.terms = {p: ids for s in SPLITS for p, ids in read_annotations(self.tables[s]).terms.items()}
        for name in SPLITS:
            with FastaFile(self.fasta[name]) as records:
                self.split[name] = [record for record in records if record.id in self.terms]
        self.records = [record for records in self.split.values() for record in records]
        work.mkdir(parents=True, exist_ok=True)
        self.network = work / "network.tsv.gz"
        if not self.network.exists():
            write_text(
                self.network,
                (gzip.decompress(f.read_bytes()).decode() for f in sorted(folder.glob("ppi/*.gz"))),
            )

    @cached_property
    def families(self) -> Path:
        """In place of InterPro's domains: which of some random training proteins DIAMOND finds for each."""
        if not (file := self.work / "families.tsv").exists():
            seeds = random.Random(0).sample(self.split["train"], SEEDS)
            diamond.make_database((seed.sequence for seed in seeds), database := self.work / "seeds.dmnd")
            options = ("--mid-sensitive", "--evalue", "0.001", "-k", "10")
            hits = diamond.search((record.sequence for record in self.records), database, options)
            write_text(
                file, (f"{self.records[query].id}\tlike_{seeds[hit.target].id}\n" for query, hit in hits)
            )
        return file

    @cached_property
    def features(self) -> dict[str, np.ndarray]:
        return read_features(self.folder / "embeddings", self.terms)

    @cached_property
    def linked(self) -> list[Record]:
        records = Contexts(self.records, ContextFiles(self.network), lambda _: None).attach(self.records)
        return [record for record in records if record.context.partners]

    def _aspect(self, go_id: str) -> str | None:
        return None if (position := self.go.find(go_id)) is None else self.go.classes[position].aspect

    @cached_property
    def sets(self) -> dict[str, list[Record]]:
        held = {name: records for name, records in self.split.items() if name.startswith(self.prefix)}
        ids = {record.id for records in held.values() for record in records}
        return held | {"yeast": [r for r in self.linked if r.id in ids and YEAST in r.description]}

    def train(self, name: str) -> Path | None:
        if name == DEFAULT_METHOD:
            return None
        if not (bundle := self.work / name).joinpath("card.json").exists():
            method, started = find_method(name), time.monotonic()
            options = ["--annotations", self.tables["train"], "--ontology", self.folder / "go" / "go.obo.gz"]
            options += [part for split in SPLITS[1:3] for part in ("--validation", self.tables[split])]
            options += ["--interactions", self.network] * bool(method.hops)
            match method.reader.reads:
                case ("features",):
                    options += ["--features", self.folder / "embeddings"]
                case ("sequence",):
                    options += [part for split in SPLITS[:3] for part in ("--fasta", self.fasta[split])]
                    options += ["--taxon-data", self.folder / "go" / "taxon"]
                case ("domains",):
                    options += ["--domains", self.families]
            subprocess.run([GOSE, "train", "--method", name, "-o", bundle, *options], check=True)
            print(f"{name} trained in {(time.monotonic() - started) / 60:.1f} minutes", flush=True)
        return bundle

    def scores(self, name: str, on: str, network: bool) -> sparse.csr_array:
        """By the code of `gose predict`, from stored features, with no pack and no organism."""
        if not (file := self.work / f"{name}-{self.prefix}-{on}-{network}.npz").exists():
            predictor, own = Predictor(self.train(name), reference=False), self.sets[on]
            assert predictor.model.ontology.index == self.go.index
            ids, card = {record.id for record in own}, predictor.model.card
            records = [*own, *(r for r in self.linked if r.id not in ids and network)]
            domains = read_domains(self.families) if "domains" in card.reads else {}
            for row, r in enumerate(records):
                functions = tuple(i for i in self.terms[r.id] if self._aspect(i) == "MF")
                context = Context(r.context.partners * network, tuple(domains.get(r.id, ())), functions)
                records[row] = replace(r, context=context)
            features = [self.features[r.id] if card.features else np.empty(0, np.float32) for r in records]
            found = predictor.predict_network(
                records[: len(own)], features, predictor.choices, records[len(own) :]
            )
            sparse.save_npz(file, score_matrix_of(found, len(self.go)), compressed=False)
        return sparse.load_npz(file)

    def truth(self, on: str) -> GroundTruth:
        return GroundTruth(
            label_matrix([record.id for record in self.sets[on]], self.terms, self.go), self.go
        )

    def rows(self) -> Iterator[tuple[str, str, bool]]:
        for on in list(self.sets)[:2]:
            yield from ((on, name, False) for name in (*ON_SEQUENCES, *ON_NETWORKS[1:-1], *ON_FAMILIES))
        yield from (("yeast", name, False) for name in ("naive", "deepgo-se-published"))
        yield from (("yeast", name, network) for name in ON_NETWORKS for network in (False, True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--only", nargs="+", metavar="METHOD")
    parser.add_argument("--plot", type=Path, help="for the precision-recall curves")
    parser.add_argument("--valid", action="store_true", help="score the validation sets, to choose settings")
    arguments = parser.parse_args()
    data = Data(arguments.data, arguments.work, "valid" if arguments.valid else "test")
    stated = read_weights(arguments.data / "benchmark" / "IA.tsv")
    weights = np.array([stated.get(go_class.id, 0.0) for go_class in data.go.classes])
    figure = Figure(figsize=(11, 11), layout="constrained")
    panels = dict(zip(data.sets, figure.subplots(3, 3, sharex=True, sharey=True), strict=True))
    truths, alone = {on: data.truth(on) for on in data.sets}, {}
    rows = (row for row in data.rows() if row[1] in (arguments.only or [row[1]]))
    for on, its_rows in groupby(rows, key=lambda row: row[0]):
        headings = ["", *(f"{a} {m}" for a in ASPECTS for m in MEASURES), *["BP gain"] * (on == "yeast")]
        print(f"\n{on}\n\n| {' | '.join(headings)} |\n{'|---' * len(headings)}|")
        for _, name, network in its_rows:
            scores, cells = data.scores(name, on, network), dict.fromkeys(headings, "")
            samples, curves = truths[on].resampled(scores, weights, ROUNDS), truths[on].curves(scores)
            cells[""] = f"`{name}`" + " †" * (name in ON_FAMILIES) + " + network" * network
            measured = truths[on].measures(scores, weights)
            for aspect in find_method(name).aspects:
                for heading, key in zip(MEASURES, map(str.lower, MEASURES), strict=True):
                    cells[f"{aspect} {heading}"] = with_interval(
                        getattr(measured[aspect], key), samples[aspect][key]
                    )
                if on != "yeast" or network or name not in ON_NETWORKS:
                    draw(panels[on][ASPECTS.index(aspect)], f"{on}, {aspect}", name, curves[aspect])
            fmax = np.r_[measured["BP"].fmax, samples["BP"]["fmax"]]
            gain = fmax - alone.setdefault((on, name), fmax)
            cells |= {"BP gain": with_interval(gain[0], gain[1:])} if network else {}
            print(f"| {' | '.join(cells.values())} |", flush=True)
    if arguments.plot:
        lines = {line.get_label(): line for axes in figure.axes for line in axes.lines}
        figure.legend(lines.values(), lines, loc="outside upper center", ncols=4)
        figure.supxlabel("Recall")
        figure.supylabel("Precision")
        figure.savefig(arguments.plot, dpi=80)


def with_interval(value: float, samples: np.ndarray) -> str:
    """± is half the width of the 95% interval."""
    digits, half = 1 if value > 2 else 3, np.ptp(np.percentile(samples, [2.5, 97.5])) / 2
    return "" if np.isnan(value) else re.sub(r"\b0\.(?=\d{3})", ".", f"{value:.{digits}f}±{half:.{digits}f}")


def draw(axes, title: str, name: str, curve) -> None:
    number = list(dict.fromkeys((*ON_SEQUENCES, *ON_FAMILIES, *ON_NETWORKS))).index(name)
    style = {"color": f"C{number}", "linestyle": "--" if number >= 10 else "-"}
    axes.plot(curve.recall[curve.coverage > 0.1], curve.precision[curve.coverage > 0.1], label=name, **style)
    axes.set(title=title, xlim=(0, 1), ylim=(0, 1))


if __name__ == "__main__":
    main()
