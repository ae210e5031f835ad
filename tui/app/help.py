"""The page behind `?`: every command with its keys, and what each diagnostic means."""

from itertools import groupby

from bayesdeck.tui.app.config import Config, config_path
from bayesdeck.tui.commands import COMMANDS
from bayesdeck.tui.plots.inline import marked
from bayesdeck.tui.plots.picture import Paragraph
from bayesdeck.tui.plots.sheet import Ink, Span
from bayesdeck.tui.report.verdict import Mark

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
_FIRST_KEYS = (
    ("run", "run"),
    ("pause", "pause"),
    ("stop", "stop"),
    ("previous-tab next-tab", "tabs, or 1 to 8"),
    ("next-panel", "next panel"),
    ("enlarge", "enlarge it"),
    ("down up", "row or parameter"),
    ("variant", "next variant"),
    ("scenarios", "scenarios"),
    ("increase decrease", "turn the knob"),
    ("knob", "next knob"),
    ("type", "type its value"),
    ("edit editor", "edit, in $EDITOR"),
    ("undo", "undo"),
    ("save", "save"),
    ("ask", "ask a question"),
    ("more", "more draws"),
    ("findings", "all findings"),
    ("line", "type a command"),
    ("palette", "search them"),
    ("quit", "quit"),
)
_MARKS = {
    Mark.PASSED: "passed",
    Mark.WARNED: "needs a look",
    Mark.FAILED: "cannot be trusted",
    Mark.UNEXAMINED: "not examined",
}


def help_page(config: Config) -> list[Paragraph]:
    keys: list[Span] = []
    for names, words in _FIRST_KEYS:
        shown = " ".join(config.key_for(name) for name in names.split())
        keys += [(f"{shown:>6} ", Ink.ACCENT), (f"{words:<18}", Ink.TEXT)]
    marks = [s for m, words in _MARKS.items() for s in (marked(m), (f" {words}   ", Ink.MUTED))]
    page = [Paragraph("", lead=keys[first : first + 6]) for first in range(0, len(keys), 6)]
    page += [Paragraph(""), Paragraph("", lead=marks)]
    page += [Paragraph("New here? Take the tour:", tail=":replay tour"), Paragraph("")]
    page += [Paragraph("Diagnostics", Ink.STRONG, tail="(every command follows)")]
    page += [
        Paragraph(text, lead=[(f"{name:<13}", Ink.ACCENT)]) for name, text in DIAGNOSTICS.items()
    ]
    for section, commands in groupby(COMMANDS.values(), lambda command: command.section):
        page += [Paragraph(""), Paragraph(section, Ink.STRONG)]
        for command in commands:
            own = ", ".join(config.keys[command.name])
            lead = [(f"{command.usage:<25} ", Ink.TEXT)]
            page.append(Paragraph(command.help, Ink.MUTED, lead, own and f"[{own}]"))
    return [*page, Paragraph(""), Paragraph(f"Keys and theme: {config_path()}", Ink.MUTED)]
