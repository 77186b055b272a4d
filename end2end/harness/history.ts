// What takes days to happen. The running server's clock cannot be moved, so its stored times are moved instead.

import { parseEnv } from "node:util";

import { Binary, type Db, MongoClient } from "mongodb";

import type { Server } from "./server.ts";
import type { Endpoint } from "./workspace.ts";

const HOUR = 3_600_000;

async function inDatabase<Answer>(server: Server, work: (database: Db) => Promise<Answer>): Promise<Answer> {
  const client = await MongoClient.connect(parseEnv(server.file("env")).MONGODB_URI ?? "");
  return work(client.db()).finally(() => client.close());
}

function idBytes(endpoint: Endpoint): Buffer {
  return Buffer.from(endpoint.id.slice("ep_".length), "hex");
}

/** Makes an endpoint that has never been tried one that has answered 503 for `hours`. */
export async function failingFor(server: Server, endpoint: Endpoint, hours: number): Promise<void> {
  const since = new Date(Date.now() - hours * HOUR);
  const failing = { latest: { since, errorCode: "http_status", httpStatus: 503 }, openSince: since, inARow: 1, exhausted: [] };
  await inDatabase(server, (database) =>
    database.collection<{ _id: Binary }>("endpoints").updateOne({ _id: new Binary(idBytes(endpoint)) }, { $set: { failing } }),
  );
}

/** Gives an endpoint counts of successes and failures for the hours before this one, oldest first. */
export async function pastHours(server: Server, endpoint: Endpoint, counts: [number, number][]): Promise<void> {
  const tallies = counts.map(([succeeded, failed], at) => {
    const hour = Buffer.alloc(16);
    hour.writeUIntBE((Math.floor(Date.now() / HOUR) - counts.length + at) * HOUR, 0, 6);
    return { _id: new Binary(Buffer.concat([idBytes(endpoint), hour])), succeeded, failed };
  });
  await inDatabase(server, (database) => database.collection<{ _id: Binary }>("tallies").insertMany(tallies));
}

/** Makes the event about `subject`, and its finished deliveries, happen at `time`. Ids begin with their time. */
export async function backdate(server: Server, workspaceId: string, subject: string, time: Date): Promise<void> {
  const moved = (id: Binary, offset: number): Binary => {
    const bytes = Buffer.from(id.buffer);
    bytes.writeUIntBE(time.getTime(), offset, 6);
    return new Binary(bytes);
  };
  await inDatabase(server, async (database) => {
    const events = database.collection<{ _id: Binary }>("events");
    const deliveries = database.collection<{ _id: Binary; eventId: Binary; expiresAt: Date }>("deliveries");
    const event = await events.findOneAndDelete({ workspaceId, subject });
    if (event === null) throw new Error(`no event is about ${subject}`);
    const { _id: eventId } = event;
    await events.insertOne({ ...event, _id: moved(eventId, 0) });
    for (const { _id: key, ...delivery } of await deliveries.find({ eventId }).toArray()) {
      const expiresAt = new Date(delivery.expiresAt.getTime() - Date.now() + time.getTime());
      await deliveries.deleteOne({ _id: key });
      await deliveries.insertOne({ ...delivery, _id: moved(key, 16), eventId: moved(eventId, 0), expiresAt });
    }
  });
}

export async function expireSessions(server: Server, workspaceId: string): Promise<void> {
  await inDatabase(server, (database) =>
    database.collection("sessions").updateMany({ workspaceId }, { $set: { validUntil: new Date() } }),
  );
}
