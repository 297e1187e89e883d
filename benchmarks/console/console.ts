// How soon an alarm shows, how long a search takes, and what open browsers cost an alert.
//
//   console [showing] [crowd] [searching]    by default, all
import { execFileSync } from "node:child_process";
import { source } from "../../tests/plugins/console/support/site";
import { beBrowsers, crowd } from "./crowd";
import { searching } from "./searching";
import { showing } from "./showing";

async function main(words: string[]) {
  if (words[0] === "browsers") return beBrowsers(Number(words[1]));
  execFileSync(source("tools/setup-npm"), { stdio: "inherit" });
  for (const [name, measure] of Object.entries({ showing, crowd, searching })) {
    if (words.length === 0 || words.includes(name)) await measure();
  }
}

void main(process.argv.slice(2));
