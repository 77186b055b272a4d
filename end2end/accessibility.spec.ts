import { AxeBuilder } from "@axe-core/playwright";

import { expect, test } from "./harness/index.ts";
import { furnish, tour } from "./harness/tour.ts";

for (const width of [1280, 375]) {
  test(`every page passes axe in light and dark, and fits ${width} pixels`, async ({ portal, page, workspace, receiver, refusals }) => {
    test.slow();
    refusals.push(401, 403, 404, 410, 422, "ERR_FAILED");
    await page.setViewportSize({ width, height: 800 });
    const furnished = await furnish(workspace, receiver);
    await portal.signIn({ locale: width === 375 ? "pt" : "en" });
    await tour(portal, furnished, async (name) => {
      expect.soft(await page.evaluate(() => document.documentElement.scrollWidth), name).toBe(width);
      const clipped = await page.locator(".card.flush").evaluateAll((cards) => cards.filter((card) => card.scrollWidth > card.clientWidth).length);
      expect.soft(clipped, name).toBe(0);
      if (width === 375) {
        const controls = page.locator(":is(a, button, select, summary, .choice, input:not(.choice *)):not(.skip):visible");
        const small = await controls.evaluateAll((all) => all.filter((one) => Math.min(one.getBoundingClientRect().height, one.getBoundingClientRect().width) < 44).map((one) => one.outerHTML));
        expect.soft(small, `${name} has targets that a finger would miss`).toEqual([]);
      }
      for (const colorScheme of ["light", "dark"] as const) {
        await page.emulateMedia({ colorScheme });
        // Its preloading would fetch the stylesheet in a way that the page's policy forbids.
        const { violations } = await new AxeBuilder({ page }).options({ preload: false }).analyze();
        const found = violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}`));
        expect.soft(found, `${name}, ${colorScheme}`).toEqual([]);
      }
    });
  });
}
