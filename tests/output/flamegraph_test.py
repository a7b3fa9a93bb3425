# SPDX-License-Identifier: GPL-2.0
"""The flame graph, worked by mouse, touch and keys in Chromium."""

import random
from collections import Counter

from page import ROW, PageCase
from support import PPROF

HASH_MAP = "java/util/HashMap.get"


def compiler_like():
    """12,000 deep stacks of mixed kinds, in a few of which is a narrow HASH_MAP."""
    rng = random.Random(1)
    names = [f"com/sun/Tree$Node{n}.accept" for n in range(3000)]
    stacks = [("main",)]
    while len(stacks) < 12_000:
        stacks.append(rng.choice(stacks)[:rng.randint(5, 60)] +
                      tuple(rng.choices(names, k=rng.randint(1, 15))))
    return stacks + [stack + (HASH_MAP,) for stack in rng.choices(stacks, k=400)]


class FlameGraph(PageCase):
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

    def search(self, pattern):
        self.page.evaluate("search.focus(), search.select()")
        self.page.type(pattern)
        return self.page.text("matched")

    def is_accent(self, across, row):
        return self.pixel(across, row)[:3] == [0xa3, 0x20, 0x9f]

    def test_a_name_finds_its_frame(self):
        self.open("report", self.file(
            "a;com/sun/JCTree$JCBlock.accept 21\na;java/util/HashMap.get 9\na;[gap:native];b 5\n"
            "a;Foo$.apply(I)[J 3\na;operator[] 2\n[main tid=7];kworn 60\n"))
        for pattern, matched in (
                ("JCTree$JCBlock.accept", "21.00%"), ("com.sun.JCTree$JCBlock", "21.00%"),
                ("^com.*$JCBlock|^b$", "26.00%"), ("[unknown]", "0.00%"), ("[gap:native]", "5.00%"),
                ("[main tid=7]", "60.00%"), ("Foo$.apply(I)[J", "3.00%"), ("operator[]", "2.00%"),
                ("*HashMap*", "9.00%"), ("*.util.*.g?t", "9.00%"), ("*Absent*", "0.00%"),
                (" HashMap.get ", "9.00%"), ("(apply", "not a valid expression"),
                ("(get", "not a valid expression"), ("(I", "3.00%")):
            self.assertTrue(self.search(pattern).startswith(matched), pattern)

    def test_narrow_matches_are_marked_and_reached(self):
        self.open("report", self.file("m;a 50000\nm;b;x;hit 2\nm;c 25000\nm;d;hit 1\nm;e 25000\n"))
        self.assertFalse(self.is_accent(0.5, 2))
        self.search("hit")
        self.shows("position", "2 matches")
        self.assertTrue(self.is_accent(0.5, 2) and self.is_accent(0.75, 2))
        self.page.click(*self.point(0.75, 2))
        self.shows("status", "d <0.01% (1 sample)")
        for button, place, samples in (("next", 1, 2), ("next", 2, 1), ("next", 1, 2),
                                       ("previous", 2, 1)):
            self.page.click(*self.page.centre(button))
            self.shows("position", f"{place} of 2")
            self.shows("status", f"hit <0.01% ({samples} sample")
            self.assertGreater(self.page.area("selected")["width"], 20)

    def test_every_match_of_a_compilers_profile_is_reached(self):
        stacks = compiler_like()
        rng = random.Random(2)
        self.open("report", self.file("".join(
            f"{';'.join(name + rng.choice(('_[j]', '_[0]')) for name in stack)} 1\n"
            for stack in stacks)))
        boxes = Counter(stack for stack in stacks if stack[-1] == HASH_MAP)
        self.assertEqual(self.search("java/util/HashMap"), f"{40_000 / len(stacks):.2f}% matched")
        self.shows("position", f"{len(boxes)} matches")
        self.page.press("Enter")
        self.shows("status", f"({max(boxes.values())} samples)")
        visits = self.page.evaluate(f"""Array.from({{ length: {len(boxes)} }}, () => {{
            KEYS.n();
            const {{ box, width }} = canvas.layout.find(state.selected);
            const top = canvas.top(box.row);
            return [box.path.map(method => stacks.names[method]), box.after,
                    width >= 20 && top >= 0 && top < canvas.height];
        }})""")
        self.assertEqual({tuple(path): count for path, count, _ in visits}, boxes)
        self.assertTrue(all(in_view for _, _, in_view in visits))

        name = stacks[40][-1]
        paths = {stack[at:] for stack in stacks for at in range(len(stack)) if stack[at] == name}
        self.page.press("r")
        self.search(name)
        self.shows("position", f"{len(paths):,} matches")
        self.page.press("Enter", "N")
        self.shows("status", name)

    def test_the_address_holds_the_view(self):
        self.open("report", self.file("m;a;leaf 3\nm;b;leaf 4\nm;b 1\n"))
        self.page.click(*self.point(0.1, 2))
        self.page.press("/", *"&#|^a$", "Enter", "i")
        self.page.reload()
        self.shows("status", "a 37.50%")
        self.shows("matched", "37.50%")
        self.assertEqual(self.page.evaluate("invert.ariaPressed"), "true")
        self.open("report", "in.collapsed")
        self.page.click(*self.point(0.1, 2))
        self.page.press("/", *"leaf")
        self.page.back()
        self.assertEqual(self.page.evaluate("search.value"), "")
        self.shows("status", "a 37.50%")
        self.page.back()
        self.assertTrue(self.page.evaluate("reset.disabled"))
        self.page.open(self.dir / "out.html", "#zoom=zz.-1.%&span=x-3&widths=__proto__&compare=1")
        self.shows("status", "all 100.00%")

    def test_copy_takes_the_clicked_frame(self):
        def pasted():
            self.page.press("/")
            self.page.call("Input.dispatchKeyEvent", type="keyDown", commands=["paste"])
            text = self.page.evaluate("search.value")
            self.page.press("Escape")
            return text
        self.page.call("Emulation.setFocusEmulationEnabled", enabled=True)
        self.open("report", self.file("m;first;x 3\nm;second 1\n"))
        self.page.press("ArrowUp")
        self.page.click(*self.point(0.9, 2))
        self.page.press("c")
        self.page.wait_for("copy.textContent.startsWith('Copied')")
        self.assertEqual(pasted(), "second")
        # As for a page that is served by plain HTTP.
        self.page.evaluate("delete Navigator.prototype.clipboard")
        self.page.click(*self.point(0.5, 1))
        self.assertEqual(self.page.text("copy"), "Copy")
        self.page.click(*self.page.centre("copy"))
        self.shows("copy", "Copied")
        self.assertEqual(pasted(), "m")

    def test_end_reaches_a_narrow_leaf(self):
        self.open("report", self.file("m;a 100000\nm;a;b;c;leaf 2\nm;a;b;other 1\n"))
        self.page.press("End")
        self.shows("status", "leaf <0.01% (2 samples)")
        self.assertGreater(self.page.area("selected")["width"], 20)

    def test_a_phone_shows_every_figure(self):
        name = "org/example/shop/checkout/AbstractBasketPriceCalculator$Discounts.applyToEveryLine"
        self.file(f"m;{name};x 3000\nm;{name} 1000\nm;z 1000\n")
        for width in 360, 390:
            self.phone(width)
            self.open("report", "in.collapsed")
            self.page.tap(*self.point(0.3, 2))
            self.shows("frame", f"{name} 80.00% (4,000 samples) Copy Self 20.00%")
            self.assertEqual(self.cut_off(), [])
            self.assertTrue(self.page.evaluate("tip.hidden"))
            self.assertEqual(self.page.evaluate("canvas.offset"), 0)
            for args in ("report", PPROF), ("diff", PPROF, "in.collapsed"):
                self.open(*args)
                self.assertGreater(self.page.area("canvas")["height"], 250)
                self.page.tap(*self.page.centre("about"))
                self.shows("facts", "java -jar shop.jar")
                self.search("[broken")
                self.assertEqual(self.cut_off(), [])
                self.assertEqual(self.page.evaluate("document.documentElement.scrollWidth"), width)

    def test_colour_follows_the_size_of_a_change(self):
        self.open("diff", self.file("a 100\nb 100\nsame 100\n", "a"),
                  self.file("a 108\nb 102\nc 1\nsame 100\n", "b"))
        places = (0.2, 0.5, 410.5 / 611, 0.9)
        redness = [red - blue for red, _, blue, _ in (self.pixel(x, 1) for x in places)]
        self.assertEqual(redness, sorted(set(redness), reverse=True))
        self.assertGreater(redness[0], 100)
        self.assertEqual(redness[-1], 0)
        self.shows("legend", "Same +1 sample +8 samples")
        self.search("same")
        self.assertTrue(self.is_accent(0.9, 1))
