import { type TestContext, test } from "node:test";
import { Site } from "./site";

// A test with a site of its own, which has not been started.
export function siteTest(
  name: string,
  rules: string,
  body: (site: Site, context: TestContext) => Promise<void>,
) {
  void test(name, async (context) => {
    const site = await Site.make(rules);
    try {
      await body(site, context);
    } finally {
      await site.remove();
    }
  });
}
