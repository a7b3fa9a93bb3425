# SPDX-License-Identifier: GPL-2.0
"""The systemd unit, and the uploaders against a server on loopback."""

import gzip
import os
import shutil
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

from pprof_test import foreign
from support import CONTRIB, PPROF, Case, fields, message

NOW = int(time.time())


class Unit(Case):
    def analyze(self, *args):
        text = (CONTRIB / "kjstack.service").read_text()
        unit = self.file(text.replace("/usr/bin/kjstack", os.environ["KJSTACK"]), "kjstack.service")
        result = subprocess.run(["systemd-analyze", *args, unit], capture_output=True, text=True,
                                check=False)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        self.assertNotIn("kjstack.service", result.stderr)

    def test_it_is_valid(self):
        self.analyze("verify", "--man=no")

    def test_it_stays_hardened(self):
        self.analyze("security", "--offline=true", "--threshold=25")


class Ingest(BaseHTTPRequestHandler):
    def do_POST(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append((url.path, dict(parse_qsl(url.query)), body, self.headers))
        answer = self.server.answers.pop(0)
        status, reason = answer if isinstance(answer, tuple) else (answer, b"")
        self.send_response(status)
        self.end_headers()
        self.wfile.write(reason)

    def log_message(self, *_):
        pass


class Uploader(Case):
    def setUp(self):
        super().setUp()
        self.server = HTTPServer(("127.0.0.1", 0), Ingest)
        threading.Thread(target=self.server.serve_forever, args=[0.01]).start()
        self.addCleanup(self.server.server_close)
        self.addCleanup(self.server.shutdown)
        # Where the user that it turns into can reach them.
        self.dir.chmod(0o755)
        self.script = shutil.copy(CONTRIB / f"kjstack-{self.kind.lower()}", self.dir)
        self.spool = self.dir / "spool"

    def upload(self, age, answers, content=None, **settings):
        profile = self.file(content or PPROF.read_bytes(), "a b,@.pb.gz")
        profile.chmod(0o600)
        self.server.answers, self.server.requests = answers, []
        settings = {"SPOOL": self.spool, "URL": f"http://127.0.0.1:{self.server.server_port}/",
                    **settings}
        env = {"PATH": os.environ["PATH"], "KJSTACK": os.environ["KJSTACK"],
               "KJSTACK_START": str(NOW - age), "KJSTACK_END": str(NOW - age + 60),
               **{f"{self.kind}_{name}": value for name, value in settings.items()}}
        result = subprocess.run([self.script, profile], capture_output=True, text=True, check=False,
                                env=env)
        self.assertTrue(profile.exists())
        self.assertEqual(answers, [], result.stderr)
        return result

    def kept(self):
        return sorted(NOW - int(path.name.split("-")[0]) for path in self.spool.glob("[0-9]*"))

    def bodies(self):
        return [self.file(request[2], f"body{number}")
                for number, request in enumerate(self.server.requests)]


class Pyroscope(Uploader):
    kind = "PYROSCOPE"

    def test_the_request(self):
        config = self.file('header = "X-Scope-OrgID: team"\n', "curlrc")
        config.chmod(0o644)
        result = self.upload(100, [200], NAME="shop{env=a&b}", CURL_CONFIG=config)
        self.assertEqual((result.returncode, result.stderr, self.kept()), (0, "", []))
        path, query, _, headers = self.server.requests[0]
        self.assertEqual((path, headers["X-Scope-OrgID"]), ("/ingest", "team"))
        self.assertEqual(query, {"name": "shop{env=a&b}", "from": str(NOW - 100),
                                 "until": str(NOW - 40), "format": "pprof", "spyName": "kjstack"})
        flags = "report", "--group-threads", "--show-state", "--show-container", "--lines", "-a"
        self.assertEqual(self.kjstack(*flags, *self.bodies()), self.kjstack(*flags, PPROF))

    def test_failures_are_kept_and_sent_later(self):
        # A redirect is not an upload either.
        for age, answer in ((300, 503), (200, 302)):
            result = self.upload(age, [answer])
            self.assertEqual(result.returncode, 1)
            self.assertIn(f"status {answer}", result.stderr)
        self.assertEqual(self.kept(), [200, 300])
        self.assertNotIn(0, [path.stat().st_uid for path in self.spool.iterdir()])
        self.upload(100, [200, 422, 200])
        self.assertEqual([NOW - int(query["from"]) for _, query, *_ in self.server.requests],
                         [100, 200, 300])
        self.assertEqual(self.kept(), [200])

    def test_the_reason_is_logged_as_text(self):
        result = self.upload(100, [(422, b'{"message":"no\x1b[2J live\nreplicas"}\n')])
        self.assertIn('status 422: {"message":"no [2J live replicas"}); kept', result.stderr)

    def test_files_expire(self):
        self.upload(3700, [422])
        self.assertEqual(self.kept(), [3700])
        self.assertIn("older than 3600 seconds", self.upload(3000, [503]).stderr)
        self.assertEqual(self.kept(), [3000])
        self.upload(10, [200], MAX_AGE="600")
        self.assertEqual(self.kept(), [])

    def test_the_spool_is_bounded(self):
        for age in 300, 200, 100:
            self.upload(age, [500], SPOOL_FILES="2")
        self.assertEqual(self.kept(), [100, 200])

    def test_a_large_profile_goes_in_parts(self):
        stacks = "".join(f"{n // 200:03};{n % 200:03} {n % 7 + 1}\n" for n in range(16_001))
        self.upload(100, [200, 200], stacks)
        self.assertEqual(self.collapse(*self.bodies()), stacks)
        self.assertEqual(sorted(len(fields(gzip.decompress(body.read_bytes()))[2])
                                for body in self.bodies()), [8000, 8001])

    def test_refusals(self):
        self.assertIn("set PYROSCOPE_URL", self.upload(1, [], URL="").stderr)
        self.assertIn("MAX_AGE must be a number", self.upload(1, [], MAX_AGE="1h").stderr)
        self.assertIn("does not end in a count", self.upload(1, [], content="a;b\n").stderr)
        self.assertEqual(os.listdir(self.spool), [])


class Collector(Uploader):
    kind = "OTLP"

    def test_otlp_goes_as_it_is_and_the_rest_is_converted(self):
        self.kjstack("report", "-f", "shop.otlp", PPROF)
        otlp = (self.dir / "shop.otlp").read_bytes()
        for content in otlp, None:
            result = self.upload(100, [200], content)
            self.assertEqual((result.returncode, result.stderr, self.kept()), (0, "", []))
            path, _, body, headers = self.server.requests[0]
            self.assertEqual((path, headers["Content-Type"], body),
                             ("/v1development/profiles", "application/x-protobuf", otlp))

    def test_only_what_may_succeed_is_sent_again(self):
        self.upload(7200, [503])
        result = self.upload(100, [(400, message((1, 3), (2, b"bad table"))), 429])
        self.assertRegex(result.stderr, r"status 400: bad table\); .* is deleted")
        self.assertEqual(self.kept(), [7200])

    def test_a_partial_success_is_logged(self):
        answer = message((1, message((1, 2), (2, b"too old"))))
        self.assertIn("said: too old", self.upload(100, [(200, answer)]).stderr)


class Split(Case):
    def split(self, path, *flags):
        self.kjstack("split", *flags, path, "part")
        paths = list(self.dir.glob("part-*.pb.gz"))
        return paths, [gzip.decompress(path.read_bytes()) for path in paths]

    def test_parts_fit_add_up_and_are_no_copies(self):
        paths, parts = self.split(PPROF, "--bytes", "1100")
        self.assertGreater(len(parts), 1)
        self.assertLessEqual(max(map(len, parts)), 1100)
        self.assertEqual(self.collapse(*paths), self.collapse(PPROF))
        self.assertEqual(len({fields(part)[9][0] // 10**6 for part in parts}), len(parts))
        self.assertEqual(self.start("report", "-o", "collapsed", *paths).stderr,
                         self.start("report", "-o", "collapsed", PPROF).stderr)
        self.refuses("raise --bytes", "split", "--bytes", "100", PPROF, "small")

    def test_threads_make_few_series(self):
        lines = [f"[exec-{n} tid={n}];run 9\n" for n in range(1, 501)]
        lines += [f"[GET /{'x' * n} tid=7];run {n}\n" for n in range(1, 61)]
        paths, _ = self.split(self.file("".join(lines)))
        threads = dict(line.split(";run ") for line in self.collapse("-t", *paths).splitlines())
        self.assertEqual((len(threads), threads["[exec-#]"], threads["[other]"]),
                         (51, "4500", str(sum(range(12)))))

    def test_a_sample_type_has_no_hyphen(self):
        _, (part,) = self.split(self.file(foreign(5, 1, b"cache-misses", b"count")))
        self.assertIn(b"cache_misses", fields(part)[6])
        self.assertNotIn(b"cache-misses", part)
