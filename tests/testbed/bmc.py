"""A simulated Lenovo BMC behind qemu's KCS interface, which the guest sees as /dev/ipmi0."""

import socket
import struct
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, Optional

END_OF_MESSAGE, END_OF_COMMAND, ESCAPE = 0xA0, 0xA1, 0xAA

# As (netfn, command).
DEVICE_ID = (0x06, 0x01)
XCC = (0x3A, 0x32)
DCMI = (0x2C, 0x02)
SENSOR = (0x04, 0x2D)
SDR_INFO, SDR_RESERVE, SDR_GET = (0x0A, 0x20), (0x0A, 0x22), (0x0A, 0x23)
METER_COMMANDS = (XCC, DCMI, SENSOR)

LENOVO = 19046
WATTS_UNIT, DEGREES_UNIT = 6, 1
WATTS_PER_COUNT = 4
NODE_SENSOR = 0x33

Command = tuple[int, int]
# Given a meter's command and its true reply, gives the reply to send; None for silence.
Fault = Callable[[Command, bytes], Optional[bytes]]


class Request(NamedTuple):
    time: float
    command: Command


def _sensor_record(record_id: int, number: int, unit: int, name: str) -> bytes:
    """A full sensor record, as section 43.1 of the IPMI specification lays it out."""
    body = bytearray(43)
    body[0:9] = [0x20, 0, number, 7, 1, 0x7F, 0x68, 0x0B, 0x01]
    body[16] = unit
    body[19] = WATTS_PER_COUNT
    body[42] = 0xC0 | len(name)
    body += name.encode()
    return struct.pack("<HBBB", record_id, 0x51, 1, len(body)) + body


RECORDS = [_sensor_record(0, 0x31, DEGREES_UNIT, "Inlet Temp"),
           _sensor_record(1, 0x32, WATTS_UNIT, "PSU1 Power"),
           _sensor_record(2, NODE_SENSOR, WATTS_UNIT, "Sys Power")]


class SimulatedBmc:
    """Serves from a thread for the length of a with block. The node draws a constant power."""

    watts = 400

    def __init__(self, path: Path) -> None:
        self.qemu_options = ["-chardev", f"socket,id=bmc,path={path},reconnect=1",
                             "-device", "ipmi-bmc-extern,id=bmc0,chardev=bmc",
                             "-device", "isa-ipmi-kcs,bmc=bmc0"]
        self.requests: list[Request] = []
        self.fault: Optional[Fault] = None
        self.manufacturer = LENOVO
        self.long_xcc_reply = False
        self.clock_offset = 0.0
        self._powered_on = time.monotonic() - 1_000_000
        self._asked = threading.Condition()
        self._connection: Optional[socket.socket] = None
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(str(path))
        self._listener.listen()

    def __enter__(self) -> "SimulatedBmc":
        threading.Thread(target=self._serve, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def reset(self) -> None:
        """Drops the link, and starts the energy counter and the clock again from 0."""
        self._powered_on = time.monotonic()
        self.clock_offset = -time.time()
        if self._connection:
            self._connection.shutdown(socket.SHUT_RDWR)

    def count(self, command: Command) -> int:
        return sum(request.command == command for request in self.requests)

    def await_requests(self, command: Command, more: int) -> None:
        with self._asked:
            wanted = self.count(command) + more
            if not self._asked.wait_for(lambda: self.count(command) >= wanted, timeout=300):
                raise TimeoutError(f"the BMC is not asked for {command}")

    def _serve(self) -> None:
        while True:
            try:
                self._connection = self._listener.accept()[0]
            except OSError:
                return
            with self._connection as connection:
                try:
                    self._converse(connection)
                except ConnectionError:
                    continue

    def _converse(self, connection: socket.socket) -> None:
        frame, escaped = bytearray(), False
        while chunk := connection.recv(4096):
            for byte in chunk:
                if byte == END_OF_MESSAGE:
                    connection.sendall(self._reply_to(bytes(frame)))
                if byte in (END_OF_MESSAGE, END_OF_COMMAND):
                    frame.clear()
                elif byte != ESCAPE:
                    frame.append(byte & ~0x10 if escaped else byte)
                escaped = byte == ESCAPE

    def _reply_to(self, frame: bytes) -> bytes:
        command = (frame[1] >> 2, frame[2])
        answer: Optional[bytes] = self._answer(command, frame[3:-1])
        fault = self.fault
        with self._asked:
            self.requests.append(Request(time.monotonic(), command))
            self._asked.notify_all()
        if fault and answer and command in METER_COMMANDS:
            answer = fault(command, answer)
        if answer is None:
            return b""
        reply = bytes([frame[0], frame[1] | 4, frame[2]]) + answer
        reply += bytes([-sum(reply) & 0xFF])
        special = (END_OF_MESSAGE, END_OF_COMMAND, ESCAPE)
        return b"".join(bytes([ESCAPE, byte | 0x10] if byte in special else [byte])
                        for byte in reply) + bytes([END_OF_MESSAGE])

    def _answer(self, command: Command, data: bytes) -> bytes:
        """The completion code and the data."""
        clock = struct.pack("<IH", int(time.time() + self.clock_offset), 0)
        if command == DEVICE_ID:
            return b"\0\x20\x01\x01\0\x02\x03" + struct.pack("<IB", self.manufacturer, 0)
        if command == XCC and data == b"\x04\x02\0\0\0":
            if self.long_xcc_reply:
                return struct.pack("<BHI26x", 0, 100, 100 * self.watts) + clock
            millijoules = int((time.monotonic() - self._powered_on) * self.watts * 1000)
            return struct.pack("<BHIH", 0, 0, *divmod(millijoules, 1000)) + clock
        if command == DCMI and data == b"\xDC\x01\0\0":
            return struct.pack("<BB4H4sIB", 0, 0xDC, self.watts, 1, 999, 7, clock, 1000, 0x40)
        if command == SENSOR:
            return bytes([0, self.watts // WATTS_PER_COUNT if data[0] == NODE_SENSOR else 9, 0xC0])
        if command == SDR_INFO:
            return struct.pack("<BBHHIIB", 0, 0x51, len(RECORDS), 0, 1, 1, 0x02)
        if command == SDR_RESERVE:
            return b"\0\x01\0"
        if command == SDR_GET:
            _, record, offset, size = struct.unpack("<HHBB", data)
            following = record + 1 if record + 1 < len(RECORDS) else 0xFFFF
            return struct.pack("<BH", 0, following) + RECORDS[int(record)][offset:offset + size]
        return b"\xC1"
