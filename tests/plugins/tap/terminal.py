"""A strict TAP paging terminal.

Settings: `password`; `parity`, to send the parity bit as a serial server may; `terse`, to leave
out response codes and the logon's ACK; `in_session`, to start logged on; and `answers` for the
first blocks, each "nak", "hang", "goodbye" or a rejection's code.
"""

from peer import Wire, next_answer, record, settings

STX, ETX, EOT, ACK, NAK, ESC, RS, US = "\x02\x03\x04\x06\x15\x1b\x1e\x1f"


class Terminal:
    def __init__(self) -> None:
        self.wire = Wire()
        self.logged_on = settings.get("in_session", False)
        self.fields = ""

    def write(self, text: str) -> None:
        parity = 0x80 if settings.get("parity") else 0
        self.wire.write(bytes(c | parity * (c.bit_count() % 2) for c in text.encode()))

    def signal(self, remark: str, signal: str) -> None:
        self.write(("" if settings.get("terse") else remark + "\r\n") + signal + "\r")

    def goodbye(self, remark: str) -> None:
        self.signal(remark, ESC + EOT)
        self.logged_on, self.fields = False, ""
        self.wire.hang_up()

    def run(self) -> None:
        typed = ""
        for byte in self.wire:
            typed += byte.decode("ascii")
            if typed.startswith(STX):
                if typed[-5:-4] in (ETX, US):
                    self.block(typed)
                    typed = ""
            elif byte == b"\r":
                self.line(typed[:-1])
                typed = ""

    def line(self, line: str) -> None:
        if self.logged_on:
            if line == EOT:
                record("logoff")
                self.goodbye("115 Goodbye")
        elif line == "":
            self.write("\r\nID=")
        elif line == ESC + "PG1" + settings.get("password", ""):
            self.logged_on = True
            if not settings.get("terse"):
                self.signal("110 1.8", ACK)
            self.signal("Welcome", ESC + "[p")
        else:
            self.goodbye("509 Invalid password")

    def block(self, block: str) -> None:
        record("block", block)
        total = sum(block[:-4].encode())
        checksum = "".join(chr(48 + (total >> shift & 15)) for shift in (8, 4, 0))
        assert self.logged_on and len(block) <= 256 and block[-4:] == checksum + "\r"
        answer = next_answer()
        if answer == "nak":
            self.signal("514 Checksum error", NAK)
        elif answer == "goodbye":
            self.goodbye("506 Too many pages")
        elif isinstance(answer, int):
            self.fields = ""
            self.signal(f"{answer} Not now", RS)
        elif answer != "hang":
            self.fields += block[1:-5]
            if block[-5] == ETX:
                pager, text, _ = self.fields.split("\r")
                record("page", {"to": pager, "text": text})
                self.fields = ""
            self.signal("211 Accepted", ACK)


Terminal().run()
