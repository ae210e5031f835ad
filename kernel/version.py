"""What decides whether two runs make the same draws."""

from importlib.metadata import version

from bayesdeck.kernel.cache import KERNEL, source_digest


def kernel_version() -> str:
    """Changes with the kernel's sources, and with the libraries that do its arithmetic."""
    folders = sorted({source.parent for source in KERNEL.rglob("*.py")})
    return f"{source_digest(*folders)}+numba{version('numba')}+numpy{version('numpy')}"
