"""The keys worth showing for whatever has the focus."""

from bayesdeck.tui.app.layout import Layout
from bayesdeck.tui.app.state import State
from bayesdeck.tui.plots.picture import Picture, Table
from bayesdeck.tui.widgets.bars import pages_note

_WORDS = {"find": "filter", "editor": "$EDITOR"}
_SIGNS = {"escape": "esc"}


def hints(state: State, layout: Layout) -> tuple[list[tuple[str, str]], int]:
    """Keys with their words, and how many at the end must show."""
    if state.editing:
        return [("esc", "apply and close"), ("ctrl+s", "apply and run"), ("ctrl+z", "undo")], 0
    if state.page:
        wanted = [("down up", "scroll"), ("page-down page-up", "a page"), ("back", "close")]
        last = [("quit", "quit")]
    else:
        pane, in_panels = state.deck.current, state.side is None
        wanted = [*_playing(state), *_running(state), *_focused(state, layout)]
        wanted += [("scenarios", "list")] * (not layout.main.x)
        wanted += [("increase decrease", "knob")] * bool(layout.knobs and state.side != "knobs")
        wanted += _of_results(state, layout) if in_panels else []
        wanted += [("edit", "edit")] * bool(pane and pane.text)
        wanted += [("scenarios", "list"), ("enlarge", "zoom")] * (
            in_panels and state.deck.zoomed is None
        ) + [("palette", "palette")]
        last = [("line", "command"), ("help", "help"), ("quit", "quit")]

    def keys(names: str) -> str:
        found = (state.config.key_for(name) for name in names.split())
        return "/".join(_SIGNS.get(key, key) for key in found)

    return [(keys(names), word) for names, word in dict([*wanted, *last]).items()], len(last)


def _playing(state: State) -> list[tuple[str, str]]:
    if state.player is None:
        return []
    if state.player.finished:
        return [("back", "close script")]
    pace = "play" if state.player.paused else "hold"
    return [("hold", pace), ("step", "step"), ("slower faster", "speed"), ("back", "take over")]


def _running(state: State) -> list[tuple[str, str]]:
    pane = state.deck.current
    if pane is None:
        return [("open", "open")]
    if pane.is_data:
        return [("run", "type a formula")]
    revision = pane.revision
    if revision and revision.busy and not revision.result.finished:
        return [("pause", "go on" if revision.paused else "pause"), ("stop", "stop")]
    if pane.problem and pane.text:
        return [("edit", "edit"), ("undo", "undo"), ("run", "run")]
    wanted = [("run", "run")] * bool(pane.scenario)
    return wanted + [("undo", "undo"), ("save", "save")] * pane.unsaved


def _focused(state: State, layout: Layout) -> list[tuple[str, str]]:
    variant = [("variant", "variant")] * layout.has_variants
    if state.side == "scenarios":
        return [("down up", "choose"), *variant, ("next-panel", "knobs, plots")]
    if state.side == "knobs":
        return [("left right", "turn"), ("select", "type"), ("down up", "choose"), *variant]
    wanted = variant
    if state.deck.zoomed is not None:
        wanted.append(("enlarge", "all panels"))
    elif hidden := [p.panel.title for n, p in enumerate(layout.panels) if n not in layout.visible]:
        wanted.append(("next-panel", pages_note(hidden, state.size[0] - 96)))
    panel = layout.panels[min(state.panel, len(layout.panels) - 1)].panel
    if isinstance(panel, Table):
        wanted += [(name, _WORDS.get(name, name)) for name in panel.hints]
    return wanted


def _of_results(state: State, layout: Layout) -> list[tuple[str, str]]:
    scene = layout.scene
    if not (scene and scene.posterior):
        return []
    panel = layout.panels[min(state.panel, len(layout.panels) - 1)].panel
    wanted = [("findings", "findings")] * (len(scene.run.findings) > 1)
    wanted += [("down up", "parameter")] * (isinstance(panel, Picture) and len(scene.order) > 1)
    return wanted + [("more", "more draws"), ("ask", "ask")] * bool(
        scene.done and scene.pane.scenario
    )
