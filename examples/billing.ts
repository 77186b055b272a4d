// An application that has adopted Carteiro. It has one customer, who is always signed in.

import { randomUUID } from "node:crypto";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

import { MongoClient, Timestamp } from "mongodb";

import { answerTo, carteiro, setting } from "./carteiro.ts";

const CUSTOMER = { id: "customer-1", name: "First customer", email: "dev@example.com" };
const PAGE = `<!doctype html><html lang="en"><title>Billing</title><h1>Billing</h1>
<form method="post" action="/invoices"><label>Cents <input name="cents" value="4200"></label> <button>Pay</button></form>
<form method="post" action="/webhooks"><button>Webhook settings</button></form>`;

const params = { path: { workspace: CUSTOMER.id } };
const mongoUri: string = setting("MONGODB_URI");
const mongo: MongoClient = await MongoClient.connect(mongoUri);
const invoices = mongo.db("billing").collection<{ _id: string; customer: string; cents: number }>("invoices");
// When the URI names no database, Carteiro uses `carteiro`, but this driver would use `test`.
const carteiroDatabase: string = /^[^/]+\/\/[^/]+\/[^?]/.test(mongoUri) ? mongo.db().databaseName : "carteiro";
const outbox = mongo.db(carteiroDatabase).collection("outbox");

class Declined extends Error {}

/** The invoice and its event commit together, or neither does. */
async function payInvoice(cents: number): Promise<string> {
  const id = `in_${randomUUID()}`;
  await mongo.withSession((session) =>
    session.withTransaction(
      async () => {
        await invoices.insertOne({ _id: id, customer: CUSTOMER.id, cents }, { session });
        const event = {
          workspaceId: CUSTOMER.id,
          type: "invoice.paid",
          data: JSON.stringify({ id, cents }),
          aggregate: { type: "invoice", id },
          // MongoDB fills it in.
          stamp: new Timestamp({ t: 0, i: 0 }),
        };
        await outbox.insertOne(event, { session });
        // Checked last on purpose, to show that an abort takes the event back too.
        if (!Number.isInteger(cents) || cents <= 0) throw new Declined("The amount must be a whole number above zero.");
      },
      { writeConcern: { w: "majority" } },
    ),
  );
  return id;
}

async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
  const route = `${request.method} ${request.url}`;
  if (route === "POST /invoices") {
    const id = await payInvoice(Number(new URLSearchParams(await text(request)).get("cents")));
    response.writeHead(201, { "Content-Type": "text/plain" }).end(`Paid ${id}`);
  } else if (route === "POST /webhooks") {
    // A real application takes the person and their role from its own session.
    const body = { email: CUSTOMER.email, role: "owner", returnUrl: `http://${request.headers.host}/` } as const;
    const { url } = await answerTo(carteiro.POST("/v1/admin/workspaces/{workspace}/portal-links", { params, body }));
    response.writeHead(303, { Location: url }).end();
  } else {
    response.writeHead(200, { "Content-Type": "text/html" }).end(PAGE);
  }
}

// It is safe to repeat, so an application can do it whenever a customer signs up or is renamed.
await answerTo(carteiro.PUT("/v1/admin/workspaces/{workspace}", { params, body: { name: CUSTOMER.name, profile: "acme", ownerEmail: CUSTOMER.email } }));

const server = createServer((request, response) => {
  answer(request, response).catch((error: unknown) => {
    response.writeHead(error instanceof Declined ? 422 : 500, { "Content-Type": "text/plain" }).end(String(error));
  });
});
server.listen(Number(process.env.PORT ?? 4000), "127.0.0.1", () => {
  console.log(`Billing is at http://127.0.0.1:${(server.address() as AddressInfo).port}/`);
});
