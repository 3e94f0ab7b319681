"""Constraints, and noise."""

import math
import pickle

import numpy as np
import pytest
from scipy.optimize import Bounds, LinearConstraint, NonlinearConstraint

import ratoon
from ratoon import Choice, Integer, Real


def bowl(x):
    return x @ x


def disc(x):
    return np.sum((x - 3) ** 2) - 1


@pytest.mark.parametrize(
    ("method", "budget", "precision"),
    [("cma", 4000, 1e-7), ("es", 10_000, 0.02), ("ga", 20_000, 0.02), ("surrogate", 100, 0.02)],
)
def test_every_method_finds_a_boundary_from_outside(method, budget, precision):
    result = ratoon.minimize(bowl, [-4, -4, -4], None, method, (-5, 5), budget, constraints=disc)
    assert result.feasible and disc(result.x) <= 0 and result.fun == bowl(result.x)
    assert result.fun == pytest.approx((27**0.5 - 1) ** 2, rel=precision)


@pytest.mark.parametrize("units", [(1, 1), (1e12, 1e-9), (1e-9, 1e12)])
def test_a_corner_of_many_constraints_is_found_in_any_units(units):
    normals = np.eye(8) + 0.3 * np.random.default_rng(0).normal(size=(8, 8))
    scales = units[1] * np.logspace(-3, 3, 8)
    result = ratoon.minimize(
        lambda x: -units[0] * (normals @ x).sum(),
        np.full(8, 9),
        constraints=lambda x: scales * (normals @ x - 1),
    )
    assert np.all(normals @ result.x <= 1) and result.fun / units[0] == pytest.approx(-8, 1e-7)


@pytest.mark.parametrize(
    "constraints",
    [
        LinearConstraint([[1, 1]], 2, np.inf),
        LinearConstraint([[1, 1]], 2, 2),
        NonlinearConstraint(lambda x: x[0] * x[1], 1, 1),
        [{"type": "ineq", "fun": lambda x, least: x.sum() - least, "args": (2,)}],
        {"type": "eq", "fun": lambda x: x.sum() - 2},
        [Bounds([1, -np.inf], [np.inf, np.inf]), lambda x: 1 - x[1]],
    ],
)
@pytest.mark.parametrize("vectorized", [False, True])
def test_scipys_constraints_work(constraints, vectorized):
    if vectorized and isinstance(constraints, list) and len(constraints) == 2:
        constraints = [constraints[0], lambda x: 1 - x[:, 1]]
    f = (lambda x: (x * x).sum(1)) if vectorized else bowl
    options = {"constraints": constraints, "vectorized": vectorized, "max_evaluations": 2500}
    result = ratoon.minimize(f, [5, 0], bounds=(0, 9), **options)
    assert result.feasible and result.x == pytest.approx([1, 1], abs=1e-3)


@pytest.mark.parametrize("budget", [60, 3000])
def test_if_nothing_is_feasible_the_result_says_so(budget):
    def both_sides(x):
        return 1 + x[0] ** 2, x[1] - 2

    result = ratoon.minimize(
        bowl, [3, 3], constraints=both_sides, max_evaluations=budget, target=99
    )
    assert not result.feasible and not result.success and "no feasible point" in result.message
    assert result.violation == pytest.approx(1, abs=0.05) == both_sides(result.x)[0]


def test_the_objective_may_be_undefined_outside_the_constraints():
    def f(x):
        return bowl(x) if disc(x) <= 0 else math.nan

    result = ratoon.minimize(f, [-20, 9, 40], constraints=disc)
    assert result.feasible and result.fun == pytest.approx((27**0.5 - 1) ** 2, rel=1e-4)


@pytest.mark.parametrize("budget", [150, 6000])
def test_constraints_may_tie_reals_to_integers_and_choices(budget):
    space = {"x": Real(0, 10), "n": Integer(0, 9), "m": Integer(0, 9), "k": Choice([0, 3, 1])}
    result = ratoon.maximize(
        lambda p: p["x"] + 3 * p["n"] + p["m"] + p["k"],
        space=space,
        constraints=lambda p: [p["n"] + p["m"] - 7, p["x"] ** 2 + p["n"] ** 2 - 30],
        max_evaluations=budget,
    )
    assert result.x == {"x": pytest.approx(5**0.5, abs=0.02), "n": 5, "m": 2, "k": 3}


def test_ask_and_tell_take_constraints_and_pickle():
    searches = [ratoon.CMA([0, 0, 0]), ratoon.CMA([0, 0, 0])]
    for generation in range(200):
        if generation % 50 == 9:
            searches[1] = pickle.loads(pickle.dumps(searches[1]))
        for search in searches:
            points = search.ask()
            search.tell([bowl(x) for x in points], constraints=[disc(x) for x in points])
    assert searches[0].result.fun == searches[1].result.fun == pytest.approx((27**0.5 - 1) ** 2)
    with pytest.raises(ValueError, match="0 constraints, but there were 1 and 1"):
        search.tell([bowl(x) for x in search.ask()])


def noisy_bowl(seed, size=1.0):
    random = np.random.default_rng(seed)
    return lambda x: bowl(x) + size * random.normal()


@pytest.mark.parametrize(
    ("method", "budget"), [("cma", 10_000), ("es", 10_000), ("ga", 10_000), ("auto", 150)]
)
def test_a_noisy_result_is_a_fresh_estimate_and_not_the_luckiest_draw(method, budget):
    for seed in range(3):
        result = ratoon.minimize(
            noisy_bowl(seed), [3] * 4, None, method, (-5, 5), budget, None, seed
        )
        assert result.noisy and result.nfev == budget and result.history.fun.min() < -1
        assert abs(result.fun - bowl(result.x)) < 4 * result.error
        assert bowl(result.x) < (1 if method == "auto" else 0.2)
        fresh = result.history.fun[-budget // 100 :]
        assert np.all(result.history.x[-len(fresh) :] == result.x)


def test_a_lucky_draw_does_not_reach_a_target():
    assert not ratoon.minimize(noisy_bowl(0), [3, 3], target=-1).success
    reached = ratoon.minimize(noisy_bowl(0), [3, 3], target=0.5)
    assert reached.success and reached.fun <= 0.5 and bowl(reached.x) < 1 and reached.nfev < 2000


@pytest.mark.parametrize("budget", [100, 5000])
def test_a_noisy_result_is_feasible(budget):
    result = ratoon.minimize(
        noisy_bowl(1), [0, 0], bounds=(-5, 5), constraints=disc, max_evaluations=budget
    )
    assert result.noisy and disc(result.x) <= 0 and bowl(result.x) < 12
    assert abs(result.fun - bowl(result.x)) < 4 * result.error


def test_an_exact_objective_costs_only_a_few_repeats():
    for budget, noisy, most in [(100, None, 1), (3000, None, 6), (3000, False, 0)]:
        result = ratoon.minimize(bowl, np.arange(20), max_evaluations=budget, noisy=noisy)
        assert not result.noisy and result.error == 0
        assert budget - len(np.unique(result.history.x, axis=0)) <= most


def test_ask_and_tell_offer_the_recommendation():
    search, f = ratoon.CMA([3, 3], noisy=True), noisy_bowl(0)
    while search.result.nfev < 3000:
        search.tell([f(x) for x in search.ask()])
    result = search.result
    assert bowl(search.recommendation) < 0.1 and np.array_equal(result.x, search.recommendation)
    assert result.fun > -1 and math.isnan(result.error)
