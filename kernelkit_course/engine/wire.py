"""Messages between the grader, the judge and the student's process."""

import json
import os
import struct
from typing import Any, BinaryIO

MAX_HEADER = 32 * 2**20
MAX_DATA = 256 * 2**20
_MAX_BRACKETS = 3_000_000  # each may open a list, of far more bytes than its text
_SIZES = struct.Struct("!QQ")

Message = dict[str, Any]


class Disconnected(Exception):
    """The other process has ended, or sent something that is not a message."""


class Channel:
    """Carries a JSON header and, beside it, bytes that the grader passes on unread."""

    def __init__(self, reader: BinaryIO, writer: BinaryIO):
        self.reader, self.writer = reader, writer

    @classmethod
    def from_standard_streams(cls) -> "Channel":
        """Take over stdin and stdout, so that no stray print can disturb a message."""
        channel = cls(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))
        silence_standard_streams()
        return channel

    def send(self, header: Message, data: bytes = b"") -> None:
        encoded = json.dumps(header).encode()
        try:
            self.writer.write(_SIZES.pack(len(encoded), len(data)) + encoded)
            self.writer.write(data)
            self.writer.flush()
        except (OSError, ValueError) as error:
            raise Disconnected from error

    def receive(self) -> tuple[Message, bytes]:
        try:
            header_size, data_size = _SIZES.unpack(self.reader.read(_SIZES.size))
            if header_size > MAX_HEADER or data_size > MAX_DATA:
                raise Disconnected
            encoded = self.reader.read(header_size)
            if encoded.count(b"[") + encoded.count(b"{") > _MAX_BRACKETS:
                raise Disconnected
            header = json.loads(encoded)
            data = self.reader.read(data_size)
        except (OSError, ValueError, RecursionError, struct.error) as error:
            raise Disconnected from error
        if not isinstance(header, dict) or len(data) < data_size:
            raise Disconnected
        return header, data

    def ask(self, header: Message, data: bytes = b"") -> tuple[Message, bytes]:
        self.send(header, data)
        return self.receive()

    def close(self) -> None:
        for stream in (self.writer, self.reader):
            try:
                stream.close()
            except OSError:
                continue  # unsent bytes, and nobody left to read them


def silence_standard_streams() -> None:
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(null, descriptor)
    os.close(null)
