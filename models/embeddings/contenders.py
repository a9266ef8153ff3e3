"""The methods of one comparison, as a user lists them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gose.errors import InputError
from gose.models.embeddings.settings import DEFAULTS, SIMILARITIES, Settings, method_name, settings_of
from gose.ontology.tasks import PAIR_TASKS


class Contender(NamedTuple):
    label: str
    settings: Settings | None  # None for a semantic similarity, which its label names.


def contenders(texts: Sequence[str], shared: Mapping[str, object], task: str) -> list[Contender]:
    """A text is `all`, or a method and perhaps its own settings. A shared setting goes to those that have it.

    >>> contenders(["transe:projection=rdf,reverse"], {"epochs": 3}, "deduction")[0].settings.reverse
    True
    """
    for_pairs = (*(name for name in DEFAULTS if name.startswith("smudge")), *SIMILARITIES)
    unfit = {} if task in PAIR_TASKS else dict.fromkeys(for_pairs, "it ranks only annotated entities")
    if task == "deduction":
        unfit |= dict.fromkeys(("onto2vec", "opa2vec"), "it reads what a reasoner infers, and so the answers")
    every = [name for name in (*DEFAULTS, *SIMILARITIES) if name not in unfit]
    found, unused = [], shared.keys() - {"seed"}
    for text in (each for given in texts for each in (every if given.lower() == "all" else [given])):
        name, _, listed = (part.strip() for part in text.partition(":"))
        if (name := name.lower() if name.lower() in SIMILARITIES else method_name(name)) in unfit:
            raise InputError(f"{name} does not suit the task {task}: {unfit[name]}.")
        if name in SIMILARITIES:
            if listed:
                raise InputError(f"{name} has no settings.")
            found.append(Contender(name, None))
            continue
        own = dict([*map(str.strip, part.split("=", 1)), "true"][:2] for part in listed.split(",") if part)
        taken = {key: value for key, value in shared.items() if key in settings_of(name)}
        unused -= taken.keys()
        settings = Settings.of(name, **taken | {key.replace("-", "_"): value for key, value in own.items()})
        found.append(Contender(":".join(filter(None, [settings.method, listed])), settings))
    if unused:
        raise InputError(f"None of these methods has the setting {min(unused).replace('_', '-')}.")
    return found
