"""Memory for the short-lived arrays of one block after another."""

import numpy as np

_BYTES = 24 << 20


def reuse_freed_memory() -> None:
    """glibc returns freed memory to the system, until it has once freed a block as large as this.

    Having every block's pages mapped again would take longer than its arithmetic.
    """
    np.empty(_BYTES, dtype=np.uint8)
