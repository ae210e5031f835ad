"""The page behind `?`: every command with its keys, and what each diagnostic means."""

from itertools import groupby

from bayesdeck.tui.app.config import Config, config_path
from bayesdeck.tui.commands import COMMANDS
from bayesdeck.tui.plots.picture import Paragraph
from bayesdeck.tui.plots.sheet import Ink

DIAGNOSTICS = {
    "R-hat": "Compares the spread between chains with that within them. Above 1.01 they have not "
    "settled on one answer. Near 1 it cannot show a mode that every chain missed.",
    "ESS": "How many independent draws the chains are worth: bulk for means and medians, tail "
    "for the ends of intervals. Each should be at least 100 a chain.",
    "MCSE": "The error in a figure from having only so many draws. It follows ±, and sets how "
    "many digits are shown. Four times the draws halve it.",
    "Acceptance": "The share of proposals taken. NUTS aims for 0.8 or more. Metropolis mixes best "
    "between 0.23 and 0.44: near 1, its steps are too small.",
    "Divergence": "A path that left the posterior where it curves too sharply for the step. Even "
    "one means that a region may be missing. The pairs plot shows where they gather.",
    "E-BFMI": "How freely a chain moves between energies. Under 0.3 it is slow to reach the tails.",
    "Trace": "Each chain's draws in order. Sound chains overlap in one level band.",
    "Ranks": "Where each chain's draws rank among all. Every row is level when the chains agree.",
    "Autocorr.": "How much a draw resembles earlier ones. It should fall quickly to 0.",
    "Round trips": "Journeys of tempering from the posterior to its reference and back. Each is "
    "a fresh chance to change mode.",
    "p-value": "The share of data sets simulated from the fit whose statistic exceeds the "
    "observed one, ties counting half. Near 0 or 1 the model misses that feature. Look at how far "
    "▲ lies from the replicates too. ! marks a miss at 5% over all of a run's checks.",
    "Rootogram": "Observed counts as bars and predicted ones as dots, on a square-root scale so "
    "that rare values show.",
    "elpd": "How well the model predicts each row when fitted without it. Higher is better. A gap "
    "under 4, or under 2 standard errors, settles nothing.",
    "Pareto k": "Above about 0.7 a row sways the fit too much for its elpd to be estimated. "
    ":assess refit works those rows out exactly.",
    "LOO-PIT": "Where each row falls in its own prediction. Level is right; a U means predictions "
    "too narrow, a hump too wide, and a slope biased.",
    "Sensitivity": "How far an answer moves when the prior or the likelihood is strengthened a "
    "little. Above 0.05 it matters.",
    "Coverage": "The share of simulations whose 95% interval holds the truth. The truth's rank "
    "among the draws should be level too.",
}
_MARKS = "✓ examined and passed   ! needs a look   ✗ cannot be trusted   · not examined   … running"


def help_page(config: Config) -> list[Paragraph]:
    page = [
        Paragraph(
            "The tabs are the stages of the workflow, on keys 1 to 8. After the commands, "
            "this page explains each diagnostic, such as R-hat and ESS. New here?",
            tail=":replay tour",
        ),
        Paragraph(_MARKS, Ink.MUTED),
    ]
    for section, commands in groupby(COMMANDS.values(), lambda command: command.section):
        page += [Paragraph(""), Paragraph(section, Ink.STRONG)]
        for command in commands:
            keys = " ".join(config.keys[command.name][:2])
            lead = [(f"{keys:<16}", Ink.ACCENT), (f"{command.name:<15}", Ink.TEXT)]
            usage = f": {command.usage}" if command.argument else ""
            page.append(Paragraph(command.help + usage, Ink.MUTED, lead))
    page += [Paragraph(""), Paragraph("Diagnostics", Ink.STRONG)]
    page += [
        Paragraph(text, lead=[(f"{name:<13}", Ink.ACCENT)]) for name, text in DIAGNOSTICS.items()
    ]
    return [*page, Paragraph(""), Paragraph(f"Keys and theme: {config_path()}", Ink.MUTED)]
