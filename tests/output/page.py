# SPDX-License-Identifier: GPL-2.0
"""What the tests of the page share."""

import atexit

from browser import Browser
from support import Case

ROW, MARGIN = 19, 8


class PageCase(Case):
    page = None

    @classmethod
    def setUpClass(cls):
        if not PageCase.page:
            PageCase.page = Browser()
            atexit.register(cls.page.close)

    def open(self, *args):
        self.kjstack(*args, "-f", "out.html")
        self.page.move(0, 0)
        self.page.open(self.dir / "out.html")
        # The first frame only tells the page its size; the graph is drawn in the next.
        self.page.settle()

    def tearDown(self):
        self.assertEqual(self.page.seen("Runtime.exceptionThrown"), [])
        self.assertEqual(self.page.seen("Log.entryAdded"), [])
        requests = [sent["request"]["url"] for sent in self.page.seen("Network.requestWillBeSent")]
        self.assertEqual(requests, [(self.dir / "out.html").as_uri()])

    def point(self, across, row):
        """A place in the window, by share of the width and by row from the bottom."""
        area = self.page.area("canvas")
        return area["left"] + across * area["width"], area["bottom"] - MARGIN - (row + 0.5) * ROW

    def pixel(self, across, row):
        return self.page.evaluate(f"""{{
            const graph = document.getElementById('canvas');
            const probe = new OffscreenCanvas(1, 1).getContext('2d');
            probe.drawImage(graph, -Math.round(graph.width * {across}),
                            {MARGIN + row * ROW + 2} - graph.height);
            [...probe.getImageData(0, 0, 1, 1).data];
        }}""")

    def shows(self, element, text):
        self.assertIn(text, " ".join(self.page.text(element).split()))

    def phone(self, width):
        self.page.resize(width, 740, 2)
        self.addCleanup(self.page.resize, 1280, 720)

    def cut_off(self):
        """The text that is shown, but not all within its box and the window."""
        return self.page.evaluate("""[...document.querySelectorAll(':is(header, footer) *')]
            .filter(node => node.checkVisibility() && !node.matches('input, option'))
            .filter(node => node.getBoundingClientRect().right > innerWidth ||
                            (node.clientWidth && node.scrollWidth > node.clientWidth + 1))
            .map(node => node.textContent)""")
