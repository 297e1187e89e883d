#pragma once

namespace belfry::test {

// A loopback port, free for TCP and UDP, that no other test gets while this one runs. It is even,
// and the odd one above it comes with it.
int free_port();

// Whether something accepts TCP connections on that loopback port.
bool listening(int port);

}  // namespace belfry::test
