"""The models in PyMC, sampled by nutpie. Names that end in `_raw` are not scored."""

import time

import numpy as np
import nutpie
import pymc as pm
import pytensor.tensor as pt


def group(name, mean, sd, size, centred):
    if centred:
        return pm.Normal(name, mean, sd, shape=int(size))
    return pm.Deterministic(name, mean + sd * pm.Normal(f"{name}_raw", shape=int(size)))


def linear(y, X, means, sds, sigma_prior, centred):
    b = pm.Normal("b", means, sds) if sds.all() else pm.Flat("b", shape=len(sds))
    sigma = pm.HalfCauchy("sigma", sigma_prior) if sigma_prior else pm.HalfFlat("sigma")
    pm.Normal("y", X @ b, sigma, observed=y)


def diamonds(y, X, centred):
    mean = pm.StudentT("a", 3, mu=8, sigma=10) + X @ pm.Normal("b", shape=X.shape[1])
    pm.Normal("y", mean, pm.HalfStudentT("sigma", 3, sigma=10), observed=y)


def growth(age, y, centred):
    alpha, beta = pm.Normal("alpha", 0, 1000), pm.Normal("beta", 0, 1000)
    mean = alpha - beta * pm.Uniform("rho", 0.5, 1) ** age
    pm.Normal("y", mean, tau=pm.Gamma("tau", 1e-4, 1e-4), observed=y)


def schools(y, se, centred):
    theta = group("theta", pm.Normal("mu", 0, 5), pm.HalfCauchy("tau", 5), len(y), centred)
    pm.Normal("y", theta, se, observed=y)


def mixture(y, centred):
    ordered = pm.distributions.transforms.ordered
    mu = pm.Normal("mu", 0, 2, shape=2, transform=ordered, initval=np.array([-1.0, 1.0]))
    sigma, theta = pm.HalfNormal("sigma", 2, shape=2), pm.Beta("theta", 5, 5)
    pm.NormalMixture("y", pt.stack([theta, 1 - theta]), mu, sigma, observed=y)


def irt(item, person, y, centred):
    items = item.max() + 1
    theta = group("theta", 0, pm.HalfCauchy("sigma_theta", 2), person.max() + 1, centred)
    a = pt.exp(group("log_a", 0, pm.HalfCauchy("sigma_a", 2), items, centred))
    b = group("b", pm.Normal("mu_b", 0, 5), pm.HalfCauchy("sigma_b", 2), items, centred)
    pm.Bernoulli("y", logit_p=a[item] * (theta[person] - b[item]), observed=y)


def by_county(name, county, centred):
    mean, sd = pm.Normal(f"mu_{name}", 0, 10), pm.HalfNormal(f"sigma_{name}", 1)
    return group(name, mean, sd, county.max() + 1, centred)[county]


def intercepts(county, X, y, centred):
    mean = by_county("alpha", county, centred) + X @ pm.Normal("beta", 0, 10, shape=2)
    pm.Normal("y", mean, pm.HalfNormal("sigma_y", 1), observed=y)


def slopes(county, x, y, centred):
    mean = by_county("alpha", county, centred) + by_county("beta", county, centred) * x
    pm.Normal("y", mean, pm.HalfNormal("sigma_y", 1), observed=y)


def logistic(X, y, vague, centred):
    alpha = pm.Flat("alpha") if vague else pm.Normal("alpha", 0, 2)
    b = (pm.Flat if vague else pm.Normal)("b", shape=X.shape[1])
    pm.Bernoulli("y", logit_p=alpha + X @ b, observed=y)


def crossed(first, second, x, y, counts, centred):
    a = group("a", 0, pm.HalfNormal("sd_a", 1), first.max() + 1, centred)
    b = group("b", 0, pm.HalfNormal("sd_b", 1), second.max() + 1, centred)
    eta = pm.Normal("alpha", 0, 2) + pm.Normal("beta") * x + a[first] + b[second]
    if counts:
        pm.Poisson("y", pt.exp(eta), observed=y)
    else:
        pm.Bernoulli("y", logit_p=eta, observed=y)


def survival(X, time, event, centred):
    eta = pm.Normal("alpha", 0, 3) + X @ pm.Normal("b", shape=X.shape[1])
    shape = pm.LogNormal("shape", 0, 1)
    z = shape * (np.log(time) - eta)
    pm.Potential("y", (event * (pt.log(shape) + z) - pt.exp(z)).sum())


def emax(dose, y, centred):
    half, hill = pm.LogNormal("half", 3, 1), pm.LogNormal("hill", 0, 0.5)
    mean = pm.Normal("base", 0, 10) + pm.Normal("top", 0, 20) / (1 + (half / dose) ** hill)
    pm.Normal("y", mean, pm.HalfNormal("sigma", 5), observed=y)


def zero_inflated(X, y, centred):
    mean = pt.exp(pm.Normal("alpha", 0, 3) + X @ pm.Normal("b", shape=X.shape[1]))
    psi, phi = 1 - pm.Beta("zero", 2, 2), pm.Gamma("phi", 2, 0.5)
    pm.ZeroInflatedNegativeBinomial("y", psi, mu=mean, alpha=phi, observed=y)


def sampler(name, data, centred, setting, cores):
    with pm.Model() as model:
        globals()[name](**data, centred=centred)
    compiled = nutpie.compile_pymc_model(model)

    def sample(seed):
        started = time.perf_counter()
        trace = nutpie.sample(
            compiled,
            chains=4,
            cores=cores,
            seed=seed,
            adaptation=setting,
            progress_bar=False,
        )
        seconds = time.perf_counter() - started
        draws = {name: values.values for name, values in trace.posterior.data_vars.items()}
        return seconds, draws, int(trace.sample_stats.diverging.sum())

    return sample
