# SPDX-License-Identifier: GPL-2.0
"""The head of the default table."""

from support import Case, replay

SERVER = "java/lang/Thread.run_[j];org/apache/catalina/Valve.invoke_[j];"
CPU = f"""\
{SERVER}com/shop/Cart.total_[j];java/util/HashMap.get_[j];java/util/HashMap.getNode_[j] 30
{SERVER}com/shopping/Ad.pick_[j];org/h2/Index.find_[j];java/util/HashMap.getNode_[j] 10
{SERVER}com/shop/Log.save_[j];java/io/FileOutputStream.writeBytes_[j];write;vfs_write_[k] 15
{SERVER}com/shop/Log.save_[j];java/util/zip/Deflater.deflate_[j];deflate 5
{SERVER}org/apache/coyote/Parser.parse_[j] 9
thread_native_entry;CompileBroker::compiler_thread_loop;Compile::Optimize 12
[C2 CompilerThre tid=7];libc.so.6;libjvm.so;clear_page_[k] 8
[GC Thread#0 tid=8];libc.so.6;libjvm.so 7
libc.so.6;WorkerThread::run;G1ParScanThreadState::trim 3
[broken:starting] 1
"""

PARK = "java/util/concurrent/locks/LockSupport.park;jdk/internal/misc/Unsafe.park;libc.so.6"
POOL = "java/lang/Thread.run;java/util/concurrent/ThreadPoolExecutor."
THREADS = (
    ("WAITING pool-1-thread-1", f"{POOL}getTask;{PARK}", 300),
    ("WAITING pool-1-thread-2", f"{POOL}getTask;{PARK}", 300),
    ("RUNNABLE Poller", "org/apache/Poller.run;sun/nio/ch/EPoll.wait;epoll_wait", 100),
    ("RUNNABLE C2 CompilerThread0", "libjvm.so;pthread_cond_timedwait;libc.so.6", 90),
    ("BLOCKED a", "com/shop/Stock.take;libjvm.so;libc.so.6", 70),
    ("WAITING b", f"com/shop/Price.of;java/util/concurrent/locks/ReentrantLock.lock;{PARK}", 50),
    ("RUNNABLE c", "com/shop/Db.ask;org/postgresql/Stream.read;sun/nio/ch/Net.poll;poll", 40),
    ("WAITING d", f"com/shop/Page.join;java/util/concurrent/CompletableFuture.get;{PARK}", 25),
    ("TIMED_WAITING e", "com/shop/Retry.pause;java/lang/Thread.sleep0;libc.so.6", 15),
    ("RUNNABLE f", "com/shop/Page.render;java/lang/String.format", 10),
)


def rows(table, heading):
    lines = table.split(heading)[1].split("\n\n")[0].splitlines()[1:]
    return [" ".join(line.split()) for line in lines]


class Overview(Case):
    def replay(self, lines, event):
        replay(lines, "-f", self.dir / "table", event, "10", "3000")
        return (self.dir / "table").read_text()

    def test_the_split_comes_first(self):
        table = self.kjstack("report", self.file(CPU))
        self.assertEqual(table.split("\n\n")[1].splitlines()[0], "Where the time went")
        self.assertEqual(rows(table, "Where the time went"), [
            "49.00% 49 Java", "20.00% 20 JIT compilers", "15.00% 15 Kernel", "10.00% 10 Collector",
            "5.00% 5 Native code, and the rest of the JVM", "1.00% 1 Not known"])

    def test_callers_and_the_programs_methods(self):
        table = self.kjstack("report", "-s", self.file(CPU))
        self.assertEqual(rows(table, "outside the JDK"),
                         ["30.00% 30 Cart.total", "20.00% 20 Log.save", "10.00% 10 Ad.pick"])
        self.assertEqual(rows(table, "main callers")[:6], [
            "40.00% 40 HashMap.getNode", "75% from HashMap.get", "25% from Index.find",
            "75% under Cart.total", "25% under Ad.pick", "15.00% 15 vfs_write_[k]"])

    def test_named_packages(self):
        self.file(CPU)
        table = self.kjstack("report", "--package", "com.shop.*", "--package", "org/h2", "-X",
                             "*Log*", "in.collapsed")
        self.assertEqual(rows(table, "given packages"),
                         ["37.50% 30 com/shop/Cart.total", "12.50% 10 org/h2/Index.find"])
        self.assertIn("No running stack has a method in the given packages",
                      self.kjstack("report", "--package", "com.sho", "in.collapsed"))

    def test_only_the_default_table_of_java_has_it(self):
        for args in (("report", "-o", "flat", self.file(CPU)), ("diff", *["in.collapsed"] * 2),
                     ("report", self.file("main;f 1\nmain;g_[k] 1\n", "c"))):
            self.assertNotIn("Where the time went", self.kjstack(*args))

    def test_waits_go_by_method_and_idle_threads_apart(self):
        table = self.replay([f"thread {origin}\nstack {stack}\nsample 0 {index} {ticks}"
                             for index, (origin, stack, ticks) in enumerate(THREADS)], "wall")
        self.assertEqual(rows(table, "Where the time went"),
                         ["79.00% 7.90 s Idle", "20.00% 2.00 s Waiting", "1.00% 100 ms Java"])
        self.assertEqual(rows(table, "method that waited"), [
            "7.00% 700 ms monitor com/shop/Stock.take", "5.00% 500 ms lock com/shop/Price.of",
            "4.00% 400 ms I/O org/postgresql/Stream.read", "100% under com/shop/Db.ask",
            "2.50% 250 ms wait com/shop/Page.join", "1.50% 150 ms sleep com/shop/Retry.pause"])
        self.assertEqual(rows(table, "innermost Java method"),
                         ["1.00% 100 ms java/lang/String.format", "100% from com/shop/Page.render"])
        self.assertEqual(rows(table, "Idle threads")[0], "60.00% 6.00 s [pool-#-thread-#]")
        self.assertNotIn("libc", table)

    def test_a_broken_stack_is_neither_idle_nor_running(self):
        table = self.replay(["thread WAITING a", "stack [broken:native];libc.so.6", "sample 0 0 2",
                             "thread RUNNABLE b", "stack [broken:registers]", "sample 0 1 1",
                             "stack com/shop/Page.render", "sample 0 2 1"], "wall")
        self.assertEqual(rows(table, "method that waited"), ["50.00% 20 ms wait [broken:native]"])
        self.assertIn("25.00% 10 ms Not known", rows(table, "Where the time went"))
        self.assertEqual(len(rows(table, "innermost Java method")), 1)

    def test_pauses(self):
        table = self.replay(["stack a", "sample 0 0 1", "pause 5 20 1 Young", "pause 90 300 1 Full",
                             "pause 900 400 50"], "cpu")
        self.assertRegex(table, r"Pauses +52, 720 ms in all; longest 300 ms \(Full\); "
                                "50 were only summed\n")
