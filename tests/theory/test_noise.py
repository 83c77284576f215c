import numpy as np
import pytest
from pytest import approx
from sklearn.linear_model import LogisticRegression

from spurious.theory import noise as model


def simulate(m_inv, noise, zeta, rows=300_000):
    rng = np.random.default_rng(0)
    true = rng.choice([-1, 1], rows)
    label = true * np.where(rng.random(rows) < noise, -1, 1)
    attribute = label * np.where(rng.random(rows) < zeta, 1, -1)
    return rng.normal(true * m_inv, np.sqrt(m_inv)), attribute, label


@pytest.mark.parametrize(
    ("m_inv", "noise", "zeta"), [(3, 0, 0.85), (2, 0.1, 0.85), (4, 0.2, 0.85), (1, 0.02, 0.95)]
)
def test_both_rules_and_their_errors_match_a_simulation(m_inv, noise, zeta):
    s, attribute, label = simulate(m_inv, noise, zeta)

    def rule(overrule, attribute=attribute):
        return np.where(attribute * s < -overrule, -attribute, attribute)

    best = max(np.mean(rule(c) == label) for c in np.linspace(0, 15, 61))
    assert np.mean(rule(model.overrule_score(noise, zeta)) == label) > best - 5e-4

    ((w_s, w_a),) = LogisticRegression(C=1e6).fit(np.c_[s, attribute], label).coef_
    overrule = model.logistic_overrule_score(m_inv, noise, zeta)
    assert overrule == approx(w_a / w_s, rel=0.03)

    errors, conflicts, unrelated = (
        rule(overrule) != label,
        attribute != label,
        np.roll(attribute, 1),
    )
    measured = (
        np.mean(rule(overrule, unrelated) == unrelated),
        errors[conflicts].mean(),
        conflicts[errors].mean(),
    )
    assert tuple(model.as_reference(m_inv, noise, zeta, overrule)) == approx(measured, abs=0.015)
