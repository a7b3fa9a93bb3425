# SPDX-License-Identifier: GPL-2.0
"""The systemd unit, and the Pyroscope uploader against a server on loopback."""

import os
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

from support import CONTRIB, PPROF, Case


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
        self.send_response(self.server.answers.pop(0))
        self.end_headers()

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
        self.script = shutil.copy(CONTRIB / "kjstack-pyroscope", self.dir)
        self.spool = self.dir / "spool"

    def upload(self, start, answers, content=None, **settings):
        profile = self.file(content or PPROF.read_bytes(), "a b,@.pb.gz")
        profile.chmod(0o600)
        self.server.answers, self.server.requests = answers, []
        env = {"PATH": os.environ["PATH"], "PYROSCOPE_SPOOL": self.spool,
               "PYROSCOPE_URL": f"http://127.0.0.1:{self.server.server_port}/",
               "KJSTACK_START": str(start), "KJSTACK_END": str(start + 60), **settings}
        result = subprocess.run([self.script, profile], capture_output=True, text=True, check=False,
                                env=env)
        self.assertTrue(profile.exists())
        self.assertEqual(answers, [], result.stderr)
        return result

    def kept(self):
        return sorted(int(path.name.split("-")[0]) for path in self.spool.glob("*.pb.gz"))

    def test_the_request(self):
        config = self.file('header = "X-Scope-OrgID: team"\n', "curlrc")
        config.chmod(0o644)
        result = self.upload(100, [200], PYROSCOPE_NAME="shop{env=a&b}",
                             PYROSCOPE_CURL_CONFIG=config)
        self.assertEqual((result.returncode, result.stderr, self.kept()), (0, "", []))
        path, query, body, headers = self.server.requests[0]
        self.assertEqual((path, body), ("/ingest", PPROF.read_bytes()))
        self.assertEqual(query, {"name": "shop{env=a&b}", "from": "100", "until": "160",
                                 "format": "pprof", "spyName": "kjstack"})
        self.assertEqual(headers["X-Scope-OrgID"], "team")

    def test_failures_are_kept_and_sent_later(self):
        # A redirect is not an upload either.
        for start, answer in ((100, 503), (200, 302)):
            result = self.upload(start, [answer])
            self.assertEqual(result.returncode, 1)
            self.assertIn(f"status {answer}", result.stderr)
        self.assertEqual(self.kept(), [100, 200])
        self.assertNotIn(0, [path.stat().st_uid for path in self.spool.iterdir()])
        self.upload(300, [200, 400, 200])
        self.assertEqual([query["from"] for _, query, *_ in self.server.requests],
                         ["300", "200", "100"])
        self.assertEqual(self.kept(), [200])

    def test_the_spool_is_bounded(self):
        for start in 900, 1000, 1100:
            self.upload(start, [500], PYROSCOPE_SPOOL_FILES="2")
        self.assertEqual(self.kept(), [1000, 1100])

    def test_refusals(self):
        self.assertIn("set PYROSCOPE_URL", self.upload(1, [], PYROSCOPE_URL="").stderr)
        self.assertIn("not a pprof file", self.upload(1, [], content="a;b 1\n").stderr)
        self.assertEqual(os.listdir(self.spool), [])
