"""A pymodbus server with units 1 to 3, whose values and faults a test controls.

    units.py tcp|rtu+tcp|rtu PORT|PATH CONTROL_SOCKET

Each connection to the control socket carries one order, and gets its answer as JSON:

    put UNIT TABLE ADDRESS VALUE...
    get UNIT TABLE ADDRESS COUNT
    fault UNIT KIND [NUMBER...]       see Unit.faults
    mend UNIT

It prints each request as "UNIT FUNCTION ADDRESS COUNT", and each change that a client makes as
"UNIT TABLE ADDRESS = VALUE".
"""

import asyncio
import json
import sys
from typing import Any

from pymodbus.datastore import ModbusServerContext
from pymodbus.framer.rtu_framer import ModbusRtuFramer
from pymodbus.framer.socket_framer import ModbusSocketFramer
from pymodbus.server import async_io

TABLES = {1: "coil", 2: "discrete", 3: "holding", 4: "input"}
TABLES |= {5: "coil", 15: "coil", 6: "holding", 16: "holding"}


class Unit:
    """A datastore in which every table has the addresses 0 to 4999, and the last four.

    Its faults, by kind, with their numbers:
        silent            never answers
        silent_at A...    never answers a request that covers one of these addresses
        holes A...        lacks these addresses
        most N            refuses to read more than N at once
        exception E F...  answers these functions, or all, with that exception code
        delays MS...      takes so long over its next answers, in turn
        garbled N         spoils its next N answers
        hangs_up          closes the connection in place of an answer
        stuck             confirms writes and ignores them
    """

    def __init__(self, number: int) -> None:
        self.number = number
        self.values: dict[tuple[str, int], int] = {}
        self.faults: dict[str, list[int]] = {}
        self.answering = asyncio.Lock()

    def covers(self, fault: str, address: int, count: int) -> bool:
        return any(address <= at < address + count for at in self.faults.get(fault, []))

    def validate(self, function: int, address: int, count: int = 1) -> bool:
        exists = address + count <= 5000 or 65532 <= address <= 65536 - count
        too_many = count > self.faults.get("most", [count])[0]
        return exists and not too_many and not self.covers("holes", address, count)

    def getValues(self, function: int, address: int, count: int = 1) -> list[int]:
        return [self.values.get((TABLES[function], address + i), 0) for i in range(count)]

    def setValues(self, function: int, address: int, values: list[int]) -> None:
        if "stuck" not in self.faults:
            for at, value in enumerate(values, address):
                self.values[TABLES[function], at] = int(value)
                print(self.number, TABLES[function], at, "=", int(value), flush=True)

    def respond(self, request: Any) -> Any:
        code, *functions = self.faults.get("exception", [0])
        if code and request.function_code in (functions or TABLES):
            return request.doException(code)
        return request.execute(self)

    def spoil(self, frame: bytes) -> bytes:
        """The first byte of a TCP frame is of its id, and the last of an RTU frame of its CRC."""
        left = self.faults.get("garbled", [0])
        if left[0] == 0:
            return frame
        left[0] -= 1
        at = 0 if sys.argv[1] == "tcp" else len(frame) - 1
        return frame[:at] + bytes([frame[at] ^ 0x55]) + frame[at + 1 :]


UNITS = {number: Unit(number) for number in (1, 2, 3)}


class Faulty:
    """Answers on the newest connection, as a gateway in front of a serial line does."""

    newest: Any = None
    framer: Any
    transport: Any

    def execute(self, request: Any, *_: Any) -> None:
        Faulty.newest = self.transport
        unit, count = UNITS[request.unit_id], getattr(request, "count", 1)
        print(unit.number, request.function_code, request.address, count, flush=True)
        if "hangs_up" in unit.faults:
            self.transport.close()
        elif "silent" not in unit.faults and not unit.covers("silent_at", request.address, count):
            response = unit.respond(request)
            response.transaction_id, response.unit_id = request.transaction_id, unit.number
            asyncio.create_task(self.answer(unit, self.framer.buildPacket(response)))

    @staticmethod
    async def answer(unit: Unit, frame: bytes) -> None:
        async with unit.answering:
            if unit.faults.get("delays"):
                await asyncio.sleep(unit.faults["delays"].pop(0) / 1000)
            Faulty.newest.write(unit.spoil(frame))


class SocketHandler(Faulty, async_io.ModbusConnectedRequestHandler):
    pass


class SerialHandler(Faulty, async_io.ModbusSingleRequestHandler):
    pass


def obey(verb: str, number: str, name: str = "", *rest: str) -> Any:
    unit, numbers = UNITS[int(number)], [int(word) for word in rest]
    if verb == "get":
        return [unit.values.get((name, numbers[0] + i), 0) for i in range(numbers[1])]
    if verb == "put":
        unit.values |= {(name, at): value for at, value in enumerate(numbers[1:], numbers[0])}
    elif verb == "fault":
        unit.faults[name] = numbers
    else:
        unit.faults.clear()
    return True


async def take_order(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    writer.write(json.dumps(obey(*(await reader.read()).decode().split())).encode())
    writer.close()


async def serve(transport: str, place: str, control: str) -> None:
    context = ModbusServerContext(slaves=UNITS, single=False)
    framer = ModbusSocketFramer if transport == "tcp" else ModbusRtuFramer
    if transport == "rtu":
        server = async_io.ModbusSerialServer(context, framer, port=place, handler=SerialHandler)
        await server.start()
    else:
        address = ("127.0.0.1", int(place))
        server = async_io.ModbusTcpServer(context, framer, None, address, SocketHandler, True)
        asyncio.create_task(server.serve_forever())
        await server.serving
    await (await asyncio.start_unix_server(take_order, control)).serve_forever()


asyncio.run(serve(*sys.argv[1:]))
