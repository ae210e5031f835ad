"""One peer on one scenario's data, in the peer's own environment. Prints a JSON line a seed."""

import argparse
import importlib
import json
from pathlib import Path

import arviz_stats.base
import inputs
import numpy as np

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("peer", choices=("nutpie", "cmdstan", "numpyro"))
parser.add_argument("setting")
parser.add_argument("form", choices=("centred", "non-centred"))
parser.add_argument("data", type=Path)
parser.add_argument("cores", type=int)
parser.add_argument("seeds", type=int, nargs="+")
parser.add_argument("--anew", action="store_true", help="as after an edit, which Stan must build")
options = parser.parse_args()

peer = importlib.import_module(f"with_{options.peer}")
name, data = inputs.read(options.data)
if options.anew and options.peer == "cmdstan":
    peer.compiled(name, options.form == "centred", anew=True)
sample = peer.sampler(name, data, options.form == "centred", options.setting, options.cores)
print(flush=True)
for seed in options.seeds:
    seconds, draws, divergences = sample(seed)
    # A process's first run pays for warming caches, which tells only on short ones.
    if seconds < 0.5 and not options.anew:
        seconds = min(seconds, sample(seed)[0])
    kept = [v.reshape(4, 1000, -1) for key, v in draws.items() if "_raw" not in key]
    ess = arviz_stats.base.array_stats.ess(np.concatenate(kept, axis=2), 0, 1, method="bulk")
    figures = {"seconds": seconds, "ess": float(ess.min()), "divergences": divergences}
    print(json.dumps(figures), flush=True)
