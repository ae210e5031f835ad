"""Numbers with the digits that they deserve."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from bayesdeck.kernel.diagnostics.summary import Summary
from bayesdeck.scenarios.results.thresholds import MOST_RHAT

UNDEFINED = "–"


def number(value: float, digits: int = 3) -> str:
    """At least this many significant digits, for a figure with no error of its own."""
    if not math.isfinite(value):
        return _not_finite(value)
    if value == round(value) and abs(value) < 1e9:
        return f"{int(value):,}"
    place = _place(value) - digits + 1
    return _rounded(value, min(place, 0) if abs(value) < 1e9 else place)


def estimate(value: float, mcse: float, sd: float = math.nan) -> str:
    """The last digit is the first that Monte Carlo error blurs.

    With no such error, it is a hundredth of the posterior's `sd`, or else the sixth digit.
    """
    if not math.isfinite(value):
        return _not_finite(value)
    blur = mcse if mcse > 0 else sd / 100
    if not 0 < blur < math.inf:
        return _exact(value) if mcse == 0 or sd == 0 else number(value)
    # A float holds no digit past its fifteenth.
    return _rounded(value, max(_place(blur), _place(value) - 14 if value else -300))


def answer(value: float, mcse: float) -> str:
    """Such as `0.784 ± 0.006`."""
    shown = estimate(value, mcse)
    return f"{shown} ± {number(mcse, 1)}" if mcse > 0 and math.isfinite(value) else shown


def p_value(p: float) -> str:
    """Replicates cannot show that a tail is empty, so the ends are bounds."""
    if math.isnan(p):
        return UNDEFINED
    if p < 0.001:
        return "< 0.001"
    if p > 0.999:
        return "> 0.999"
    return f"{p:.2f}" if 0.1 <= p <= 0.9 else f"{p:.3f}"


def rhat(value: float) -> str:
    """A value that fails never reads as one that passes."""
    if not math.isfinite(value):
        return _not_finite(value)
    if value >= 10:
        return number(value)
    return f"{max(value, MOST_RHAT + 0.001) if value > MOST_RHAT else value:.3f}"


def ess(value: float) -> str:
    """Rounded down, so that 399.7 does not read as the 400 that would pass."""
    return f"{math.floor(value):,}" if math.isfinite(value) else UNDEFINED


def percent(share: float, decimals: int = 0) -> str:
    return f"{share:.{decimals}%}" if math.isfinite(share) else UNDEFINED


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration(seconds: float) -> str:
    if seconds < 0.9995:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 100:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def file_size(size: int) -> str:
    power = min((len(str(size)) - 1) // 3, 4)
    return f"{number(size / 1000**power, 2)} {('B', 'kB', 'MB', 'GB', 'TB')[power]}"


def line_spans(lines: Iterable[int], most: int = 6) -> str:
    """Ascending line numbers as `3–5, 9`, cut after `most` spans."""
    spans: list[list[int]] = []
    cut = False
    for line in lines:
        if spans and line == spans[-1][1] + 1:
            spans[-1][1] = line
        elif cut := len(spans) == most:
            break
        else:
            spans.append([line, line])
    shown = ", ".join(f"{first}–{last}" if last > first else f"{first}" for first, last in spans)
    return f"{shown}, …" if cut else shown


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


class ColumnFigures(NamedTuple):
    mean: str
    sd: str
    lower: str
    median: str
    upper: str
    rhat: str
    ess_bulk: str
    ess_tail: str


def column_figures(summary: Summary, column: int) -> ColumnFigures:
    mcse, sd = float(summary.mcse_mean[column]), float(summary.sd[column])
    # Chains that barely mix have an MCSE near their sd, which would round every figure away.
    blur = min(mcse, sd / 10)
    estimates = (summary.mean, summary.sd, summary.lower, summary.median, summary.upper)
    mean, spread, lower, median, upper = (estimate(float(e[column]), blur, sd) for e in estimates)
    return ColumnFigures(
        mean,
        spread,
        lower,
        median,
        upper,
        rhat(float(summary.rhat[column])),
        ess(float(summary.ess_bulk[column])),
        ess(float(summary.ess_tail[column])),
    )


def _not_finite(value: float) -> str:
    return UNDEFINED if math.isnan(value) else "inf" if value > 0 else "-inf"


def _place(value: float) -> int:
    """The power of ten of the first digit."""
    return math.floor(math.log10(abs(value)))


def _exact(value: float) -> str:
    if 0.9999995 <= value < 1:
        return f"1 - {number(1 - value)}"
    return f"{int(value):,}" if value == round(value) and abs(value) < 1e9 else f"{value:.6g}"


def _rounded(value: float, place: int) -> str:
    """With its last digit at this power of ten."""
    if abs(value) < 1e9 and place >= -6:
        return f"{round(value, -place) + 0.0:,.{max(0, -place)}f}"
    if abs(value) < 10.0**place / 2:
        return "0"
    if 1e-3 <= abs(value) < 1e9:
        return f"{value:,.{-place}f}"
    mantissa, exponent = f"{value:.{max(0, _place(value) - place)}e}".split("e")
    return f"{mantissa}e{int(exponent)}"
