// A customer's endpoint. It verifies each delivery, and stores each event once, however often that arrives.

import { randomUUID } from "node:crypto";
import { link, mkdir, readFile, rm, writeFile } from "node:fs/promises";
import type { IncomingMessage } from "node:http";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";

import { Webhook, WebhookVerificationError } from "standardwebhooks";

interface Event {
  id: string;
  type: string;
}

const [secret, dataDir = ".carteiro"] = process.argv.slice(2);
if (!secret) throw new Error("usage: node receiver.ts SECRET [DATA_DIR]");
const verifier: Webhook = new Webhook(secret);
const inbox: string = join(dataDir, "inbox");

/** False when it was there already. In a database, a unique key on the id does the same. */
async function storeOnce(id: string, body: Buffer): Promise<boolean> {
  const draft = join(inbox, `${randomUUID()}.draft`);
  await writeFile(draft, body, { flush: true });
  try {
    await link(draft, join(inbox, `${encodeURIComponent(id)}.json`));
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST") return false;
    throw error;
  } finally {
    await rm(draft);
  }
}

async function receive(request: IncomingMessage): Promise<void> {
  // The raw bytes: JSON that was parsed and written again would not match its signature.
  const body = await buffer(request);
  const event = verifier.verify(body, request.headers as Record<string, string>) as Event;
  console.log(`${(await storeOnce(event.id, body)) ? "stored" : "skipped"} ${event.id} ${event.type}`);
}

await mkdir(inbox, { recursive: true });
const identity = { cert: await readFile(join(dataDir, "localhost.pem")), key: await readFile(join(dataDir, "localhost-key.pem")) };
const server = createServer(identity, (request, response) => {
  // A 2xx only once the event is stored, since anything else has it sent again.
  receive(request).then(
    () => response.writeHead(204).end(),
    (error: unknown) => {
      console.log(`refused: ${String(error)}`);
      response.writeHead(error instanceof WebhookVerificationError ? 401 : 500).end();
    },
  );
});
server.listen(Number(process.env.PORT ?? 4443), "127.0.0.1", () => {
  console.log(`Receiving at https://127.0.0.1:${(server.address() as AddressInfo).port}/`);
});
