# SPDX-License-Identifier: GPL-2.0
"""Recordings with times: JFR as the recorder writes it, and ranges of it in report and diff."""

import gzip
import os
import random
import re
import subprocess
from collections import Counter
from pathlib import Path

from support import HERE, Case, section

START = 1_700_000_000  # 2023-11-14 22:13:20 UTC
TICK = 10**7
KINDS = {0: "C++", 1: "Kernel", 2: "Native", 3: "Interpreted", 4: "C1 compiled",
         5: "JIT compiled", 6: "Inlined"}
MARKER, CLASS = 7, 10
JDKS = sorted({path.resolve().parent for path in Path("/usr/lib/jvm").glob("*/bin/jfr")})
QUICK = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]


def at(seconds):
    return START * 10**9 + round(seconds * 10**9)


def sample(seconds, *methods, event="cpu", state="", count=1, weight=0, of=None):
    frames = [f"{CLASS} 0 {of}"] * bool(of) + [f"5 1 {method}" for method in methods]
    return ("sample", at(seconds), event, 7, 8, state, count, weight, *frames)


class Replayed(Case):
    def replay(self, pattern, *steps, zone="UTC"):
        tool = Path(os.environ["KJSTACK"]).parent / "tests/output/rotate"
        script = "".join("\t".join(map(str, step)) + "\n" for step in (("start", at(0)), *steps))
        return subprocess.run([tool, *pattern.split()], input=script.encode(), cwd=self.dir,
                              env={"TZ": zone}, capture_output=True, check=True)

    def jdk(self, home, tool, *args):
        flags = QUICK if tool == "java" else ["-J" + flag for flag in QUICK]
        return subprocess.run([home / tool, *flags, *args], cwd=self.dir, check=True,
                              capture_output=True, encoding="utf-8").stdout


def random_recording(rng):
    """The steps of two files with two chunks each, and the lines that Events.java should print."""
    steps, lines = [], []
    for second in range(12):
        for _ in range(40):
            time, pid, tid = at(second + rng.random()), rng.choice((7, 70000)), rng.randint(1, 3)
            frames = [(rng.choice(list(KINDS)), rng.randint(1, 70000), f"m{rng.randrange(200)}")
                      for _ in range(rng.randint(1, 30))]
            event, state, count, weight, of, name, detail = rng.choice((
                ("cpu", "", 2, 0, "", "jdk.ExecutionSample", "STATE_RUNNABLE"),
                ("wall", "WAITING", 9, 0, "", "profiler.WallClockSample", "STATE_WAITING 9"),
                ("alloc", "", 1, 2**33, "long[]", "jdk.ObjectAllocationSample", f"[J {2**33}"),
                ("alloc", "", 1, 5, "a/B[][]", "jdk.ObjectAllocationSample", "[[La.B; 5"),
                ("lock", "BLOCKED", 1, TICK, "a/L", "jdk.JavaMonitorEnter", f"a.L {TICK}"),
                ("lock", "WAITING", 1, TICK, "a/L", "jdk.ThreadPark", f"a.L {TICK}")))
            steps.append(("sample", time, event, pid, tid, state, count, weight,
                          *[f"{CLASS} 0 {of}"] * bool(of),
                          *(f"{k} {line} {'a/B.' * (k > 2)}{m}" for k, line, m in frames)))
            lines += ["\t".join((
                name, str(time), f"worker-{tid}", str(tid), f"shop.jar pid={pid} container=shop",
                detail, *(f"{KINDS[k]} {line} {'a.B' * (k > 2)}.{m}" for k, line, m in frames)))
            ] * (count if event == "cpu" else 1)
        steps.append((("flush", "flush", "chunk", "flush", "flush", "file")[second % 6],
                      at(second + 1)))
    return steps, lines


class Writing(Replayed):
    def test_each_jdk_reads_every_sample(self):
        steps, lines = random_recording(random.Random(1))
        self.replay("%n.jfr", *steps)
        self.file(b"".join((self.dir / name).read_bytes() for name in ("0.jfr", "1.jfr")), "a.jfr")
        subprocess.run(["javac", "--release", "11", "-d", self.dir, HERE / "Events.java"],
                       check=True)
        self.assertTrue(JDKS)
        for home in JDKS:
            with self.subTest(home):
                self.assertCountEqual(self.jdk(home, "java", "Events", "a.jfr").splitlines(), lines)
                summary = self.jdk(home, "jfr", "summary", "a.jfr")
                self.assertIn("Chunks: 4", summary)
                for name, count in Counter(line.split()[0] for line in lines).items():
                    self.assertRegex(summary, rf"{name} +{count} ")
                printed = self.jdk(home, "jfr", "print", "a.jfr")
                self.assertEqual(printed.count("stackTrace = "), len(lines))

    def test_the_views_of_the_jdk(self):
        self.replay("a.jfr", sample(0.1, "a/B.hot", "a/B.main", count=3), sample(0.2, "a/B.main"),
                    sample(0.3, "a/B.make", event="alloc", weight=300, of="byte[]"),
                    sample(0.3, "a/B.main", event="alloc", weight=100, of="a/C"),
                    sample(0.4, "a/B.wait", event="lock", state="BLOCKED", weight=TICK, of="a/L"),
                    sample(0.4, "a/B.hold", event="lock-holder", weight=TICK, of="a/L"),
                    ("pause", at(0.5), 21_000_000, 1_000_000, 1, "G1CollectForAllocation"),
                    ("pause", at(0.6), 4_000_000, 0, 1, "ThreadDump"), ("file", at(1)))
        # JDK 21 brought the command.
        for home in [home for home in JDKS if "view" in self.jdk(home, "jfr", "help")][-1:]:
            for view, row in (("hot-methods", r"a.B.hot\(int\) +3 +75"),
                              ("allocation-by-class", r"byte\[\] +75"),
                              ("contention-by-class", r"a.L +1 +10.0 ms"),
                              ("gc-pauses", r"Total Pause Time: 20.0 ms\s+Number of Pauses: 1"),
                              ("safepoints", r"21.0 ms +1.00 ms"),
                              ("vm-operations", r"ThreadDump +4.00 ms")):
                self.assertRegex(self.jdk(home, "jfr", "view", view, "a.jfr"), row)
        self.assertEqual(self.collapse("-e", "lock-holder", "a.jfr"), "a/B.hold;a/L 1\n")

    def test_it_reads_back_whole(self):
        steps = [step for step in random_recording(random.Random(2))[0]
                 if step[0] != "sample" or step[2] == "cpu"]
        self.replay("%n.jfr", *steps)
        self.replay("%n.pb.gz", *[step for step in steps if step[0] in ("sample", "file")])
        flags = ("-t", "-a", "-g", "--lines", "--show-container")
        expected = self.collapse(*flags, "0.pb.gz", "1.pb.gz")
        self.assertEqual(self.collapse(*flags, "0.jfr", "1.jfr"), expected)
        self.kjstack("report", "-f", "again.jfr", "0.jfr", "1.jfr")
        self.assertEqual(self.collapse(*flags, "again.jfr"), expected)

    def test_markers_keep_their_meaning(self):
        markers = "[broken:native]", "[broken:starting]", "[truncated]", "[gap:kernel]", "[unknown]"
        steps = [(*sample(0.5, "a/B.c"), f"{MARKER} 0 {marker}") for marker in markers]
        recorded = self.replay("a.jfr", *steps, ("file", at(1))).stderr.decode()
        result = self.start("report", "-o", "collapsed", "a.jfr")
        self.assertCountEqual(result.stdout.splitlines(), [f"{m};a/B.c 1" for m in markers])
        self.assertEqual(result.stderr, recorded.replace("; wrote a.jfr", ""))

    def test_a_killed_recorder_leaves_what_it_flushed(self):
        self.replay("a.jfr", sample(0.5, "a/B.one"), ("chunk", at(1)), sample(1.5, "a/B.two"),
                    ("drop", 4), ("flush", at(2)), sample(2.5, "a/B.lost"))
        result = self.start("report", "-o", "collapsed", "a.jfr")
        self.assertEqual(result.stdout, "a/B.one 1\na/B.two 1\n")
        self.assertIn("2 samples, 100.00% whole, 4 dropped\n", result.stderr)
        self.assertRegex(self.jdk(JDKS[0], "jfr", "summary", "a.jfr"), "ExecutionSample +2 ")
        self.assertEqual(os.listdir(self.dir), ["a.jfr"])

    def test_one_killed_between_a_body_and_its_header(self):
        steps = [sample(0.5, "a/B.one"), ("flush", at(1))]
        self.replay("old.jfr", *steps)
        self.replay("new.jfr", *steps, sample(1.5, "a/B.lost"), ("flush", at(2)))
        old, new = ((self.dir / name).read_bytes() for name in ("old.jfr", "new.jfr"))
        for end in len(old) + 1, len(new):
            log = self.start("report", "-f", "a.jfr", self.file(old + new[len(old):end])).stderr
            self.assertRegex(log, f"offset {len(old)}: .*a copy that the JDK reads")
            self.assertEqual(self.collapse("a.jfr"), "a/B.one 1\n")
        self.assertRegex(self.jdk(JDKS[0], "jfr", "summary", "a.jfr"), "ExecutionSample +1 ")

    def test_only_arrays_have_names_like_arrays(self):
        """Mission Control gives up on a file in which a class is named "[vdso]"."""
        self.replay("a.jfr", (*sample(0.1), "0 0 time@[vdso]"),
                    sample(0.1, "a/B.c", event="alloc", weight=1, of="[unknown]"),
                    sample(0.1, "a/B.c", event="alloc", weight=1, of="long[]"), ("file", at(1)))
        names = re.findall(rb" ?\[(?:vdso|unknown|J)", (self.dir / "a.jfr").read_bytes())
        self.assertCountEqual(set(names), [b" [vdso", b" [unknown", b"[J"])
        self.assertEqual(self.collapse("-l", "a.jfr"), "[vdso]`time 1\n")
        self.assertEqual(self.collapse("-e", "alloc", "a.jfr"),
                         "a/B.c;[unknown] 1\na/B.c;long[] 1\n")

    def test_a_full_disk_spoils_nothing(self):
        steps = [sample(0.5, "a/B.one"), ("flush", at(1)), ("limit", 8000),
                 sample(1.5, "a/B.two", count=1000), ("flush", at(2)), ("flush", at(3))]
        self.assertEqual(self.replay("full.jfr", *steps).stderr.count(b"File too large"), 1)
        result = self.start("report", "-o", "collapsed", "full.jfr")
        self.assertEqual((result.stdout, result.stderr.count("\n")), ("a/B.one 1\n", 1))
        self.replay("freed.jfr", *steps, ("limit", 10**6), ("flush", at(4)))
        self.assertEqual(self.collapse("freed.jfr"), "a/B.one 1\na/B.two 1000\n")

    def test_a_long_recording_is_cut_into_chunks(self):
        steps = [step for second in range(6) for step in
                 (sample(second, "a/B.c", count=300_000), ("drop", 1), ("flush", at(second + 1)))]
        log = self.replay("a.jfr", *steps, ("file", at(6))).stderr.decode()
        self.assertIn("1800000 samples, 100.00% whole, 6 dropped; wrote a.jfr", log)
        self.assertGreater((self.dir / "a.jfr").read_bytes().count(b"FLR\0\0\2"), 1)
        self.assertIn("1800000 samples, 100.00% whole, 6 dropped", self.kjstack("report", "a.jfr"))

    def test_events_of_one_type_are_not_mixed(self):
        log = self.replay("a.jfr", sample(0.1, "a/B.run"), sample(0.2, "a/B.read", event="native"),
                          ("file", at(1))).stderr
        self.assertIn(b"native is left out", log)
        self.assertEqual(self.collapse("a.jfr"), "a/B.run 1\n")

    def test_through_pipes(self):
        piped = self.replay("- jfr", sample(0.5, "a/B.one"), ("flush", at(1)), ("chunk", at(1)),
                            sample(1.5, "a/B.two"), ("file", at(2))).stdout
        with subprocess.Popen(["cat", self.file(piped)], stdout=subprocess.PIPE) as cat:
            self.assertEqual(self.collapse("--from", "1s", "-", stdin=cat.stdout), "a/B.two 1\n")

    def test_a_file_without_times_gains_none(self):
        self.kjstack("report", "-f", "a.jfr", self.file("a/B.c;d 2\ne\033f 3\n"))
        result = self.start("report", "-o", "collapsed", "--from", "1s", "a.jfr")
        self.assertEqual(result.stdout, "a/B.c;d 2\ne\\x1bf 3\n")
        self.assertIn("no times for single samples", result.stderr)
        self.refuses("past the limit", "report", "-f", "b.jfr", self.file("a 9000000000000\n"))
        self.assertFalse((self.dir / "b.jfr").exists())


class Ranges(Replayed):
    def rotation(self, extension="jfr", zone="UTC"):
        """Six files of ten seconds, with a sample named after each second."""
        steps = []
        for second in range(60):
            steps += [sample(second + 0.5, f"s.S.at{second}")]
            steps += [("file", at(second + 1))] * (second % 10 == 9)
        self.replay(f"p-%t.{extension}", *steps, zone=zone)
        return sorted(self.dir.glob(f"p-*.{extension}"))

    def seconds(self, *args, **options):
        return sorted(map(int, re.findall(r"at(\d+)", self.collapse(*args, **options))))

    def test_every_form_of_time(self):
        files = self.rotation()
        for start, end in (("28s", "32s"), ("28", "0.535m"), ("22:13:48", "22:13:52"),
                           ("22:13:48.5", "22:13:52.5"), (f"@{START + 28}", f"@{START + 31}.501"),
                           ("2023-11-14T22:13:48", "2023-11-14 22:13:52"),
                           ("2023-11-14T22:13:48Z", "2023-11-15T00:13:52+02:00")):
            with self.subTest(start):
                self.assertEqual(self.seconds("--from", start, "--to", end, *files[::-1]),
                                 [28, 29, 30, 31])
        self.assertEqual(self.seconds("--from", "0s", "--to", "2s", *files), [0, 1])
        self.assertEqual(self.seconds("--from", "22:14", *files), list(range(40, 60)))
        self.assertEqual(self.seconds("--from", "2023-11-14", "--to", "2023-11-14T22:14", *files),
                         list(range(40)))
        self.assertRegex(self.kjstack("report", "--from", "28s", "--to", "32s", *files),
                         r"Started +2023-11-14 22:13:48 UTC\n +Duration +4.00 s")

    def test_a_range_across_midnight(self):
        east = {**os.environ, "TZ": "<+0146>-1:46"}  # where the files start at 23:59:20
        self.assertEqual(self.seconds("--from", "23:59:59", "--to", "0:00:01", *self.rotation(),
                                      env=east), [39, 40])

    def test_random_ranges(self):
        rng, files = random.Random(3), self.rotation()
        for _ in range(20):
            start, end = sorted(rng.sample(range(61), 2))
            self.assertEqual(self.seconds("--from", str(start), "--to", str(end), *files),
                             list(range(start, end)))

    def test_a_rotation_that_is_gzipped_as_it_goes(self):
        files = self.rotation()
        files[:5] = [self.file(gzip.compress(f.read_bytes()), f.name + ".gz") for f in files[:5]]
        self.assertEqual(self.seconds("--from", "48s", "--to", "52s", *files), [48, 49, 50, 51])

    def test_other_files_stay_shut_whatever_zone_named_them(self):
        files = self.rotation(zone="JST-9")
        for path in files[1], files[4]:
            path.write_bytes(b"\0no profile")
        self.assertEqual(self.seconds("--from", "28s", "--to", "32s", *files), [28, 29, 30, 31])
        self.refuses(files[4].name, "report", "--from", "45s", *files)

    def test_files_without_times_count_whole(self):
        for extension in "pb.gz", "collapsed":
            with self.subTest(extension):
                result = self.start("report", "-o", "collapsed", "--from", "28s", "--to",
                                    "22:13:52", *self.rotation(extension))
                self.assertEqual(result.stdout.split()[::2], [f"s.S.at{n}" for n in range(20, 40)])
                self.assertIn("2 files have no times for single samples", result.stderr)

    def test_refusals(self):
        files = self.rotation()
        for text in "", "soon", "25:00", "-5s", "@", "@5s", "2023-13-01", "1:2:3:4", "\udcff:":
            self.refuses("is not a time", "report", f"--from={text}", "missing")
        self.refuses("does not end after it starts", "report", "--from", "22:13:50", "--to",
                     "22:13:40", *files)
        self.refuses("reach from 2023-11-14 22:13:20 to 2023-11-14 22:14:20", "report", "--from",
                     "22:15", *files)
        self.refuses("name two ranges", "diff", "--base-to", "5s", *files)

    def test_diff_of_two_ranges(self):
        table = self.kjstack("diff", "--base-from", "1s", "--base-to", "2s", "--from", "41s",
                             "--to", "42s", *self.rotation())
        self.assertEqual(section(table, "in self"),
                         ["-10 ms gone 10 ms 0 s.S.at1", "+10 ms new 0 10 ms s.S.at41"])


class Events(Replayed):
    def setUp(self):
        super().setUp()
        self.replay("a.jfr", sample(0.1, "a/B.run"),
                    sample(0.1, "a/B.run", event="wall", state="RUNNABLE"),
                    sample(0, "a/B.park", event="wall", state="TIMED_WAITING", count=100),
                    sample(0.2, "a/B.make", event="alloc", weight=3 << 20, of="long[]"),
                    sample(0.7, "a/B.make", event="alloc", weight=1 << 20, of="a/Order"),
                    ("file", at(1)))

    def test_the_main_event_is_the_default(self):
        result = self.start("report", "-o", "collapsed", "a.jfr")
        self.assertEqual(result.stdout, "a/B.run 1\n")
        self.assertIn("-e picks another event: wall, alloc", result.stderr)
        self.refuses("nothing was recorded of lock, only of cpu, wall, alloc", "report", "-e",
                     "lock", "a.jfr")
        self.refuses("holds one event", "report", "-e", "cpu,wall", "a.jfr")

    def test_jfr_keeps_the_others(self):
        self.kjstack("report", "--to", "500ms", "-f", "b.jfr", "a.jfr", "a.jfr")
        self.assertEqual(self.collapse("-e", "wall", "b.jfr"), "a/B.park 100\na/B.run 2\n")
        self.assertRegex(self.kjstack("report", "-e", "alloc", "b.jfr"), "Samples +2\n")

    def test_states(self):
        self.kjstack("report", "-e", "wall", "-f", "wall.pb.gz", "a.jfr")
        for path in "a.jfr", "wall.pb.gz":
            self.assertEqual(self.collapse("-e", "wall", "--state", "timed-waiting,blocked", path),
                             "a/B.park 100\n")
        self.assertEqual(self.collapse("--state", "runnable", "a.jfr"), "a/B.run 1\n")
        self.refuses("--state takes", "report", "--state", "idle", "a.jfr")
        self.refuses("does not hold its threads' states", "report", "--state", "blocked",
                     self.file("a 1\n"))

    def test_totals(self):
        self.kjstack("report", "-e", "alloc", "-f", "alloc.pb.gz", "a.jfr")
        for path in "a.jfr", "alloc.pb.gz":
            self.assertEqual(self.collapse("-e", "alloc", path),
                             "a/B.make;a/Order 1\na/B.make;long[] 1\n")
            self.assertEqual(self.collapse("-e", "alloc", "--total", "-s", path),
                             f"B.make;Order {1 << 20}\nB.make;long[] {3 << 20}\n")
        self.assertEqual(self.collapse("--total", "a.jfr"), f"a/B.run {TICK}\n")
        self.assertRegex(self.kjstack("report", "-e", "alloc", "--total", "a.jfr"),
                         r"75.00% +3.00 MiB .*long\[\]")
