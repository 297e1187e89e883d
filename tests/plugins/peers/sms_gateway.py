"""Twilio's Messages API, for the account AC123 with the token s3:cret."""

import json
import re
import time
from base64 import b64encode
from urllib.parse import parse_qsl

from peer import record
from web_server import Handler, serve

LOGINS = ["Basic " + b64encode(user + b":s3:cret").decode() for user in (b"AC123", b"SK456")]


class Gateway(Handler):
    def accept(self, body: str) -> None:
        text = dict(parse_qsl(body, strict_parsing=True))
        if (self.command, self.path) != ("POST", "/2010-04-01/Accounts/AC123/Messages.json"):
            self.refuse(404, 20404, "Not found")
        elif self.headers["Authorization"] not in LOGINS:
            self.refuse(401, 20003, "Authenticate")
        elif not re.fullmatch(r"\+[1-9]\d{6,14}", text["To"]):
            self.refuse(400, 21211, "Invalid 'To' Phone Number")
        elif not 1 <= int(text["ValidityPeriod"]) <= 36000:
            self.refuse(400, 21624, "Invalid validity period value")
        else:
            record("text", {**text, "at": time.monotonic()})
            self.reply(201, json.dumps({"sid": "SM1", "status": "queued"}))

    def refuse(self, status: int, code: int, message: str) -> None:
        self.reply(status, json.dumps({"code": code, "message": message, "status": status}))


serve(Gateway)
