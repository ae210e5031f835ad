"""Each scenario's data as every peer takes them, with the name of the peers' model for it."""

import numpy as np
import pandas as pd


def codes(column):
    return pd.factorize(column)[0]


def linear(y, x, means, sds, sigma_prior):
    """An sd of 0 stands for a flat prior."""
    x = np.column_stack([np.ones(len(y)), *x])
    priors = {"means": np.zeros(x.shape[1]) + means, "sds": np.zeros(x.shape[1]) + sds}
    return "linear", {"y": np.asarray(y, float), "X": x, **priors, "sigma_prior": sigma_prior}


def starred(table):
    return table.filter(regex=r"^x\d").to_numpy()


def crossed(table, counts):
    groups = {"first": codes(table["first"]), "second": codes(table.second)}
    return "crossed", {**groups, "x": table.x, "y": table.y, "counts": counts}


INPUTS = {
    "ar5": lambda t: linear(t.y[5:], [t.y.shift(k)[5:] for k in range(1, 6)], 0, 10, 2.5),
    "kidiq": lambda t: linear(t.kid_score, [t.mom_iq], 0, 0, 2.5),
    "earnings": lambda t: linear(np.log(t.earn), [t.height, t.male, t.height * t.male], 0, 0, 0),
    "kilpisjarvi": lambda t: linear(t.y, [t.x], [9.31290322580645, 0], [100, 0.1 / 3], 0),
    "diamonds": lambda t: ("diamonds", {"y": t.log_price, "X": starred(t)}),
    "dugongs": lambda t: ("growth", {"age": t.age, "y": t.length}),
    "eight-schools": lambda t: ("schools", {"y": t.effect, "se": t.se}),
    "gauss-mix": lambda t: ("mixture", {"y": t.y}),
    "irt": lambda t: ("irt", {"item": codes(t["item"]), "person": codes(t.person), "y": t.correct}),
    "radon-all": lambda t: (
        "intercepts",
        {"county": codes(t.county), "X": t[["log_uppm", "floor"]], "y": t.log_radon},
    ),
    "radon-mn": lambda t: ("slopes", {"county": codes(t.county), "x": t.floor, "y": t.log_radon}),
    "wells": lambda t: (
        "logistic",
        {"X": np.column_stack([t.dist / 100, t.arsenic, t.educ / 4]), "y": t.switched, "vague": 1},
    ),
    "logistic-million": lambda t: ("logistic", {"X": starred(t), "y": t.y, "vague": 0}),
    "crossed-counts": lambda t: crossed(t, 1),
    "crossed-binary": lambda t: crossed(t, 0),
    "crossed-large": lambda t: crossed(t, 0),
    "survival": lambda t: ("survival", {"X": starred(t), "time": t.time, "event": t.event}),
    "emax": lambda t: ("emax", {"dose": t.dose, "y": t.y}),
    "zero-inflated": lambda t: ("zero_inflated", {"X": starred(t), "y": t.y}),
}


def read(path):
    model, data = INPUTS[path.stem](pd.read_csv(path))
    return model, {name: np.asarray(value) for name, value in data.items()}
