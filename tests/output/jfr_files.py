# SPDX-License-Identifier: GPL-2.0
"""Makes JFR chunks as other programs write them, with types in no usual order."""

import struct

from support import varint

START = 1_700_000_000 * 10**9
TICKS_PER_SECOND = 2_500_000_000
FIRST_TICK = 777

# A '*' marks a reference to a constant, and '[]' an array.
SAMPLE = "startTime:long sampledThread:*Thread stackTrace:*Trace state:*State"
EVENT = "startTime:long duration:long stackTrace:*Trace eventThread:*Thread"
TYPES = {
    "long": "", "int": "", "boolean": "", "float": "", "java.lang.String": "",
    "Symbol": "string:java.lang.String",
    "State": "name:java.lang.String",
    "Kind": "description:java.lang.String",
    "Class": "name:*Symbol",
    "Thread": "javaName:java.lang.String osThreadId:long",
    "Method": "name:*Symbol type:*Class descriptor:*Symbol",
    "Frame": "method:*Method lineNumber:int type:*Kind",
    "Trace": "truncated:boolean frames:Frame[]",
    "jdk.ExecutionSample": SAMPLE,
    "jdk.NativeMethodSample": SAMPLE,
    "profiler.WallClockSample": SAMPLE + " samples:int",
    "jdk.ObjectAllocationSample": EVENT + " objectClass:*Class weight:long",
    "jdk.ObjectAllocationInNewTLAB":
        EVENT + " objectClass:*Class allocationSize:long tlabSize:long",
    "jdk.ThreadPark": EVENT + " parkedClass:*Class",
    "jdk.ActiveRecording": "startTime:long",
    "jdk.ActiveSetting": "load:float id:long name:java.lang.String value:java.lang.String",
    "Loop": "again:Loop",
}
IDS = {name: number + 2 for number, name in enumerate(TYPES)}


def string(text):
    return b"\3" + varint(len(text.encode())) + text.encode()


def event(number, body):
    size = len(varint(number) + body) + 4
    return bytes([size & 127 | 128, size >> 7 & 127 | 128, size >> 14 & 127 | 128, size >> 21]) + \
        varint(number) + body


def metadata():
    words = {}

    def word(text):
        return varint(words.setdefault(str(text), len(words)))

    def element(tag, children, **attributes):
        return word(tag) + varint(len(attributes)) + \
            b"".join(word(key) + word(value) for key, value in attributes.items()) + \
            varint(len(children)) + b"".join(children)

    def field(name, kind):
        return element("field", [], name=name, dimension=int("[]" in kind),
                       constantPool=str("*" in kind).lower(), **{"class": IDS[kind.strip("*[]")]})

    tree = element("root", [element("metadata", [
        element("class", [field(*each.split(":")) for each in fields.split()], name=name,
                id=IDS[name]) for name, fields in TYPES.items()])])
    return event(0, b"\0\0\1" + varint(len(words)) + b"".join(map(string, words)) + tree)


class Chunk:
    def __init__(self, second=0):
        self.second, self.events, self.pools = second, [], {}

    def encode(self, kind, value):
        if kind.endswith("[]"):
            return varint(len(value)) + b"".join(self.encode(kind[:-2], each) for each in value)
        if kind.startswith("*"):
            pool = self.pools.setdefault(kind[1:], {})
            return varint(value and pool.setdefault(self.encode(kind[1:], value), len(pool) + 1)
                          or 0)
        if kind == "java.lang.String":
            return value if isinstance(value, bytes) else string(value)
        if not TYPES[kind]:
            return struct.pack(">f", value) if kind == "float" else varint(value & 0xffffffffffff)
        kinds = [field.split(":")[1] for field in TYPES[kind].split()]
        return b"".join(map(self.encode, kinds, value if len(kinds) > 1 else [value]))

    def add(self, kind, *values):
        self.events.append(event(IDS[kind], self.encode(kind, values)))
        return self

    def set(self, kind, **settings):
        for name, value in settings.items():
            self.add("jdk.ActiveSetting", 0.5, IDS[kind], name, value)
        return self

    def sample(self, *names, ms=0, state="STATE_RUNNABLE", kind="jdk.ExecutionSample", more=()):
        return self.add(kind, ticks(ms), ("main", 7), trace(*names), state, *more)

    def build(self):
        """With the constants and the metadata last, as JDK 11 has them."""
        pools = b"".join(varint(IDS[kind]) + varint(len(pool)) +
                         b"".join(varint(key) + value for value, key in pool.items())
                         for kind, pool in self.pools.items())
        body = b"".join(self.events)
        constants = event(1, b"\0\0\0\1" + varint(len(self.pools)) + pools)
        at = 68 + len(body) + len(constants)
        return b"FLR\0" + struct.pack(">2H7QI", 2, 0, at + len(metadata()), 68 + len(body), at,
                                      START + self.second * 10**9, 10**9, FIRST_TICK,
                                      TICKS_PER_SECOND, 1) + body + constants + metadata()


def ticks(ms):
    return FIRST_TICK + ms * TICKS_PER_SECOND // 1000


def trace(*frames):
    """From the root. A frame is a Java method's name, or its class, name, descriptor and kind."""
    whole = [("a/B", frame, "()V", "Interpreted") if isinstance(frame, str) else frame
             for frame in reversed(frames)]
    return 0, [((name, owner, descriptor), 0, kind) for owner, name, descriptor, kind in whole]
