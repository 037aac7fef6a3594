"""Cuts a GPU core dump down to one warp, with two of its lanes, and at most one module."""

import collections
import struct

SECTION = struct.Struct("<IIQQQQIIQQ")
Section = collections.namedtuple("Section", "name type flags address offset size link info align entry")
HEADER_SIZE = 64
USER = 0x80000000
CUBINS, WARPS, LANES = (USER + 6, USER + 7), USER + 14, USER + 15
MULTIPROCESSORS, BLOCKS = USER + 11, USER + 13
MEMORY = range(USER + 1, USER + 5)


def shrunk(dump, with_code):
    table, count = struct.unpack_from("<Q12xH", dump, 0x28)
    sections = [Section(*SECTION.unpack_from(dump, table + SECTION.size * index))
                for index in range(count)]
    last_cubins = [index for index, each in enumerate(sections) if each.type in CUBINS][-2:]
    warps = next((each for each in sections if each.type == WARPS and each.size), None)
    wanted_entry = {MULTIPROCESSORS: warps and sections[warps.link].info, WARPS: 0,
                    BLOCKS: warps and warps.info}

    def is_wanted(index, section):
        owner = sections[section.link].type
        if section.type in CUBINS:
            return with_code and index in last_cubins
        if owner == LANES:
            return section.info < 2
        return section.info == wanted_entry.get(owner, section.info)

    new_index, contents, headers = {0: 0}, bytearray(), SECTION.pack(*[0] * 10)
    for index, section in enumerate(sections):
        if section.type < USER or section.link not in new_index or not is_wanted(index, section):
            continue
        size = min(section.size, 64) if section.type in MEMORY else section.size
        new_index[index] = len(new_index)
        headers += SECTION.pack(*section._replace(offset=HEADER_SIZE + len(contents), size=size,
                                                  link=new_index[section.link]))
        contents += dump[section.offset:section.offset + size]
    header = bytearray(dump[:HEADER_SIZE])
    struct.pack_into("<Q", header, 0x28, HEADER_SIZE + len(contents))
    struct.pack_into("<HH", header, 0x3c, len(new_index), 0)
    return bytes(header + contents + headers)
