import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

import type { LaunchOptions } from "@playwright/test";

const onPath: string | undefined = (process.env.PATH ?? "")
  .split(delimiter)
  .map((folder) => join(folder, "chromium"))
  .find(existsSync);

/** `CHROMIUM`, or else the one on PATH, or else the one that Playwright downloaded. */
export const launchOptions: LaunchOptions = { executablePath: process.env.CHROMIUM ?? onPath };
