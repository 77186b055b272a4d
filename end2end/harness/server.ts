import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseEnv } from "node:util";

export const BINARY: string = process.env.CARTEIRO_BINARY ?? "target/debug/carteiro";

/** A real `carteiro local`, with its own MongoDB and Redis, on a free loopback port. */
export class Server {
  readonly dir: string = mkdtempSync(join(tmpdir(), "carteiro-"));
  url = "";
  /** What it printed on start-up. */
  welcome = "";
  readonly #child: ChildProcess;

  private constructor() {
    this.#child = spawn(BINARY, ["local", "--data-dir", this.dir], {
      env: { PATH: process.env.PATH, CARTEIRO_LISTEN: "127.0.0.1:0", CARTEIRO_LOG: "carteiro=warn" },
      stdio: ["ignore", "pipe", "inherit"],
    });
  }

  static async start(): Promise<Server> {
    const server = new Server();
    await new Promise<void>((resolve, reject) => {
      server.#child.on("error", reject).on("exit", () => reject(new Error("carteiro local ended while starting")));
      server.#child.stdout?.on("data", (chunk: Buffer) => {
        server.welcome += chunk.toString();
        if (server.welcome.includes("Press Ctrl-C")) resolve();
      });
    });
    server.url = /running at (http:[^,]+)/.exec(server.welcome)?.[1] ?? "";
    return server;
  }

  file(name: string): string {
    return readFileSync(join(this.dir, name), "utf8");
  }

  get operatorKey(): string {
    return parseEnv(this.file("env")).CARTEIRO_OPERATOR_KEY ?? "";
  }

  async stop(): Promise<void> {
    this.#child.kill();
    await once(this.#child, "exit");
    rmSync(this.dir, { recursive: true });
  }
}
