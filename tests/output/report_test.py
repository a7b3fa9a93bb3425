# SPDX-License-Identifier: GPL-2.0
"""kjstack report and diff, on collapsed files."""

import gzip
import os
import random
import subprocess
from collections import Counter

from support import COLLAPSED, PPROF, Case, section

CLEAN = "main;a b;c 3\nmain;日😀 4\n"


class Reading(Case):
    def test_stored_files_still_open(self):
        self.assertEqual(self.collapse(COLLAPSED), COLLAPSED.read_text())
        self.assertEqual(self.collapse("-ta", PPROF), COLLAPSED.read_text())

    def test_files_as_people_save_them(self):
        for content in (CLEAN.replace("\n", "\r\n"), CLEAN.replace("\n", "\r"), CLEAN.rstrip(),
                        "\ufeff" + CLEAN.replace("\nm", "\n\ufeffm"), "# a note\n" + CLEAN,
                        "\n \n" + CLEAN.replace("\n", " \t\n\n"), CLEAN.replace(" 3", "\t3.0"),
                        CLEAN.replace(" 3", "; 3"), CLEAN.replace("3\n", "1\nmain;a b;c  2\n"),
                        CLEAN + "never 0\n", CLEAN.encode("utf-16"), gzip.compress(CLEAN.encode())):
            with self.subTest(content):
                self.assertEqual(self.collapse(self.file(content)), CLEAN)
        self.assertEqual(self.collapse("-", input=CLEAN), CLEAN)

    def test_random_files_add_up(self):
        rng, sums, paths = random.Random(1), Counter(), []
        for number in range(3):
            stacks = [(tuple(rng.choices("ab", [9, 1], k=rng.randint(1, 30))), rng.randint(1, 99))
                      for _ in range(1000)]
            paths.append(self.file("".join(f"{';'.join(s)} {n}\n" for s, n in stacks), str(number)))
            for stack, count in stacks:
                sums[stack] += count
        expected = "".join(f"{';'.join(stack)} {sums[stack]}\n" for stack in sorted(sums))
        self.assertEqual(self.collapse(*paths), expected)
        self.kjstack("report", "-f", "sum.pprof", *paths)
        self.assertEqual(self.collapse("sum.pprof"), expected)

    def test_lambdas_lose_their_addresses(self):
        tails = ("$7/1831932724", "$7.1831932724", "$12/0x0000000800c01234", "$3.0x00007f0a1c00",
                 "/0x00007f5e14000a00", ".0x000000003f040210", "$9+0x0000000800c01234", "$41", "")
        lines = [f"a/B$$Lambda{tail}.run;LambdaForm$MH{address}.invoke;B.lambda$main$0 1\n"
                 for tail in tails for address in ("/0x0000000800c04400", "/12345")]
        self.assertEqual(self.collapse(self.file("".join(lines))),
                         "a/B$$Lambda.run;LambdaForm$MH.invoke;B.lambda$main$0 18\n")

    def test_bad_bytes_become_text(self):
        self.assertEqual(self.collapse(self.file(b"\x01a\xff\x1b[2J 1\n")),
                         "\\x01a\ufffd\\x1b[2J 1\n")

    def test_a_bad_line_is_named(self):
        for line in ("a;b", "a;b -1", "a;b 1e3", "a;b 1,000", "a;b 0x10", "17", "a\0 1",
                     "a " + "9" * 20, "a;" * 65537 + "a 1"):
            with self.subTest(line[:20]):
                path = self.file(f"a 1\r\n\r\n{line}\r\nb 1\r\n")
                self.refuses("in.collapsed: line 3", "report", "-f", "out.html", path)
                self.assertEqual(os.listdir(self.dir), ["in.collapsed"])

    def test_other_files_are_refused_by_name(self):
        whole = gzip.decompress(PPROF.read_bytes())
        for content, cause in (("a 1 2\nb 0 4\n", "two counts"), ("<!DOCTYPE html>", "flame graph"),
                               (b"FLR\0\0\2", "jfrconv"), (PPROF.read_bytes()[:-9], "cut short"),
                               (whole[:-3], "whole pprof")):
            with self.subTest(cause):
                self.refuses(cause, "report", self.file(content))
        self.refuses("nothing: No such file", "report", "nothing")
        self.refuses("Is a directory", "report", ".")
        self.refuses("name the profiles", "report")
        os.truncate(self.file(""), 3 << 30)
        self.refuses("limit of 2 GiB", "report", "in.collapsed")


class Shaping(Case):
    def test_filters(self):
        path = self.file("[w tid=1];a/B.x;c 1\n[m tid=2];a/B.y;d_[k] 2\n[m tid=2];e 4\n")
        for flags, total in ((["-I", "a/*"], 3), (["-I", "*.x", "-I", "e"], 5), (["-I", "B"], 0),
                             (["-X", "*B*"], 4), (["-I", "a/*", "-X", "d_[k]"], 1),
                             (["-X", "d"], 5), (["-I", "m"], 6), (["-s", "-I", "B.*"], 3)):
            with self.subTest(flags):
                lines = self.collapse(*flags, path).splitlines()
                self.assertEqual(sum(int(line.split()[-1]) for line in lines), total)

    def test_simple_names_spare_native_frames(self):
        path = self.file("a/b/C.<init>;a.b.C.d;/usr/lib/libz.so.1;f.part.0;I2C/C2I adapters 1\n")
        self.assertEqual(self.collapse("-s", path),
                         "C.<init>;C.d;/usr/lib/libz.so.1;f.part.0;I2C/C2I adapters 1\n")

    def test_pools_and_states(self):
        lines = self.collapse("--group-threads", "--show-state", "-l", "-I", "write", PPROF)
        rest = "java/lang/Thread.run;shop/Log.save;libc.so.6`write;vfs_write_[k]"
        self.assertEqual(lines, f"[pool-#-thread-#];[RUNNABLE];{rest} 15\n"
                                f"[pool-#-thread-#];{rest} 20\n")

    def test_table_counts_recursion_once(self):
        table = self.kjstack("report", self.file("m;f_[0];f_[j];f_[j] 3\nm;f_[j];g_[i] 1\n"))
        self.assertEqual(section(table, "by self"), ["75.00% 3 100.00% 4 f", "25.00% 1 25.00% 1 g"])
        self.assertEqual(len(section(table, "by total")), 3)
        self.assertNotIn("DebugNonSafepoints", table)

    def test_table_folds_approximate_inlining(self):
        table = self.kjstack("report", "-o", "flat=1", PPROF)
        self.assertEqual(section(table, "by self"), ["60.00% 600 ms 60.00% 600 ms shop/Cart.total"])
        self.assertEqual(section(table, "by inlined"), ["50.00% 500 ms shop/Item.price"])
        self.assertIn("-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints", table)

    def test_traces(self):
        table = self.kjstack("report", "-o", "traces=1", self.file(CLEAN))
        self.assertRegex(table, r"57.14% +4  stack 1\n  \[ 0\] 日😀\n  \[ 1\] main\n$")


class Writing(Case):
    def test_the_extension_chooses_the_format(self):
        for name, start in (("a.HTML", b"<!DOCTYPE"), ("a.folded", b"main;"), ("a.csv", b"main;"),
                            ("a.pb.gz", b"\x1f\x8b"), ("a.txt", b"Profile"), ("a", b"Profile")):
            self.kjstack("report", "-f", name, self.file(CLEAN))
            self.assertTrue((self.dir / name).read_bytes().startswith(start), name)

    def test_dev_stdout_appends_to_a_redirected_file(self):
        log = self.file("first\n", "log")
        with log.open("a") as stream:
            self.collapse("-f", "/dev/stdout", self.file(CLEAN), stdout=stream)
        self.assertEqual(log.read_text(), "first\n" + CLEAN)

    def test_fifo(self):
        os.mkfifo(self.dir / "pipe")
        with subprocess.Popen(["cat", self.dir / "pipe"], stdout=subprocess.PIPE) as reader:
            self.collapse("-f", "pipe", self.file(CLEAN))
            self.assertEqual(reader.stdout.read().decode(), CLEAN)

    def test_a_link_and_a_private_mode_survive(self):
        target = self.file("old", "target")
        target.chmod(0o600)
        (self.dir / "link").symlink_to("target")
        self.collapse("-f", "link", self.file(CLEAN))
        self.assertEqual((target.read_text(), target.stat().st_mode & 0o777), (CLEAN, 0o600))

    def test_a_full_disk_is_an_error(self):
        self.refuses("No space left", "report", "-f", "/dev/full", PPROF)

    def test_an_input_is_never_replaced(self):
        self.refuses("one of the inputs", "report", "-f", "./in.collapsed", self.file(CLEAN))


class Diff(Case):
    def setUp(self):
        super().setUp()
        self.pair = (self.file("[t tid=1];m;same 10\n[t tid=1];m;gone 6\n[t tid=1];m;up 4\n", "a"),
                     self.file("[t tid=2];m;same 10\n[t tid=2];m;new 5\n[t tid=2];m;up 25\n", "b"))

    def test_absolute(self):
        self.assertEqual(section(self.kjstack("diff", *self.pair), "in self"),
                         ["+21 +525.0% 4 25 up", "-6 gone 6 0 gone", "+5 new 0 5 new"])

    def test_normalised_and_by_thread_name(self):
        self.assertEqual(self.kjstack("diff", "--normalize", "-t", "-o", "collapsed", *self.pair),
                         "[t];m;gone 12 0\n[t];m;new 0 5\n[t];m;same 20 10\n[t];m;up 8 25\n")

    def test_an_empty_side(self):
        self.assertEqual(self.kjstack("diff", "-n", "-o", "collapsed", self.file("x 2"),
                                      self.file("", "empty")), "x 2 0\n")

    def test_refusals(self):
        self.refuses("name two profiles", "diff", self.pair[0])
        self.refuses("not written as pprof", "diff", "-f", "d.pb.gz", *self.pair)
