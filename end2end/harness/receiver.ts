import { once } from "node:events";
import { createServer, type Server as HttpsServer } from "node:https";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

import type { Server } from "./server.ts";

export interface Received {
  headers: Record<string, string>;
  body: string;
}

/** An HTTPS server on loopback, with a certificate that `server` trusts. */
export class Receiver {
  readonly received: Received[] = [];
  /** What it answers, which may depend on the path. */
  status: (path: string) => number | Promise<number> = () => 204;
  /** What it says with any status but 204. */
  body: string = "";
  readonly #https: HttpsServer;

  private constructor(server: Server) {
    const identity = { cert: server.file("localhost.pem"), key: server.file("localhost-key.pem") };
    this.#https = createServer(identity, async (request, response) => {
      this.received.push({ headers: request.headers as Record<string, string>, body: await text(request) });
      response.writeHead(await this.status(request.url ?? ""), { "Content-Type": "text/html" }).end(this.body);
    });
  }

  static async start(server: Server): Promise<Receiver> {
    const receiver = new Receiver(server);
    await once(receiver.#https.listen(0, "127.0.0.1"), "listening");
    return receiver;
  }

  url(path = "/hook"): string {
    return `https://127.0.0.1:${(this.#https.address() as AddressInfo).port}${path}`;
  }

  stop(): void {
    this.#https.close().closeAllConnections();
  }
}
