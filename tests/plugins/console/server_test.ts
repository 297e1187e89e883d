// What the console does at the level of HTTP.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { Client, expectStatus } from "./support/client";
import { eventually, password, staff } from "./support/site";
import { siteTest } from "./support/suite";

const rules = `
[[alarm]]
id = "call"
priority = "high"
raise = "call/{bed}"

[[rule]]
id = "reading"
on = "read/{what}"
do = [{ action = "set", point = "seen/{what}", value = "{value}" }]
`;

// Sends bytes, and gathers all that comes back until the server hangs up.
function raw(port: number, bytes: string) {
  let text = "";
  const socket = connect(port, "127.0.0.1").on("data", (part) => {
    text += part;
  });
  socket.on("error", () => socket.destroy()).write(bytes);
  return new Promise<string>((resolve) => socket.on("close", () => resolve(text)));
}

siteTest("another site can do nothing with a signed-in browser", rules, async (site) => {
  site.configure(`${staff}hosts = "Belfry.example"`);
  await site.start();
  site.command("emit", "call/1");
  const olga = await new Client(site.port).signIn("olga");
  const vic = await new Client(site.port).signIn("vic");
  const ack = (headers: object) => olga.post("ack", { alarm: "call" }, headers);
  await expectStatus(403, ack({ "belfry-csrf": "" }));
  await expectStatus(403, ack({ "belfry-csrf": vic.csrf }));
  await expectStatus(415, ack({ "content-type": "text/plain" }));
  for (const origin of ["http://other.example", "null", "http://127.0.0.1:1"]) {
    await expectStatus(403, ack({ origin }), origin);
    await expectStatus(403, vic.post("sign-in", { name: "vic", password }, { origin }), origin);
  }
  await expectStatus(404, olga.get("/api/ack?alarm=call"));
  await expectStatus(405, olga.send("OPTIONS", "/api/ack"));
  for (const host of ["other.example", "127.0.0.1.other.example", "belfry.example.other"]) {
    await expectStatus(421, ack({ host, origin: `http://${host}` }), host);
    await expectStatus(421, olga.get("/", { host }), host);
  }
  assert.match(await raw(site.port, "GET / HTTP/1.0\r\n\r\n"), /^HTTP\/1.1 400/);
  assert.equal(site.status().alarms[0]?.acknowledged, false);
  for (const host of ["localhost:1", "[::1]:1", "BELFRY.example:1"]) {
    await expectStatus(200, ack({ host, origin: `http://${host}` }), host);
  }

  const { headers } = await vic.get("/");
  assert.match(`${headers["content-security-policy"]}`, /^default-src 'none';.*ancestors 'none'/);
  assert.doesNotMatch(`${headers["content-security-policy"]}`, /unsafe/);
  assert.equal(headers["x-content-type-options"], "nosniff");
  assert.equal((await vic.get("/api/now")).headers["cache-control"], "no-store");
  assert.match(
    readFileSync("/proc/net/tcp", "utf8"),
    new RegExp(`0100007F:${site.port.toString(16)} 00000000`, "i"),
  );
});

siteTest("with a certificate it speaks only TLS", "", async (site) => {
  const make =
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=belfry -addext subjectAltName=IP:127.0.0.1 -out cert.pem -keyout key.pem";
  execFileSync("openssl", make.split(" "), { cwd: site.path(""), stdio: "pipe" });
  site.configure(`${staff}cert = "cert.pem"\nkey = "key.pem"`, "0.0.0.0:8443");
  assert.equal(site.check().status, 0);
  site.configure(`${staff}cert = "cert.pem"\nkey = "key.pem"`);
  await site.start();
  const client = new Client(site.port, { ca: site.read("cert.pem") });
  const signIn = (origin: string) => client.post("sign-in", { name: "vic", password }, { origin });
  await expectStatus(403, signIn(`http://127.0.0.1:${site.port}`));
  const cookies = (await signIn(`https://127.0.0.1:${site.port}`)).headers["set-cookie"];
  assert.equal(cookies?.length, 2);
  for (const it of cookies) assert.match(it, /^__Host-.*HttpOnly; SameSite=Strict.*Secure$/);
  assert.match((await client.get("/app.js")).text, /@license React/);
  assert.match((await new Client(site.port).get("/")).text, /must begin with https/);
});

siteTest("bad, large and slow requests cost a user nothing", rules, async (site) => {
  await site.start();
  const olga = await new Client(site.port).signIn("olga");
  const headers = { "content-type": "application/json", "belfry-csrf": olga.csrf };
  for (const body of ["", "[]", "{", "[".repeat(5000)]) {
    await expectStatus(400, olga.send("POST", "/api/log", headers, body));
  }
  await expectStatus(422, olga.post("shelve", { alarm: "call", for: "a while" }));
  await expectStatus(413, olga.post("log", { text: "a".repeat(20_000) }));
  await expectStatus(
    413,
    olga.post("log", { text: "a".repeat(20_000) }, { "transfer-encoding": "chunked" }),
  );
  await expectStatus(413, olga.post("sign-in", { name: "a".repeat(3000) }));
  await expectStatus(431, olga.get(`/${"a".repeat(9000)}`));
  await expectStatus(404, olga.get("/../console.toml"));

  const head = "HTTP/1.1\r\nHost: localhost\r\n";
  const two = await raw(
    site.port,
    `HEAD / ${head}\r\nGET /healthz ${head}Connection: close\r\n\r\n`,
  );
  assert.match(two, /^HTTP\/1.1 200[^<]*\r\n\r\nHTTP\/1.1 200[^<]*\r\n\r\nok\n$/);
  // A refused request's body must never be taken for the next request.
  const inner = `GET /healthz ${head}\r\n`;
  const refused = await raw(
    site.port,
    `POST /api/ack ${head}Content-Length: ${inner.length}\r\n\r\n${inner}`,
  );
  assert.deepEqual(refused.match(/^HTTP\/1.1 \d+/gm), ["HTTP/1.1 415"]);

  const dawdlers = Array.from({ length: 300 }, () => raw(site.port, "GET /slow"));
  await olga.now();
  assert.deepEqual(new Set(await Promise.all(dawdlers)), new Set([""]));
});

siteTest("browsers share each status, and miss no change", rules, async (site) => {
  await site.start();
  const vic = await new Client(site.port).signIn("vic");
  await eventually(async () => {
    const { version } = await vic.now();
    const next = await Promise.all(Array.from({ length: 20 }, () => vic.now(version)));
    assert.notEqual(next[0]?.version, version);
    assert.equal(new Set(next.map((it) => it.version)).size, 1);
  });
  const { version } = await vic.now();
  site.command("emit", "call/1");
  assert.equal((await vic.now(version)).alarms[0]?.name, "call/1");

  const text = '"[\\\\\\"{"';
  site.command("emit", "read/deep", `value=${"[".repeat(62)}${text}${"]".repeat(62)}`);
  site.command("emit", "read/plain", `value=${text}`);
  await eventually(async () => {
    const { points } = await vic.now();
    assert.match(JSON.stringify(points["seen/deep"]?.value), /^\[+"…"\]+$/);
    assert.equal(points["seen/plain"]?.value, JSON.parse(text));
  });
  await vic.ask("log");

  const cutOff = vic.now((await vic.now()).version).catch(() => undefined);
  await site.stop();
  await cutOff;
});

siteTest("metrics need a token, and health tells a stranger one word", rules, async (site) => {
  site.configure(`${staff}metrics_token = "s3cret"`);
  await site.start();
  const stranger = new Client(site.port);
  await expectStatus(401, stranger.get("/metrics", { authorization: "Bearer s3cre" }));
  await expectStatus(401, stranger.get("/api/now", { authorization: "Bearer s3cret" }));
  site.command("emit", "call/1");
  site.command("emit", 'read/a"b\\c', "value=4.5");
  const parser = `
import sys
from prometheus_client.parser import text_string_to_metric_families
for family in text_string_to_metric_families(sys.stdin.read()):
    for it in family.samples: print(it.name, *it.labels.values(), it.value)`;
  await eventually(async () => {
    const input = (await stranger.get("/metrics", { authorization: "Bearer s3cret" })).text;
    const samples = execFileSync("/usr/bin/python3", ["-c", parser], { input, encoding: "utf8" });
    for (const sample of [
      "belfry_unanswered_alarms high live 1",
      "belfry_alarms low live 0",
      "belfry_device_online console 1",
      "belfry_rule_runs_total reading 1",
      'belfry_point seen/a"b\\c 4.5',
    ]) {
      assert.ok(samples.includes(sample), `${sample} is not in\n${samples}`);
    }
  });

  const health = async () =>
    (({ status, text }) => `${status} ${text}`)(await stranger.get("/healthz"));
  assert.equal(await health(), "200 ok\n");
  site.signal("SIGSTOP");
  await eventually(async () => assert.equal(await health(), "503 not ok\n"));
  await site.stop();
  site.write("broken.toml", '[device.private-name]\ntype = "none"');
  await site.start();
  assert.equal(await health(), "503 not ok\n");
  assert.equal((await (await stranger.signIn("vic")).now()).pack_error, true);
});
