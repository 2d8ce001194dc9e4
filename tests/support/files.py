"""Tree files, put together as docs/file-format.md defines them."""

import struct
import zlib


def stored(nodes, description, version=1, flags=0):
    body = description.encode() + b"\0" + nodes
    header = b"\x89REW\r\n\x1a\n" + struct.pack("<IIQ", version, flags, 24 + len(body) + 4)
    return header + body + struct.pack("<I", zlib.crc32(header + body))


def head(number):
    """A head or a length."""
    return bytes([number & 127 | 128]) + head(number >> 7) if number > 127 else bytes([number])
