// Creates an endpoint, publishes to it and pauses it, through the generated client.
//
// Usage: tour.ts URL

import { setTimeout } from "node:timers/promises";

import { answerTo, carteiro } from "./carteiro.ts";

const [url = "https://127.0.0.1:4443/"] = process.argv.slice(2);
const workspace = "tour";
const header = { "Carteiro-Workspace": workspace };

await answerTo(carteiro.PUT("/v1/admin/workspaces/{workspace}", { params: { path: { workspace } }, body: { name: "Tour", profile: "acme" } }));
const endpoint = await answerTo(carteiro.POST("/v1/webhooks", { params: { header }, body: { name: "Accounting", url, rateLimit: 50 } }));
const params = { header, path: { endpoint: endpoint.id } };

const event = await answerTo(carteiro.POST("/v1/events", { body: { workspaceId: workspace, type: "invoice.paid", data: { id: "in_1", cents: 4200 } } }));

// Pausing cancels what is still queued, so wait for the first attempt.
for (;;) {
  const [delivery] = (await answerTo(carteiro.GET("/v1/webhooks/{endpoint}/deliveries", { params }))).data;
  if (delivery?.attempts) {
    console.log(`${event.id} got ${delivery.httpStatus ?? delivery.errorCode}`);
    break;
  }
  await setTimeout(100);
}

const paused = await answerTo(carteiro.PATCH("/v1/webhooks/{endpoint}", { params, body: { enabled: false } }));
console.log(`${paused.id} is ${paused.disabledReason}, and its rate limit is still ${paused.rateLimit}`);
