"""The files of a CmdStan run as a source, from before they exist until every chain has ended."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from bayesdeck.scenarios.cmdstan.chain_file import ChainFile
from bayesdeck.scenarios.cmdstan.view import ChainsView
from bayesdeck.scenarios.errors import InputError, Place
from bayesdeck.scenarios.results.snapshot import Result, Snapshot, Stage
from bayesdeck.scenarios.source import Source, StoppedError

_SECONDS_BETWEEN_LOOKS = 0.2
# Stan has the cores, so a look is followed by a rest this many times as long.
_REST = 4


class Watch(Source):
    def __init__(self, paths: Sequence[Path], *, once: bool = False, live: bool = True) -> None:
        """`once` takes the files as they are now. Unless `live`, only the end is summarised."""
        more = f" and {len(paths) - 1} more" if len(paths) > 1 else ""
        super().__init__(f"CmdStan: {paths[0].name}{more}")
        self.paths, self._once, self._live = tuple(paths), once, live
        self._files = [ChainFile(path) for path in paths]

    def run(self) -> Result:
        try:
            self._follow()
        except StoppedError:
            run = self.result.runs[0] if self.result.runs else Snapshot()
            self._show(replace(run, progress=replace(run.progress, stage=Stage.STOPPED, note="")))
        except InputError as error:
            self.publish(replace(self.result, error=error))
        return self.result

    def _follow(self) -> None:
        self._require_distinct()
        view = ChainsView(self._files)
        while True:
            started = time.monotonic()
            changed = [file.read(self.breathe) for file in self._files]
            self._require_one_model()
            if self._once or all(file.finished for file in self._files):
                if not any(file.header for file in self._files):
                    raise self._nothing_yet()
                return self._show(view.final())
            if any(changed) or not self.result.runs:
                self._show(view.so_far(summarised=self._live))
            self.breathe(max(_SECONDS_BETWEEN_LOOKS, min(_REST * (time.monotonic() - started), 10)))

    def _show(self, run: Snapshot) -> None:
        self.publish(replace(self.result, runs=(run,)))

    def _require_distinct(self) -> None:
        seen = set()
        for path in self.paths:
            place = Place(str(path))
            try:
                whole = path.resolve()
            except (OSError, ValueError, RuntimeError) as error:
                raise InputError(f"This cannot be read: {error}.", "", place) from None
            if whole in seen:
                raise InputError("This file is named twice.", "Give one file a chain.", place)
            seen.add(whole)
            if any(sign in path.name for sign in "*?") and not path.exists():
                remedy = "Name each file that is yet to come, as in output_{1..4}.csv."
                raise InputError("No file matches this pattern.", remedy, place)

    def _require_one_model(self) -> None:
        first, *others = [file for file in self._files if file.header] or self._files[:1]
        for file in others:
            if file.header != first.header:
                cause = f"Its columns are not those of {first.path.name}."
                raise InputError(cause, "Give the chains of one run.", Place(str(file.path)))

    def _nothing_yet(self) -> InputError:
        cause = "It holds no draws yet." if self.paths[0].exists() else "There is no such file."
        return InputError(cause, "Without --once, watch waits for it.", Place(str(self.paths[0])))
