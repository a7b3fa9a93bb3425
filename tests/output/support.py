# SPDX-License-Identifier: GPL-2.0
"""What the output tests share."""

import os
import subprocess
import tempfile
import unittest
from collections import defaultdict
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


def replay(lines, *args):
    """Runs replay.c's program, which is built beside kjstack."""
    program = Path(os.environ["KJSTACK"]).parent / "tests/output/replay"
    subprocess.run([program, *args], input="\n".join(lines), text=True, check=True)


def varint(number):
    number &= (1 << 64) - 1
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(*fields):
    """Protobuf, from pairs of a tag and a number or bytes."""
    return b"".join(varint(tag << 3) + varint(value) if isinstance(value, int) else
                    varint(tag << 3 | 2) + varint(len(value)) + value for tag, value in fields)


def read_varint(data, at):
    number = shift = 0
    while data[at] & 128:
        number, at, shift = number | (data[at] & 127) << shift, at + 1, shift + 7
    return number | data[at] << shift, at + 1


def fields(data):
    """Protobuf, as a list of numbers or bytes for each tag."""
    found, at = defaultdict(list), 0
    while at < len(data):
        key, at = read_varint(data, at)
        if key & 7 == 1:
            value, at = int.from_bytes(data[at:at + 8], "little"), at + 8
        else:
            value, at = read_varint(data, at)
        if key & 7 == 2:
            value, at = data[at:at + value], at + value
        found[key >> 3].append(value)
    return found


def packed(runs):
    """The numbers in a packed field."""
    data, at, numbers = b"".join(runs), 0, []
    while at < len(data):
        number, at = read_varint(data, at)
        numbers.append(number)
    return numbers


def section(table, heading):
    """The rows under a table's heading, each with single spaces."""
    rows = table.split(heading)[1].split("\n\n")[0].splitlines()[2:]
    return [" ".join(row.split()) for row in rows]
