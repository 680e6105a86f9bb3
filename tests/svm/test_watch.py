import signal
import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest

import kernelkit as kk
from kernelkit.svm import solver, watch
from tests.svm.oracles import coefficients


@pytest.mark.parametrize("k", [kk.RBF(), kk.Linear()])
@pytest.mark.parametrize("estimator", [kk.SVC, kk.SVR])
def test_the_history_replays_the_solve(estimator, k):
    X, y = kk.datasets.make_moons(30, 0.3, random_state=0)
    X, y, weights = X + 3, y + 4, np.arange(30) % 5 > 0
    model = estimator(k, record=True).fit(X, y, weights)
    history = model.history_
    assert history.beta.shape == (model.n_iter_ + 1, 30) and not history.beta[0].any()
    assert all(len(history.moved(t)) == 2 for t in range(1, model.n_iter_ + 1))
    assert np.all(np.diff(history.dual) > 0)
    assert history.dual.max() <= history.primal.min() + 1e-9
    assert np.array_equal(history.beta[-1], coefficients(model, 30))
    assert history.b[-1] == pytest.approx(model.intercept_[0])
    assert not hasattr(model.set_params(record=False).fit(X, y), "history_")


def test_recording_is_for_small_problems():
    for n, n_classes in [(9, 3), (1001, 2)]:
        with pytest.raises(ValueError, match="two classes and 1,000 points"):
            kk.SVC(record=True).fit(np.arange(n), np.arange(n) % n_classes)


def test_progress_shows_only_on_long_fits(monkeypatch, capsys):
    X, y = kk.datasets.make_moons(1000, 0.3, random_state=0)
    kk.SVC().fit(X[:20], y[:20])  # compile first
    capsys.readouterr()
    kk.SVC().fit(X, y)
    monkeypatch.setattr(watch, "SECONDS_BEFORE_PROGRESS", 0)
    kk.SVC(progress=False).fit(X, y)
    assert capsys.readouterr().err == ""
    kk.SVC().fit(X, y)
    assert "KKT violation" in capsys.readouterr().err


def test_the_wait_for_the_compiler_does_not_count_as_a_long_fit(monkeypatch, capsys):
    now, smo = [0.0], solver.smo

    def compile_first(*args):
        now[0] = 60.0
        return smo(*args)

    monkeypatch.setattr(watch, "time", SimpleNamespace(monotonic=lambda: now[0]))
    monkeypatch.setattr(solver, "smo", compile_first)
    kk.SVC().fit(*kk.datasets.make_moons(20, 0.3, random_state=0))
    assert now[0] and capsys.readouterr().err == ""


def test_ctrl_c_stops_a_fit_between_rounds(monkeypatch):
    steps_seen = []

    def press_ctrl_c_after_a_round(self, solver):
        steps_seen.append(solver.steps)
        if solver.steps:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(watch.Progress, "__call__", press_ctrl_c_after_a_round)
    X, y = kk.datasets.make_moons(300, 0.4, random_state=0)
    model = kk.SVC(C=1e6)
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, y)
    assert 0 < steps_seen[-1] <= 3500 and not hasattr(model, "dual_coef_")


def test_memory_is_bounded_by_the_cache():
    X, y = kk.datasets.make_two_gaussians(5000, dim=5, random_state=0)
    kk.SVC().fit(X[:900], y[:900])  # import and compile first
    tracemalloc.start()
    kk.SVC(cache_size=5).fit(X, y)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 50e6  # the Gram matrix would take 200 MB
