"""load.py READS RELOADS: calls the energy service from many connections at once, in a testbed."""

import ctypes
import sys

BUS = ctypes.CDLL("libsystemd.so.0")
SERVICE, PATH = b"org.corral.Energy1", b"/org/corral/Energy1"
MANAGER = b"org.corral.Energy1.Manager"
CONNECTIONS = 10
IN_FLIGHT = 100  # On each connection; the bus allows 128.

reads, reloads = map(int, sys.argv[1:])
calls = [(b"org.freedesktop.DBus.Properties", b"Get", b"ss", MANAGER, b"EnergyJoules")] * reads
calls[::reads // 100] = [(MANAGER, b"Describe", None)] * 100
for position in range(reloads):
    calls.insert(position * (reads // reloads + 1), (MANAGER, b"Reload", None))
answered = failed = 0


@ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p)
def on_reply(message, data, error):
    global answered, failed
    answered += 1
    failed += BUS.sd_bus_message_is_method_error(ctypes.c_void_p(message), None)
    return 0


connections = [ctypes.c_void_p() for _ in range(CONNECTIONS)]
for connection in connections:
    assert BUS.sd_bus_open_system(ctypes.byref(connection)) >= 0
    BUS.sd_bus_set_method_call_timeout(connection, ctypes.c_uint64(300 * 10**6))
while calls:
    for connection in connections:
        for call in calls[:IN_FLIGHT]:
            assert BUS.sd_bus_call_method_async(connection, None, SERVICE, PATH, *call[:2],
                                                on_reply, None, *call[2:]) >= 0
        del calls[:IN_FLIGHT]
        BUS.sd_bus_flush(connection)
    for connection in connections:
        expected = answered + IN_FLIGHT
        while answered < expected:
            if BUS.sd_bus_process(connection, None) == 0:
                BUS.sd_bus_wait(connection, ctypes.c_uint64(-1))
print(f"{answered} answered, {failed} failed")
