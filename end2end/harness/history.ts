// What takes days to happen. The running server's clock cannot be moved, so its stored times are moved instead.

import { Binary } from "mongodb";

import type { Server } from "./server.ts";
import type { Endpoint } from "./workspace.ts";

const HOUR = 3_600_000;

function idBytes(endpoint: Endpoint): Buffer {
  return Buffer.from(endpoint.id.slice("ep_".length), "hex");
}

/** Makes an endpoint that has never been tried one that has answered 503 for `hours`. */
export async function failingFor(server: Server, endpoint: Endpoint, hours: number): Promise<void> {
  const since = new Date(Date.now() - hours * HOUR);
  const failing = { latest: { since, errorCode: "http_status", httpStatus: 503 }, openSince: since, inARow: 1, exhausted: [] };
  await server.inDatabase((database) =>
    database.collection<{ _id: Binary }>("endpoints").updateOne({ _id: new Binary(idBytes(endpoint)) }, { $set: { failing } }),
  );
}

/** Adds successes and failures to the hours before this one, oldest first, for an endpoint and for the console's total. */
export async function pastHours(server: Server, endpoint: Endpoint, counts: [number, number][]): Promise<void> {
  const additions = counts.flatMap(([succeeded, failed], at) => {
    const hour = Buffer.alloc(16);
    hour.writeUIntBE((Math.floor(Date.now() / HOUR) - counts.length + at) * HOUR, 0, 6);
    return [idBytes(endpoint), Buffer.alloc(16)].map((whose) => ({
      updateOne: { filter: { _id: new Binary(Buffer.concat([whose, hour])) }, update: { $inc: { succeeded, failed } }, upsert: true },
    }));
  });
  await server.inDatabase((database) => database.collection<{ _id: Binary; succeeded: number; failed: number }>("tallies").bulkWrite(additions));
}

/** Makes the event about `subject`, and its finished deliveries, happen at `time`. Ids begin with their time. */
export async function backdate(server: Server, workspaceId: string, subject: string, time: Date): Promise<void> {
  const moved = (id: Binary, offset: number): Binary => {
    const bytes = Buffer.from(id.buffer);
    bytes.writeUIntBE(time.getTime(), offset, 6);
    return new Binary(bytes);
  };
  await server.inDatabase(async (database) => {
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
  await server.inDatabase((database) =>
    database.collection("sessions").updateMany({ workspaceId }, { $set: { validUntil: new Date() } }),
  );
}
