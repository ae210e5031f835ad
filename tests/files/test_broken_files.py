import random

from bayesdeck.scenarios.errors import InputError
from bayesdeck.scenarios.files.change import changed
from bayesdeck.scenarios.files.knobs import knobs
from bayesdeck.scenarios.files.load import parse_scenario
from bayesdeck.scenarios.library.catalogue import built_ins

PIECES = [
    *"\"'[]{}=,.#\\\n\r\t\0 é",
    *('"""', "'''", "[[", "]]", "nan", "1e999", "-1", "true", "[]", "{}", "2024-01-01", "\\u0041"),
    *(
        "\n[sweep]\n",
        "\n[axes.a.b]\n",
        "\ndrop = ",
        "\nreplace = ",
        "\nvalues = ",
        "\n[[variants]]",
    ),
]
KEYS = "values sampler variants sweep axes model replace ask starts seed a rate 1 0 '' weak".split()  # noqa: SIM905


def damaged(text, rng):
    for _ in range(rng.randint(1, 2)):
        lines = text.split("\n")
        at = rng.randrange(len(text))
        if rng.random() < 0.4:
            line = lines.pop(rng.randrange(len(lines)))
            if rng.random() < 0.3:
                line = f"{line.partition('=')[0]}= {rng.choice(PIECES)}"
            lines.insert(rng.randint(0, len(lines)), line)
            text = "\n".join(lines)
        else:
            text = text[:at] + rng.choice(PIECES) + text[at + rng.choice([0, 1, 5]) :]
    return text


def outcome(text, rng):
    """How far a damaged file, and then a random change to it, gets."""
    try:
        scenario = parse_scenario(damaged(text, rng), "s.toml")
    except InputError as error:
        assert error.place.file == "s.toml"
        return "refused"
    knobs(scenario)
    key = ".".join(rng.choices(KEYS, k=rng.randint(1, 3)))
    try:
        after = changed(scenario, f"{key}={rng.choice([*PIECES, '1', '[1, 2]', '{a = 1}'])}")
    except InputError:
        return "read"
    assert parse_scenario(after.text, "s.toml") == after
    return "changed"


def test_damage_gives_a_scenario_or_a_placed_error():
    rng = random.Random(1)
    texts = [entry.path.read_text(encoding="utf-8") for entry in built_ins()]
    assert {outcome(rng.choice(texts), rng) for _ in range(600)} == {"refused", "read", "changed"}
