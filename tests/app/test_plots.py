import numpy as np
import pytest

from bayesdeck.tui.plots import strokes
from bayesdeck.tui.plots.chart import Chart
from bayesdeck.tui.plots.scale import Scale
from bayesdeck.tui.plots.sheet import Ink, Sheet


@pytest.mark.parametrize(
    ("low", "high", "labels"),
    [
        (5.17, 5.83, ["5.2", "5.4", "5.6", "5.8"]),
        (-3.1, 3.1, ["-2", "0", "2"]),
        (0, 60_000, ["0", "20k", "40k", "60k"]),
        (2.9e-5, 3.5e-5, ["3.0e-5", "3.2e-5", "3.4e-5"]),
    ],
)
def test_ticks_are_round(low, high, labels):
    assert [label for _, label in Scale(low, high).ticks(5)] == labels


@pytest.mark.parametrize("count", [7, 40, 300])
def test_a_lone_bar_shows_at_its_place_however_narrow(count):
    for place in range(count):
        sheet = Sheet.blank(20, 1)
        chart = Chart(sheet, Scale(0, count), Scale(0, 1))
        chart.bars(np.arange(count + 1), np.arange(count) == place, Ink.TEXT)
        assert sheet.characters[0, int(20 * (place + 0.5) / count)] == "█"


def test_a_line_runs_from_corner_to_corner_past_what_would_abort_plotext():
    across, up = np.array([-1e9, 0, 0.5, 1, 1e9]), np.array([0, 0, np.nan, 1, np.inf])
    rows, columns = np.nonzero(strokes.line(across, up, 4, 4))
    assert {(3, 0), (0, 3)} <= set(zip(rows, columns, strict=True))
    assert abs(rows + columns - 3).max() <= 1
