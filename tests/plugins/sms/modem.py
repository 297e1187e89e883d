"""A GSM modem whose PDUs are read and written by Gammu.

Settings: `pin`; `network`; `noisy`, to put stray lines into every answer; `stuck`, to start at the
prompt; `keeps`, to refuse deletions; and `answers` for the first PDUs, each an error number,
"no prompt" or "hang". An order changes settings, or with `from` delivers a text, or with `rest`
the parts that its `parts` left out, or with `pdu` stores that, or with `say` writes that.
"""

import re
from datetime import datetime, timedelta, timezone
from typing import Any

import gammu
from peer import Wire, next_answer, record, settings

NOISE = ["RING", "^RSSI: 17", "+CREG: 0", "\xff\xfe\x00", "+CMT: ,5", "x" * 3000]
PLACES = 4
held_back: list[str] = []


def decode(pdu: str) -> dict[str, Any]:
    part = gammu.DecodePDU(bytes.fromhex(pdu))
    return {
        "to": part["Number"],
        # Gammu pads a text by one stray character for each escape pair.
        "text": part["Text"].split("\0")[0],
        "coding": part["Coding"].split("_")[0],
        "validity": part["SMSC"]["Validity"],
        "reference": part["UDH"]["ID8bit"],
        "part": f"{part['UDH']['PartNumber']}/{part['UDH']['AllParts']}",
    }


def encode(order: dict[str, Any]) -> list[str]:
    kind = "ConcatenatedAutoTextLong" + ("16bit" if order.get("wide") else "")
    parts = gammu.EncodeSMS({"Class": -1, "Entries": [{"ID": kind, "Buffer": order["text"]}]})
    quarters = order.get("zone", 0)
    sent = datetime.now(timezone.utc) + timedelta(minutes=quarters * 15 - order.get("age", 0))
    stamp = sent.strftime("%y%m%d%H%M%S")
    stamp = "".join(stamp[i + 1] + stamp[i] for i in range(0, 12, 2))
    zone = f"{abs(quarters) % 10}{abs(quarters) // 10 + (8 if quarters < 0 else 0):X}"
    pdus = []
    for part in parts:
        part.update(Number=order["from"], DateTime=sent, Type="Deliver")
        part["SMSC"] = {"Location": 0, "Number": "+15550000"}
        # Gammu always writes the zone as zero.
        pdu = gammu.EncodePDU(part, "Deliver").hex().upper()
        pdus.append(pdu.replace(stamp + "00", stamp + zone, 1))
    chosen = [pdus[i - 1] for i in order.get("parts", range(1, len(pdus) + 1))]
    held_back[:] = [pdu for pdu in pdus if pdu not in chosen]
    return chosen


class Modem:
    def __init__(self) -> None:
        self.wire = Wire(self.obey)
        self.echo = True
        self.pdu_mode = False
        self.announces = False
        self.locked = "pin" in settings
        self.awaited = 99 if settings.get("stuck") else 0
        self.answer: Any = None
        self.memory: dict[int, str] = {}
        self.in_network: list[str] = []

    def say(self, *lines: str) -> None:
        for line in lines:
            for each in (NOISE if settings.get("noisy") else []) + [line]:
                self.wire.write(f"\r\n{each}\r\n".encode("latin-1"))

    def obey(self, order: dict[str, Any]) -> None:
        if "say" in order:
            self.say(order["say"])
        elif "pdu" in order:
            self.in_network.append(order["pdu"])
        elif "rest" in order:
            self.in_network += held_back
        elif order.get("direct"):
            self.say(*(f"+CMT: ,{len(pdu) // 2 - 6}\r\n{pdu}" for pdu in encode(order)))
        elif "from" in order:
            self.in_network += encode(order)
        else:
            settings.update(order)
        self.receive()

    def receive(self) -> None:
        """The network holds texts back while the memory is full."""
        for place in range(PLACES):
            if self.in_network and place not in self.memory:
                self.memory[place] = self.in_network.pop(0)
                if self.announces:
                    self.say(f'+CMTI: "SM",{place}')
        record("memory", len(self.memory))

    def run(self) -> None:
        typed = ""
        for byte in self.wire:
            if self.echo:
                self.wire.write(byte)
            if self.awaited and byte in b"\x1a\x1b":
                self.say(*(self.submit(typed) if byte == b"\x1a" else ["OK"]))
                self.awaited, typed = 0, ""
            elif not self.awaited and byte == b"\r":
                if "AT" in typed:
                    record("command", typed[typed.index("AT") :])
                    self.say(*self.command(typed[typed.index("AT") :]))
                typed = ""
            else:
                typed += byte.decode("latin-1")

    def submit(self, pdu: str) -> list[str]:
        if not re.fullmatch("00[0-9A-F]+", pdu) or len(pdu) != 2 + 2 * self.awaited:
            return ["+CMS ERROR: 304"]
        record("offered", decode(pdu))
        if self.answer == "hang":
            return []
        if self.answer:
            return [f"+CMS ERROR: {self.answer}"]
        record("sent", decode(pdu))
        return ["+CMGS: 7", "OK"]

    def command(self, line: str) -> list[str]:
        name, _, argument = line.partition("=")
        if name == "AT+CPIN?":
            return ["+CPIN: " + ("SIM PIN" if self.locked else "READY"), "OK"]
        if name == "AT+CPIN":
            self.locked = argument != f'"{settings["pin"]}"'
            return ["+CME ERROR: 16" if self.locked else "OK"]
        if name in ("AT+CREG?", "AT+CEREG?"):
            found = name == "AT+CEREG?" and settings.get("network", True)
            return [f"{name[2:-1]}: 0,{5 if found else 2}", "OK"]
        if name == "AT+CMGS" and self.pdu_mode:
            self.awaited, self.answer = int(argument), next_answer()
            if self.answer != "no prompt":
                self.wire.write(b"\r\n> ")
            return []
        if line == "AT+CMGL=4" and self.pdu_mode:
            listing = [(f"+CMGL: {at},1,,{len(pdu) // 2}", pdu) for at, pdu in self.memory.items()]
            record("listed", len(listing))
            return [line for entry in listing for line in entry] + ["OK"]
        if name == "AT+CMGD" and not settings.get("keeps"):
            record("deleted", self.memory.pop(int(argument)))
            self.receive()
            return ["OK"]
        self.echo = self.echo and line != "ATE0"
        self.pdu_mode = self.pdu_mode or line == "AT+CMGF=0"
        self.announces = self.announces or line.startswith("AT+CNMI=2,1")
        known = ("AT", "ATE0", "AT+CMEE", "AT+CMGF", "AT+CPMS", "AT+CNMI")
        return ["OK" if name in known else "ERROR"]


if __name__ == "__main__":
    if "decode" in settings:
        record("ready")
        record("decoded", [[decode(pdu) for pdu in pdus] for pdus in settings["decode"]])
    else:
        Modem().run()
