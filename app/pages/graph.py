"""Draw a protein's terms and their ancestors as SVG, in layers from general to specific."""

import textwrap
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from scipy.optimize import isotonic_regression

from gose.app.pages.rendering import ASPECT_NAMES, templates
from gose.ontology.go import Aspect
from gose.prediction import Prediction, Term

MOST_TERMS = 60
# Wide boxes stack well, so the layers are columns.
_WIDTH, _HEIGHT, _COLUMN, _MARGIN, _LEGEND = 146, 56, 176, 12, 44
_BOX_ROOM, _LINE_ROOM = _HEIGHT + 10, 10
_LETTERS, _LINES = 24, 3
_SWEEPS = 12
# The least score, its fill, and the text on it.
_SHADES = (
    (0.8, "#0b525b", "#fff"),
    (0.6, "#1b7a83", "#fff"),
    (0.4, "#7cc4c6", "#10282b"),
    (0.2, "#c0e4e3", "#10282b"),
    (0.0, "#eef6f5", "#10282b"),
)


@dataclass(eq=False)
class _Node:
    """A box, or else a point at which a long link crosses a column."""

    column: int
    term: Term | None = None
    boxed: bool = True
    y: float = 0
    before: list["_Node"] = field(default_factory=list)
    after: list["_Node"] = field(default_factory=list)

    @property
    def x(self) -> int:
        return _MARGIN + self.column * _COLUMN


def draw(prediction: Prediction, aspect: Aspect, threshold: float | None) -> str:
    found = [term for term in prediction.terms(threshold, ancestors=True) if term.aspect == aspect]
    ontology = prediction.model.ontology
    # Parents come before their children, so the best terms are closed upwards.
    classes = {
        term.go_id: (term, ontology.classes[ontology.index[term.go_id]]) for term in found[:MOST_TERMS]
    }
    root, boxes, links = _Node(0), dict[str, _Node](), []
    columns = defaultdict(list, {0: [root]})
    for go_id, (term, go_class) in classes.items():
        parents = {parent: boxes[parent] for parent in go_class.parents if parent in boxes} or {"": root}
        boxes[go_id] = box = _Node(1 + max(parent.column for parent in parents.values()), term)
        for name, parent in parents.items():
            path = [
                parent,
                *(_Node(column, boxed=False) for column in range(parent.column + 1, box.column)),
                box,
            ]
            for left, right in pairwise(path):
                left.after.append(right)
                right.before.append(left)
            for point in path[1:-1]:
                columns[point.column].append(point)
            links.append((path, bool(name) and name not in go_class.is_a))
        columns[box.column].append(box)
    height = _arrange([columns[column] for column in sorted(columns)])
    return templates.get_template("graph.svg").render(
        title=f"{ASPECT_NAMES[aspect]} of {prediction.id}",
        root=root,
        root_name=ASPECT_NAMES[aspect].lower(),
        boxes=list(boxes.values()),
        links=[(_curve(path), part_of) for path, part_of in links],
        left_out=len(found) - len(boxes),
        size=(max(2 * _MARGIN + _WIDTH + _COLUMN * max(columns), 720), round(height)),
        box=(_WIDTH, _HEIGHT),
        shades=_SHADES,
        wrapped=lambda name: textwrap.wrap(name, _LETTERS, max_lines=_LINES, placeholder="…"),
    )


def _arrange(columns: list[list[_Node]]) -> float:
    """Move each node as near to its neighbours as the others in its column allow. Returns the height."""
    for sweep in range(_SWEEPS):
        for column in columns[:: -1 if sweep % 2 else 1]:
            for node in column:
                near = node.after if sweep % 2 else node.before
                near = [*node.before, *node.after] if sweep >= _SWEEPS - 3 else near
                node.y = float(np.mean([other.y for other in near])) if near else node.y
            column.sort(key=lambda node: node.y)
            room = np.array([_BOX_ROOM if node.boxed else _LINE_ROOM for node in column])
            offsets = room.cumsum() - room / 2
            spaced = isotonic_regression(np.array([node.y for node in column]) - offsets).x + offsets
            for node, y in zip(column, spaced, strict=True):
                node.y = y
    nodes = [node for column in columns for node in column]
    top = min(node.y for node in nodes) - _HEIGHT / 2 - _LEGEND
    for node in nodes:
        node.y = round(node.y - top)
    return max(node.y for node in nodes) + _HEIGHT / 2 + _MARGIN


def _curve(path: list[_Node]) -> str:
    steps = [f"M{path[0].x + _WIDTH} {path[0].y}"]
    for left, right in pairwise(path):
        middle = (left.x + _WIDTH + right.x) // 2
        steps.append(
            f"C{middle} {left.y} {middle} {right.y} {right.x} {right.y}" + f"h{_WIDTH}" * (not right.boxed)
        )
    return "".join(steps)
