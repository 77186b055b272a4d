import { randomUUID } from "node:crypto";

import type { Server } from "./server.ts";

export interface Endpoint {
  id: string;
  name: string;
  secret: string;
}

/** One workspace, over REST and with the operator's key. */
export class Workspace {
  readonly id: string = randomUUID();
  readonly server: Server;

  private constructor(server: Server) {
    this.server = server;
  }

  static async create(server: Server, fields: object = {}): Promise<Workspace> {
    const workspace = new Workspace(server);
    await workspace.put(fields);
    return workspace;
  }

  /** A `body` that is a string is sent as it is. */
  async call<Answer>(method: string, path: string, body?: object | string): Promise<Answer> {
    const response = await fetch(this.server.url + path, {
      method,
      headers: { Authorization: `Bearer ${this.server.operatorKey}`, "Carteiro-Workspace": this.id },
      body: typeof body === "string" ? body : JSON.stringify(body),
    });
    const answer = await response.text();
    if (!response.ok) throw new Error(`${method} ${path} answered ${response.status}: ${answer}`);
    return JSON.parse(answer || "null") as Answer;
  }

  async put(fields: object): Promise<void> {
    await this.call("PUT", `/v1/admin/workspaces/${this.id}`, { name: "Acme", ownerEmail: "owner@example.com", ...fields });
  }

  endpoint(fields: object): Promise<Endpoint> {
    return this.call("POST", "/v1/webhooks", { name: "Orders", events: ["link.created"], ...fields });
  }

  /** `data` is JSON text. Returns the event's id. */
  async publish(type = "link.created", data = "{}"): Promise<string> {
    const event = `{"workspaceId":"${this.id}","type":"${type}","data":${data}}`;
    return (await this.call<{ id: string }>("POST", "/v1/events", event)).id;
  }
}
