import random

import pytest
from app_driver import COIN, visiting

from bayesdeck.tui.commands import COMMANDS

LEFT_OUT = ("quit", "suspend", "editor", "detach", "more", "save", "scenarios")
KEYS = [key for name, command in COMMANDS.items() if name not in LEFT_OUT for key in command.keys]
KEYS += [*"12345678", "escape", "escape", "backspace", "é", "日"]


@pytest.mark.parametrize("seed", range(2))
async def test_no_keys_in_any_order_meet_a_fault(coin, monkeypatch, seed):
    """`visiting` raises whatever fault a command or a picture met."""
    monkeypatch.setattr("bayesdeck.tui.app.main.built_ins", tuple)
    coin.write_text(COIN + "[variants.low]\n[variants.high]\nvalues.a = 5\n")
    chance = random.Random(seed)
    async with visiting(coin) as visit:
        for _ in range(60):
            visit.state.size = chance.randint(70, 200), chance.randint(22, 60)
            await visit.press(*chance.choices(KEYS, k=6))
            assert "bayesdeck" in visit.text
