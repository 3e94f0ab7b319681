import math
import os
import pickle
import signal
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest

import ratoon

KINDS = {"cma": ratoon.CMA, "es": ratoon.ES, "ga": ratoon.GA}
every_method = pytest.mark.parametrize("method", KINDS)


def bowl(x):
    return float(np.sum((x - 1) ** 2))


def recording(f, seen):
    return lambda x: (seen.append(x.copy()), f(x))[1]


@every_method
def test_a_fifth_of_nans_is_counted_and_survived(method):
    draws = np.random.default_rng(0).random(20_000) < 0.2
    fails = iter(draws)
    result = ratoon.minimize(
        lambda x: math.nan if next(fails) else bowl(x), np.zeros(5), 0.5, method, None, 20_000
    )
    assert result.fun < 1e-3 and result.invalid == draws[: result.nfev].sum()


@every_method
def test_only_nans_end_the_search_with_the_reason(method):
    result = ratoon.minimize(lambda x: math.nan, np.zeros(3), method=method)
    assert not result.success and "NaN" in result.message
    assert result.invalid == result.nfev < 2000 and math.isnan(result.fun)


@every_method
def test_every_point_is_inside_a_box_whose_corner_is_best(method):
    def slope(rows):
        assert rows.min() >= 0 and rows.max() <= 1
        return rows.sum(1)

    start = np.full(1000, 0.5)
    result = ratoon.minimize(slope, start, 0.3, method, (0, 1), 40_000, vectorized=True)
    assert result.x.min() >= 0 and result.x.max() <= 1 and result.fun < 100


@pytest.mark.parametrize("bounds", [[(2, 3), (None, 0.5), (0, None)], ([2, -9, 0], [3, 0.5, 9])])
def test_bounds_come_as_pairs_or_as_two_rows(bounds):
    assert ratoon.minimize(bowl, [2.5, 0, 4], bounds=bounds).x == pytest.approx([2, 0.5, 1], 1e-4)


@every_method
def test_integer_variables_are_exact(method):
    seen = []
    shifted = recording(lambda x: bowl(x - 2.3), seen)
    result = ratoon.minimize(shifted, np.zeros(4), 2, method, integers=[0, 2])
    assert (np.array(seen)[:, ::2] % 1 == 0).all() and list(result.x[::2]) == [3, 3]
    assert KINDS[method](np.zeros(3), integers=True).ask().dtype == np.int64


@every_method
def test_an_exception_surfaces_and_the_search_goes_on(method):
    calls, fault = [], KeyError("the 37th")

    def fragile(x):
        calls.append(x)
        if len(calls) == 37:
            raise fault
        return bowl(x)

    search = KINDS[method](np.zeros(4))
    with pytest.raises(KeyError) as caught:
        search.minimize(fragile, max_evaluations=1000)
    assert caught.value is fault and search.result.nfev == 36
    assert search.result.fun == min(map(bowl, calls[:36]))
    result = search.minimize(fragile, max_evaluations=1000)
    unbroken = ratoon.minimize(bowl, np.zeros(4), method=method, max_evaluations=1000)
    assert (result.fun, result.nfev, len(calls)) == (unbroken.fun, 1000, 1001)


def interrupted(action):
    """Sends Ctrl-C to a call that would run for an hour, and returns what it raises."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt) as caught:
        action()
    signal.signal(signal.SIGINT, previous)
    assert time.monotonic() - start < 20
    return caught.value


def test_ctrl_c_leaves_the_best_so_far():
    error = interrupted(lambda: ratoon.minimize(bowl, np.zeros(9), 1, "ga", None, 10**12))
    assert error.result.fun == bowl(error.result.x) and error.result.message == "interrupted"
    cases = [(1, 5), (1, 6), (2, 5)]
    assert interrupted(lambda: ratoon.synthesize(cases, time=3600)).result.failures
    model, rows = ratoon.ProgramClassifier(time=3600), np.arange(200.0)[:, None]
    interrupted(lambda: model.fit(rows, rows[:, 0] > 99))
    assert list(model.predict([[0], [190]])) == [False, True]


@every_method
def test_maximising_mirrors_minimising_and_the_result_is_the_best_seen(method):
    low, high = [], []

    def spoiling(x):
        value, x[:] = bowl(x), 0
        return value

    options = {"method": method, "max_evaluations": 777, "seed": 3}
    least = ratoon.minimize(recording(spoiling, low), np.zeros(4), **options)
    most = ratoon.maximize(recording(lambda x: -bowl(x), high), np.zeros(4), **options)
    assert np.array_equal(low, high) and len(low) == least.nfev == 777
    assert least.fun == -most.fun == bowl(least.x) == min(map(bowl, low))
    assert ratoon.maximize(lambda x: -bowl(x), [0, 0], method=method, target=-0.1).nfev < 5000


@every_method
def test_a_pickled_search_ends_as_an_unbroken_one(method):
    def bumpy(x):
        return bowl(x) + float(np.sum(np.sin(9 * x)))

    def run(search, **options):
        return search.minimize(bumpy, max_evaluations=8000, **options)

    unbroken, halted = (KINDS[method](np.zeros(3), bounds=(-4, 4)) for _ in range(2))
    assert 4000 <= run(halted, callback=lambda result: result.nfev >= 4000).nfev < 5000
    restored = pickle.loads(pickle.dumps(halted))
    assert run(restored).fun == run(unbroken).fun
    assert np.array_equal(restored.ask(), unbroken.ask())


@pytest.mark.parametrize("pool", [ThreadPoolExecutor, ProcessPoolExecutor])
def test_an_executor_changes_nothing(pool):
    with pool(2) as executor:
        shared = ratoon.minimize(bowl, np.zeros(3), max_evaluations=300, executor=executor)
    assert shared.fun == ratoon.minimize(bowl, np.zeros(3), max_evaluations=300).fun


def test_the_ga_takes_a_users_operators_and_shows_its_pedigree():
    search = ratoon.GA(
        np.zeros(3),
        population=10,
        selection=lambda scores, count, random: random.choice(np.argsort(scores)[:3], count),
        crossover=lambda parents, random: parents.mean(0),
        mutation=lambda child, random: child + 1,
    )
    before = search.ask()
    assert search.parents == [[]] * 10
    search.tell(np.arange(10)[::-1])
    assert search.parents[0] == [9] and np.array_equal(search.population[0], before[9])
    for child, parents in zip(search.population[1:], search.parents[1:], strict=True):
        assert min(parents) >= 7 and child == pytest.approx(before[parents].mean(0) + 1)


def test_wrong_calls_say_what_is_wrong():
    for call, message in [
        (lambda: ratoon.CMA([0, 0], popsize=3), "no option 'popsize'"),
        (lambda: ratoon.CMA([0, 0]).tell([1.0]), "1 losses were told"),
        (lambda: ratoon.ES([5.0], bounds=(0, 1)), "from 0 to 1"),
        (lambda: ratoon.minimize(bowl, [0], method="bfgs"), "one of: cma"),
        (lambda: ratoon.minimize(bowl, [0, 0], vectorized=True), "1 values for 6 rows"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
