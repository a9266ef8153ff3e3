"""Each fit recovers what made its data."""

import numpy as np
import pytest
from scipy.special import expit, logit

from gose.models.function.blend import UNFITTED, blend, fit_blend
from gose.models.function.calibration import CalibrationFit, calibrate
from gose.models.function.clades import Clades
from gose.models.metrics import reliability
from gose.prediction import Homolog
from gose.taxa.taxon import Taxon


def test_calibration_undoes_overconfidence_and_ignores_unstudied_proteins():
    random, aspects = np.random.default_rng(0), np.repeat([0, 1], 100)
    chances = expit(random.normal(-1, 1.5, (2000, 200)))
    scores = expit(logit(chances) * np.where(aspects, 1, 2) + np.where(aspects, 0, 1))
    studied = random.random((2000, 3)) < 0.5
    fit = CalibrationFit(aspects)
    fit.add(scores, (random.random(chances.shape) < chances) & studied[:, aspects], studied)
    assert np.abs(scores - chances).max() > 0.2
    assert np.abs(calibrate(scores, aspects, fit.curves()) - chances).mean() < 0.005
    assert all((np.diff(curve) > 0).all() for curve in fit.curves().values())


def test_calibration_error_worked_by_hand():
    # Scores under 0.1 do not count. The others fall in two bins, which are off by 0.25 and 0.05.
    found = reliability(np.array([0.05, 0.7, 0.8 - 1e-9, 0.95]), np.array([True, True, False, True]))
    assert found.error == pytest.approx((2 * 0.25 + 0.05) / 3)


def test_the_blend_learns_to_trust_close_homologs_only(small_model):
    go, random = small_model.ontology, np.random.default_rng(0)
    leaves = [go.index["GO:0004396"], go.index["GO:0048027"]]
    scores, examples = go.hierarchy.propagate(np.isin(np.arange(len(go)), leaves) * 0.5), []
    for identity in (0.1, 0.9) * 2000:
        own, other = random.choice(leaves, 2)
        homolog = Homolog("h", identity, 1, 100, (own if identity > 0.5 else other,))
        examples.append((scores, [homolog], np.isin(np.arange(len(go)), go.hierarchy.closure([own]))))
    weights = fit_blend(examples, go)
    assert weights["MF"] == pytest.approx([0, UNFITTED, UNFITTED, UNFITTED, 1], abs=0.07)
    assert blend(scores, examples[1][1], weights, go) == pytest.approx(examples[1][2] * 1.0, abs=0.03)


def test_clades_are_the_common_taxa_that_differ_from_their_parents():
    def taxon(*lineage):
        return Taxon(lineage[-1], "", (1, *lineage), frozenset())

    clades = Clades.common_in([taxon(2, 3, 4)] * 150 + [taxon(2, 3, 5)] * 99 + [taxon(6, 7)] * 100 + [None])
    assert [(clade.taxa, clade.parent) for clade in clades.clades] == [((2, 3), 0), ((4,), 1), ((6, 7), 0)]
    assert clades.rows([taxon(2, 3, 4, 8), taxon(2, 3, 5), taxon(7), taxon(9), None]).tolist() == [
        2,
        1,
        3,
        0,
        0,
    ]
