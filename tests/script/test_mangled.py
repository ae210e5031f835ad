import random

from command_line import sites
from mangled_scripts import is_accepted, mangled


def test_a_broken_script_is_refused_by_line_and_writes_nothing(tmp_path):
    sites(tmp_path)
    accepted = sum(is_accepted(mangled(random.Random(seed)), tmp_path) for seed in range(400))
    assert 5 < accepted < 200
    assert {path.name for path in tmp_path.iterdir()} == {"sites.csv", "sites.toml", "mangled.deck"}
