import math

import numpy as np
import pytest

from bayesdeck.tui.report import figures
from bayesdeck.tui.report.plain import plain, plain_lines


@pytest.mark.parametrize(
    ("value", "mcse", "shown"),
    [
        (3.1e-5, 2e-7, "3.10e-5"),
        (5.49712, 0.0017, "5.497"),
        (-61023.4, 310.0, "-61,000"),
        (-0.0002, 0.03, "0.00"),
        (1e8 + 0.26, 0.1, "100,000,000.3"),
        (2.346e12, 3e10, "2.35e12"),
        (0.9501972, 0.0, "0.950197"),
        (1 - 2e-9, 0.0, "1 - 2.00e-9"),
        (math.nan, 0.1, "–"),
        (0.0, 0.0, "0"),
    ],
)
def test_digits_follow_the_monte_carlo_error(value, mcse, shown):
    assert figures.estimate(value, mcse) == shown


def test_rounding_never_moves_a_figure_by_more_than_its_error():
    rng = np.random.default_rng(1)
    for _ in range(5000):
        value = float(rng.normal() * 10.0 ** rng.uniform(-30, 30))
        mcse = abs(value) * 10.0 ** rng.uniform(-10, 2)
        assert abs(float(figures.estimate(value, mcse).replace(",", "")) - value) <= mcse


def test_a_diagnostic_never_rounds_across_its_threshold():
    shown = [figures.rhat(value) for value in (1.0099, 1.01, 1.0101, 1.014, math.nan)]
    assert shown == ["1.010", "1.010", "1.011", "1.014", "–"]
    assert figures.ess(399.7) == "399"


def test_p_values_at_the_ends_are_bounds():
    shown = [figures.p_value(p) for p in (0, 0.0246, 0.49, 1)]
    assert shown == ["< 0.001", "0.025", "0.49", "> 0.999"]


def test_control_characters_are_disarmed():
    assert plain("é\x1b[31m\x9b\u202e\nσ") == "é\ufffd[31m\ufffd\ufffd σ"
    assert plain_lines("a\r\n\x07b") == "a\n\ufffdb"


def test_line_numbers_fold_into_spans():
    assert figures.line_spans([3, 4, 5, 9]) == "3–5, 9"
    assert figures.line_spans([1, 3, 4, 7], most=2) == "1, 3–4, …"
