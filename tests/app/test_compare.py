"""The Compare tab on a small screen."""

import re

from app_driver import visiting

SCENARIO = '''model = """
mu ~ normal(0, prior_scale_of_the_mean)
observe y ~ normal(mu, 1)
"""
[values]
prior_scale_of_the_mean = 10
y = [3.1, 4.7, 2.2, 5.9, 4.4, 3.8]
'''


async def test_revisions_are_ranked_under_short_names_that_keep_a_knobs_value(folder):
    (folder / "level.toml").write_text(SCENARIO)
    edits = [":set values.prior_scale_of_the_mean=2.5", ':replace 3 "observe y ~ normal(mu, 1.5)"']
    async with visiting("level.toml", size=(80, 24)) as visit:
        for line in [*edits, ":tab compare"]:
            await visit.settle()
            await visit.press(*line, "enter")
        await visit.settle()
        names = re.findall(r"^│ (#\d.*?)  ", visit.text.partition("Leave-one-out")[2], re.M)
        assert sorted(names) == ["#1 as opened", "#2 prior_scale… = 2.5", "#3 line 3"]
