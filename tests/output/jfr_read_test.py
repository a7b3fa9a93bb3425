# SPDX-License-Identifier: GPL-2.0
"""kjstack report and diff, on JFR files that other programs wrote."""

import gzip
import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from jfr_files import IDS, START, TICKS_PER_SECOND, Chunk, event, ticks, trace
from support import HERE, Case

EVENTS = {"cpu": "jdk.ExecutionSample", "alloc": "jdk.ObjectAllocationSample",
          "lock": "jdk.JavaMonitorEnter"}


def counts(collapsed):
    return Counter({stack: int(count) for stack, count in
                    (line.rsplit(" ", 1) for line in collapsed.splitlines())})


class FromTheJdk(Case):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.path = Path(scratch.name) / "flight.jfr"
        cls.events = [line.split("\t") for line in subprocess.check_output(
            ["java", "-XX:TieredStopAtLevel=1", HERE / "Flight.java", cls.path],
            encoding="utf-8").splitlines()]

    def test_counts_agree_with_jfr_summary(self):
        summary = subprocess.check_output(["jfr", "summary", self.path], text=True)
        self.assertGreater(int(re.search(r"Chunks: (\d+)", summary)[1]), 2)
        for name, kind in EVENTS.items():
            total = int(re.search(rf"{kind} +(\d+)", summary)[1])
            self.assertGreater(total, 0)
            self.assertEqual(counts(self.collapse("-e", name, self.path)).total(), total)

    def test_stacks_agree_with_the_jdks_parser(self):
        hidden = re.compile(r"(?<=\$\$Lambda)[^;]*(?=\.\w+(;|:|$))|[+.]0x[0-9a-f]+[./]\d+")
        expected = Counter(f"[{thread} tid={tid}];" + hidden.sub("", frames)
                           for kind, thread, tid, frames in self.events if kind == EVENTS["cpu"])
        self.assertIn("[deep é日 tid=", "".join(expected))
        self.assertIn("[truncated];Flight.spin:", "".join(expected))
        zipped = self.file(gzip.compress(self.path.read_bytes(), 1))
        for path in self.path, zipped:
            self.assertEqual(counts(self.collapse("-t", "--lines", path).replace("/", ".")),
                             expected)

    def test_a_cut_file_keeps_only_true_stacks(self):
        content, whole = self.path.read_bytes(), counts(self.collapse("-t", self.path))
        kept = Counter()
        for size in range(len(content) // 2 | 1, len(content), len(content) // 16):
            result = self.start("report", "-t", "-o", "collapsed", self.file(content[:size]))
            self.assertIn(f"damaged at offset {size}", result.stderr)
            self.assertTrue(kept <= counts(result.stdout) <= whole)
            kept = counts(result.stdout)
        self.assertGreater(kept.total(), 0)


class Events(Case):
    def read(self, *chunks, flags=()):
        return self.collapse(*flags, self.file(b"".join(chunk.build() for chunk in chunks)))

    def test_async_profilers_frames(self):
        chunk = Chunk().set("jdk.ActiveRecording", event="itimer").sample(
            ("libc.so.6", "start_thread", "()L;", "Native"), ("", "call_stub", "()L;", "Native"),
            ("a/B$$Lambda$4.0x0000000800c01234", "run", "(I)V", "C1 compiled"),
            ("a/B", "c", "()V", "JIT compiled"), ("a/B", "d", "()V", "Inlined"),
            ("libjvm.so", "os::write", "()L;", "C++"), ("", "vfs_write", "(Lk;)L;", "Kernel"),
            state="STATE_DEFAULT")
        self.assertEqual(self.read(chunk, flags=["-agl"]),
                         "libc.so.6`start_thread;call_stub;a/B$$Lambda.run(I)V_[1];a/B.c()V_[j];"
                         "a/B.d()V_[i];libjvm.so`os::write;vfs_write_[k] 1\n")

    def test_async_profilers_wall_clock_is_told_from_its_cpu(self):
        chunk = Chunk().set("jdk.ActiveRecording", event="cpu")
        chunk.set("jdk.ExecutionSample", interval="5000000", wall="0")
        chunk.sample("burn", state="STATE_DEFAULT").sample("run")
        chunk.sample("nap", state="STATE_SLEEPING", kind="profiler.WallClockSample", more=[9])
        self.assertEqual(self.read(chunk, flags=["--total"]), "a/B.burn 5000000\n")
        self.assertEqual(self.read(chunk, flags=["-e", "wall", "--show-state", "--total"]),
                         "[RUNNABLE];a/B.run 50000000\n[WAITING];a/B.nap 450000000\n")

    def test_the_jdks_other_events_stay_apart(self):
        early, late, who = Chunk(), Chunk(1), (trace("f"), ("main", 7))
        early.add("jdk.ObjectAllocationSample", 0, 0, *who, "[[Ljava/lang/String;", 4096)
        early.add("jdk.ObjectAllocationInNewTLAB", 0, 0, *who, "[J", 24, 8192)
        for name in "ReentrantLock$NonfairSync", "AbstractQueuedSynchronizer$ConditionObject":
            early.add("jdk.ThreadPark", 0, TICKS_PER_SECOND, *who,
                      "java/util/concurrent/locks/" + name)
        late.sample("burn").sample("accept", kind="jdk.NativeMethodSample")
        self.assertEqual(self.read(early, late), "a/B.burn 1\n")
        for name, line in (("native", "a/B.accept 1"), ("tlab", "a/B.f;long[] 8192"),
                           ("alloc", "a/B.f;java/lang/String[][] 4096"),
                           ("lock", "a/B.f;java/util/concurrent/locks/ReentrantLock$NonfairSync "
                                    "1000000000")):
            self.assertEqual(self.read(early, late, flags=["--total", "-e", name]), line + "\n")

    def test_times(self):
        chunks = Chunk().sample("a", ms=999), Chunk(1).sample("b", ms=250).sample("c", ms=500)
        span = "--from", f"@{START // 10**9 + 1}", "--to", "1.3s"
        self.assertEqual(self.read(*chunks, flags=span), "a/B.b 1\n")

    def test_a_changing_interval_is_not_guessed(self):
        first, second = (Chunk(n).set("jdk.ExecutionSample", period=f"{n}0 ms").sample("f")
                         for n in (1, 2))
        self.assertEqual(self.read(second, flags=["--total"]), "a/B.f 20000000\n")
        result = self.start("report", self.file(first.build() + second.build()))
        self.assertIn("interval of cpu changes", result.stderr)
        self.assertNotIn(" ms", result.stdout)

    def test_strings_of_every_encoding(self):
        chunk = Chunk()
        for name in (b"\5\2\xe9a", b"\4\3\xbd\xb0\3\x80\xbc\3b", b"\3\7\xed\xa0\xbd\xed\xb8\x80c",
                     b"\3\3\xff\x1bd"):
            chunk.add("jdk.ExecutionSample", ticks(0), (name, 7), trace("f"), None)
        self.assertEqual(re.findall(r"\[(.*) tid", self.read(chunk, flags=["-t"])),
                         ["éa", "\ufffd\\x1bd", "😀b", "😀c"])

    def test_diff(self):
        before = self.file(Chunk().sample("f").build(), "before")
        after = self.file(Chunk().sample("f").sample("f").sample("g").build(), "after")
        self.assertEqual(self.kjstack("diff", "-o", "collapsed", before, after),
                         "a/B.f 1 2\na/B.g 0 1\n")


class Damage(Case):
    def check(self, content, offset, stacks):
        result = self.start("report", "-o", "collapsed", self.file(content))
        self.assertIn(f"damaged at offset {offset}:", result.stderr)
        self.assertEqual((result.returncode, result.stdout), (0 if stacks else 1, stacks))

    def test_within_a_chunk(self):
        first, last = Chunk().sample("a").build(), Chunk(2).sample("d").build()
        for junk in (b"\0", b"\xff" * 9, event(999, b""), event(IDS["jdk.ExecutionSample"], b"\1")):
            with self.subTest(junk):
                chunk = Chunk(1).sample("b")
                offset = len(first) + 68 + len(chunk.events[0])
                chunk.events.append(junk)
                self.check(first + chunk.sample("c").build() + last, offset,
                           "a/B.a 1\na/B.b 1\na/B.d 1\n")

    def test_after_a_chunk(self):
        first = Chunk().sample("a").build()
        for junk in (b"junk", first[:40], b"FLR\0\0\7" + first[6:],
                     first[:8] + (1 << 40).to_bytes(8, "big") + first[16:]):
            self.check(first + junk, len(first), "a/B.a 1\n")
        self.check(first + first[:-5], 2 * len(first) - 5, "a/B.a 1\n")
        self.check(gzip.compress(first) + gzip.compress(first)[:12], len(first), "a/B.a 1\n")

    def test_it_stays_in_the_account_of_quality(self):
        self.kjstack("report", "-f", "kept.pb.gz", self.file(Chunk().sample("a").build() + b"?"))
        self.assertRegex(self.kjstack("report", "kept.pb.gz"), "Warning +a file was damaged")

    def test_with_nothing_before_it_is_an_error(self):
        self.check(Chunk().sample("a").build()[:100], 100, "")
        self.refuses("JFR 0.9", "report", self.file(b"FLR\0\0\0\0\x09" + bytes(99)))

    def test_a_type_that_holds_itself(self):
        chunk = Chunk().sample("a")
        chunk.pools["Loop"] = {b"": 1}
        self.check(chunk.build(), 68 + len(chunk.events[0]), "a/B.a 1\n")

    def test_references_cannot_multiply_the_work(self):
        chunk, deep = Chunk(), trace(*"f" * 2000)
        chunk.add("jdk.ExecutionSample", 0, ("t", 1), deep, None)
        chunk.pools["Thread"].update({b"\1" + bytes([n]): n for n in range(2, 128)})
        chunk.pools["State"] = {b"\5\1" + bytes([n]): n for n in range(1, 128)}
        chunk.events += [event(IDS["jdk.ExecutionSample"], bytes([0, thread, 1, state]))
                         for thread in range(2, 128) for state in range(1, 128)]
        self.refuses("times its own size", "report", self.file(chunk.build()))
