# SPDX-License-Identifier: GPL-2.0
"""kjstack report and diff, on collapsed files."""

import gzip
import os
import random
import resource
import subprocess
from collections import Counter

from support import COLLAPSED, PPROF, Case, message, section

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
                 "/0x00007f5e14000a00", ".0x000000003f040210", "$9+0x0000000800c01234", "$41", "",
                 "$9+0x0000000800c01234/1831932724")
        lines = [f"a/B$$Lambda{tail}.run;LambdaForm$MH{address}.invoke;B.lambda$main$0 1\n"
                 for tail in tails for address in ("/0x0000000800c04400", "/12345")]
        self.assertEqual(self.collapse(self.file("".join(lines))),
                         "a/B$$Lambda.run;LambdaForm$MH.invoke;B.lambda$main$0 20\n")

    def test_samples_without_a_stack_are_kept(self):
        for content in ("a;b 3\n 7\n", " 7\r\na;b 3", "\ufeff\t7\na;b 3\n", "a;b 3\n; 3\n 4\n"):
            with self.subTest(content):
                self.assertEqual(self.collapse(self.file(content)), "[unknown] 7\na;b 3\n")
        self.assertEqual(self.collapse("--group-threads", self.file("[t-1 tid=5] 2\n")),
                         "[t-#];[unknown] 2\n")

    def test_a_semicolon_in_a_java_name_parts_no_frames(self):
        for given, read in (
                ("java;Ljava/io/Reader;::read", "java;java/io/Reader.read"),
                ("LMain;::main;La/B$C;::<init>_[j];f", "Main.main;a/B$C.<init>_[j];f"),
                ("La/B:::c;a/B:::d", "a/B.c;a/B.d"),
                ("La/B$$Lambda$3/0x0000000800c01234;::run", "a/B$$Lambda.run"),
                ("La/B;::c->La/D;::e", "a/B.c->a/D.e"),
                ("a/B.c(La/D;[La/E;I)V;f", "a/B.c(La/D|[La/E|I)V;f"),
                ("a/B.c()La/D;;a/B.e()La/D;", "a/B.c()La/D|;a/B.e()La/D|"),
                ("Lock::wait;::operator new;f(Lock);g(int)", None)):
            with self.subTest(given):
                self.assertEqual(self.collapse(self.file(given + " 5\n")), f"{read or given} 5\n")
        self.assertEqual(self.collapse("-s", self.file("Ljava/io/Reader;::read 5")),
                         "Reader.read 5\n")

    def test_lines_that_straddle_blocks(self):
        lines = "".join(f"{n:06};{'f' * (n * 37 % 9000 + 1)} 1\n" for n in range(400))
        for content in lines, lines.replace("\n", "\r"), gzip.compress(lines.encode()):
            self.assertEqual(self.collapse(self.file(content)), lines)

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
                               (b"FLR\0\0\2", "offset 0"), (PPROF.read_bytes()[:-9], "cut short"),
                               (whole[:-3], "whole pprof")):
            with self.subTest(cause):
                self.refuses(cause, "report", self.file(content))
        self.refuses("nothing: No such file", "report", "nothing")
        self.refuses("Is a directory", "report", ".")
        self.refuses("name the profiles", "report")
        os.truncate(self.file(""), 3 << 30)
        self.refuses("limit of 2 GiB", "report", "in.collapsed")


class MemoryCap(Case):
    """Under ulimit -v, where running out of memory would be an abort."""

    def start(self, *args, **options):
        cap = 100 << 20
        return super().start(*args, **options,
                             preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (cap, cap)))

    def bomb(self, head, block):
        """3 GiB, as gzip members of a mebibyte."""
        member = gzip.compress(block * ((1 << 20) // len(block)))
        return self.file(gzip.compress(head) + member * 3072)

    def test_what_is_no_profile_is_refused_at_its_start(self):
        self.refuses("line 1: it has a NUL", "report", "/dev/zero")
        self.refuses("line 2: it has a NUL", "report", self.bomb(b"a 1\n", b"\0"))
        self.refuses("line 1: it is longer than the limit", "report", self.bomb(b"", b"a"))
        self.refuses("line 1: 'a' does not end", "report", self.bomb(b"\xff\xfe", b"a\0\n\0"))

    def test_a_gzip_file_past_the_limit_is_not_parsed_to_it(self):
        """Parsing would stop at the line that has no count."""
        path = self.bomb(b"", b"#" * 1023 + b"\n")
        content = path.read_bytes()
        middle = content.index(b"\x1f\x8b\x08", len(content) // 8)
        self.refuses("limit of 2 GiB", "report",
                     self.file(content[:middle] + gzip.compress(b"a\n") + content[middle:]))

    def test_what_must_be_held_is_refused_at_the_cap(self):
        start = b"FLR\0\0\2\0\0" + (1 << 30).to_bytes(8, "big")
        for head, block in ((start, b"\0"), (b"\n\0", b"\x22\0")):
            with self.subTest(head):
                self.refuses("limit of 20 MiB that ulimit", "report", self.bomb(head, block))
        # Two bytes each in the file, and dozens once unpacked.
        self.refuses("ulimit", "report", self.file(b"\n\0" + b"\x22\0" * (2 << 20)))
        stacks = "".join(f"{n % 700};{n // 700} 1\n" for n in range(200_000))
        self.refuses("ulimit", "report", self.file(stacks))

    def test_text_is_read_as_a_stream(self):
        line = "main;" + "f" * 4000 + " 1\n"
        path = self.file(gzip.compress(line.encode() * 250) * 120)
        self.assertEqual(self.collapse(path), line.replace(" 1", " 30000"))

    def test_so_is_utf16(self):
        line = "main;" + "\U0001f600" * 1000 + " 1\n"
        content = gzip.compress(b"\xfe\xff") + gzip.compress(line.encode("utf-16-be") * 250) * 30
        self.assertEqual(self.collapse(self.file(content)), line.replace(" 1", " 7500"))
        self.refuses("not valid UTF-16 at offset 10", "report",
                     self.file("a 1\n".encode("utf-16") + b"b"))

    def test_so_is_pprof_unless_it_is_piped(self):
        sample = message((2, message((1, 1), (2, 1), (15, b"x" * 4000))))
        tables = message((1, message((1, 1), (2, 2))), (4, message((1, 1), (4, message((1, 1))))),
                         (5, message((1, 1), (2, 3))),
                         *((6, text) for text in (b"", b"samples", b"count", b"work")))
        for blocks, expected in (30, ""), (2, "work 500\n"):
            path = self.file(gzip.compress(sample * 250) * blocks + gzip.compress(tables))
            self.assertEqual(self.collapse(path), f"work {250 * blocks}\n")
            with subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as cat:
                result = self.start("report", "-o", "collapsed", "-", stdin=cat.stdout)
            self.assertEqual((result.stdout, "ulimit" in result.stderr), (expected, not expected))

    def test_a_cut_gzip_file_is_not_taken_at_its_last_word(self):
        text = b"".join(b"# %x\n" % random.Random(1).getrandbits(400) for _ in range(50_000))
        path = self.file(gzip.compress(text, 0)[:2_500_000] + b"\xf0" * 4)
        self.refuses("cut short", "report", path)


class Typing(Case):
    def test_help(self):
        self.assertEqual(self.kjstack("help"), self.kjstack("--help"))
        self.assertEqual(self.kjstack("help", "diff"), self.kjstack("diff", "--help"))

    def test_asprofs_actions_say_what_to_type(self):
        for words in ["start", "1"], ["stop"], ["status", "1"], ["dump", "-o", "flat", "1"]:
            self.refuses("kjstack -d 1h -f profile.html PID", *words)


class Shaping(Case):
    def test_filters(self):
        path = self.file("[w tid=1];a/B.x;c 1\n[m tid=2];a/B.y;d_[k] 2\n[m tid=2];e 4\n")
        for flags, total in ((["-I", "a/*"], 3), (["-I", "*.x", "-I", "e"], 5), (["-I", "B"], 0),
                             (["-X", "*B*"], 4), (["-I", "a/*", "-X", "d_[k]"], 1),
                             (["-X", "d"], 5), (["-I", "m"], 6), (["-s", "-I", "B.*"], 3)):
            with self.subTest(flags):
                lines = self.collapse(*flags, path).splitlines()
                self.assertEqual(sum(int(line.split()[-1]) for line in lines), total)

    def test_dots_and_slashes_match_each_other(self):
        path = self.file("org/h2/Db.run 1\norg.h2.Db.run 2\norgXh2/Db.run 4\n")
        for pattern in "org.h2.*", "org/h2/*", "org.h2.Db.run":
            self.assertEqual(self.collapse("-I", pattern, path),
                             "org.h2.Db.run 2\norg/h2/Db.run 1\n")
            self.assertEqual(self.collapse("-X", pattern, path), "orgXh2/Db.run 4\n")

    def test_an_empty_result_says_why(self):
        path = self.file(CLEAN)
        for args, why in ((["report", "-I", "mai"], "no frame matches -I 'mai'"),
                          (["report", "-X", "m*"], "-X 'm*' leaves out every stack\n"),
                          (["report", "-I", "c", "-X", "a*"], "every stack that -I keeps"),
                          (["diff", "-I", "mai", path], "no frame matches")):
            self.assertIn(why, self.start(*args, path).stderr)
        self.assertEqual(self.start("report", "-I", "c", path).stderr, "")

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

    def test_generated_classes_match_across_runs(self):
        def pair(names, *numbers):
            return [self.file("".join(f"m;{name.format(n)} 5\n" for name in names), n)
                    for n in numbers]

        for paths in (pair(("jdk/internal/reflect/GeneratedMethodAccessor{}.invoke",
                            "sun.reflect.GeneratedSerializationConstructorAccessor{}.newInstance",
                            "com/sun/proxy/$Proxy{}.get", "jdk/proxy{0}/$Proxy{0}.get",
                            "Svc$$SpringCGLIB$${0}.CGLIB$get${0}", "Svc_$$_jvst3a_{}.get"),
                           "3", "12"),
                      pair(("Svc$$EnhancerBySpringCGLIB$${}.get", "Svc$$FastClassByCGLIB$${}.get",
                            "Svc$$EnhancerByGuice$${}.get", "Order$HibernateProxy${}.id",
                            "Svc$ByteBuddy${0}$auxiliary${0}.call"), "a1b2c3d4", "9f00e1b")):
            rows = self.kjstack("diff", "-o", "collapsed", *paths).splitlines()
            self.assertEqual({row[-4:] for row in rows}, {" 5 5"})
            self.assertEqual(len(rows), len(paths[0].read_text().splitlines()))
        paths = pair(("Outer${}.run", "B.lambda$main${}", "Proxy{}.get", "sha{}"), "1", "2")
        self.assertNotIn(" 5 5", self.kjstack("diff", "-o", "collapsed", *paths))

    def test_an_empty_side(self):
        self.assertEqual(self.kjstack("diff", "-n", "-o", "collapsed", self.file("x 2"),
                                      self.file("", "empty")), "x 2 0\n")

    def test_refusals(self):
        self.refuses("name two profiles", "diff", self.pair[0])
        self.refuses("not written as pprof", "diff", "-f", "d.pb.gz", *self.pair)
