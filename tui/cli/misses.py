"""What to type in place of a command or an option that there is not."""

from collections.abc import Collection
from dataclasses import fields

from bayesdeck.scenarios.errors import nearest
from bayesdeck.scenarios.files.foreign import instead_of, own_key
from bayesdeck.scenarios.scenario import SamplerSettings

_WAYS = {
    "fit sample infer mcmc": "To fit a model: bayesdeck run SCENARIO",
    "predict forecast": "To predict new rows: bayesdeck run SCENARIO --predict FILE",
    "summary summarise summarize print report diagnose diagnostics": (
        "`bayesdeck run SCENARIO` prints the summary and the diagnostics. "
        "For a kept run: bayesdeck attach RUN --all"
    ),
    "loo waic elpd": (
        "For LOO: bayesdeck run SCENARIO --full. To rank models by it: bayesdeck compare SCENARIO…"
    ),
    "sensitivity": "For the prior's influence: bayesdeck run SCENARIO --full",
    "check checks ppc pp_check validate": (
        "`bayesdeck run SCENARIO` makes the predictive checks. Add --prior to check the priors."
    ),
    "prior simulate": "To draw from the prior alone: bayesdeck run SCENARIO --prior",
    "sbc": "To simulate and refit: bayesdeck calibrate SCENARIO --reps N",
    "plot trace view open app edit": (
        "The app has the plots: bayesdeck SCENARIO. "
        "For a page of them: bayesdeck run SCENARIO --export report.html"
    ),
    "export save": "To write the draws: bayesdeck run SCENARIO --export draws.nc",
    "init create": 'To write a scenario: bayesdeck new DATA "y ~ x" -o model.toml',
    "status stop delete": "`bayesdeck runs` lists the kept runs, and takes --stop and --delete.",
    "tour tutorial demo": "For the guided tour: bayesdeck replay tour",
}
_WAY_OF = {word: way for words, way in _WAYS.items() for word in words.split()}


def for_command(word: str, known: Collection[str]) -> str:
    guess = nearest(word, [*_WAY_OF, *known])
    if guess is None:
        return "`bayesdeck --help` lists the commands."
    return _WAY_OF.get(guess, f"Did you mean `{guess}`?")


def for_setting(option: str) -> str:
    """Nothing for an option that is no setting of a sampler."""
    name = option.partition("=")[0].removeprefix("--")
    key = own_key(name) or name.replace("-", "_")
    if key in (field.name for field in fields(SamplerSettings)):
        return f"Write --set sampler.{key}=VALUE"
    return instead_of(name)
