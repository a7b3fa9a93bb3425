# SPDX-License-Identifier: GPL-2.0
"""-o otlp, decoded by the field numbers of opentelemetry-proto 1.11.0."""

import struct
from collections import Counter, namedtuple

from jfr_files import START, Chunk, ticks, trace
from jfr_read_test import counts
from support import PPROF, Case, fields, packed

MAPPINGS, LOCATIONS, FUNCTIONS, LINKS, STRINGS, ATTRIBUTES, STACKS = range(1, 8)
Sample = namedtuple("Sample", "kind period attributes frames values times")


def one(found, tag, default=0):
    (value,) = found[tag] or [default]
    return value


def any_value(data):
    ((tag, (value,)),) = fields(data).items()
    return value.decode() if tag == 1 else value


class Otlp(Case):
    def entry(self, table, index):
        self.used.add((table, index))
        data = self.tables[table][index]
        return data.decode() if table == STRINGS else fields(data)

    def text(self, found, tag):
        return self.entry(STRINGS, one(found, tag))

    def attributes(self, runs):
        entries = [self.entry(ATTRIBUTES, index) for index in packed(runs)]
        return {self.text(entry, 1): any_value(one(entry, 2)) for entry in entries}

    def frames(self, stack):
        for index in packed(self.entry(STACKS, stack)[1]):
            location = self.entry(LOCATIONS, index)
            library = self.text(self.entry(MAPPINGS, one(location, 1)), 4)
            for line in map(fields, location[3]):
                function = self.entry(FUNCTIONS, one(line, 1))
                yield {"name": self.text(function, 1), "system": self.text(function, 2),
                       "file": self.text(function, 3) or library, "line": one(line, 2),
                       "location": index, **self.attributes(location[4])}

    def samples(self, profile, resource):
        kind, period = ([self.text(fields(one(profile, unit)), tag) for tag in (1, 2)]
                        for unit in (1, 5))
        identities = set()
        for sample in map(fields, profile[2]):
            times = [time for time, in struct.iter_unpack("<Q", b"".join(sample[5]))]
            for time in times:
                self.assertIn(time - one(profile, 3), range(one(profile, 4)))
            identities.add((one(sample, 1), *sample[2]))
            yield Sample("/".join(kind), (*period, one(profile, 6)),
                         resource | self.attributes(profile[11]) | self.attributes(sample[2]),
                         list(self.frames(one(sample, 1)))[::-1], packed(sample[4]), times)
        self.assertEqual(len(identities), len(profile[2]))

    def export(self, *args):
        """Also checks the protocol's rules for the dictionary."""
        self.kjstack("report", "-f", "out.otlp", *args)
        request, samples = fields((self.dir / "out.otlp").read_bytes()), []
        self.tables, self.used = fields(one(request, 2)), set()
        for process in map(fields, request[1]):
            resource = {one(pair, 1).decode(): any_value(one(pair, 2))
                        for pair in map(fields, fields(one(process, 1))[1])}
            for profile in fields(one(process, 2))[2]:
                samples += self.samples(fields(profile), resource)
        for table in range(1, 8):
            entries = self.tables[table]
            self.assertEqual((entries[0], len(set(entries))), (b"", len(entries)))
            self.assertLessEqual({(table, index) for index in range(1, len(entries))}, self.used)
        return samples

    def test_stacks_and_counts(self):
        for flags in [], ["-X", "write"]:
            found = Counter()
            for sample in self.export(*flags, PPROF):
                self.assertEqual((sample.kind, sample.period, sample.times),
                                 ("samples/count", ("cpu", "nanoseconds", 10**7), []))
                found[";".join(frame["name"] for frame in sample.frames)] += sum(sample.values)
            self.assertEqual(found, counts(self.collapse(*flags, PPROF).replace("_[k]", "")))

    def test_frames_and_attributes(self):
        samples = self.export(PPROF)
        frames = {frame["name"]: frame for sample in samples for frame in sample.frames}
        self.assertEqual([frames[name]["profile.frame.type"]
                          for name in ("shop/Cart.total", "write", "vfs_write")],
                         ["jvm", "native", "kernel"])
        self.assertEqual((frames["write"]["file"], frames["shop/Cart.total"]["file"]),
                         ("libc.so.6", "Cart.java"))
        inlined = next(s.frames for s in samples if s.frames[-1]["name"] == "shop/Item.price")
        self.assertEqual(inlined[-1]["location"], inlined[-2]["location"])
        self.assertEqual((inlined[-1]["system"], inlined[-1]["line"]), ("shop/Item.price()J", 7))
        attributes = next(s.attributes for s in samples if "thread.state" in s.attributes)
        self.assertIn("100 samples, 95.00% whole", attributes.pop("kjstack.quality"))
        self.assertEqual(attributes, {
            "service.name": "java", "host.name": "web-1", "container.name": "shop",
            "process.executable.name": "java", "process.pid": 100,
            "thread.name": "pool-1-thread-12", "thread.id": 103, "thread.state": "RUNNABLE"})

    def test_times_weights_and_events(self):
        chunk = Chunk().set("jdk.ActiveRecording", event="cpu")
        chunk.sample("f", ms=5, state=None).sample("f", ms=1200, state=None)
        chunk.sample("g", ms=10, kind="profiler.WallClockSample", more=[2])
        for ms, size in (1, 100), (2, 300):
            chunk.add("jdk.ObjectAllocationSample", ticks(ms), 0, trace("h"), ("t", 1), "[B", size)
        self.assertEqual([(sample.period[0], sample.kind, sample.frames[-1]["name"], sample.values,
                           [(time - START) / 10**6 for time in sample.times])
                          for sample in self.export(self.file(chunk.build()))],
                         [("cpu", "samples/count", "a/B.f", [], [5, 1200]),
                          ("wall", "samples/count", "a/B.g", [], [10, 60]),
                          ("alloc", "samples/count", "byte[]", [], [1, 2]),
                          ("alloc", "alloc/bytes", "byte[]", [100, 300], [1, 2])])

    def test_nothing(self):
        self.assertEqual(self.export(self.file("")), [])
