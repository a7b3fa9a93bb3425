# SPDX-License-Identifier: GPL-2.0
"""pprof output, as Go's pprof reads it; and input that others wrote."""

import subprocess

from jfr_files import Chunk, trace
from support import COLLAPSED, PPROF, Case, message, section


def foreign(value, period, event=b"cpu", unit=b"nanoseconds", location=7, name=3, **labels):
    """One sample of one function, with no count of samples and sparse ids."""
    kind = message((1, 1), (2, 2))
    tags = [(3, message((1, 4 + 2 * i), (2, 5 + 2 * i))) for i in range(len(labels))]
    texts = [b"", event, unit, b"work", *(text.encode() for tag in labels.items() for text in tag)]
    return message((1, kind), (2, message((1, location), (2, value), *tags)),
                   (4, message((1, 7), (4, message((1, 9))))), (5, message((1, 9), (2, name))),
                   *((6, text) for text in texts), (11, kind), (12, period))


class Pprof(Case):
    def pprof(self, *args):
        result = subprocess.run(["go", "tool", "pprof", *args], cwd=self.dir, check=False,
                                capture_output=True, encoding="utf-8")
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertNotRegex(result.stderr, "(?i)symboliz|binary|error")
        return " ".join(result.stdout.split())

    def test_go_reads_lines_inlining_and_labels(self):
        self.kjstack("report", "-f", "p.pb.gz", PPROF)
        top = self.pprof("-top", "-lines", "p.pb.gz")
        self.assertIn("Type: cpu", top)
        self.assertIn("Duration: 2s, Total samples = 1000ms", top)
        self.assertIn("500ms 50.00% shop/Item.price Item.java:7 (inline)", top)
        self.assertIn("350ms 35.00% vfs_write_[k]", top)
        self.assertIn("of 100 total", self.pprof("-top", "-sample_index=samples", "p.pb.gz"))
        for label, time in (("pid=100", "1000ms"), ("tid=102", "200ms"), ("thread=main", "600ms"),
                            ("container=shop", "1000ms"), ("state=RUNNABLE", "200ms")):
            self.assertIn(f"accounting for {time},",
                          self.pprof("-top", "-unit=ms", f"-tagfocus={label}", "p.pb.gz"))

    def test_go_reads_odd_names_and_an_empty_profile(self):
        self.kjstack("report", "-f", "p.pb.gz", self.file(b"a/B.<init>;\xe6\x97\xa5\xff\x1b 2\n"))
        self.assertIn("2 日\ufffd\\x1b a/B.<init>", self.pprof("-traces", "p.pb.gz"))
        self.kjstack("report", "-f", "p.pb.gz", "-I", "nothing", PPROF)
        self.assertIn("Period: 10000000", self.pprof("-raw", "p.pb.gz"))

    def test_go_shows_the_quality(self):
        self.kjstack("report", "-f", "p.pb.gz", PPROF)
        self.assertIn("Quality: 100 samples, 95.00% whole", self.pprof("-top", "p.pb.gz"))

    def test_what_go_merged_reads_back(self):
        self.pprof("-proto", "-output=sum.pb.gz", PPROF, PPROF)
        self.assertEqual(self.collapse("-ta", "sum.pb.gz"), self.collapse(COLLAPSED, COLLAPSED))

    def test_a_round_trip_loses_nothing(self):
        self.kjstack("report", "-f", "p.pb.gz", "-s", PPROF)
        for flags in (["-o", "collapsed", "-tagl", "--lines", "--show-state"], []):
            self.assertEqual(self.kjstack("report", *flags, "p.pb.gz"),
                             self.kjstack("report", *flags, PPROF))

    def test_different_intervals_merge_and_compare_by_time(self):
        slow = self.file(foreign(30_000_000, 10_000_000), "slow")
        fast = self.file(foreign(45, 1, unit=b"milliseconds"), "fast")
        for pair in ((slow, fast), (fast, slow)):
            self.assertEqual(section(self.kjstack("report", *pair), "by self"),
                             ["100.00% 75 ms 100.00% 75 ms work"])
        self.assertEqual(section(self.kjstack("diff", slow, fast), "in self"),
                         ["+15 ms +50.0% 30 ms 45 ms work"])

    def test_programs_and_containers_can_be_told_apart(self):
        shop = self.file(foreign(3, 1, process="java", main="shop.jar", container="web"), "shop")
        cron = self.file(foreign(2, 1, process="java", main="a.Cron"), "cron")
        dd = self.file(foreign(1, 1, process="dd"))
        self.kjstack("report", "-f", "p.pb.gz", shop, cron, shop, dd)
        self.assertEqual(self.collapse("--group-processes", "--show-container", "p.pb.gz"),
                         "[a.Cron];work 2\n[dd];work 1\n[shop.jar];[container=web];work 6\n")
        self.assertEqual(self.collapse("--group-processes", "-I", "*Cron", "p.pb.gz"),
                         "[a.Cron];work 2\n")
        self.assertEqual(self.kjstack("diff", "--group-processes", "-o", "collapsed", cron, shop),
                         "[a.Cron];work 2 0\n[shop.jar];work 0 3\n")
        self.assertIn("accounting for 6ns,", self.pprof("-top", "-tagfocus=main=shop", "p.pb.gz"))

    def test_counts_of_samples_are_compared_by_share(self):
        converted = self.file(foreign(7, 0, unit=b"count"))
        result = self.start("diff", "-o", "collapsed", converted, PPROF)
        self.assertIn("shares are compared", result.stderr)
        self.assertIn("work 100 0\n", result.stdout)
        self.assertIn("work 7\n", self.collapse(PPROF, converted))

    def test_weights_are_stored(self):
        chunk = Chunk()
        for size in 100, 300:
            chunk.add("jdk.ObjectAllocationSample", 0, 0, trace("h"), ("t", 1), "[B", size)
        self.kjstack("report", "-f", "alloc.pb.gz", self.file(chunk.build()))
        self.assertEqual(self.collapse("alloc.pb.gz"), "a/B.h;byte[] 2\n")
        self.assertEqual(self.collapse("--total", "alloc.pb.gz"), "a/B.h;byte[] 400\n")
        converted = self.file(foreign(7, 0, b"allocations", b"count"))
        self.assertEqual(self.kjstack("diff", "-n", "-o", "collapsed", converted, "alloc.pb.gz"),
                         "a/B.h;byte[] 0 2\nwork 2 0\n")

    def test_refusals(self):
        wall = self.file(foreign(1, 1, event=b"wall"))
        self.refuses("wall does not go with one of cpu", "report", PPROF, wall)
        self.refuses("wall does not go with one of cpu", "diff", PPROF, wall)
        self.refuses("negative", "report", self.file(foreign(-1, 1)))
        self.refuses("location", "report", self.file(foreign(1, 1, location=8)))
        self.refuses("damaged", "report", self.file(foreign(1, 1, name=4)))
