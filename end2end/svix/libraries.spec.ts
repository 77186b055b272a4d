// A customer's whole life, through Svix's own libraries, with only their server address changed.

import { execFile } from "node:child_process";
import { promisify } from "node:util";

import { ApiException, MessageStatus, Ordering, Svix, Webhook } from "svix";

import { arrival, test as base, expect } from "../harness/index.ts";
import { Server } from "../harness/server.ts";
import { expectEachSucceeded } from "./operations.ts";

const test = base.extend({
  server: [
    async ({}, use) => {
      const server = await Server.start({ CARTEIRO_SVIX_API: "svix" });
      await use(server);
      await server.stop();
    },
    { scope: "worker" },
  ],
});

async function refusal(call: Promise<unknown>): Promise<[number, unknown]> {
  const error: unknown = await call.catch((thrown: unknown) => thrown);
  if (!(error instanceof ApiException)) throw new Error(`It was not refused: ${JSON.stringify(error)}`);
  return [error.code, error.body];
}

const ids = (page: { data: { id: string }[] }): string[] => page.data.map((row) => row.id);

/** It runs in a page. */
async function readWithToken({ url, token }: { url: string; token: string }): Promise<unknown> {
  return (await fetch(url, { headers: { Authorization: `Bearer ${token}`, "svix-req-id": "1" } })).json();
}

test("the JavaScript library", async ({ server, receiver, page }) => {
  let log = "";
  const logged: typeof fetch = async (url, request) => {
    const response = await fetch(url, request);
    log += `${request?.method} ${String(url)} ${response.status}\n`;
    return response;
  };
  const client = (token: string) => new Svix(token, { serverUrl: server.url, fetch: logged });
  const { application, authentication, endpoint, eventType, health, message, messageAttempt } = client(server.operatorKey);
  const began = new Date();
  await health.get();

  const schemas = { 1: { type: "object", examples: [{ total: 0 }] } };
  await eventType.create({ name: "invoice.paid", description: "Paid", schemas });
  await eventType.upsert("invoice.voided", { description: "Voided" });
  await eventType.patch("invoice.voided", { deprecated: true });
  await eventType.delete("invoice.voided");
  expect(await eventType.get("invoice.voided")).toMatchObject({ description: "Voided", deprecated: true, archived: true });
  expect((await eventType.list({ withContent: true })).data).toContainEqual(expect.objectContaining({ name: "invoice.paid", schemas }));
  expect(await refusal(eventType.create({ name: "invoice.paid", description: "" }))).toMatchObject([409, { code: "event_type_exists" }]);

  const app = await application.getOrCreate({ name: "Acme", uid: "acme" });
  expect(await application.getOrCreate({ name: "Other", uid: "acme" })).toEqual(app);
  expect(await refusal(application.create({ name: "Other", uid: "acme" }))).toMatchObject([409, { code: "conflict" }]);
  await application.upsert(app.id, { name: "Acme Ltd", uid: "acme", throttleRate: 100 });
  await application.patch("acme", { metadata: { plan: "pro" } });
  expect(await application.get("acme")).toMatchObject({ name: "Acme Ltd", throttleRate: 100, metadata: { plan: "pro" }, createdAt: app.createdAt });
  expect(ids(await application.list({ order: Ordering.Descending }))).toContain(app.id);

  const main = await endpoint.create("acme", { url: receiver.url(), uid: "main", eventTypes: ["invoice.paid"], channels: ["eu"], headers: { "X-Old": "1" } });
  await endpoint.setHeaders("acme", "main", { headers: { "X-Team": "billing", "X-Spare": "1" } });
  await endpoint.patchHeaders("acme", "main", { headers: { Authorization: "Bearer private" }, deleteHeaders: ["X-Spare"] });
  expect(await endpoint.getHeaders("acme", main.id)).toEqual({ headers: { "X-Team": "billing" }, sensitive: ["Authorization"] });
  await endpoint.patch("acme", "main", { description: "Accounting" });
  expect(await endpoint.get("acme", main.id)).toMatchObject({ description: "Accounting", channels: ["eu"], eventTypes: ["invoice.paid"] });
  const spare = await endpoint.upsert("acme", "spare", { url: receiver.url("/spare"), disabled: true });
  expect(ids(await endpoint.list("acme"))).toEqual([spare.id, main.id]);
  await endpoint.delete("acme", "spare");
  expect(await refusal(endpoint.create("acme", { url: "nowhere" }))).toMatchObject([422, { detail: [{ loc: ["body", "url"] }] }]);

  const { key } = await endpoint.getSecret("acme", "main");
  const send = (total: number, channels = ["eu"]) => message.create("acme", { eventType: "invoice.paid", payload: { total }, eventId: `in_${total}`, channels });
  const verified = async (count: number, secret = key) => {
    const { headers, body } = await arrival(receiver, count);
    const { "svix-id": id = "", "svix-timestamp": time = "", "svix-signature": signature = "" } = headers;
    new Webhook(secret).verify(body, { "svix-id": id, "svix-timestamp": time, "svix-signature": signature });
    return [id, JSON.parse(body), headers["x-team"]];
  };
  [receiver.status, receiver.body] = [() => 200, "thank you"];
  const [unheard, first] = [await send(1, ["us"]), await send(2)];
  expect(await verified(1)).toEqual([first.id, { total: 2 }, "billing"]);
  await expect(verified(1, `whsec_${"A".repeat(32)}`)).rejects.toThrow(/signature/);
  expect(await refusal(send(2))).toMatchObject([409, { code: "conflict" }]);
  expect(await message.get("acme", "in_2", { withContent: true })).toEqual({ ...first, payload: { total: 2 } });

  await messageAttempt.resend("acme", first.id, "main");
  expect(await verified(2)).toEqual([first.id, { total: 2 }, "billing"]);
  const attemptsOf = async (id: string) => (await messageAttempt.listByMsg("acme", id, { withContent: true })).data;
  await expect.poll(() => attemptsOf(first.id)).toMatchObject([1, 0].map((triggerType) => ({ triggerType, response: "thank you", statusText: "success" })));
  const attempt = (await attemptsOf(first.id))[0]?.id ?? "";
  await messageAttempt.expungeContent("acme", first.id, attempt);
  expect(await messageAttempt.get("acme", first.id, attempt)).toMatchObject({ response: "", responseStatusCode: 200, endpointId: main.id });

  // After its second failure, only the recovery can bring it within five minutes.
  receiver.status = () => 500;
  const failing = await send(3);
  await expect.poll(() => attemptsOf(failing.id)).toHaveLength(2);
  expect((await messageAttempt.listAttemptedDestinations("acme", failing.id)).data).toMatchObject([{ id: main.id, statusText: "sending" }]);
  expect((await messageAttempt.listByEndpoint("acme", "main", { status: MessageStatus.Fail })).data).toHaveLength(2);
  receiver.status = () => 204;
  expect(await endpoint.recover("acme", "main", { since: began })).toMatchObject({ task: "endpoint.recover" });
  expect(await verified(5)).toEqual([failing.id, { total: 3 }, "billing"]);
  await expect.poll(() => endpoint.getStats("acme", "main")).toEqual({ success: 3, pending: 0, sending: 0, fail: 0, canceled: 0 });
  expect(ids(await messageAttempt.listAttemptedMessages("acme", "main"))).toEqual([failing.id, first.id]);

  const rotated = await endpoint.rotateSecret("acme", "main");
  const example = await endpoint.sendExample("acme", "main", { eventType: "invoice.paid" });
  for (const secret of [key, rotated.key]) expect(await verified(6, secret)).toEqual([example.id, { total: 0 }, "billing"]);

  const newer = await message.list("acme", { limit: 2 });
  const older = await message.list("acme", { limit: 2, iterator: newer.iterator });
  expect([ids(newer), newer.done, ids(older), older.done]).toEqual([[example.id, failing.id], false, [first.id, unheard.id], true]);
  expect(ids(await message.list("acme", { limit: 2, iterator: older.prevIterator }))).toEqual(ids(newer));
  await message.expungeContent("acme", first.id);
  expect((await message.get("acme", first.id, { withContent: true })).payload).toEqual({ expired: true });

  const { url, token } = await authentication.appPortalAccess("acme", {});
  await page.goto(url);
  await page.getByRole("button", { name: "Continue" }).click();
  await page.getByRole("link", { name: "Accounting" }).click();
  await expect(page.locator("main")).toContainText("invoice.paid");
  // The receiver's page is of another origin, as an application's own is.
  const visitor = await page.context().browser()?.newPage({ ignoreHTTPSErrors: true });
  receiver.status = () => 200;
  await visitor?.goto(receiver.url("/page"));
  expect(await visitor?.evaluate(readWithToken, { url: `${server.url}/api/v1/app/acme/endpoint`, token })).toMatchObject({ data: [{ id: main.id }] });
  await visitor?.close();
  const guest = client(token);
  expect(await refusal(guest.message.create("acme", { eventType: "invoice.paid", payload: {} }))).toMatchObject([403, { code: "insufficient access" }]);
  await guest.authentication.logout();
  expect(await refusal(guest.endpoint.list("acme"))).toMatchObject([401, { code: "authentication_failed" }]);

  await application.delete("acme");
  expect(await refusal(send(4))).toMatchObject([404, { code: "not_found" }]);
  expectEachSucceeded(log);
});

test("the Python library", async ({ server }) => {
  const python = process.env.CARTEIRO_TEST_PYTHON;
  if (!python) throw new Error("CARTEIRO_TEST_PYTHON is not set; run this through `./x test browser`");
  const { stdout } = await promisify(execFile)(python, ["end2end/svix/life.py", server.url, server.operatorKey], { env: {} });
  expectEachSucceeded(stdout);
});
