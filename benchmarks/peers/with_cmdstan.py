"""The programs in stan/, run by CmdStan. Its own clock counts, so writing files costs it little."""

import logging
import re
import shutil
import tempfile
from pathlib import Path

from cmdstanpy import CmdStanModel

PROGRAMS = Path(__file__).with_name("stan")
BUILT = Path(tempfile.gettempdir()) / "bayesdeck-benchmark-stan"
OPTIONS = {"CXXFLAGS_OPTIM": "-march=native", "O": 3, "PRECOMPILED_HEADERS": "true"}
INDEXES = ("item", "person", "county", "first", "second")


def compiled(name, centred, anew=False):
    form = "centred" if centred else "non-centred"
    folder = shutil.copytree(PROGRAMS / form, BUILT / form, dirs_exist_ok=True)
    source = shutil.copy2(PROGRAMS / f"{name}.stan", folder)
    return CmdStanModel(
        stan_file=source, stanc_options={"O1": True}, cpp_options=OPTIONS, force_compile=anew
    )


def sampler(name, data, centred, setting, cores):
    logging.getLogger("cmdstanpy").disabled = True
    model = compiled(name, centred)
    given = {key: value + 1 if key in INDEXES else value for key, value in data.items()}
    given |= {"N": len(data.get("y", data.get("time")))}
    given |= {"K": data["X"].shape[1]} if "X" in data else {}

    def sample(seed):
        fit = model.sample(
            given, chains=4, parallel_chains=cores, seed=seed, metric=setting, show_progress=False
        )
        ends = (Path(file).read_text()[-300:] for file in fit.runset.csv_files)
        seconds = sum(float(re.search(r"([\d.]+) seconds \(Total", end)[1]) for end in ends)
        values = fit.draws().swapaxes(0, 1)
        draws = {
            name: values[..., place]
            for place, name in enumerate(fit.column_names)
            if not name.endswith("__")
        }
        return seconds / min(cores, 4), draws, int(fit.divergences.sum())

    return sample
