"""Draw a model: its regions if it has two dimensions, and otherwise a projection of its vectors."""

import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Rectangle
from matplotlib.transforms import Bbox

from gose.errors import InputError
from gose.formats.streams import replacing
from gose.models.embeddings.embedding import Embedding
from gose.models.embeddings.regions import RegionModel
from gose.ontology.axioms import is_fresh, is_nominal
from gose.ontology.normalize import normalize

FORMATS = ("png", "svg", "pdf")
_MOST_LABELS, _TINY = 30, 0.02
_COLOURS = colormaps["tab10"]


class _Mark(NamedTuple):
    text: str
    point: tuple[float, float]
    colour: Any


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
    named = [name for name in index if not is_fresh(name) and name not in getattr(model, "empty", ())]
    chosen = [model.names.classes[embedding.row(entity)] for entity in entities]
    chosen = chosen or sorted(named, key=lambda name: -uses[name])[:_MOST_LABELS]
    if missing := [name for name in chosen if name not in named]:
        raise InputError(f"{ontology.label(missing[0])} has no place in the model.")
    figure = Figure(figsize=(7, 6), layout="constrained")
    axes, labels = figure.subplots(), {name: ontology.label(name)[:50] for name in chosen}
    if isinstance(model, RegionModel) and embedding.settings.dimension == 2:
        marks = _regions(axes, model, labels)
    else:
        marks = _projection(axes, model.vectors()[[index[name] for name in named]], named, labels)
    axes.set(title=f"{embedding.settings.method}, {embedding.settings.dimension} dimensions", aspect="equal")
    _label(figure, axes, marks)
    with replacing(file) as stream:
        figure.savefig(stream, format=kind, dpi=130, bbox_inches="tight")


def _regions(axes: Axes, model: RegionModel, labels: dict[str, str]) -> list[_Mark]:
    """Classes with the very same region share one outline and one label."""
    centres, sizes, _ = model.tables["c"]
    shared = defaultdict(list)
    for name, label in labels.items():
        row = model.names.index["c"][name]
        shared[(*centres[row].tolist(), *(sizes[row] * (not is_nominal(name))).tolist())].append(label)
    marks = []
    for number, (x, y, *size) in enumerate(sorted(shared, key=lambda key: -np.prod(key[2:]))):
        colour, (width, height) = _COLOURS(number % 10), (size[0], size[-1])
        style: dict[str, Any] = {"edgecolor": colour, "facecolor": (*colour[:3], 0.12), "linewidth": 1.8}
        if len(size) == 1:
            axes.add_patch(Circle((x, y), width, **style))
        else:
            axes.add_patch(Rectangle((x - width, y - height), 2 * width, 2 * height, **style))
        axes.plot(x, y, ".", color=colour, markersize=(width < _TINY) * 6)
        marks.append(_Mark(" = ".join(shared[x, y, *size]), (x, y + height), colour))
    axes.autoscale_view()
    return marks


def _projection(axes: Axes, vectors: torch.Tensor, names: list[str], labels: dict[str, str]) -> list[_Mark]:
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
    marks = [
        _Mark(labels[n], (x, y), _COLOURS(0)) for n, (x, y) in zip(names, points, strict=True) if n in labels
    ]
    axes.plot(*zip(*(mark.point for mark in marks), strict=True), "o", color=_COLOURS(0), markersize=4)
    axes.set(xlabel=f"First principal component ({shares[0]:.0%})", ylabel=f"Second ({shares[1]:.0%})")
    return marks


def _label(figure: Figure, axes: Axes, marks: list[_Mark]) -> None:
    """Each text goes to the nearest free place on a spiral, with a line back to its point."""
    axes.margins(0.12)
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    taken: list[Bbox] = []
    for text, point, colour in marks:
        style: dict[str, Any] = {"color": colour, "size": 10 if len(marks) < 12 else 7, "parse_math": False}
        label = axes.annotate(
            text, point, (0, 0), textcoords="offset points", ha="center", va="center", **style
        )
        for turn in range(400):
            label.xyann = ((8 + turn) * math.sin(2.4 * turn), (8 + turn) * math.cos(2.4 * turn))
            if not (box := label.get_window_extent().padded(2)).count_overlaps(taken):
                break
        taken.append(box)
        line = {"arrowstyle": "-", "color": colour, "linewidth": 0.6, "shrinkA": 5, "shrinkB": 0}
        axes.annotate("", point, label.xyann, textcoords="offset points", arrowprops=line)
