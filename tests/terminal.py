"""The real program in a pseudo-terminal, seen through a terminal emulator."""

import fcntl
import os
import pty
import queue
import struct
import subprocess
import sys
import termios
import threading
import time
from contextlib import suppress

import pyte

BAYESDECK = (sys.executable, "-m", "bayesdeck.tui.cli")


class Terminal:
    """With `link`, in bytes a second, output arrives as it would over so slow a connection."""

    def __init__(self, *words, size=(120, 40), link=None, program=BAYESDECK, cwd=None, env=()):
        self.master, self.slave = pty.openpty()
        self.screen = pyte.Screen(*size)
        self.screen.write_process_input = self.send
        self._stream = pyte.ByteStream(self.screen)
        self._chunks, self._link = queue.Queue(), link
        self.output, self.arrived = b"", 0.0
        self.resize(*size)
        self.settings = termios.tcgetattr(self.slave)
        left_out = ("COLUMNS", "LINES", "NO_COLOR", "COLORTERM", "COLORFGBG", "LC_ALL")
        environment = {name: value for name, value in os.environ.items() if name not in left_out}
        environment |= {"TERM": "xterm-256color", "LANG": "C.UTF-8", **dict(env)}
        self.started = time.monotonic()
        self.process = subprocess.Popen(
            [*program, *map(str, words)],
            stdin=self.slave,
            stdout=self.slave,
            stderr=self.slave,
            cwd=cwd,
            env=environment,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        threading.Thread(target=self._read, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.slave)
        os.close(self.master)

    def _read(self):
        free = 0.0
        with suppress(OSError):
            while chunk := os.read(self.master, 1400 if self._link else 65536):
                free = max(free, time.monotonic()) + (len(chunk) / self._link if self._link else 0)
                self._chunks.put((free, chunk))

    def resize(self, width, height):
        self.screen.resize(height, width)
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("HHHH", height, width, 0, 0))

    def send(self, keys):
        """Returns the time of sending."""
        now = time.monotonic()
        os.write(self.master, keys.encode())
        return now

    @property
    def text(self):
        rows = (self.screen.buffer[y] for y in range(self.screen.lines))
        return "\n".join("".join(row[x].data for x in range(self.screen.columns)) for row in rows)

    @property
    def unread(self):
        """What has been written and not yet put through the emulator."""
        return b"".join(chunk for _, chunk in list(self._chunks.queue))

    def _take(self, deadline):
        try:
            due, chunk = self._chunks.get(timeout=max(deadline - time.monotonic(), 0))
        except queue.Empty:
            return False
        time.sleep(max(due - time.monotonic(), 0))
        self.arrived, self.output = due, self.output + chunk
        self._stream.feed(chunk)
        return True

    def watch(self, seconds):
        """Returns the number of bytes that came meanwhile."""
        before, deadline = len(self.output), time.monotonic() + seconds
        while time.monotonic() < deadline and self._take(deadline):
            pass
        return len(self.output) - before

    def until(self, wanted, seconds=240):
        """Waits for some text, or a test of the text. Returns when its last byte arrived."""
        holds = wanted if callable(wanted) else lambda text: wanted in text
        deadline = time.monotonic() + seconds
        while not holds(self.text):
            ended = self.process.poll() is not None
            if (not self._take(time.monotonic() + 1) and ended) or time.monotonic() > deadline:
                raise AssertionError(f"{wanted!r} never came:\n{self.text}")
        return self.arrived

    def finish(self):
        """Returns the exit status, once the program has ended and all its output is in."""
        while self.process.poll() is None:
            assert time.monotonic() - self.started < 600, self.text
            self.watch(0.05)
        while self.watch(0.1):
            pass
        return self.process.returncode

    @property
    def usable(self):
        """As a shell needs it: echo, the cursor, the main screen and no mouse reports."""
        last = self.output.rfind
        modes = [(b"?25h", b"?25l"), (b"?1049l", b"?1049h"), (b"?1000l", b"?1000h")]
        restored = all(last(good) >= last(bad) for good, bad in modes)
        return restored and termios.tcgetattr(self.master) == self.settings
