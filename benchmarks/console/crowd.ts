// From an MQTT message to the one that answers it, with and without browsers. Each message raises
// an alarm, so that every browser is told of every alert.
import { fork, spawn } from "node:child_process";
import { once } from "node:events";
import { Agent } from "node:http";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "../../tests/plugins/console/support/client";
import { eventually, freePort, Site } from "../../tests/plugins/console/support/site";
import { percentile, report } from "./figures";

const browsers = 20;
const rounds = 6;
const alertsPerRound = 40;

const rules = (broker: number) => `
[device.bus]
type = "mqtt"
url = "tcp://127.0.0.1:${broker}"
subscribe = ["call/+"]

[[alarm]]
id = "call"
raise = "bus/call/{bed}"
steps = [{ do = [{ action = "bus.publish", topic = "page", payload = "Bed {bed}", qos = 0 }] }]
`;

// These ask as the page does, but draw nothing: real browsers draw on machines of their own.
export async function beBrowsers(port: number) {
  const clients: Client[] = [];
  while (clients.length < browsers) {
    clients.push(await new Client(port, { agent: new Agent({ keepAlive: true }) }).signIn("vic"));
  }
  let open = false;
  process.on("disconnect", () => process.exit());
  process.on("message", async () => {
    open = !open;
    if (!open) return;
    const look = async (client: Client) => {
      for (let version = ""; open; ) version = (await client.now(version)).version;
    };
    await Promise.all(clients.map(look));
    process.send?.("closed");
  });
  process.send?.("ready");
}

const text = (it: string) => [0, it.length, ...Buffer.from(it)];
const packet = (type: number, body: number[]) => Buffer.from([type, body.length, ...body]);

// Gives a function that publishes on a topic, and times the page that answers.
async function joinBroker(port: number) {
  const socket = connect({ port, host: "127.0.0.1", noDelay: true }).unref();
  const exchange = async (bytes: Buffer) => {
    const answer = once(socket, "data", { signal: AbortSignal.timeout(5000) });
    const start = performance.now();
    socket.write(bytes);
    await answer;
    return performance.now() - start;
  };
  await exchange(packet(0x10, [...text("MQTT"), 4, 2, 0, 0, ...text("bench")]));
  await exchange(packet(0x82, [0, 1, ...text("page"), 0]));
  return (topic: string) => exchange(packet(0x30, text(topic)));
}

export async function crowd() {
  const port = await freePort();
  const site = await Site.make(rules(port));
  site.write(
    "mosquitto.conf",
    `listener ${port} 127.0.0.1\nallow_anonymous true\nset_tcp_nodelay true\n`,
  );
  const broker = spawn("/usr/sbin/mosquitto", ["-c", site.path("mosquitto.conf")], {
    stdio: "ignore",
  });
  try {
    const alert = await eventually(() => joinBroker(port));
    await site.start();
    await eventually(() => alert("call/first"));
    const others = fork(process.argv[1] ?? "", ["browsers", `${site.port}`]);
    await once(others, "message");
    const measure = async (times: number[]) => {
      for (let i = 0; i < alertsPerRound; ++i) {
        await sleep(50);
        times.push(await alert(`call/${i}`));
      }
    };
    const alone: number[] = [];
    const watched: number[] = [];
    for (let round = 0; round < rounds; ++round) {
      site.command("ack", "call");
      await measure(alone);
      site.command("ack", "call");
      others.send("open");
      await measure(watched);
      others.send("close");
      await once(others, "message");
    }
    others.disconnect();
    for (const [name, share] of [
      ["median", 0.5],
      ["95th percentile", 0.95],
    ] as const) {
      const [before, after] = [percentile(alone, share), percentile(watched, share)];
      const added = 100 * (after / before - 1);
      const figures = `${before.toFixed(3)} to ${after.toFixed(3)} ms, ${added.toFixed(0)}% more`;
      report(`${browsers} browsers on an alert's ${name}`, figures, "under 10%", added < 10);
    }
  } finally {
    await site.remove();
    broker.kill();
  }
}
