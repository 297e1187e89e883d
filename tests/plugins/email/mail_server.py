"""aiosmtpd, recording each mail as Python's own parser reads it.

Settings: `address`; `certificate`, for STARTTLS or with `smtps` for TLS from the start; `password`,
which the user ann@example.org must give; `slow_goodbye`; and `answers` for the first mails, each a
reply or "hang".
"""

import asyncio
import email
import email.policy
from typing import Any

from aiosmtpd.smtp import SMTP, AuthResult
from peer import next_answer, record, settings, tls_context


class Handler:
    async def handle_RCPT(self, _: Any, __: Any, envelope: Any, address: str, ___: Any) -> str:
        if address.startswith("nobody@"):
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server: Any, _: Any, envelope: Any) -> str:
        answer = next_answer()
        mail: Any = email.message_from_bytes(envelope.content, policy=email.policy.strict)
        found = {name.lower(): str(value) for name, value in mail.items()}
        found["text"] = mail.get_content().replace("\r\n", "\n")
        found["envelope"] = " ".join([envelope.mail_from, *envelope.rcpt_tos])
        found["tls"] = server.transport.get_extra_info("ssl_object") is not None
        found["tidy"] = envelope.content.isascii() and all(
            len(line) <= 78 for line in envelope.content.split(b"\r\n")
        )
        record("mail", found)
        if answer == "hang":
            await asyncio.Event().wait()
        return answer or "250 OK"

    async def handle_QUIT(self, *_: Any) -> str:
        if settings.get("slow_goodbye"):
            await asyncio.Event().wait()
        return "221 Bye"


def authenticate(*arguments: Any) -> AuthResult:
    record("login")
    given = tuple(arguments[-1])
    expected = (b"ann@example.org", settings["password"].encode())
    return AuthResult(success=given == expected, handled=False)


async def serve() -> None:
    tls = tls_context() if "certificate" in settings else None
    smtps = settings.get("smtps")
    server = await asyncio.get_running_loop().create_server(
        lambda: SMTP(
            Handler(),
            hostname="peer",
            tls_context=None if smtps else tls,
            authenticator=authenticate,
            auth_required="password" in settings,
            auth_require_tls=False,
        ),
        settings.get("address", "127.0.0.1"),
        settings["port"],
        ssl=tls if smtps else None,
    )
    record("ready")
    await server.serve_forever()


asyncio.run(serve())
