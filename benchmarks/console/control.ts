import { once } from "node:events";
import { connect } from "node:net";
import { createInterface } from "node:readline";
import type { Site } from "../../tests/plugins/console/support/site";

// Sends requests to the control socket all at once, and waits for their replies.
export async function tell(site: Site, requests: object[]) {
  const socket = connect(`${site.state}/control.sock`);
  await once(socket, "connect");
  socket.write(requests.map((it) => `${JSON.stringify(it)}\n`).join(""));
  let left = requests.length;
  for await (const line of createInterface(socket)) {
    if (line.startsWith('{"error"')) throw new Error(line);
    if (--left === 0) break;
  }
  socket.destroy();
}
