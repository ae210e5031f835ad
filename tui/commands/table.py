"""All the commands by name, and the reading of a line."""

from bayesdeck.scenarios.errors import InputError, nearest
from bayesdeck.tui.commands import editing, keeping, looking, moving, running
from bayesdeck.tui.commands.command import Command, Invocation

COMMANDS: dict[str, Command] = {
    command.name: command
    for module in (running, editing, looking, keeping, moving)
    for command in module.COMMANDS
}


def parse_command(line: str) -> Invocation:
    name, argument = [*line.strip().split(maxsplit=1), "", ""][:2]
    if name not in COMMANDS:
        guess = nearest(name, COMMANDS)
        remedy = f"Did you mean {guess}?" if guess else f"The commands: {', '.join(COMMANDS)}."
        raise InputError(f"There is no command {name!r}.", remedy)
    command = COMMANDS[name]
    if command.argument is None:
        if argument:
            raise InputError(f"{name} takes nothing after it.")
    elif argument:
        quoted = len(argument) > 2 and argument[0] == argument[-1] and argument[0] in "\"'"
        if command.argument.is_path and quoted:
            argument = argument[1:-1]
        command.argument.check(argument)
    elif command.argument.required:
        raise InputError(f"{name} needs its {command.argument.name}.", f"Write {command.usage}.")
    return Invocation(command, argument)
