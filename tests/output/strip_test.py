# SPDX-License-Identifier: GPL-2.0
"""The heat strip, worked by mouse, touch and keys in Chromium."""

import random
from collections import Counter

from page import PageCase
from support import PPROF, replay

SERVE, SPIKE = "stack main;serve", "stack main;report;spike"


def busy_minute():
    """One CPU that is never idle, and that spends 37 to 39 s on something else."""
    return [SERVE, SPIKE, *(f"sample {ms} {int(37_000 <= ms < 39_000)} 1"
                            for ms in range(0, 60_000, 10))]


class Strip(PageCase):
    def replay(self, lines, *args, fragment=""):
        replay(lines, "-f", self.dir / "out.html", *args)
        self.page.move(0, 0)
        self.page.open(self.dir / "out.html", fragment)

    def at(self, share):
        area = self.page.area("strip")
        return area["left"] + share * area["width"], area["top"] + 20

    def colour(self, share, y=30):
        return self.page.evaluate(f"""{{
            const surface = document.getElementById('strip');
            const probe = new OffscreenCanvas(1, 1).getContext('2d');
            probe.drawImage(surface, -Math.round(surface.width * {share}), {-y});
            [...probe.getImageData(0, 0, 1, 1).data].slice(0, 3);
        }}""")

    def push(self, button):
        self.page.click(*self.page.centre(button))

    def test_no_times_no_strip(self):
        self.open("report", PPROF)
        self.page.press(*"hpdza")
        self.assertEqual(self.page.area("strip")["height"], 0)
        self.shows("status", "all 100.00% (1 s, 100 samples)")

    def test_a_spike_too_faint_for_one_column(self):
        """Three of each column's ten samples, but for one column that has none."""
        spike = {ms for ms in range(37_000, 39_000, 10) if ms % 100 < 30 and ms // 100 != 375}
        self.replay([SERVE, SPIKE, *(f"sample {ms} {int(ms in spike)} 1"
                                     for ms in range(0, 60_000, 10))], "cpu", "10", "60000")
        self.push("peak")
        self.shows("span", "03:10:37 – 03:10:39 (2 s)")

    def test_a_spike_on_a_busy_host_is_found_and_compared(self):
        self.replay(busy_minute(), "cpu", "10", "60000")
        self.assertEqual(self.colour(38 / 60), [0xd9, 0x2b, 0x1c])
        self.assertEqual(self.colour(0.2), [0xec, 0xd9, 0xa8])
        self.page.move(*self.at(38 / 60))
        self.shows("tip", "More than usual spike")
        self.push("peak")
        self.shows("span", "03:10:37 – 03:10:39 (2 s)")
        self.page.press("End")
        self.shows("status", "spike 100.00% (2 s, 200 samples)")
        self.page.press("d", "End")
        self.shows("frame", "spike new (+2 s, 200 samples)")
        self.page.move(*self.point(0.9, 2))
        self.shows("tip", "serve Change gone (−2 s, 200 samples)")
        self.page.move(*self.point(0.9, 1))
        self.shows("tip", "main Change none")
        self.page.reload()
        self.shows("legend", "The rest is scaled")
        self.page.back()
        self.shows("frame", "all 100.00% (2 s, 200 samples)")
        self.page.back()
        self.shows("frame", "all 100.00% (60 s, 6,000 samples)")

    def test_dragging_keeps_the_zoom_and_the_search(self):
        self.replay(busy_minute(), "cpu", "10", "60000")
        self.page.press("/", *"spike", "Enter", "Enter")
        self.assertEqual(self.colour(38 / 60), [0xa3, 0x20, 0x9f])
        self.page.drag(self.at(30.05 / 60), self.at(31 / 60), self.at(37.95 / 60))
        self.shows("span", "03:10:30 – 03:10:38 (8 s)")
        self.shows("matched", "12.50%")
        self.shows("status", "spike 12.50% (1 s, 100 samples)")
        self.page.drag(self.at(30 / 60), self.at(36.05 / 60))
        self.shows("span", "03:10:36 – 03:10:38 (2 s)")
        self.push("magnify")
        self.page.drag(self.at(5.45 / 6), self.at(4.55 / 6))
        self.shows("span", "03:10:38.5 – 03:10:39.5 (1 s)")
        self.shows("matched", "50.00%")
        self.push("whole")
        self.shows("matched", "3.33%")

    def test_by_keyboard(self):
        self.replay(busy_minute(), "cpu", "10", "60000")
        for keys, shift, span in ((["h", "ArrowRight"], False, "00.0 – 03:10:00.6"),
                                  (["ArrowRight"] * 4, True, "00 – 03:10:03"),
                                  (["ArrowRight"], False, "00.6 – 03:10:03.6"),
                                  (["End", "ArrowRight"], False, "57 – 03:11:00")):
            self.page.press(*keys, shift=shift)
            self.shows("span", f"03:10:{span}")
        self.page.press("Enter", "ArrowUp")
        self.shows("status", "main 100.00% (3 s, 300 samples)")
        self.page.press("Escape")
        self.shows("status", "6,000 samples")

    def test_by_touch(self):
        self.phone(360)
        self.replay(busy_minute(), "cpu", "10", "60000")
        self.page.swipe(self.at(20.1 / 60), self.at(0.5), self.at(39.9 / 60))
        self.shows("span", "03:10:20 – 03:10:40 (20 s)")
        self.page.tap(*self.page.centre("compare"))
        self.shows("frame", "Span 100.00% (20 s, 2,000 samples)")
        self.assertEqual(self.cut_off(), [])

    def test_pauses(self):
        self.replay([*busy_minute(), "pause 12000 900 1 <b>Full</b>", "pause 50000 2 1 Young"],
                    "cpu", "10", "60000")
        self.shows("span", "2 pauses, 902 ms; longest 900 ms (<b>Full</b>)")
        self.assertEqual(self.colour(12.5 / 60, 40), [0x23, 0x59, 0xc4])
        self.assertEqual(self.colour(20 / 60, 40), [0xfd, 0xfd, 0xfc])
        self.page.drag(self.at(0.8), self.at(0.9))
        self.shows("span", "1 pause, 2 ms (Young)")

    def test_any_span_has_just_its_samples(self):
        """With threads at rest, whose samples each stand for many ticks."""
        rng = random.Random(1)
        samples = [(rng.randrange(50_000), rng.randrange(70), rng.choice((1, 1, 1, 2, 200)))
                   for _ in range(3000)]
        self.replay([*(f"stack s{n}" for n in range(70)),
                     *("sample %d %d %d" % sample for sample in samples)], "wall", "50", "60000")
        for _ in range(10):
            start, end = sorted(rng.sample(range(60_000), 2))
            wanted = Counter(f"s{stack}" for ms, stack, ticks in samples for tick in range(ticks)
                             if start <= ms + 50 * tick < end)
            shown = self.page.evaluate(f"""update({{ span: [{start}, {end}] }}),
                Object.fromEntries(state.root.children.map(box => [box.name, box.after]))""")
            self.assertEqual(shown, wanted)

    def test_bytes_a_long_day_and_an_empty_span(self):
        self.replay([SERVE, "sample 5 0 1 1024", "sample 90000000 0 1 3145728"],
                    "--total", "alloc", "0", "90000001", fragment="#span=3600-999999")
        self.shows("status", "all 100.00% (3 MiB)")
        self.shows("span", "01-31 04:10:00 – 02-01 04:10:01")
        self.page.click(*self.at(0.5))
        self.page.press("ArrowUp", "d", "r", "s", "n", "d")
        self.shows("empty", "No samples")
        self.assertFalse(self.page.evaluate("empty.hidden"))
