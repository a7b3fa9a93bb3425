# SPDX-License-Identifier: GPL-2.0
"""What the output tests share."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
CONTRIB = HERE.parent.parent / "contrib"
# Stored files, which every later release must go on reading. Never regenerate them.
PPROF = HERE / "fixtures/shop-v1.pb.gz"
COLLAPSED = HERE / "fixtures/shop-v1.collapsed"


class Case(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.dir = Path(scratch.name)

    def file(self, content, name="in.collapsed"):
        path = self.dir / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def start(self, *args, **options):
        options.setdefault("stdout", subprocess.PIPE)
        return subprocess.run([os.environ["KJSTACK"], *args], cwd=self.dir, check=False,
                              stderr=subprocess.PIPE, encoding="utf-8", **options)

    def kjstack(self, *args, **options):
        result = self.start(*args, **options)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def collapse(self, *args, **options):
        return self.kjstack("report", "-o", "collapsed", *args, **options)

    def refuses(self, cause, *args):
        result = self.start(*args)
        self.assertGreater(result.returncode, 0)
        self.assertIn(cause, result.stderr)
        self.assertEqual(result.stdout, "")


def varint(number):
    number &= (1 << 64) - 1
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(*fields):
    """Protobuf, from pairs of a tag and a number or bytes."""
    return b"".join(varint(tag << 3) + varint(value) if isinstance(value, int) else
                    varint(tag << 3 | 2) + varint(len(value)) + value for tag, value in fields)


def section(table, heading):
    """The rows under a table's heading, each with single spaces."""
    rows = table.split(heading)[1].split("\n\n")[0].splitlines()[2:]
    return [" ".join(row.split()) for row in rows]
