"""Recording a visit, and playing a script in the app."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from bayesdeck.scenarios.errors import InputError
from bayesdeck.tui.app.state import State
from bayesdeck.tui.commands import Invocation
from bayesdeck.tui.script.recorder import Recorder

if TYPE_CHECKING:
    from bayesdeck.tui.script.player import Player
    from bayesdeck.tui.script.read import Script


class Playback:
    def __init__(
        self,
        state: State,
        perform: Callable[[Invocation], object],
        tell: Callable[[Exception], None],
    ) -> None:
        """`perform` is called on the script's thread."""
        self.state, self.deck, self._perform, self._tell = state, state.deck, perform, tell
        self.recorder = Recorder(self.deck)
        # The last script played, and the bad input that ended it.
        self.player: Player | None = None
        self.error: InputError | None = None

    @property
    def playing(self) -> bool:
        return self.state.player is not None and not self.state.player.finished

    def play(self, script: Script, *, checked: bool = True) -> None:
        from bayesdeck.tui.script.player import Player
        from bayesdeck.tui.script.read import check_script

        if self.playing:
            raise InputError("A script is being played.", "Escape stops it.")
        deck, folder = self.deck, self.deck.folder

        def perform(invocation: Invocation) -> None:
            # Its paths are relative to the script, and the person's to where they started.
            deck.folder = script.folder
            try:
                self._perform(invocation)
            finally:
                deck.folder = folder

        def to_the_end() -> None:
            try:
                if not checked:
                    check_script(script)
                player.play_to_end()
                if player.position and player.current.invocation.name == "quit":
                    self._perform(player.current.invocation)
            except Exception as error:
                self.error = error if isinstance(error, InputError) else InputError(repr(error))
                player.finished = True
                self._tell(self.error)
                deck.changed()

        player = self.player = self.state.player = Player(script, deck, perform, watched=True)
        player.on_change, self.error, self.state.side = deck.changed, None, None
        threading.Thread(target=to_the_end, name="script", daemon=True).start()

    def action_replay(self, file: str) -> None:
        from bayesdeck.tui.script.read import find_script, read_script

        path = self.deck.path(file)
        self.play(read_script(find_script(str(path) if path.is_file() else file)), checked=False)

    def action_record(self, file: str) -> None:
        self.recorder.save(self.deck.path(file))
        self.deck.say(f"Wrote {file}. Play it with: bayesdeck replay {file}")

    def action_hold(self) -> None:
        self._player().toggle_pause()

    def action_step(self) -> None:
        self._player().step()

    def action_faster(self) -> None:
        self._player().change_speed(2)

    def action_slower(self) -> None:
        self._player().change_speed(0.5)

    def _player(self) -> Player:
        if self.state.player is None:
            raise InputError("No script is being played.", "Try :replay tour.")
        return self.state.player
