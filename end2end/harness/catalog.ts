// The profiles of the tests' server. One of them, `large`, has a catalog of 300 types.

import { readFileSync } from "node:fs";

import type { Server } from "./server.ts";
import { Workspace } from "./workspace.ts";

export const PROFILES: string = `${readFileSync("examples/carteiro.toml", "utf8")}
[profiles.large]
extends = "standard"
max_timeout = "60s"
portal = { name = "Acme", public_catalog = true }`;

const THINGS = `account address card charge contract coupon credit_note customer discount dispute invoice mandate meter order payment
  payout plan price product quote receipt refund report review seat shipment subscription tax_rate transfer usage`.split(/\s+/);
const CHANGES = "approved archived cancelled created deleted expired failed paid restored updated".split(" ");

const INVOICE_PAID = {
  description: { en: "The money has arrived.", pt: "O dinheiro chegou." },
  example: { id: "in_1", status: "paid", lines: [{ amount: 4200 }] },
  schema: {
    type: "object",
    required: ["id", "lines"],
    properties: {
      id: { type: "string", description: "Our id for the invoice." },
      status: { type: "string", enum: ["paid", "partly_paid"] },
      paidAt: { type: ["string", "null"], format: "date-time", description: "When the bank confirmed it." },
      lines: { type: "array", items: { $ref: "#/$defs/line" } },
    },
    $defs: { line: { type: "object", required: ["amount"], properties: { amount: { type: "integer", description: "In cents." } } } },
  },
};

const filled = new WeakSet<Server>();

/** A new workspace of that profile. */
export async function withLargeCatalog(server: Server): Promise<Workspace> {
  const workspace = await Workspace.create(server, { profile: "large" });
  if (filled.has(server)) return workspace;
  filled.add(server);
  for (const thing of THINGS) {
    await Promise.all(CHANGES.map((change) => workspace.register("large", `${thing}.${change}`, { description: `The ${thing.replace("_", " ")} is ${change}.` })));
  }
  await workspace.register("large", "invoice.paid", INVOICE_PAID);
  await workspace.register("large", "invoice.expired", { description: "The invoice is expired.", deprecated: true });
  return workspace;
}
