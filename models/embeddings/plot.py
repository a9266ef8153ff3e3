"""Draw a model: its regions if it has two dimensions, and otherwise a projection of its vectors."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Rectangle

from gose.errors import InputError
from gose.formats.streams import replacing
from gose.models.embeddings.embedding import Embedding
from gose.models.embeddings.regions import RegionModel
from gose.ontology.axioms import is_nominal
from gose.ontology.normalize import normalize

FORMATS = ("png", "svg", "pdf")
_MOST_LABELS = 30
_COLOURS = colormaps["tab10"]


def check_format(file: Path) -> str:
    if (kind := file.suffix.lower().lstrip(".")) not in FORMATS:
        raise InputError(f"The name of a plot must end in .png, .svg or .pdf, and {file.name} does not.")
    return kind


def plot(embedding: Embedding, file: str | Path, entities: Sequence[str] = ()) -> None:
    """`entities` are those to label. By default they are the classes that most axioms name."""
    model, ontology, kind = embedding.models[0], embedding.ontology, check_format(file := Path(file))
    uses: dict[str, int] = defaultdict(int)
    for _, name in normalize(ontology.axioms).subclass:
        uses[name] += 1
    index = model.names.index["c"]
    named = [
        n
        for n in (*ontology.classes, *ontology.individuals)
        if n in index and n not in getattr(model, "empty", ())
    ]
    chosen = [*map(ontology.find, entities)] or sorted(named, key=lambda name: -uses[name])[:_MOST_LABELS]
    if missing := [name for name in chosen if name not in named]:
        raise InputError(f"{ontology.label(missing[0])} has no place in the model.")
    figure = Figure(figsize=(7, 6), layout="constrained")
    axes, labels = figure.subplots(), {name: ontology.label(name)[:50] for name in chosen}
    if isinstance(model, RegionModel) and embedding.settings.dimension == 2:
        _regions(axes, model, labels)
    else:
        _projection(axes, model.vectors()[[index[name] for name in named]], named, labels)
    axes.set(title=f"{embedding.settings.method}, {embedding.settings.dimension} dimensions", aspect="equal")
    with replacing(file) as stream:
        figure.savefig(stream, format=kind, dpi=130, bbox_inches="tight")


def _regions(axes: Axes, model: RegionModel, labels: dict[str, str]) -> None:
    """Classes with the very same region share one outline and one label."""
    centres, sizes, _ = model.tables["c"]
    shared = defaultdict(list)
    for name, label in labels.items():
        row = model.names.index["c"][name]
        shared[(*centres[row].tolist(), *(sizes[row] * (not is_nominal(name))).tolist())].append(label)
    placed: list[tuple[float, float]] = []
    span = (
        max(
            abs(a - b) + 2 * max(key[2:])
            for key in shared
            for other in shared
            for a, b in zip(key[:2], other[:2], strict=True)
        )
        or 1
    )
    for number, (x, y, *size) in enumerate(sorted(shared, key=lambda key: -np.prod(key[2:]))):
        colour, (width, height) = _COLOURS(number % 10), (size[0], size[-1])
        style: dict[str, Any] = {"edgecolor": colour, "facecolor": (*colour[:3], 0.12), "linewidth": 1.8}
        if not width:
            axes.plot(x, y, "o", color=colour)
        elif len(size) == 1:
            axes.add_patch(Circle((x, y), width, **style))
        else:
            axes.add_patch(Rectangle((x - width, y - height), 2 * width, 2 * height, **style))
        top = y + height * (0.8 if len(size) == 1 else 1) - 0.012 * span
        while any(abs(x - u) < 0.15 * span and abs(top - v) < 0.035 * span for u, v in placed):
            top -= 0.01 * span
        placed.append((x, top))
        text = " = ".join(shared[x, y, *size])
        axes.text(x, top, text, color=colour, ha="center", va="top", weight="bold", parse_math=False)
    axes.autoscale_view()


def _projection(axes: Axes, vectors: torch.Tensor, names: list[str], labels: dict[str, str]) -> None:
    centred = np.pad((vectors - vectors.mean(dim=0)).double().numpy(), ((0, 0), (0, 1)))
    variances, directions = np.linalg.eigh(centred.T @ centred)
    points, shares = centred @ directions[:, :-3:-1], variances[:-3:-1] / max(variances.sum(), 1e-12)
    axes.scatter(
        points[:, 0],
        points[:, 1],
        s=max(min(2000 / len(names), 12), 0.5),
        color="0.7",
        linewidths=0,
        rasterized=True,
    )
    for name, point in zip(names, points, strict=True):
        if name in labels:
            axes.plot(*point, "o", color=_COLOURS(0), markersize=4)
            axes.annotate(
                labels[name], point, xytext=(3, 3), textcoords="offset points", size=7, parse_math=False
            )
    axes.set(xlabel=f"First principal component ({shares[0]:.0%})", ylabel=f"Second ({shares[1]:.0%})")
