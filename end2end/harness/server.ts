import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { get, type IncomingMessage } from "node:http";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { parseEnv } from "node:util";

import { type Db, MongoClient } from "mongodb";

export const BINARY: string = process.env.CARTEIRO_BINARY ?? "target/debug/carteiro";

export async function freeAddress(): Promise<string> {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), "close");
  return `127.0.0.1:${port}`;
}

/** A real `carteiro local`, with its own MongoDB, Redis and mail server, on a free loopback port. */
export class Server {
  private readonly dir: string = mkdtempSync(join(tmpdir(), "carteiro-"));
  url = "";
  /** What it printed on start-up. */
  welcome = "";
  readonly #child: ChildProcess;

  readonly #mailpit: ChildProcess;

  private constructor(smtp: string, variables: Record<string, string>, profiles?: string) {
    const file = join(this.dir, "profiles.toml");
    if (profiles !== undefined) writeFileSync(file, profiles);
    const quietly = ["--disable-version-check", "--smtp-disable-rdns", "--database", join(this.dir, "mail.db")];
    this.#mailpit = spawn("mailpit", ["--smtp", smtp, "--listen", `unix:${join(this.dir, "mail.sock")}:600`, ...quietly], { stdio: "ignore" });
    const mail = { CARTEIRO_SMTP_URL: `smtp://${smtp}`, CARTEIRO_MAIL_FROM: "carteiro@example.com" };
    this.#child = spawn(BINARY, ["local", "--data-dir", this.dataDir], {
      env: { PATH: process.env.PATH, CARTEIRO_LISTEN: "127.0.0.1:0", CARTEIRO_LOG: "carteiro=warn", ...mail, CARTEIRO_CONFIG: profiles && file, ...variables },
      stdio: ["ignore", "pipe", "inherit"],
    });
  }

  /** `profiles` is the text of its file of profiles. */
  static async start(variables: Record<string, string> = {}, profiles?: string): Promise<Server> {
    const server = new Server(await freeAddress(), variables, profiles);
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

  get dataDir(): string {
    return join(this.dir, "data");
  }

  file(name: string): string {
    return readFileSync(join(this.dataDir, name), "utf8");
  }

  get operatorKey(): string {
    return parseEnv(this.file("env")).CARTEIRO_OPERATOR_KEY ?? "";
  }

  async inDatabase<Answer>(work: (database: Db) => Promise<Answer>): Promise<Answer> {
    const client = await MongoClient.connect(parseEnv(this.file("env")).MONGODB_URI ?? "");
    return work(client.db()).finally(() => client.close());
  }

  /** The text of the newest mail to `address`, if there is one. */
  async mailTo(address: string): Promise<string | undefined> {
    const read = async <Answer>(path: string): Promise<Answer> => {
      const [response] = (await once(get({ socketPath: join(this.dir, "mail.sock"), path }), "response")) as [IncomingMessage];
      return json(response) as Promise<Answer>;
    };
    const { messages } = await read<{ messages: { ID: string }[] }>(`/api/v1/search?query=${encodeURIComponent(`to:${address}`)}`);
    return messages[0] && (await read<{ Text: string }>(`/api/v1/message/${messages[0].ID}`)).Text;
  }

  async stop(): Promise<void> {
    for (const child of [this.#child, this.#mailpit]) {
      if (child.kill()) await once(child, "exit");
    }
    rmSync(this.dir, { recursive: true });
  }
}
