import type { EventEmitter } from "node:events";

import { test as base, expect, type Page } from "@playwright/test";

import { PROFILES } from "./catalog.ts";
import { Portal } from "./portal.ts";
import { type Received, Receiver } from "./receiver.ts";
import { Server } from "./server.ts";
import { Workspace } from "./workspace.ts";

export { expect, Workspace };

interface Fixtures {
  profile: string;
  workspace: Workspace;
  receiver: Receiver;
  /** The statuses of the refusals that a test provokes. The browser logs an error for each. */
  refusals: (number | string)[];
  /** Fails the test on any other error or warning, which takes in failed hydration and the CSP. */
  portal: Portal;
}

/** Gathers the page's errors and warnings, other than for `refusals`, and any question that no test waits for. */
export function watch(page: Page, refusals: Fixtures["refusals"] = [], hasScript = true): string[] {
  const complaints: string[] = [];
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("console", (line) => {
    const refusal = /^Failed to load resource: .*(?:status of |net::)(\w+)/.exec(line.text())?.[1];
    const isExpected = refusals.some((expected) => String(expected) === refusal);
    const isIdlePreload = !hasScript && line.text().includes("was preloaded using link preload but not used");
    if (["error", "warning"].includes(line.type()) && !isExpected && !isIdlePreload) complaints.push(line.text());
  });
  page.on("dialog", (dialog) => {
    if ((page as unknown as EventEmitter).listenerCount("dialog") > 1) return;
    complaints.push(`asked: ${dialog.type()} ${dialog.message()}`);
    void dialog.accept();
  });
  return complaints;
}

export const test = base.extend<Fixtures, { server: Server }>({
  profile: ["shortn", { option: true }],
  server: [
    async ({}, use) => {
      const server = await Server.start({}, PROFILES);
      await use(server);
      await server.stop();
    },
    { scope: "worker" },
  ],
  workspace: async ({ server, profile }, use) => use(await Workspace.create(server, { profile })),
  refusals: async ({}, use) => use([]),
  portal: async ({ page, workspace, javaScriptEnabled, refusals }, use) => {
    const complaints = watch(page, refusals, javaScriptEnabled);
    await use(new Portal(page, workspace, javaScriptEnabled));
    expect(complaints).toEqual([]);
  },
  receiver: async ({ server }, use) => {
    const receiver = await Receiver.start(server);
    await use(receiver);
    receiver.stop();
  },
});

/** Waits for the receiver's request number `count`, and returns it. */
export async function arrival(receiver: Receiver, count = 1): Promise<Received> {
  await expect.poll(() => receiver.received.length).toBeGreaterThanOrEqual(count);
  return receiver.received[count - 1] as Received;
}
