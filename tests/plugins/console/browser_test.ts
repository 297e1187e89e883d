// The console in real Chromium, as a nurse, a visitor and an editor use it.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import type { Browser, Locator, Page } from "playwright-core";
import { button, launchChromium, signIn } from "./support/chromium";
import { Client } from "./support/client";
import { eventually, type Site, staff } from "./support/site";
import { siteTest } from "./support/suite";

const rules = `[site]
name = "Rose Court"
timezone = "Asia/Tokyo"

[[alarm]]
id = "call"
description = "Bed {bed} is calling"
priority = "high"
raise = "call/{bed}"

[[alarm]]
id = "lockdown"
priority = "emergency"
key = []
raise = "console/lockdown"
clear = "console/all-clear"

[[situation]]
id = "restless"
detect = { count = "bed/{bed}", at_least = 4, within = "1h" }
do = [{ action = "log", text = "Restless" }]

# The front door comes first.
[[rule]]
id = "front"
group = "doors"
on = "door/front"
do = [{ action = "log", text = "Front door" }] # as the night staff call it

[[rule]]
id = "side"
group = "doors"
on = "door/*"
if = "value == 'open'"
recency = { type = "single", period = "1h" }
do = [{ action = "log", text = "Some door" }]

[[rule]]
id = "echo"
on = "say"
do = [{ action = "log", text = "{value}" }, { action = "set", point = "said", value = "{value}" }]
`;

const buttons = `buttons = [{ label = "Lockdown", signal = "console/lockdown", urgent = true }]`;
const markup = "<img src=x onerror=alert(1)><b>bold";

const see = (within: Page | Locator, text: string | RegExp) =>
  within.getByText(text).first().waitFor();
const follow = (page: Page, name: string | RegExp) =>
  page.getByRole("link", { name }).first().click();
const count = async (found: Locator, expected: number) =>
  eventually(async () => assert.equal(await found.count(), expected));

async function open(browser: Browser, site: Site, width: number, complaints: string[]) {
  const page = await browser.newPage({ viewport: { width, height: 800 }, timezoneId: "UTC" });
  const address = `http://127.0.0.1:${site.port}/`;
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("dialog", (dialog) => complaints.push(dialog.message()));
  page.on("request", (it) => it.url().startsWith(address) || complaints.push(it.url()));
  page.on(
    "console",
    (it) => /Content.Security|Trusted/.test(it.text()) && complaints.push(it.text()),
  );
  await page.goto(address);
  return page;
}

async function save(page: Page) {
  await button(page.getByRole("dialog"), "Save").click();
  await page.getByRole("dialog").waitFor({ state: "detached" });
}

siteTest("the console in Chromium", rules, async (site, context) => {
  site.configure(staff + buttons);
  await site.start();
  const browser = await launchChromium();
  context.after(() => browser.close());
  const complaints: string[] = [];
  const phone = await open(browser, site, 360, complaints);
  const desk = await open(browser, site, 1280, complaints);

  await context.test("a nurse signs in, sees an alarm appear and acknowledges it", async () => {
    await signIn(phone, "olga", "wrong password");
    await see(phone, "The name or the password is wrong");
    await signIn(phone, "Olga");
    await see(phone, "No alarms");
    site.command("emit", "call/12");
    await button(phone, "Acknowledge Bed 12 is calling").waitFor();
    await eventually(async () => assert.equal(await phone.title(), "(1) Now · Rose Court"));
    await button(phone, "Acknowledge Bed 12 is calling").press("Enter");
    await see(phone, "No alarms");
    assert.deepEqual(site.journal("command")[0]?.with, { ack: "call/12", by: "olga" });
    site.command("emit", "bed/3");
    await see(phone, "25%");
  });

  await context.test("a button asks first, and alarms go by priority", async () => {
    site.command("emit", "call/14");
    await button(phone, "Lockdown").click();
    await phone.keyboard.press("Enter");
    await button(phone, "Cancel").click();
    await button(phone, "Lockdown").click();
    await button(phone, "Yes, Lockdown").click();
    await count(phone.locator(".alarm"), 2);
    assert.deepEqual(await phone.locator(".alarm .priority").allInnerTexts(), [
      "Emergency",
      "High",
    ]);
    assert.equal(site.journal("event").filter((it) => it.signal === "console/lockdown").length, 1);
    await button(phone, "Shelve Bed 14 is calling").click();
    await button(phone, "1 hour").click();
    await button(phone, "Unshelve call/14").click();
    await button(phone, "Shelve Bed 14 is calling").waitFor();
  });

  await context.test("a viewer is offered nothing, and refused when asking anyway", async () => {
    await signIn(desk, "vic");
    await see(desk, "Bed 14 is calling");
    await count(desk.getByRole("button", { name: /Acknowledge|Shelve|Lockdown/ }), 0);
    const status = await desk.evaluate(async () => {
      const { csrf } = await (await fetch("api/session")).json();
      const headers = { "Content-Type": "application/json", "Belfry-Csrf": csrf };
      return (await fetch("api/ack", { method: "POST", headers, body: '{"alarm":"call"}' })).status;
    });
    assert.equal(status, 403);
    await follow(desk, "Rules");
    await see(desk, "1. front");
    await count(desk.getByRole("link", { name: /Edit|Add/ }), 0);
    await desk.evaluate(() => location.assign("#/rules?edit=front"));
    await see(desk, "Only an editor may change the rules");
    await button(desk, "Sign out").click();
  });

  await context.test("an edit in the form is previewed, takes effect and is undone", async () => {
    site.command("emit", "door/front");
    await signIn(desk, "edna");
    await desk.getByLabel("Text", { exact: true }).fill("Main entrance");
    await button(desk, "Check and save").click();
    await see(desk, "Would not happen");
    await see(desk, "text: Main entrance");
    assert.equal(site.read("rules.toml"), rules);
    await save(desk);
    assert.equal(site.read("rules.toml"), rules.replace("Front door", "Main entrance"));
    site.command("emit", "door/front");
    await see(desk, "Ran 2 times");
    await button(desk, "Undo").click();
    await button(desk, "Undo").waitFor({ state: "detached" });
    site.command("emit", "door/front");
    assert.deepEqual(site.logged(), ["Front door", "Main entrance", "Front door"]);
    assert.equal(site.read("rules.toml"), rules);
  });

  await context.test("rules are added, moved and turned off, and errors stop a save", async () => {
    await follow(desk, "Add a rule");
    await desk.getByLabel("Short name").fill("bell");
    await desk.getByLabel("Signal", { exact: true }).fill("bell");
    await desk.getByLabel("Text", { exact: true }).fill("Ding");
    await desk.getByLabel("Recency").selectOption("type single");
    await desk.getByLabel("Period").fill("a while");
    await button(desk, "Check and save").click();
    await desk.getByRole("dialog").getByRole("alert").waitFor();
    assert.ok(await button(desk, "Save").isDisabled());
    await button(desk, "Go back").click();
    await desk.getByLabel("Period").fill("10 min");
    await button(desk, "Check and save").click();
    await save(desk);
    site.command("emit", "bell");
    await see(desk, "Suppressed until");
    await button(desk, "Move up side").click();
    await save(desk);
    await see(desk, "1. side");
    await button(desk, "Turn off side").click();
    await save(desk);
    await see(desk, "Turned off");
    site.command("emit", "door/back", "value=open");
    assert.equal(site.logged().at(-1), "Ding");
  });

  await context.test("a failing test stops a save, until it is changed too", async () => {
    const test = (text: string) =>
      `[[test]]\nname = "front door"\nsteps = [{ signal = "door/front", expect = [{ action = "log", with = { text = "${text}" } }] }]\n`;
    site.write("tests/doors.toml", test("Front door"));
    await follow(desk, "Edit front");
    await button(desk, "Edit as text").click();
    const text = desk.getByLabel("Text", { exact: true });
    const numbers = (await desk.locator(".toml pre").innerText()).split("\n");
    const inFile = site.read("rules.toml").split("\n")[Number(numbers[0]) - 1];
    assert.equal(inFile, (await text.inputValue()).split("\n")[0]);
    await text.fill((await text.inputValue()).replace('"Front door"', '"Porch"'));
    await button(desk, "Check and save").click();
    await button(desk, "Change tests/doors.toml too").click();
    await desk.getByLabel("tests/doors.toml").fill(test("Porch"));
    await button(desk, "Check again").click();
    await see(desk, "1 test passed");
    await save(desk);
    assert.equal(site.read("tests/doors.toml"), test("Porch"));
  });

  await context.test("a concurrent edit is noticed, and loses neither's work unasked", async () => {
    await follow(desk, "Edit bell");
    await desk.getByLabel("Text", { exact: true }).fill("Mine");
    await button(desk, "Check and save").click();
    await see(desk, "No errors");
    const data = { id: "bell", on: "bell", do: [{ action: "log", text: "Theirs" }] };
    const other = await new Client(site.port).signIn("edna");
    await other.ask("save", { changes: [{ change: "set", id: "bell", data }] });
    await button(desk, "Save").click();
    await button(desk, "See how they are now").click();
    await see(desk, /Theirs/);
    assert.doesNotMatch(site.read("rules.toml"), /Mine/);
    await button(desk, "Check and save").click();
    await save(desk);
    assert.match(site.read("rules.toml"), /Mine/);
  });

  await context.test("a draft is not dropped unasked", async () => {
    const text = desk.getByLabel("Text", { exact: true });
    const answer = async (leave: () => Promise<unknown>, how: "accept" | "dismiss") => {
      await Promise.all([desk.waitForEvent("dialog").then((it) => it[how]()), leave()]);
      assert.match(complaints.pop() ?? "", /will be lost/);
    };
    await follow(desk, "Edit bell");
    await text.fill("Draft");
    for (const leave of [() => follow(desk, "Now"), () => desk.evaluate(() => history.back())]) {
      await answer(leave, "dismiss");
      await desk.waitForURL(/edit=bell/);
      assert.equal(await text.inputValue(), "Draft");
    }
    await answer(() => follow(desk, "Now"), "accept");
    await see(desk, "Bed 14 is calling");
  });

  await context.test("event text stays text, and the journal says why", async () => {
    site.command("emit", `call/${markup}`);
    site.command("emit", "say", `value=${markup}`);
    site.command("emit", "say", `value=${"wide".repeat(100)}`);
    site.command("emit", "call/object", `bed={"type":"img","props":{"src":"x"}}`);
    await see(phone, `Bed ${markup} is calling`);
    for (const [tab, text] of [
      ["Now", "widewide"],
      ["Rules", "1. side"],
      ["Journal", markup],
    ] as const) {
      await follow(phone, tab);
      await see(phone, text);
      await count(phone.locator("main :is(img, b)"), 0);
      assert.equal(await phone.evaluate(() => document.documentElement.scrollWidth), 360, tab);
    }
    await see(phone, /on average .* for 1 alarm/);
    await phone.getByLabel("Show", { exact: false }).first().selectOption("people");
    await see(phone, "olga acknowledged call/12");
    await see(phone, "edna undid");
    await phone.getByLabel("Show").first().selectOption("");
    await phone.getByLabel("Words").fill("door/front");
    await button(phone, "Search").click();
    await count(phone.locator("a.entry"), 3);
    await follow(phone, /door\/front/);
    await see(phone.getByRole("dialog"), "An earlier rule ended the search");
    await see(phone.getByRole("dialog"), "text: Front door");
    await button(phone, "Close").click();
  });

  await context.test("the export is safe in a spreadsheet, and in the site's time", async () => {
    const signals = ["=1+1", "+1", "-1", "@A1", " =1", 'a,"b', "a;=1", "é"];
    for (const signal of signals) site.command("emit", "--", signal, "batch=csv");
    await follow(desk, "Journal");
    await desk.getByLabel("Words").fill("batch csv");
    await button(desk, "Search").click();
    await count(desk.locator("a.entry"), signals.length);
    const [download] = await Promise.all([
      desk.waitForEvent("download"),
      button(desk, "Export CSV").click(),
    ]);
    const [head, ...rows] = readFileSync(await download.path(), "utf8")
      .trimEnd()
      .split("\r\n");
    assert.match(head ?? "", /^\uFEFF"Entry","Time","UTC"/);
    const cells = rows.map((row) => row.slice(1, -1).split('","'));
    assert.deepEqual(
      cells.map((it) => it[8]),
      ["'=1+1", "'+1", "'-1", "'@A1", "' =1", 'a,""b', "a;'=1", "é"],
    );
    const [, local, utc] = cells[0] ?? [];
    assert.equal(Date.parse(`${local}+09:00`), Date.parse(`${utc?.slice(0, 19)}Z`));
  });

  await context.test("a silent, slept-through or closed connection shows as lost", async () => {
    const lost = phone.getByRole("alert").getByText("Connection lost");
    await follow(phone, "Now");
    // The sockets stay open, as when a network goes silent. A running host would end the child.
    const child = site.status().devices.console?.pid ?? assert.fail("the console has no process");
    site.signal("SIGSTOP");
    process.kill(child, "SIGSTOP");
    try {
      await lost.waitFor();
      assert.match(await phone.title(), /^CONNECTION LOST/);
    } finally {
      process.kill(child, "SIGCONT");
      site.signal("SIGCONT");
    }
    await lost.waitFor({ state: "detached" });

    const atWaking = await phone.evaluate(async () => {
      const now = Date.now;
      Date.now = () => now() + 3_600_000;
      document.dispatchEvent(new Event("visibilitychange"));
      return new Promise((resolve) => {
        new MutationObserver(() => document.querySelector(".lost") && resolve(true)).observe(
          document.body,
          { childList: true, subtree: true },
        );
        setTimeout(() => resolve(false), 10_000);
      });
    });
    assert.ok(atWaking);
    await lost.waitFor({ state: "detached" });

    await site.stop();
    await lost.waitFor();
    await site.start();
    site.command("emit", "call/15");
    await see(phone, "Bed 15 is calling");
    await count(lost, 0);
  });

  await context.test(
    "an open page follows a change of role, and says when it is signed out",
    async () => {
      site.configure(staff.replace("operator", "viewer"));
      site.command("reload");
      await count(phone.getByRole("button", { name: /Acknowledge|Lockdown/ }), 0);
      site.configure(staff.replace("olga", "oscar"));
      site.command("reload");
      await see(phone, "You are signed out, so this screen shows no alarms");
    },
  );

  assert.deepEqual(complaints, []);
});
