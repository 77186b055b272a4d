import { randomUUID } from "node:crypto";

import type { Server } from "./server.ts";

export interface Endpoint {
  id: string;
  name: string;
  secret: string;
}

export interface Delivery {
  id: string;
  eventId: string;
  status: string;
  attempts: number;
}

/** One workspace, over REST and with the operator's key. */
export class Workspace {
  readonly id: string;
  readonly server: Server;

  private constructor(server: Server, id: string) {
    this.server = server;
    this.id = id;
  }

  static async create(server: Server, fields: object = {}, id: string = randomUUID()): Promise<Workspace> {
    const workspace = new Workspace(server, id);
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

  /** Registers an event type, which all the profile's workspaces then have. */
  async register(profile: string, name: string, fields: object = {}): Promise<void> {
    await this.call("PUT", `/v1/admin/profiles/${profile}/event-types/${name}`, fields);
  }

  async change(endpoint: Endpoint, fields: object): Promise<void> {
    await this.call("PATCH", `/v1/webhooks/${endpoint.id}`, fields);
  }

  endpoint(fields: object): Promise<Endpoint> {
    return this.call("POST", "/v1/webhooks", { name: "Orders", events: ["link.created"], ...fields });
  }

  async endpoints(): Promise<Endpoint[]> {
    return (await this.call<{ data: Endpoint[] }>("GET", "/v1/webhooks?limit=200")).data;
  }

  async log(endpoint: Endpoint, query = ""): Promise<Delivery[]> {
    return (await this.call<{ data: Delivery[] }>("GET", `/v1/webhooks/${endpoint.id}/deliveries?limit=200&${query}`)).data;
  }

  /** Makes or changes a membership, which is an admin's unless `fields` say otherwise. */
  async portalLink(fields: object = {}): Promise<string> {
    const person = "guest" in fields ? fields : { email: "admin@example.com", role: "admin", ...fields };
    return (await this.call<{ url: string }>("POST", `/v1/admin/workspaces/${this.id}/portal-links`, person)).url;
  }

  /** Returns the invitation's link. */
  async invite(email: string, fields: object = {}): Promise<string> {
    return (await this.call<{ url: string }>("POST", "/v1/organization/invitations", { email, role: "member", ...fields })).url;
  }

  /** Makes and identifies a contact, and returns its id. */
  async contact(environment: string): Promise<string> {
    const { id } = await this.call<{ id: string }>("POST", "/v1/contacts", { environment });
    await this.call("POST", `/v1/contacts/${id}/identify`, { email: `${id}@example.com` });
    return id;
  }

  async publishMany(count: number): Promise<string[]> {
    const events = Array.from({ length: count }, () => ({ workspaceId: this.id, type: "link.created", data: {} }));
    return (await this.call<{ ids: string[] }>("POST", "/v1/events/batch", { events })).ids;
  }

  /** `data` is JSON text. Returns the event's id. */
  async publish(type = "link.created", data = "{}"): Promise<string> {
    const event = `{"workspaceId":"${this.id}","type":"${type}","data":${data}}`;
    return (await this.call<{ id: string }>("POST", "/v1/events", event)).id;
  }
}
