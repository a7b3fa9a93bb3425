# SPDX-License-Identifier: GPL-2.0
"""The account of a stored profile's quality."""

import re

from support import PPROF, Case, message

LOSSES = ("Dropped samples: 2", "Skipped samples: 774", "Missed ticks: 6",
          "Nanoseconds switched off: 5000000000", "CPUs not sampled: 8")


def recorded(*comments, period=1000):
    """A file of kjstack's, with ten samples of one function."""
    kind = message((1, 1), (2, 2))
    texts = ["", "cpu", "nanoseconds", "work", "Recorded by kjstack", "Quality: ", *comments]
    return message((1, kind), (2, message((1, 1), (2, 10 * period))),
                   (4, message((1, 1), (4, message((1, 1))))), (5, message((1, 1), (3, 3))),
                   *((6, text.encode()) for text in texts), (11, kind), (12, period),
                   *((13, index) for index in range(4, len(texts))))


class Quality(Case):
    def account(self, *args):
        """The line and then the warnings, which a table, a summary and a copy must agree on."""
        def in_table(*args):
            table = self.kjstack("report", *args)
            return re.findall(r"^  (?:Quality|Warning) +(.*)", table, re.M)
        line, *warnings = in_table(*args)
        log = self.start("report", "-f", "copy.pb.gz", *args).stderr
        if warnings or "not recorded" not in line:
            self.assertTrue(log.endswith("".join(f"kjstack: warning: {w}\n" for w in warnings)
                                         + f"kjstack: {line}; wrote copy.pb.gz\n"), log)
        self.assertEqual(in_table("copy.pb.gz"), [line, *warnings])
        return [line, *warnings]

    def test_stacks_are_counted_by_their_markers(self):
        path = self.file("a 3\n[truncated];a 1\n[broken:starting];a 6\nm;[gap:frozen];a 4\n"
                         "[broken:stub];[gap:native];a 2\n[overflow] 1\n[t tid=1];[unknown] 3\n")
        self.assertEqual(self.account(path)[0],
                         "20 samples, 30.00% whole, 4 with a gap, 2 broken, 6 while starting, "
                         "1 truncated, 1 past the memory limit, 3 with an unnamed frame, "
                         "losses not recorded")

    def test_one_gap_is_not_all_whole(self):
        self.assertEqual(self.account(self.file("a 999999\nm;[gap:frozen];a 1\n")),
                         ["1000000 samples, 99.99% whole, 1 with a gap, losses not recorded"])

    def test_the_main_reason_and_its_remedy(self):
        line, warning = self.account(self.file("a 8\n[broken:memory];a 9000\n[truncated];a 992\n"))
        self.assertIn(" 0.08% whole", line)
        self.assertRegex(warning, r"^90.00% .*\[broken:memory\]: .*swapped.*Remedy: record for")
        self.assertEqual(len(self.account(self.file("a 9500\n[truncated];a 500\n"))), 1)
        self.assertEqual(len(self.account(self.file("a 9499\n[truncated];a 501\n"))), 2)

    def test_collapsed_text_claims_no_more_than_it_holds(self):
        self.assertEqual(self.account(self.file("a 3\n")),
                         ["3 samples, none marked as broken, losses not recorded"])
        self.assertRegex(self.account(self.file(recorded(*LOSSES), "p"), "in.collapsed")[0],
                         "^13 samples, .* 2 dropped, 774 skipped.*, losses not recorded$")
        self.assertEqual(self.collapse("p"), "work 10\n")

    def test_version_1_does_not_tell_dropped_from_skipped(self):
        self.assertEqual(self.account(PPROF)[0],
                         "100 samples, 95.00% whole, 3 dropped or skipped, 5 broken")

    def test_files_add_up(self):
        path = self.file(recorded(*LOSSES), "p")
        line, *warnings = self.account(path, self.file(recorded(), "clean"), path)
        self.assertEqual(line, "30 samples, 100.00% whole, 4 dropped, 1548 skipped, 12 missed, "
                               "switched off for 10.0 s, 8 CPUs not sampled")
        self.assertRegex("\n".join(warnings), "dropped from.*\n.*skewed: deep stacks.* less .*\n"
                                              "28.58% of wall-clock ticks were missed.*\n"
                                              ".*switched off for 10.0 s.*\n.*8 CPUs.*-e cpu.*$")

    def test_losses_are_scaled_with_their_samples(self):
        slow = self.file(recorded(*LOSSES, period=2000), "slow")
        self.assertEqual(self.account(self.file(recorded()), slow)[0],
                         "30 samples, 100.00% whole, 4 dropped, 1548 skipped, 12 missed, "
                         "switched off for 5.00 s, 8 CPUs not sampled")

    def test_an_estimate_stays_one(self):
        paths = [self.file(recorded(f"Virtual threads estimated from one in: {parts}"), str(parts))
                 for parts in (8, 64, 2)]
        self.kjstack("report", "-f", "all.jfr", *paths)
        self.assertEqual(self.account("all.jfr"), ["30 samples, 100.00% whole, 0 dropped, virtual "
                                                   "threads estimated from as few as 1 in 64"])

    def test_a_filter_hides_no_broken_stack(self):
        path = self.file("main;a 3\n[broken:native];[unknown];a 7\n")
        self.assertEqual(self.account(path), self.account("-I", "main", path))
        self.assertRegex(self.kjstack("report", "copy.pb.gz"), r"Samples +3\n +Filtered out +7\n")

    def test_a_comment_that_is_no_figure_is_passed_over(self):
        odd = (f"Skipped samples: {text}" for text in ("-1", "nan", "1e999", "", "7 or so"))
        self.assertEqual(self.account(self.file(recorded(*odd))),
                         ["10 samples, 100.00% whole, 0 dropped"])

    def test_a_difference_has_both_accounts(self):
        pair = self.file(recorded(), "a"), self.file(recorded("Skipped samples: 5"), "b")
        self.assertRegex(self.kjstack("diff", *pair),
                         r"(?s)Quality +10 samples, 100.00% whole, 0 dropped\nAfter\n"
                         r".*0 dropped, 5 skipped\n  Warning +the module skipped")
        self.assertRegex(self.start("diff", "-o", "collapsed", *pair).stderr,
                         "^kjstack: warning: .*/b: the module skipped.*\n$")
