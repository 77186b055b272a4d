import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";

import { expect } from "@playwright/test";

/** A child process whose output a test can wait for. */
export class Program {
  output = "";
  readonly #child: ChildProcess;

  constructor(command: string, args: string[], variables: Record<string, string> = {}) {
    this.#child = spawn(command, args, { env: { PATH: process.env.PATH, PORT: "0", ...variables }, stdio: ["ignore", "pipe", "inherit"] });
    this.#child.stdout?.on("data", (chunk: Buffer) => (this.output += chunk.toString()));
  }

  /** Waits for `pattern`, and returns the text that it matches. */
  async says(pattern: RegExp): Promise<string> {
    await expect.poll(() => this.output).toMatch(pattern);
    return pattern.exec(this.output)?.[0] ?? "";
  }

  async stop(): Promise<void> {
    if (this.#child.kill()) await once(this.#child, "exit");
  }
}
