"""When the next frame may be drawn."""

from collections import deque

_SHORTEST_GAP = 1 / 12
# Drawing takes at most this share of one core, and sampling has the rest.
_SHARE_OF_A_CORE = 0.1
_LONGEST_DEBT = 1.5
# In bytes.
_WORTH_ASKING, _MOST_ON_THE_WAY = 1500, 4000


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


class Backlog:
    """How much of what was sent the terminal has yet to show.

    SSH buffers megabytes, so a held key could put a slow link seconds behind. Frames therefore end
    with a question, which the terminal answers when it gets that far.
    """

    QUESTION = "\x1b[6n"

    def __init__(self) -> None:
        self._asked: deque[tuple[float, int]] = deque()
        self._unasked = 0
        # A terminal that never answers is asked once, and never waited for.
        self._answers = False

    def sent(self, now: float, size: int) -> bool:
        """Whether to ask now."""
        self._unasked += size
        if self._unasked < _WORTH_ASKING or (self._asked and not self._answers):
            return False
        self._asked.append((now, self._unasked))
        self._unasked = 0
        return True

    def answered(self) -> None:
        self._answers = True
        if self._asked:
            self._asked.popleft()

    def size(self, now: float) -> int:
        while self._answers and self._asked and now - self._asked[0][0] > _LONGEST_DEBT:
            self._asked.popleft()
        return sum(size for _, size in self._asked) if self._answers else 0

    def full(self, now: float) -> bool:
        return self.size(now) > _MOST_ON_THE_WAY
