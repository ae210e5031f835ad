"""Random models over one table: valid ones, and valid ones with something broken."""

import re

import numpy as np
from written import as_csv

ROWS = 23
VALUES = {"knob": 1.5, "times": [1, 2, 4], "grades": ["low", "mid", "high"]}


def _table():
    rng = np.random.default_rng(0)
    group = rng.integers(4, size=ROWS)
    return as_csv(
        y=rng.normal(size=ROWS).round(2),
        size=rng.gamma(3, size=ROWS).round(2),
        share=rng.beta(3, 3, size=ROWS).round(2),
        count=rng.poisson(2, size=ROWS).clip(0, 6),
        spend=(rng.gamma(3, size=ROWS) * rng.integers(2, size=ROWS)).round(2),
        grade=rng.choice(VALUES["grades"], size=ROWS),
        flag=rng.integers(2, size=ROWS),
        x1=rng.normal(size=ROWS).round(2),
        x2=rng.normal(size=ROWS).round(2),
        gappy=[None if row % 7 == 3 else row / 10 for row in range(ROWS)],
        g=[f"g{each}" for each in group],
        h=rng.choice(["p", "q"], size=ROWS),
        level=group / 2,
    )


CSV = _table()

# {r} is any real expression, {s} a positive one and {p} one between 0 and 1.
_REAL_PRIORS = [
    "normal({r}, {s})", "student_t(4, {r}, {s})", "cauchy({r}, {s})", "logistic({r}, {s})",
    "double_exponential({r}, {s})", "normal({r}, {s}, upper=2)", "flat()", "uniform(-{s}, {s})",
    "mixture([0.3, 0.7], normal({r}, 1), normal(1, {s}))", "triangular(-1, {p}, 2)",
    "normal({r}, 1, lower=-{s}, upper=3)",
]  # fmt: skip
_POSITIVE_PRIORS = [
    "lognormal({r}, {s})", "exponential({s})", "gamma(1 + {s}, {s})", "inv_gamma(3, {s})",
    "weibull({s}, {s})", "half_normal({s})", "half_cauchy({s})", "half_student_t(3, {s})",
    "beta({s}, {s})", "flat(lower=0)", "student_t(3, {r}, {s}, lower=0)",
]  # fmt: skip
_LIKELIHOODS = {
    "y": [
        "normal({r}, {s})", "student_t(1 + {s}, {r}, {s})", "cauchy({r}, {s})",
        "logistic({r}, {s})", "double_exponential({r}, {s})", "normal({r}, {s}, lower=-4)",
        "mixture(weights, normal({r}, {s}), normal({r}, 1), cauchy(0, {s}))",
        'censored(normal({r}, {s}), right=flag == 1, left=flag == 0 and h == "p")',
    ],
    "log(size)": ["normal({r}, {s})", "censored(student_t(4, {r}, {s}), left=flag)"],
    "size": [
        "lognormal({r}, {s})", "exponential({s})", "gamma({s}, {s})", "inv_gamma({s}, {s})",
        "half_normal({s})", "half_cauchy({s})", "half_student_t({s}, {s})", "uniform(0, 20 + {s})",
        "censored(weibull({s}, 1 + {s}), right=flag)", "censored(gamma({s}, {s}), right=flag)",
    ],
    "share": ["beta({s}, {s})", "triangular(0, {p}, 1)"],
    "flag": ["bernoulli({p})"],
    "count": [
        "poisson({s})", "binomial(6, {p})", "beta_binomial(6, {s}, {s})", "poisson({s}, upper=9)",
        "neg_binomial_2({s}, {s})", "zero_inflated({p}, poisson({s}))",
        "hurdle({p}, neg_binomial_2({s}, {s}))",
    ],
    "spend": ["hurdle({p}, lognormal({r}, {s}))", "zero_inflated({p}, gamma({s}, {s}))"],
    "grade": [
        "ordered_logistic({r}, cuts, levels=grades)", "categorical(weights, levels=grades)",
        "categorical(softmax([0, {r}, {r}]), levels=grades)",
    ],
}  # fmt: skip
_FORMS = {
    "r": [
        "{r} + {r}", "{r} - {r} * {r}", "-({r})", "tanh({r})", "sin({r}) * cos({r})", "log({s})",
        "({r}) / {s}", "tanh({r}) ** 2", "sin({r}) ** 3", "logit({p})", "log1p({s})", "abs({r})",
        "max({r}, {r})", "where({r} > 0.11, {r}, {r})", "atan({r})", "{r} + {r} + {r}",
    ],
    "s": [
        "exp(tanh({r}))", "sqrt({s})", "({s} + {s})", "({s} * {s})", "({s} ** {p})",
        "softplus({r})",
    ],
    "p": [
        "inv_logit({r})", "(1 - {p})", "(1 / (1 + exp(-({r}))))", "normal_cdf(sin({r}))",
    ],
}  # fmt: skip
_WITH_ETA = {"r": "eta + {r}", "s": "({s} * exp(tanh(eta)))", "p": "inv_logit(eta + {r})"}
_DECLARED_IF_USED = {
    "weights": "weights[3] ~ dirichlet(2)",
    "cuts": "cuts[2] ~ ordered(normal(0, 2))",
    "b": 'X = columns("x*")\nb[X] ~ normal(0, s0)',
    "v": "v[3] ~ normal(r0, 1)",
    "u1|u2": "R ~ lkj(2)\nu1[h], u2[h] ~ multi_normal([r0, 0], [s0, 1], R)",
    "cell": "cell[g, h] ~ normal(level, s0)",
}
_ANYWHERE = ["0.7", "knob", "v[2]", "mean(v)", "sd(v)", 'u1["p"]', "mean(x1)", "times[2]"]
_BY_ROW = [
    "x1", "x2", "gappy", "lag(x1, 1, by=h)", '(h == "p")', "X @ b", "u1[h]", "u2[h] * x1",
    "cell[g, h]", "v[flag + 1]", "mean(r0 * x1 + x2)",
]  # fmt: skip


def valid_model(rng):
    leaves = {"r": ["0.3"], "s": ["1.2", "knob"], "p": ["0.4"]}

    def filled(template, extra=(), depth=0):
        def one(match):
            kind = match[1]
            if rng.random() < 0.75 - 0.3 * depth - 0.35 * (not extra):
                return filled(rng.choice(_FORMS[kind]), extra, depth + 1)
            # The later a name was declared, the likelier it is to be used.
            choices = [*leaves[kind], *leaves[kind][-3:] * 3, *(extra if kind == "r" else ())]
            return rng.choice(choices)

        return re.sub(r"\{(\w)\}", one, template)

    lines = []
    for number in range(rng.integers(1, 3)):
        for kind, priors in (("r", _REAL_PRIORS), ("s", _POSITIVE_PRIORS)):
            lines.append(f"{kind}{number} ~ {filled(rng.choice(priors))}")
            leaves[kind].append(f"{kind}{number}")
    for kind, priors in (("r", _REAL_PRIORS), ("s", _POSITIVE_PRIORS)):
        if rng.random() < 0.5:
            lines.append(f"{kind}g[g] ~ {filled(rng.choice(priors), ['level'])}")
            leaves[kind].append(f"{kind}g[g]")
    lines.append(f"eta = r0 * x2 + {filled('{r}', _ANYWHERE + _BY_ROW)}")
    leaves["r"].append("eta")
    for outcome in rng.choice(list(_LIKELIHOODS), rng.integers(1, 3), replace=False):
        slots = re.sub(
            r"\{(\w)\}", lambda m: _WITH_ETA[m[1]], rng.choice(_LIKELIHOODS[outcome]), count=1
        )
        lines.append(f"observe {outcome} ~ {filled(slots, _BY_ROW)}")
    text = "\n".join(lines)
    lines += [line for name, line in _DECLARED_IF_USED.items() if re.search(rf"\b({name})\b", text)]
    return "\n".join(rng.permutation(lines))


_WORD = re.compile(r'"[^"\n]*"|[\w.]+|\*\*|[<>=!]=|\s+|.')
_INTRUDERS = [
    "(", ")", "[", "]", ",", "~", "=", "+", "-", "*", "/", "%", "@", "<", ">", "#", "^", "'", '"',
    "`", "\n", "\\", "\u0000", "{", ".", "**", "==", " in ", " and ", " not ", "observe ", "0",
    "-1", "1", "2.5", "1e308", "1e-320", "inf", "99999", '""', '"g1"', '"low"', "[]", "[1, 2]",
    '["p", "q"]', "[x1, x2]", "[[1]]", "g", "h", "row", "gappy", "grade", "y", "X", "R", "v",
    "times", "grades", "b", "eta", "cell", "cuts", "weights", "lag", "columns", "sum", "max", "sd",
    "where", "missing", "rep", "softmax", "P", "E", "Q", "flat", "ordered", "lkj", "dirichlet",
    "multi_normal", "censored", "mixture", "hurdle", "categorical", "poisson", ", lower=0",
    ", by=g", ", levels=times", "[g]", "[row]", "[X]", "[1]", "[times]", "[grades]", "[g, g]",
    "[a, b]", "\u03c3", "\u202e",
]  # fmt: skip


def broken(text, rng):
    """Mostly one word or bracket for another, which gets past the parser to the binder."""
    words = _WORD.findall(text)
    for _ in range(rng.integers(1, 3)):
        names = [place for place, word in enumerate(words) if re.match(r'[\w"]', word)]
        anywhere, kind = rng.integers(len(words)), rng.integers(8)
        place = rng.choice(names) if names else anywhere
        intruder = _INTRUDERS[rng.integers(len(_INTRUDERS))]
        if kind < 3:
            words[place] = intruder
        elif kind == 3:
            words[place] = words[rng.choice(names or [anywhere])]
        elif kind == 4:
            words[place] += intruder
        elif kind == 5:
            words[place] = f"{intruder}({words[place]})"
        elif kind == 6:
            words[anywhere] = intruder
        else:
            words[anywhere : anywhere + rng.integers(1, 6)] = [""]
    return "".join(words)


_ASKS = [
    "P(r0 > 0)", "E(eta)", "mean((E(eta) - x1) ** 2)", "Q(s0, 0.9) - SD(r0)", "P(eta == max(eta))",
    "E(mean(rep(y) > lag(x1)))", "E(rg[g] + level)", "P(v[1] < times[2])",
]  # fmt: skip
_FILTERS = ["row > 18", 'g == "g1" and x1 < mean(x1)', "gappy > 1 or lag(flag) == 1"]
_CHECKS = ["mean(y > eta)", "max(count * lag(count))", "sum(size * x1)"]


_SOUND = """r0 ~ normal(0, 1)
s0 ~ half_normal(1)
rg[g] ~ normal(r0, s0)
S[times] = r0 * times
eta = rg[g] + r0 * x1
observe y ~ normal(eta, s0)
observe grade ~ categorical(weights, levels=grades)
""" + "\n".join(_DECLARED_IF_USED.values())
_ATOMS = [
    "r0", "s0", "rg", "S", "eta", "y", "size", "count", "grade", "flag", "x1", "gappy", "g", "h",
    "level", "row", "X", "b", "v", "R", "u1", "cell", "cuts", "weights", "times", "grades", "knob",
    "new", "0", "1", "2", "0.5", "inf", "rg[g]", "u2[h]", "x1", "r0", "1", '"g1"', '"low"', '"x*"',
]  # fmt: skip
_NONSENSE = [
    "{e} + {e}", "{e} * {e}", "{e} / {e}", "{e} ** {e}", "{e} % {e}", "{e} @ {e}", "({e} == {e})",
    "({e} < {e} <= {e})", "({e} in {e})", "({e} and {e})", "({e} or not {e})", "-{e}", "[{e}]",
    "[{e}, {e}]", "{e}[{e}]", "{e}[{e}]", "{e}[{e}, {e}]", "log({e})", "log(1 + {e})", "sum({e})",
    "sd({e})", "max({e})", "min({e}, {e})", "where({e}, {e}, {e})", "lag({e})", "missing({e})",
    "lag({e}, {e}, by={e})", "softmax({e})", "columns({e})", "1 / (1 + {e})", "mean({e})",
]  # fmt: skip
_QUESTIONS = [
    "E({e})",
    "P({e} > {e})",
    "Q({e}, {e})",
    "SD({e})",
    "rep(y)",
    "rep(grade)",
    "rep({e})",
]
_LAWS = [
    "normal({e}, 1)", "poisson({e})", "binomial({e}, {e})", "normal({e}, 1, lower={e})", "flat()",
    "uniform({e}, {e})", "categorical({e})", "categorical({e}, levels={e})", "dirichlet({e})",
    "ordered_logistic({e}, {e})", "ordered_logistic({e}, cuts, levels={e})", "lkj({e})",
    "mixture({e}, {d}, {d})", "mixture([0.5, 0.5], {d}, {d})", "hurdle({e}, {d})", "ordered({d})",
    "zero_inflated({e}, {d}, upper={e})", "censored({d}, right={e})", "gamma({e}, 1)",
]  # fmt: skip
_STATEMENTS = [
    "new = {e}", "new[{e}] = {e}", "new ~ {d}", "new[{e}] ~ {d}", "new[{e}, {e}] ~ {d}",
    "observe {e} ~ {d}", "observe count ~ {d}", "observe h ~ {d}", "observe absent[{e}] ~ {d}",
    "new = {e}\nobserve x2 ~ normal(new + {e}, 1)",
    "new[g] ~ {d}\nobserve x2 ~ normal(new[{e}], 1)",
    "new[{e}], other[{e}] ~ multi_normal({e}, {e}, R)",
    "new, other ~ multi_normal({e}, [1, 1], {e})",
]  # fmt: skip


def nonsense(template, rng, forms=_NONSENSE, depth=0):
    """Good grammar, with no regard for what the names stand for."""

    def one(match):
        nested = match[1] == "d" or rng.random() < 0.5 - 0.15 * depth
        choices = _LAWS if match[1] == "d" else forms if nested else _ATOMS
        return nonsense(choices[rng.integers(len(choices))], rng, forms, depth + 1)

    return re.sub(r"\{(\w)\}", one, template)


def _damaged_texts(rng):
    sound = rng.random() < 0.7
    texts = {"model": _SOUND if sound else valid_model(rng)}
    texts |= {"ask": rng.choice(_ASKS[:5]), "check": rng.choice(_CHECKS)}
    texts |= {key: rng.choice(_FILTERS) for key in ("where", "holdout") if rng.random() < 0.2}
    key = rng.choice(["model"] * 4 + list(texts))
    if not sound:
        texts[key] = broken(rng.choice(_ASKS) if key == "ask" else texts[key], rng)
    elif key == "model":
        texts[key] += "\n" + nonsense(rng.choice(_STATEMENTS), rng)
    else:
        whole = {"ask": rng.choice(["E({e})", "{e}"]), "check": "mean(y + {e})"}.get(
            key, "{e} > {e}"
        )
        texts[key] = nonsense(whole, rng, _NONSENSE + _QUESTIONS * 2)
    return {key: str(text) for key, text in texts.items()}


def broken_scenario(rng):
    """The arguments of `analysed`, and a check, of which one may be broken."""
    texts = _damaged_texts(rng)
    check, values, csv = texts.pop("check"), VALUES, CSV
    if rng.random() < 0.15:
        header, *rows = (line.split(",") for line in CSV.replace(",,", ",0,").splitlines())
        cells = [
            [c if c[0].isalpha() else float(c) for c in each] for each in zip(*rows, strict=True)
        ]
        values, csv = VALUES | dict(zip(header, cells, strict=True)), None
    keys = {"ask": [texts["ask"]], "csv": csv, "values": values, "prior": bool(rng.random() < 0.15)}
    return texts | keys, check
