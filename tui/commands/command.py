"""What a command is, and one use of it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from bayesdeck.tui.commands.deck import Deck


@dataclass(frozen=True)
class Argument:
    """The rest of a command's line."""

    name: str
    required: bool = True
    # Raises InputError for text that can never work: a script is checked before it starts.
    check: Callable[[str], object] = str
    # What the `:` line offers, given what has been typed of the argument.
    offers: Callable[[Deck, str], Iterable[str]] = lambda deck, typed: ()
    is_path: bool = False


@dataclass(frozen=True)
class Command:
    name: str
    section: str
    help: str
    # None for a command that only concerns the view, which has `action_<name>` for it.
    act: Callable[[Deck, str], object] | None = None
    argument: Argument | None = None
    # The default keys: a character, or a name such as `space` or `ctrl+p`.
    keys: tuple[str, ...] = ()
    # When a person gives it, a run follows.
    reruns: bool = False
    # False where a recording should leave it out, or hold the plainer commands that it gives.
    recorded: bool = True
    # What must have happened first. The palette hides it until then, and a script is refused.
    needs: Literal["", "a run", "a run under way"] = ""

    @property
    def usage(self) -> str:
        if self.argument is None:
            return self.name
        name = self.argument.name
        return f"{self.name} {name if self.argument.required else f'[{name}]'}"


@dataclass(frozen=True)
class Invocation:
    command: Command
    argument: str = ""

    @property
    def name(self) -> str:
        return self.command.name

    def __str__(self) -> str:
        return f"{self.name} {self.argument}".rstrip()
