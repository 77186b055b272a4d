import { defineConfig } from "@playwright/test";

export default defineConfig({
  testDir: "end2end",
  forbidOnly: true,
  // Each worker runs a `carteiro local` of its own, with a MongoDB and a Redis.
  workers: 1,
  timeout: 120_000,
  expect: { timeout: 30_000 },
  reporter: "list",
});
