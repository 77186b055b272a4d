import { AxeBuilder } from "@axe-core/playwright";
import type { Page } from "@playwright/test";

import { Console, tourConsole } from "./harness/console.ts";
import { expect, test } from "./harness/index.ts";
import { furnish, tour } from "./harness/tour.ts";

async function inspect(page: Page, width: number, name: string): Promise<void> {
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
}

for (const width of [1280, 375]) {
  const locale = width === 375 ? "pt" : "en";

  test(`every page of Settings passes axe in light and dark, and fits ${width} pixels`, async ({ portal, page, workspace, receiver, refusals }) => {
    test.slow();
    refusals.push(401, 403, 404, 410, 422, "ERR_FAILED");
    await page.setViewportSize({ width, height: 800 });
    const furnished = await furnish(workspace, receiver);
    await portal.signIn({ locale });
    await tour(portal, furnished, (name) => inspect(page, width, name));
  });

  test(`every page of the console passes axe in light and dark, and fits ${width} pixels`, async ({ portal: { page }, workspace, receiver, refusals }) => {
    test.slow();
    refusals.push(401, 404, 422);
    await page.setViewportSize({ width, height: 800 });
    const [furnished, console] = [await furnish(workspace, receiver), new Console(page, workspace)];
    await console.signIn({ locale });
    await tourConsole(console, furnished, (name) => inspect(page, width, name));
  });
}
