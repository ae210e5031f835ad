"""What must be unchanged for a run to go on exactly."""

from pathlib import Path

from bayesdeck.kernel.cache import source_digest
from bayesdeck.kernel.version import kernel_version

_SCENARIOS = Path(__file__).resolve().parents[1]


def sampling_version() -> str:
    """The kernel, and the code that gives it a model and decides when it stops."""
    folders = (_SCENARIOS / name for name in ("data", "language", "run", "assessment/calibration"))
    return f"{source_digest(*folders)[:8]}-{kernel_version()}"
