import { defineConfig } from "@playwright/test";

import { launchOptions } from "./end2end/harness/chromium.ts";

export default defineConfig({
  testDir: "end2end",
  forbidOnly: true,
  // Each worker runs a `carteiro local` of its own, with a MongoDB and a Redis.
  workers: 1,
  timeout: 180_000,
  expect: { timeout: 30_000 },
  reporter: "list",
  use: { launchOptions, actionTimeout: 30_000, locale: "en-US", timezoneId: "America/Sao_Paulo" },
});
