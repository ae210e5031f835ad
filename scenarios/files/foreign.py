"""The sampler settings of Stan, brms, PyMC and NumPyro, and what stands for each here."""

_RENAMED = {
    "draws": "iter_sampling num_samples samples n_samples n_draws ndraws",
    "warmup": "tune iter_warmup num_warmup burnin burn_in",
    "chains": "num_chains n_chains nchains",
    "seed": "random_seed rng_key random_state",
    "max_depth": "max_treedepth max_tree_depth",
    "starts": "init inits initvals init_params start",
    "step": "stepsize step_size",
    "method": "algorithm nuts_sampler",
    "metric": "dense_mass",
}
_OTHERWISE = {
    "iter iterations n_iter": (
        "Write `sampler.draws` for the draws kept a chain. It leaves out `sampler.warmup`."
    ),
    "adapt_delta target_accept target_accept_prob": (
        "Leave it out: after divergences, the run raises its target acceptance by itself."
    ),
    "control": (
        "Its max_treedepth is `sampler.max_depth`. Its adapt_delta is raised by the run itself."
    ),
    "cores parallel_chains threads threads_per_chain n_jobs workers": (
        "Every core is used. To use fewer: bayesdeck run SCENARIO --workers N."
    ),
    "thin thinning": "Leave it out: every draw is kept. `sampler.draws` sets their number.",
}


def own_key(key: str) -> str | None:
    """The key of [sampler] that has the same meaning."""
    return next((own for own, names in _RENAMED.items() if _spelled(key) in names.split()), None)


def instead_of(key: str) -> str:
    """A remedy, or nothing for a key that is no other program's either."""
    if own := own_key(key):
        return f"Here it is `sampler.{own}`."
    return next((text for names, text in _OTHERWISE.items() if _spelled(key) in names.split()), "")


def _spelled(key: str) -> str:
    return key.lower().replace("-", "_")
