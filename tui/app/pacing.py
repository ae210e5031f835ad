"""When the next frame of a streaming screen may be drawn."""

_SHORTEST_GAP = 1 / 12
# Drawing takes at most this share of one core, and sampling has the rest.
_SHARE_OF_A_CORE = 0.1
_LONGEST_DEBT = 1.5


class Pacer:
    """A frame that answers a key never waits. Those after it make up for it."""

    def __init__(self, bytes_a_second: float) -> None:
        self._rate = bytes_a_second
        self._sent_by = self._rested_by = 0.0

    def wait(self, now: float) -> float:
        return max(self._sent_by - now, self._rested_by - now, 0.0)

    def spent(self, now: float, size: int, seconds: float) -> None:
        longest = now + max(_LONGEST_DEBT, size / self._rate)
        self._sent_by = min(max(self._sent_by, now) + size / self._rate, longest)
        self._rested_by = now + min(max(_SHORTEST_GAP, seconds / _SHARE_OF_A_CORE), 1.0)
