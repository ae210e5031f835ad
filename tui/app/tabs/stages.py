"""The tabs from the prior to its sensitivity."""

from dataclasses import replace

import numpy as np

from bayesdeck.tui.app.scene import Scene
from bayesdeck.tui.app.tabs import parts
from bayesdeck.tui.plots import assessment, convergence, densities, estimates, traces
from bayesdeck.tui.plots import checks as predictive
from bayesdeck.tui.plots.picture import Panel, Paragraph, Prose, notice
from bayesdeck.tui.plots.sheet import Ink
from bayesdeck.tui.report.account import account
from bayesdeck.tui.widgets.grid import Rows


def prior(scene: Scene) -> Rows:
    run = scene.run
    if run.method == "prior":
        first, outcomes = parts.density(scene), run.checks
    elif run.prior is None:
        return [[parts.awaited(scene, "prior", "Prior and posterior")]]
    else:
        first, outcomes = densities.against_prior(run, scene.column, scene.ghost), run.prior.checks
    pictures = [
        replace(picture, title=f"Prior predictive: {outcome.name}")
        for outcome in outcomes[:2]
        for picture in predictive.outcome_pictures(outcome)[:1]
    ]
    listed = predictive.listed(outcomes)
    tables: list[Panel] = [predictive.check_table("Prior checks", listed)] if listed else []
    if run.prior is not None and run.method != "prior":
        tables.insert(0, estimates.prior_table(run, scene.order, scene.column))
    return [[first, *pictures], tables]


def chains(scene: Scene) -> Rows:
    run, column, sampling = scene.run, scene.column, scene.run.sampling
    assert scene.posterior
    if sampling is None:
        text = "These draws are independent, so there are no chains to judge. "
        return [[notice("Chains", text + "To watch some:  :set sampler.method=nuts")]]
    table: list[Panel] = [convergence.chain_table(run, column)]
    if sampling.ladder:
        table.append(convergence.ladder_table(sampling.ladder))
    trace = traces.trace(run, column)
    if len(scene.posterior.draws) < 8:
        return [[trace], table]
    trace.least_width = 48
    growth = [convergence.rhat_growth(sampling), convergence.ess_growth(sampling)]
    mixing = [traces.autocorrelation(run, column), *parts.pairs(scene, run)]
    told = Prose("The run", [Paragraph(text, Ink.MUTED) for text in account(run)], least_width=60)
    if scene.width >= 110:
        close = [traces.close_up(run, column), *mixing]
        return [[trace, traces.ranks(run, column)], [*table, *growth], close, [told]]
    middle, rest = (table + mixing)[:2], [traces.close_up(run, column), *(table + mixing)[2:]]
    return [[trace, traces.ranks(run, column)], middle, [*growth], rest, [told]]


def posterior(scene: Scene) -> Rows:
    run = scene.run
    density = parts.density(scene, alone=True)
    table, forest = parts.parameters(scene), parts.forest(scene)
    pairs, shrinkage = parts.pairs(scene, run), parts.shrinkage(scene)
    predicted: Rows = [[estimates.predictions(block)] for block in run.predictions]
    if scene.width >= 120:
        return [[density, *pairs, *shrinkage], table + forest, parts.questions(scene), *predicted]
    return [[density, *pairs], table, forest + shrinkage, parts.questions(scene), *predicted]


def checks(scene: Scene) -> Rows:
    run, listed = scene.run, predictive.listed(scene.run.checks)
    pictures = parts.predictive(run)
    top, rest = pictures[:1], pictures[1:]
    table: list[Panel] = []
    if listed:
        names = (predictive.full_name(named) for named in listed)
        cursor = next((n for n, name in enumerate(names) if name == scene.pane.check), 0)
        top.append(predictive.check_histogram(listed[cursor]))
        table.append(predictive.check_table("Predictive checks", listed, cursor))
    if not top:
        text = "This run has none." if scene.done else "Replicates follow the first kept draws."
        top.append(notice("Predictive checks", text))
    if run.method == "prior":
        return [top, table, rest]
    loo: list[Panel] = [parts.awaited(scene, "loo", "Leave-one-out")] if run.loo is None else []
    if run.loo is not None and np.isfinite(run.loo.pit).sum() > 1:
        loo = [assessment.loo_pit(run.loo), assessment.pareto_k(run.loo)]
    return [top, table, rest, loo, _holdout(scene)]


def _holdout(scene: Scene) -> list[Panel]:
    if scene.run.holdout:
        return [assessment.holdout_table(scene.run.holdout)]
    if not (rows := len(scene.run.rows.held_out)):
        return []
    text = f"{rows:,} rows are held out, untouched. When the model is final, score them with"
    return [Prose("Holdout", [Paragraph(text, Ink.MUTED, tail=":assess holdout")])]


def sensitivity(scene: Scene) -> Rows:
    if scene.run.method == "prior":
        return [[notice("Sensitivity", "These are the prior's own draws: no data bear on them.")]]
    if scene.run.sensitivity is None:
        return [[parts.awaited(scene, "sensitivity", "Sensitivity")]]
    if not scene.run.sensitivity:
        return [[notice("Sensitivity", "No prior here can be made stronger or weaker.")]]
    influences = sorted(scene.run.sensitivity, key=lambda each: (not each.diagnosis, -each.prior))
    words = (
        "Prior and likelihood are each strengthened a little. If both move an answer, they "
        "conflict. If only the prior does, the data say little."
    )
    told = Prose("Power-scaling", [Paragraph(words, Ink.MUTED)], least_width=28)
    picture, table = assessment.influence_map(influences), assessment.influence_table(influences)
    return [[picture, told], [table]] if scene.height < 26 else [[picture], [table], [told]]
