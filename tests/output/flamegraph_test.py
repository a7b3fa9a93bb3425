# SPDX-License-Identifier: GPL-2.0
"""The flame graph, worked by mouse and keys in Chromium."""

from browser import Browser
from support import PPROF, Case

ROW, MARGIN = 19, 8


class FlameGraph(Case):
    @classmethod
    def setUpClass(cls):
        cls.page = Browser()
        cls.addClassCleanup(cls.page.close)

    def open(self, *args):
        self.kjstack(*args, "-f", "out.html")
        self.page.move(0, 0)
        self.page.open(self.dir / "out.html")

    def tearDown(self):
        self.assertEqual(self.page.seen("Runtime.exceptionThrown"), [])
        self.assertEqual(self.page.seen("Log.entryAdded"), [])
        requests = [sent["request"]["url"] for sent in self.page.seen("Network.requestWillBeSent")]
        self.assertEqual(requests, [(self.dir / "out.html").as_uri()])

    def point(self, across, row):
        """A place in the window, by share of the width and by row from the bottom."""
        area = self.page.evaluate(
            "document.querySelector('canvas').getBoundingClientRect().toJSON()")
        return area["left"] + across * area["width"], area["bottom"] - MARGIN - (row + 0.5) * ROW

    def pixel(self, across, row):
        return self.page.evaluate(f"""{{
            const graph = document.querySelector('canvas');
            const probe = new OffscreenCanvas(1, 1).getContext('2d');
            probe.drawImage(graph, -Math.round(graph.width * {across}),
                            {MARGIN + row * ROW + 3} - graph.height);
            [...probe.getImageData(0, 0, 1, 1).data];
        }}""")

    def shows(self, element, text):
        self.assertIn(text, " ".join(self.page.text(element).split()))

    def test_header_and_legend(self):
        self.open("report", "--title", "Café", PPROF)
        self.assertEqual(self.page.evaluate("document.title"), "Café")
        for fact in ("Host web-1", "Command java -jar shop.jar", "Duration 2.00 s"):
            self.shows("facts", fact)
        self.shows("quality", "100 samples, 95.00% whole, 3 dropped")
        self.assertFalse(self.page.evaluate("approximate.hidden"))
        self.shows("approximate", "-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints")
        self.shows("legend", "Inlined 50.00% C1 10.00% Interpreted Stub 5.00% Native Kernel 35.00%")
        kinds = [(0.04, 1), (0.04, 2), (0.5, 1), (0.5, 2), (0.5, 3), (0.9, 3), (0.9, 4), (0.1, 3)]
        self.assertEqual(len({tuple(self.pixel(*place)) for place in kinds}), len(kinds))

    def alerts(self):
        """The text of each alert that is in view, on a red ground."""
        return self.page.evaluate("""[...document.querySelectorAll('[role=alert]')].filter(node => {
            const [red, green] = getComputedStyle(node).backgroundColor.match(/\\d+/g);
            return red - green > 15 && node.getBoundingClientRect().top < innerHeight / 2;
        }).map(node => node.textContent)""")

    def test_a_poor_profile_stands_out(self):
        self.open("report", self.file("a 99\n[truncated];a 1\n", "good"))
        self.shows("quality", "99.00% whole")
        self.assertEqual(self.alerts(), [])
        self.open("report", PPROF)
        self.assertRegex(*self.alerts(), "3 dropped.*shares are skewed")
        self.open("diff", "good", self.file("a 3\n[broken:memory];a 7\n"))
        self.assertRegex(*self.alerts(), r"After: .* 30.00% whole.*\[broken:memory\].*Remedy")
        self.page.press("t")
        self.assertEqual(len(self.alerts()), 1)

    def test_hover_and_zoom(self):
        self.open("report", PPROF)
        self.page.move(*self.point(0.3, 2))
        self.shows("tip", "shop/Cart.total Total 60.00% (600 ms, 60 samples) Self 0.00%")
        self.shows("tip", "Compiled 83.33%, C1 16.67%")
        self.page.click(*self.point(0.3, 2))
        self.page.move(*self.point(0.9, 3))
        self.shows("tip", "shop/Item.price Total 50.00%")
        self.shows("tip", "Of zoom 83.33%")
        self.page.press("Backspace")
        self.page.move(*self.point(0.91, 3))
        self.shows("status", "write 35.00%")

    def test_search_counts_a_stack_once(self):
        self.open("report", PPROF)
        for pattern, matched in (("cart", "60.00% matched"), ("total|^write$", "95.00% matched"),
                                 ("CART", "0.00% matched"), ("[broken", "5.00% matched as text")):
            self.page.press("/", *pattern)
            self.assertEqual(self.page.text("matched"), matched)
            self.page.press("Escape")
        self.page.press("/", *"save|price", "Enter")
        self.shows("status", "shop/Item.price")
        self.assertEqual(self.pixel(0.9, 2), self.pixel(0.5, 3))
        self.page.press("n")
        self.shows("status", "shop/Log.save")

    def test_keyboard_and_reverse(self):
        self.open("report", self.file("m;a;leaf 3\nm;b;leaf 4\nm;b 1\n"))
        self.assertTrue(self.page.evaluate("approximate.hidden"))
        for keys, status in ((["ArrowUp"] * 2, "b 62.50%"), (["ArrowLeft"], "a 37.50%"),
                             (["Enter", "ArrowRight"], "a 37.50%"),
                             (["0", "ArrowRight"], "b 62.50%"),
                             (["r", "ArrowDown"], "leaf 87.50%"), (["ArrowDown"], "b 50.00%"),
                             (["i", "ArrowUp"], "m 50.00%"), (["Home"], "all 100.00%")):
            self.page.press(*keys)
            self.shows("status", status)
        self.open("report", "--reverse", "in.collapsed")
        self.page.press("ArrowDown")
        self.shows("status", "leaf 87.50%")

    def test_light_and_dark(self):
        def brightness():
            return int(self.page.evaluate("getComputedStyle(document.body).backgroundColor")
                       .removeprefix("rgb(").split(",")[0])
        self.page.prefer("dark")
        self.addCleanup(self.page.prefer, "light")
        self.open("report", PPROF)
        self.assertLess(brightness(), 50)
        self.page.press("t")
        self.assertGreater(brightness(), 200)

    def test_hostile_names_stay_text(self):
        name = "</script><img src=x onerror=window.ran=1><!--<script>\"'\\u0041{{script}}&lt日😀"
        self.open("report", "--title", name, self.file(f"{name};__proto__ 1\n"))
        self.page.move(*self.point(0.5, 1))
        for element in "title", "tip", "status":
            self.shows(element, name)
        self.assertFalse(self.page.evaluate("document.images.length > 0 || 'ran' in window"))

    def test_the_deepest_stack(self):
        self.open("report", self.file("main;" + "recurse;" * 8190 + "spin 9\nmain 1\n"))
        self.page.press("End")
        self.shows("status", "spin 90.00%")
        top = self.page.evaluate("selected.getBoundingClientRect().top")
        self.page.press("Home", "End")
        self.page.move(600, top + ROW / 2)
        self.shows("tip", "spin Total 90.00%")
        self.page.press("r", "End")
        self.shows("status", "main 90.00%")

    def test_many_stacks(self):
        lines = (f"main;{';'.join(str(n))};leaf{n} 1\n" for n in range(100_000))
        self.open("report", self.file("".join(lines)))
        self.page.press("/", *"^leaf.*7$", "Enter", "r")
        self.shows("matched", "10.00%")
        self.shows("status", "100,000 samples")

    def test_difference(self):
        self.open("diff", self.file("down 30\ngone 10\nup 20\n", "a"),
                  self.file("down 10\nup 30\n", "b"))
        (red, _, blue, _), grown = self.pixel(0.3, 1), self.pixel(0.9, 1)
        self.assertGreater(blue, red)
        self.assertGreater(grown[0], grown[2])
        for across, text in ((0.3, "down Change −66.67% (−20 samples)"), (0.45, "gone Change gone"),
                             (0.9, "up Change +50.00% (+10 samples)")):
            self.page.move(*self.point(across, 1))
            self.shows("tip", text)

    def test_no_samples(self):
        self.open("report", self.file(""))
        self.page.press("ArrowUp", "End", "Enter", "r", "s", "n")
        self.assertFalse(self.page.evaluate("empty.hidden"))
