// Speaks to a console as a browser does, or as no browser would.
import assert from "node:assert/strict";
import http from "node:http";
import https from "node:https";
import type { Session, Status } from "../../../../plugins/console/pages/protocol";
import { password } from "./site";

export interface Reply {
  status: number;
  headers: http.IncomingHttpHeaders;
  text: string;
}

export class Client {
  cookies = new Map<string, string>();
  csrf = "";

  // `settings` may have `localAddress`, to come from another address of loopback, or `ca` for TLS.
  constructor(
    private readonly port: number,
    private readonly settings: https.RequestOptions = {},
  ) {}

  send(method: string, path: string, headers: http.OutgoingHttpHeaders = {}, body?: string) {
    const cookie = [...this.cookies].map((pair) => pair.join("=")).join("; ");
    const options = { agent: false, host: "127.0.0.1", port: this.port, ...this.settings };
    return new Promise<Reply>((resolve, reject) => {
      const request = (this.settings.ca ? https : http).request(
        { ...options, method, path, headers: { cookie, ...headers } },
        (response) => {
          for (const line of response.headers["set-cookie"] ?? []) {
            const [name = "", value = ""] = line.split(/[=;]/);
            this.cookies.set(name, value);
          }
          let text = "";
          response.setEncoding("utf8").on("data", (part) => {
            text += part;
          });
          response.on("end", () =>
            resolve({ status: response.statusCode ?? 0, headers: response.headers, text }),
          );
        },
      );
      request.on("error", reject).end(body);
    });
  }

  get = (path: string, headers = {}) => this.send("GET", path, headers);

  post(command: string, body: object = {}, headers = {}) {
    const usual = { "content-type": "application/json", "belfry-csrf": this.csrf };
    return this.send("POST", `/api/${command}`, { ...usual, ...headers }, JSON.stringify(body));
  }

  async ask<Value>(command: string, body: object = {}) {
    return JSON.parse(succeeded(await this.post(command, body))) as Value;
  }

  async signIn(name: string, its = password) {
    this.csrf = (await this.ask<Session>("sign-in", { name, password: its })).csrf;
    return this;
  }

  session = async () => JSON.parse(succeeded(await this.get("/api/session"))) as Session;
  now = async (seen = "") => JSON.parse(succeeded(await this.get(`/api/now?${seen}`))) as Status;
}

function succeeded({ status, text }: Reply) {
  assert.equal(status, 200, text);
  return text;
}

export async function expectStatus(status: number, reply: Promise<Reply>, what = "") {
  const { status: actual, text } = await reply;
  assert.equal(actual, status, `${what} gave ${actual}, not ${status}: ${text}`);
}
