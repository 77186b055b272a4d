// Takes the manual's screenshots. Given a folder, it fills that with every page in each language, scheme and width.
// The deliveries are real; the chart's earlier hours are sample counts.

import { chromium } from "@playwright/test";

import { PROFILES } from "./harness/catalog.ts";
import { launchOptions } from "./harness/chromium.ts";
import { Console, tourConsole } from "./harness/console.ts";
import { LANGUAGES, Portal } from "./harness/portal.ts";
import { Receiver } from "./harness/receiver.ts";
import { Server } from "./harness/server.ts";
import { furnish, type Look, tour } from "./harness/tour.ts";
import { Workspace } from "./harness/workspace.ts";

const folder: string | undefined = process.argv[2];
const server = await Server.start({}, PROFILES);
const receiver = await Receiver.start(server);
const browser = await chromium.launch(launchOptions);
try {
  const workspace = await Workspace.create(server, {}, "acme-inc");
  const furnished = await furnish(workspace, receiver);
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, deviceScaleFactor: folder ? 1 : 1.5 });
  const [portal, console] = [new Portal(page, workspace), new Console(page, workspace)];
  if (folder === undefined) {
    await portal.signIn();
    await portal.open(furnished.failing, `?delivery=${furnished.delivery.id}`);
    await page.evaluate(() => (document.activeElement as HTMLElement).blur());
    await page.screenshot({ path: "docs/settings.png", fullPage: true, clip: { x: 0, y: 0, width: 1280, height: 1200 } });
    await console.signIn();
    await page.screenshot({ path: "docs/console.png", fullPage: true, clip: { x: 0, y: 0, width: 1280, height: 936 } });
  }
  for (const locale of folder ? LANGUAGES : []) {
    const look: Look = async (name) => {
      for (const [colorScheme, width] of [["light", 1280], ["dark", 1280], ["light", 375], ["dark", 375]] as const) {
        await page.emulateMedia({ colorScheme });
        await page.setViewportSize({ width, height: 600 });
        await page.screenshot({ path: `${folder}/${name}-${locale}-${colorScheme}-${width}.png`, fullPage: true });
      }
    };
    await console.signIn({ locale });
    await tourConsole(console, furnished, look);
    await portal.signIn({ locale });
    await tour(portal, furnished, look);
  }
} finally {
  await browser.close();
  receiver.stop();
  await server.stop();
}
