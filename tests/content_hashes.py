"""The hash of a buffer's content, as docs/hashing.md defines it, and scripts that make buffers."""

import random
import struct

import harness

MASK = 2**64 - 1


def content_hash(data):
    """As a run file spells it."""
    total = 0
    for index, (word,) in enumerate(struct.iter_unpack("<Q", data + bytes(-len(data) % 8))):
        if word == 0:
            continue
        for factor in (0xbf58476d1ce4e5b9, (2 * index + 1) * 0x9e3779b97f4a7c15,
                       0x94d049bb133111eb):
            word = word * factor & MASK
            word ^= word >> 32
        total += word
    return struct.pack("<Q", total & MASK).hex()


def noise(size, seed):
    return random.Random(seed).randbytes(size)


def flipped(data, at, bits=1):
    return data[:at] + bytes([data[at] ^ bits]) + data[at + 1:]


class Scripts:
    """Records tests/programs/contents/buffers.cpp. Commands are separated by semicolons, and each
    keyword is a file of bytes that they can name as {keyword}."""

    def __init__(self, cudatap):
        self.cudatap = cudatap

    def command(self, script, **files):
        paths = {}
        for name, data in files.items():
            paths[name] = self.cudatap.directory / f"{name}.bin"
            paths[name].write_bytes(data)
        commands = (command.strip() for command in script.format(**paths).split(";"))
        return [harness.PROGRAMS / "buffers", "script", *filter(None, commands)]

    def record(self, script, options=(), env=None, exit_code=0, **files):
        return self.cudatap.record(*self.command(script, **files), options=["--hash", *options],
                                   env=env, exit_code=exit_code)

    def buffers(self, recording):
        """For each launch, the list that `show --json` gives."""
        return [launch["buffers"] for launch in self.cudatap.show_json(recording)]

    def diff(self, first, second, *options):
        return self.cudatap.diff_json(first, second, *options)


def outline(comparison):
    """For each difference: A's launch, the origin, and the names of the changes."""
    return [(each["a"], each.get("origin"), *(change["name"] for change in each["changes"]))
            for each in comparison["differences"]]


def noted(comparison, text):
    return any(text in note for note in comparison["notes"])
