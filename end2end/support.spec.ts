// The questions that customers ask support, each from the question to its answer.

import { exec } from "node:child_process";
import { promisify } from "node:util";

import type { Page } from "@playwright/test";
import { Webhook } from "standardwebhooks";

import { backdate } from "./harness/history.ts";
import { arrival, expect, test } from "./harness/index.ts";
import { ACTIVITY, EVENTS, type Portal } from "./harness/portal.ts";
import type { Received } from "./harness/receiver.ts";

const [HOUR, DAY] = [3_600_000, 86_400_000];
const PAID = { events: ["invoice.paid"] };

test.use({ profile: "acme" });

const invoice = (id: string): string => JSON.stringify({ id });
const invoiceIn = (request: Received): string => JSON.parse(request.body).data.id;

async function search(portal: Portal, text: string): Promise<void> {
  await portal.page.getByRole("searchbox").fill(text);
  await portal.control("filter").click();
}

/** The log's rows, by their types. */
const eventLinks = (page: Page) => page.locator("tbody th a");

for (const javaScriptEnabled of [true, false]) {
  test.describe(javaScriptEnabled ? "with a script" : "with no script", () => {
    test.use({ javaScriptEnabled });

    test("“We never got the webhook for invoice in_4711”", async ({ portal, page, workspace, receiver }) => {
      const endpoint = await workspace.endpoint({ url: receiver.url(), events: ["invoice.voided"] });
      for (const id of ["in_4710", "in_4711", "in_47110"]) await workspace.publish("invoice.paid", invoice(id));
      await expect.poll(async () => (await workspace.call<{ data: [] }>("GET", "/v1/event-log")).data).toHaveLength(3);
      await portal.signIn();
      await portal.open(endpoint);
      await search(portal, " “in_4711” ");
      await portal.control("log-search-events").click();
      await expect(portal.rows).toHaveText([/invoice\.paid.*in_4711/]);
      await eventLinks(page).click();
      await expect(portal.rows).toContainText(["OrdersNot sent The endpoint was not subscribed to this type."]);
      await expect(page.locator("#body")).toContainText('"id": "in_4711"');

      await portal.control("event-send").dblclick();
      // Unlike a click, a double click does not wait for the next page, and a reload fails while that page is arriving.
      await expect(portal.text("done-event-queued")).toBeVisible();
      expect(invoiceIn(await arrival(receiver))).toBe("in_4711");
      await expect.poll(() => workspace.log(endpoint, "status=succeeded")).toHaveLength(1);
      if (!javaScriptEnabled) await page.reload();
      await expect(portal.rows).toContainText([/SucceededRedeliveryHTTP 204/]);
      expect(await workspace.log(endpoint)).toHaveLength(1);
      await portal.control("events-back").click();
      await expect(page.getByRole("searchbox")).toHaveValue(/in_4711/);
    });

    test("“Resend Thursday 14:00 to 16:00; we lost our database”", async ({ portal, page, workspace, server, receiver }) => {
      const endpoint = await workspace.endpoint({ url: receiver.url(), events: ["invoice.paid", "invoice.voided"] });
      const day = new Date(Date.now() - 3 * DAY).toISOString().slice(0, 10);
      const times = { early: "13:59:59", first: "14:00:00", voided: "15:00:00", last: "16:00:30", late: "16:01:00" };
      for (const id of Object.keys(times)) await workspace.publish(id === "voided" ? "invoice.voided" : "invoice.paid", invoice(id));
      await expect.poll(() => workspace.log(endpoint, "status=succeeded")).toHaveLength(5);
      const zone = javaScriptEnabled ? "-03:00" : "Z";
      for (const [id, time] of Object.entries(times)) await backdate(server, workspace.id, id, new Date(`${day}T${time}${zone}`));
      await portal.signIn();
      await portal.open(endpoint);
      await page.getByLabel(/^From/).fill(`${day}T14:00`);
      await page.getByLabel(/^To/).fill(`${day}T16:00`);
      await portal.control("filter").click();
      await expect(portal.rows).toHaveCount(3);
      await page.reload();
      await portal.ready();
      await expect(portal.rows).toHaveCount(3);

      await portal.control("recover").click();
      await page.getByLabel("Events since").fill(`${day}T14:00`);
      await page.getByLabel(/^Until/).fill(`${day}T16:00`);
      await portal.control("recover-count").click();
      await expect(page.getByRole("heading", { name: "There is nothing to send" })).toBeVisible();
      await expect(portal.control("recover-confirm")).toBeDisabled();
      await portal.control("recover-change").click();
      await page.getByLabel(portal.say("recover-all")).check();
      await portal.text("recover-types").click();
      await page.getByRole("checkbox", { name: "invoice.paid" }).check();
      await portal.control("recover-count").click();
      await expect(page.getByRole("heading", { name: "This will send 2 events" })).toBeVisible();
      expect(receiver.received).toHaveLength(5);
      await portal.control("recover-confirm").click();
      await portal.untilShown(page.getByText("Finished. 2 events were queued again."));
      expect(receiver.received.slice(5).map(invoiceIn).toSorted()).toEqual(["first", "last"]);
    });

    test("“Erase this person”", async ({ portal, page, workspace, receiver }) => {
      const endpoint = await workspace.endpoint({ url: receiver.url(), ...PAID });
      [receiver.status, receiver.body] = [() => 500, "No such customer at 12 Private Street"];
      for (const id of ["cus_1", "cus_1", "cus_2"]) await workspace.publish("invoice.paid", JSON.stringify({ id, street: "12 Private Street" }));
      await arrival(receiver, 3);
      await portal.signIn();
      await portal.control("events-title").click();
      await search(portal, "cus_1");
      await expect(portal.rows).toHaveCount(2);
      await portal.control("erase-subject").click();
      await expect(portal.field("column-subject")).toHaveValue("cus_1");
      await portal.control("erase-confirm").click();
      await expect(portal.text("done-erased")).toBeVisible();
      await expect(portal.rows).toContainText(["Erased", "Erased"]);

      await eventLinks(page).first().click();
      await expect(portal.rows).toContainText([/Cancelled.*Event erased/]);
      await expect(portal.control("event-send")).toHaveCount(0);
      await portal.rows.getByRole("link").last().click();
      await expect(page.getByText(portal.say("error-erased"))).toBeVisible();
      await expect(page.locator("main")).not.toContainText("Private Street");
      await expect(portal.control("redeliver")).toHaveCount(0);

      await portal.goto(`${EVENTS}?search=private+street`);
      await expect(portal.rows).toContainText(["cus_2"]);
      await eventLinks(page).click();
      await portal.control("erase").click();
      await portal.control("erase-confirm").click();
      await expect(portal.text("event-erased-body")).toBeVisible();
      expect(await workspace.log(endpoint, "status=cancelled")).toHaveLength(3);
    });
  });
}

test("“Our server answers 400. Why?”", async ({ portal, page, context, workspace, server, receiver }) => {
  const endpoint = await workspace.endpoint({ url: receiver.url("/hook?a[0]=1"), headers: { Authorization: "Bearer stored" }, ...PAID });
  [receiver.status, receiver.body] = [() => 400, '<img src=x onerror="alert(1)"><b>cents is missing</b>'];
  await workspace.publish("invoice.paid", `{"id":"in_1","note":"it's $(id) \\\\ é"}`);
  const sent = await arrival(receiver);
  await expect.poll(async () => (await workspace.log(endpoint))[0]?.attempts).toBeGreaterThan(0);
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await portal.signIn();
  await portal.open(endpoint, "?search=400");
  await eventLinks(page).click();
  await expect(page.locator(".response[open] pre")).toHaveText(receiver.body);
  await expect(page.locator(".detail img, .detail b")).toHaveCount(0);
  await expect(page.locator(".detail .banner")).toContainText("Your handler must answer with a 2xx status");

  await portal.control("curl-copy").click();
  await expect(portal.control("copied")).toBeVisible();
  const command = await page.evaluate(() => navigator.clipboard.readText());
  expect([command.includes("stored"), command.includes(endpoint.secret)]).toEqual([false, false]);
  const env = { PATH: process.env.PATH, CURL_CA_BUNDLE: `${server.dataDir}/ca.pem` };
  expect((await promisify(exec)(command, { env })).stdout).toContain("cents is missing");
  const byHand = receiver.received.find((request) => request.headers["user-agent"]?.startsWith("curl")) as Received;
  expect([byHand.body, byHand.headers["acme-delivery-id"]]).toEqual([sent.body, sent.headers["acme-delivery-id"]]);
  new Webhook(endpoint.secret).verify(byHand.body, byHand.headers);

  await portal.signIn({ guest: { name: "Support" }, access: "read" });
  await portal.open(endpoint, `?delivery=${sent.headers["acme-delivery-id"]}`);
  await expect(page.locator("#curl")).toContainText("--data-binary");
  await expect(page.locator("#curl")).not.toContainText("signature");
});

test("“Which of these failures are still owed?”", async ({ portal, page, workspace, receiver }) => {
  const endpoint = await workspace.endpoint({ url: receiver.url(), ...PAID });
  await workspace.change(endpoint, { enabled: false });
  const [mended, owed] = [await workspace.publish("invoice.paid"), await workspace.publish("invoice.paid")];
  await expect.poll(() => workspace.log(endpoint, "status=cancelled")).toHaveLength(2);
  await workspace.change(endpoint, { enabled: true });
  await portal.signIn();
  await portal.open(endpoint);
  await portal.control("redeliver", portal.rows.filter({ hasText: mended })).click();
  await expect(portal.text("delivery-accepted")).toBeVisible();
  await portal.control("send-test").click();
  await expect(portal.rows).toHaveText([/webhook\.testTest.*Succeeded/, /Redelivery.*Succeeded/, /Cancelled(?!Resolved)/, /CancelledResolved/]);

  await page.getByRole("combobox", { name: "Status" }).selectOption("cancelled");
  await page.getByLabel(portal.say("filter-unresolved")).check();
  await portal.control("filter").click();
  await expect(page.locator("tbody th code")).toHaveText([owed]);
  await page.reload();
  await expect(page.getByLabel(portal.say("filter-unresolved"))).toBeChecked();
});

test("“Who deleted our endpoint?”, asked in Portuguese", async ({ portal, page, workspace, receiver }) => {
  const endpoint = await workspace.endpoint({ name: "<b>Faturas</b>", url: receiver.url(), ...PAID });
  await workspace.change(endpoint, { url: receiver.url("/novo"), rateLimit: 5 });
  await portal.signIn({ email: "colleague@example.com" });
  await portal.open(endpoint, "?panel=delete");
  await portal.control("delete-confirm").click();
  await expect(portal.text("done-deleted")).toBeVisible();

  await portal.signIn({ email: "owner@example.com", role: "owner", locale: "pt" });
  await portal.control("activity-title").click();
  await expect(portal.rows.first()).toContainText(/Excluiu o endpoint “<b>Faturas<\/b>”.*colleague@example\.com/);
  await expect(portal.rows.filter({ hasText: "Editou" })).toContainText("Alterado: URL do endpoint, Requisições por segundo");
  expect(new URL(page.url()).pathname).toBe(ACTIVITY);
});

test("“Keep payloads for seven days”", async ({ portal, page, workspace, server, receiver }) => {
  const endpoint = await workspace.endpoint({ url: receiver.url(), ...PAID });
  for (const id of ["old", "recent"]) await workspace.publish("invoice.paid", invoice(id));
  await expect.poll(() => workspace.log(endpoint, "status=succeeded")).toHaveLength(2);
  await backdate(server, workspace.id, "old", new Date(Date.now() - 7 * DAY - HOUR));
  await backdate(server, workspace.id, "recent", new Date(Date.now() - 7 * DAY + HOUR));
  await portal.signIn();
  await portal.goto(EVENTS);
  await expect(portal.rows).toContainText(["recent", "old"]);

  await workspace.put({ profile: "acme", retentionDays: 7 });
  await expect(async () => {
    await portal.goto(EVENTS);
    await expect(portal.rows).toHaveText([/recent/], { timeout: 500 });
  }).toPass();
  await portal.open(endpoint);
  await expect(page.getByText(/^The last 7 days/)).toBeVisible();
  await expect(portal.rows).toHaveCount(1);
  await portal.control("activity-title").click();
  await expect(portal.rows.first()).toContainText("Set the retention to 7 days");
});

test("a recovery that is under way shows in another tab, and can be cancelled there", async ({ portal, page, workspace, receiver }) => {
  for (let count = 0; count < 5; count += 1) await workspace.publish("invoice.paid");
  await expect.poll(async () => (await workspace.call<{ data: [] }>("GET", "/v1/event-log")).data).toHaveLength(5);
  const endpoint = await workspace.endpoint({ url: receiver.url(), maxConcurrency: 1, ...PAID });
  const answer = Promise.withResolvers<number>();
  receiver.status = () => answer.promise;
  await portal.signIn();
  await workspace.call("POST", `/v1/webhooks/${endpoint.id}/recover`, { since: new Date(Date.now() - HOUR), include: "all" });
  await arrival(receiver);
  await portal.open(endpoint);
  await portal.control("recovery-cancel").dblclick();
  await expect(page.getByText(portal.say("recovery-cancelled"))).toBeVisible();
  answer.resolve(204);
  await expect.poll(() => workspace.log(endpoint, "status=succeeded")).toHaveLength(1);
  expect([receiver.received.length, (await workspace.log(endpoint, "status=cancelled")).length]).toEqual([1, 4]);
});

test("a time range keeps its own zone in a pasted link, and one that ends before it starts is pointed out", async ({ portal, page }) => {
  await portal.signIn();
  await portal.goto(`${EVENTS}?start=2026-03-05T14:00&startOffset=330`);
  await expect(page.getByLabel("From (UTC+5:30)")).toHaveValue("2026-03-05T14:00");
  await page.getByLabel("To (UTC−3)").fill("2026-03-05T05:00");
  await portal.control("filter").click();
  await expect(portal.text("reason-before-since")).toBeVisible();
  expect(page.url()).toMatch(/endOffset=-180.*startOffset=330/);
  await page.goBack();
  await expect(page.getByLabel(/^To/)).toHaveValue("");
});
