// Searches of a million entries, as the Journal page makes them.
import { Client } from "../../tests/plugins/console/support/client";
import { Site } from "../../tests/plugins/console/support/site";
import { tell } from "./control";
import { reportTimes } from "./figures";

// Each event makes two entries.
const events = 500_000;
const atATime = 1000;
const rules = `site.journal_mb = 256

[[rule]]
id = "door"
on = "doors/{door}"
do = [{ action = "log", text = "Door {door} was opened with badge {badge}" }]
`;

const searches = {
  "the newest page": {},
  "a common word": { text: "east-17" },
  "a word in the oldest entries": { text: "7000001" },
  "a word in none": { text: "boiler" },
  "a person in none": { by: "ann" },
};

async function fill(site: Site) {
  const opening = (count: number) => ({
    say: "emit",
    signal: `doors/east-${count % 200}`,
    fields: { badge: 7_000_000 + count },
  });
  for (let done = 0; done < events; done += atATime) {
    await tell(
      site,
      Array.from({ length: atATime }, (_, i) => opening(done + i)),
    );
  }
}

export async function searching() {
  const site = await Site.make(rules);
  try {
    await fill(await site.start());
    const client = await new Client(site.port).signIn("vic");
    const since = new Date(Date.now() - 86_400_000).toISOString();
    if ((await client.ask<unknown[]>("log", { text: "7000000" })).length !== 2) {
      throw new Error("the journal has dropped its oldest entries");
    }
    const measure = async (what: string, command: string, request: object) => {
      const times: number[] = [];
      while (times.length < 7) {
        const start = performance.now();
        await client.ask(command, { since, ...request });
        times.push(performance.now() - start);
      }
      reportTimes(`of a million: ${what}`, times, 200);
    };
    for (const [what, request] of Object.entries(searches)) await measure(what, "log", request);
    await measure("the plots of all", "activity", {});
  } finally {
    await site.remove();
  }
}
