import { test as base, expect } from "@playwright/test";

import { type Received, Receiver } from "./receiver.ts";
import { Server } from "./server.ts";
import { Workspace } from "./workspace.ts";

export { expect, Workspace };

export const test = base.extend<{ workspace: Workspace; receiver: Receiver }, { server: Server }>({
  server: [
    async ({}, use) => {
      const server = await Server.start();
      await use(server);
      await server.stop();
    },
    { scope: "worker" },
  ],
  workspace: async ({ server }, use) => use(await Workspace.create(server)),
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
