"""The app with no terminal, driven by keys."""

import asyncio
import time
from contextlib import asynccontextmanager

from textual import events

from bayesdeck.tui.app.main import make_app

COIN = '''title = "A coin"
# Seven heads in ten.
model = """
theta ~ beta(a, 1)
odds = theta / (1 - theta)
observe heads ~ binomial(10, theta)
"""
ask = ["P(theta > 0.5)"]

[values]
a = 1  # worth one head
heads = 7
'''
# So slow a pace that it is still under way whenever a test looks.
SLOW_COIN = COIN + '[sampler]\nmethod = "metropolis"\nwarmup = 100\ndraws = 100000\npace = 200\n'


class Visit:
    def __init__(self, app, pilot):
        self.app, self.pilot, self.state, self.deck = app, pilot, app.state, app.deck

    @property
    def text(self):
        self.app.draw()
        return str(self.app.canvas.sheet)

    @property
    def run(self):
        return self.deck.pane.result.runs[self.deck.pane.variant]

    def mean(self, name):
        return self.run.posterior.summary.mean[self.run.posterior.names.index(name)]

    async def press(self, *keys):
        """All at once, as over a slow link."""
        for key in keys:
            character = key if len(key) == 1 else None
            self.app.post_message(events.Key("space" if key == " " else key, character))
        taken = asyncio.Event()
        if self.app.call_later(taken.set):
            await self.until(lambda: taken.is_set() or self.app.return_value is not None)

    async def do(self, *keys):
        await self.press(*keys)
        await self.settle()

    async def line(self, text):
        await self.do(":", *text, "enter")

    async def settle(self):
        """Until the work has ended, and whatever the screen then asks for."""
        await self.until(lambda: not any(pane.errand for pane in self.deck.panes))
        for _ in range(2):
            revisions = [revision for pane in self.deck.panes for revision in pane.revisions]
            await self.until(lambda every=revisions: not any(r.busy for r in every))
            self.app.draw()

    async def until(self, wanted):
        holds = wanted if callable(wanted) else lambda: wanted in self.text
        deadline = time.monotonic() + 240
        while not holds():
            assert time.monotonic() < deadline, self.text
            await asyncio.sleep(0.005 if callable(wanted) else 0.05)


@asynccontextmanager
async def visiting(*paths, size=(120, 40), settled=True, **others):
    app = make_app(paths, **others)
    async with app.run_test(size=size) as pilot:
        visit = Visit(app, pilot)
        visit.state.host = "host"
        try:
            if settled:
                await visit.settle()
            yield visit
        finally:
            for pane in visit.deck.panes:
                if pane.revision:
                    pane.revision.stop()
                    pane.revision.wait()
    for fault in visit.state.faults.values():
        raise fault
