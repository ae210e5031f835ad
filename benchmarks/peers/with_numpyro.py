"""The models in NumPyro. Names that end in `_raw` are not scored."""

import os
import time
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as d
from numpyro import deterministic, sample
from numpyro.infer import MCMC, NUTS

# Without YNNPACK it is about as fast or faster, and on large data its memory stays bounded.
os.environ["XLA_FLAGS"] = "--xla_cpu_experimental_ynn_fusion_type="
numpyro.set_host_device_count(4)
numpyro.enable_x64()


def normals(name, mean, sd, size):
    return sample(name, d.Normal(mean, sd).expand([size]))


def flat(name, *shape, support=d.constraints.real):
    return sample(name, d.ImproperUniform(support, shape, ()))


def group(name, mean, sd, size, centred):
    if centred:
        return normals(name, mean, sd, size)
    return deterministic(name, mean + sd * normals(f"{name}_raw", 0, 1, size))


def linear(y, X, means, sds, sigma_prior, centred):
    b = sample("b", d.Normal(means, sds)) if sds.all() else flat("b", len(sds))
    if sigma_prior:
        sigma = sample("sigma", d.HalfCauchy(sigma_prior))
    else:
        sigma = flat("sigma", support=d.constraints.positive)
    sample("y", d.Normal(X @ b, sigma), obs=y)


def diamonds(y, X, centred):
    mean = sample("a", d.StudentT(3, 8, 10)) + X @ normals("b", 0, 1, X.shape[1])
    sigma = sample("sigma", d.FoldedDistribution(d.StudentT(3, 0, 10)))
    sample("y", d.Normal(mean, sigma), obs=y)


def growth(age, y, centred):
    alpha, beta = sample("alpha", d.Normal(0, 1000)), sample("beta", d.Normal(0, 1000))
    mean = alpha - beta * sample("rho", d.Uniform(0.5, 1)) ** age
    sample("y", d.Normal(mean, sample("tau", d.Gamma(1e-4, 1e-4)) ** -0.5), obs=y)


def schools(y, se, centred):
    mu, tau = sample("mu", d.Normal(0, 5)), sample("tau", d.HalfCauchy(5))
    sample("y", d.Normal(group("theta", mu, tau, len(y), centred), se), obs=y)


def mixture(y, centred):
    mu = sample("mu", d.ImproperUniform(d.constraints.ordered_vector, (), (2,)))
    sigma, theta = sample("sigma", d.HalfNormal(2).expand([2])), sample("theta", d.Beta(5, 5))
    first, second = (d.Normal(mu[k], sigma[k]).log_prob(y) for k in range(2))
    rows = jnp.logaddexp(jnp.log(theta) + first, jnp.log1p(-theta) + second)
    numpyro.factor("y", rows.sum() + d.Normal(0, 2).log_prob(mu).sum())


def irt(item, person, y, centred):
    items, scale = item.max() + 1, d.HalfCauchy(2)
    theta = group("theta", 0, sample("sigma_theta", scale), person.max() + 1, centred)
    a = jnp.exp(group("log_a", 0, sample("sigma_a", scale), items, centred))
    b = group("b", sample("mu_b", d.Normal(0, 5)), sample("sigma_b", scale), items, centred)
    sample("y", d.BernoulliLogits(a[item] * (theta[person] - b[item])), obs=y)


def by_county(name, county, centred):
    mean, sd = sample(f"mu_{name}", d.Normal(0, 10)), sample(f"sigma_{name}", d.HalfNormal(1))
    return group(name, mean, sd, county.max() + 1, centred)[county]


def intercepts(county, X, y, centred):
    mean = by_county("alpha", county, centred) + X @ normals("beta", 0, 10, 2)
    sample("y", d.Normal(mean, sample("sigma_y", d.HalfNormal(1))), obs=y)


def slopes(county, x, y, centred):
    mean = by_county("alpha", county, centred) + by_county("beta", county, centred) * x
    sample("y", d.Normal(mean, sample("sigma_y", d.HalfNormal(1))), obs=y)


def logistic(X, y, vague, centred):
    alpha = flat("alpha") if vague else sample("alpha", d.Normal(0, 2))
    b = flat("b", X.shape[1]) if vague else normals("b", 0, 1, X.shape[1])
    sample("y", d.BernoulliLogits(alpha + X @ b), obs=y)


def crossed(first, second, x, y, counts, centred):
    a = group("a", 0, sample("sd_a", d.HalfNormal(1)), first.max() + 1, centred)
    b = group("b", 0, sample("sd_b", d.HalfNormal(1)), second.max() + 1, centred)
    eta = sample("alpha", d.Normal(0, 2)) + sample("beta", d.Normal()) * x + a[first] + b[second]
    if counts:
        numpyro.factor("y", (y * eta - jnp.exp(eta)).sum())
    else:
        sample("y", d.BernoulliLogits(eta), obs=y)


def survival(X, time, event, centred):
    eta = sample("alpha", d.Normal(0, 3)) + X @ normals("b", 0, 1, X.shape[1])
    shape = sample("shape", d.LogNormal(0, 1))
    z = shape * (np.log(time) - eta)
    numpyro.factor("y", (event * (jnp.log(shape) + z) - jnp.exp(z)).sum())


def emax(dose, y, centred):
    half, hill = sample("half", d.LogNormal(3, 1)), sample("hill", d.LogNormal(0, 0.5))
    base, top = sample("base", d.Normal(0, 10)), sample("top", d.Normal(0, 20))
    mean = base + top / (1 + (half / dose) ** hill)
    sample("y", d.Normal(mean, sample("sigma", d.HalfNormal(5))), obs=y)


def zero_inflated(X, y, centred):
    mean = jnp.exp(sample("alpha", d.Normal(0, 3)) + X @ normals("b", 0, 1, X.shape[1]))
    phi, zero = sample("phi", d.Gamma(2, 0.5)), sample("zero", d.Beta(2, 2))
    sample("y", d.ZeroInflatedNegativeBinomial2(mean, phi, gate=zero), obs=y)


def sampler(name, data, centred, setting, cores):
    kernel = NUTS(partial(globals()[name], **data, centred=centred), dense_mass=setting == "dense")

    def chain(key):
        mcmc = MCMC(kernel, num_warmup=1000, num_samples=1000, progress_bar=False)
        mcmc.run(key)
        return mcmc.get_samples(), mcmc.get_extra_fields()["diverging"]

    def keys(seed):
        return jax.random.split(jax.random.PRNGKey(seed), 4)

    # Compiled ahead, so that no run's time holds a compile.
    chains = jax.pmap(chain).lower(keys(0)).compile()

    def run(seed):
        started = time.perf_counter()
        draws, diverging = jax.block_until_ready(chains(keys(seed)))
        seconds = time.perf_counter() - started
        return seconds, {name: np.asarray(v) for name, v in draws.items()}, int(diverging.sum())

    return run
