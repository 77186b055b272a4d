// Sending again, and a page that keeps up with it.

import { failingFor } from "./harness/history.ts";
import { arrival, expect, test } from "./harness/index.ts";

for (const javaScriptEnabled of [true, false]) {
  test.describe(javaScriptEnabled ? "with JavaScript" : "without JavaScript", () => {
    test.use({ javaScriptEnabled });

    test("the second click of a slow double click presses no other row's button", async ({ portal, page, context, workspace, receiver }) => {
      const endpoint = await workspace.endpoint({ url: receiver.url() });
      const events = await workspace.publishMany(20);
      await expect.poll(() => workspace.log(endpoint, "status=succeeded")).toHaveLength(20);
      await portal.signIn();
      await portal.open(endpoint);
      let posts = 0;
      page.on("request", (request) => (posts += Number(request.postData()?.includes("delivery=") ?? false)));
      // The guard is an animation, whose clock is stopped here and then moved to the second click.
      const browser = await context.newCDPSession(page);
      await browser.send("Animation.setPlaybackRate", { playbackRate: 0 });
      const moveClock = (time: number) => page.evaluate((at) => document.getAnimations().forEach((it) => (it.currentTime = at)), time);
      await portal.control("redeliver", portal.rows.nth(12)).click();
      await expect(portal.rows).toHaveCount(21);
      await moveClock(300);
      const other = portal.control("redeliver", portal.rows.nth(1));
      await other.click({ force: true });
      expect([(await arrival(receiver, 21)).headers["webhook-id"], posts]).toEqual([events[7], 1]);

      await moveClock(1_000);
      await other.click({ force: true });
      expect((await arrival(receiver, 22)).headers["webhook-id"]).toBe(events[19]);
    });
  });
}

test.describe("under a profile that retries for an hour", () => {
  test.use({ profile: "acme" });

  test("a pending delivery is retried rather than redelivered, and arrives once", async ({ portal, page, workspace, receiver }) => {
    const endpoint = await workspace.endpoint({ url: receiver.url(), events: [] });
    receiver.status = () => 503;
    await workspace.publish("invoice.paid");
    await expect.poll(() => workspace.log(endpoint)).toMatchObject([{ attempts: 2 }]);
    await portal.signIn();
    await portal.open(endpoint);
    await expect(page.locator(".diagnosis")).toContainText("retried for about 61 min");
    await expect(portal.control("redeliver")).toBeHidden();
    receiver.status = () => 204;
    await portal.control("retry-now").click();
    await expect(portal.text("delivery-accepted")).toBeVisible();
    expect(await workspace.log(endpoint)).toMatchObject([{ status: "succeeded", attempts: 3 }]);
    await expect(portal.control("redeliver")).toBeVisible();
  });
});

test("the recovery form starts where the failures did", async ({ portal, page, workspace, server, receiver }) => {
  const endpoint = await workspace.endpoint({ url: receiver.url() });
  await failingFor(server, endpoint, 48);
  await portal.signIn();
  await portal.open(endpoint);
  await portal.control("recover").click();
  const since = Date.parse(`${await page.getByLabel("Events since (UTC−3)").inputValue()}-03:00`);
  expect(Math.round((Date.now() - since) / 3_600_000)).toBe(48);
});

test.describe("in a zone with daylight saving", () => {
  test.use({ timezoneId: "Europe/Lisbon" });

  test("a recovery's time has the offset of its own date", async ({ portal, page, workspace, receiver }) => {
    const endpoint = await workspace.endpoint({ url: receiver.url() });
    await workspace.publish();
    await arrival(receiver);
    await portal.signIn();
    for (const [typed, zone, meant] of [["2025-07-01T12:00", "UTC+1", "2025-07-01T11:00"], ["2025-01-01T12:00", "UTC", "2025-01-01T12:00"]] as const) {
      await portal.open(endpoint, "?panel=recover");
      await page.getByRole("textbox", { name: "Events since" }).fill(typed);
      await page.getByRole("combobox", { name: "Status" }).selectOption("failed");
      await portal.control("filter").click();
      await expect(portal.text("log-no-match-title")).toBeVisible();
      await expect(page.getByLabel(`Events since (${zone})`)).toHaveValue(typed);
      await page.getByLabel(portal.say("recover-all")).check();
      await portal.control("recover-count").click();
      await portal.control("recover-confirm").click();
      await page.waitForURL(/recovery=/);
      const recovery = new URL(page.url()).searchParams.get("recovery");
      expect(await workspace.call("GET", `/v1/webhooks/${endpoint.id}/recoveries/${recovery}`)).toMatchObject({ since: `${meant}:00.000Z` });
    }
  });
});

test("after a recovery the page follows its deliveries to their end, through a failed poll", async ({ portal, page, workspace, receiver, refusals }) => {
  refusals.push("ERR_FAILED");
  const endpoint = await workspace.endpoint({ url: receiver.url() });
  receiver.status = () => 503;
  await workspace.publishMany(3);
  await arrival(receiver);
  await workspace.change(endpoint, { enabled: false });
  await expect.poll(() => workspace.log(endpoint, "status=cancelled")).toHaveLength(3);
  const answer = Promise.withResolvers<number>();
  receiver.status = () => answer.promise;
  await portal.signIn();
  await portal.open(endpoint);
  await portal.control("enable").click();
  await portal.control("recover-count").click();
  await portal.control("recover-confirm").click();
  await expect(page.getByText("Still sending. 3 events were queued again.")).toBeVisible();
  const badges = page.locator(".status .badge");
  await expect(badges).toContainText(["Pending", "Pending", "Pending"]);

  await page.route("**/api/show_endpoint", (route) => route.abort());
  await expect(portal.text("outdated")).toBeVisible();
  await expect(portal.rows).toHaveCount(6);
  answer.resolve(204);
  await page.unroute("**/api/show_endpoint");
  await expect(badges).toHaveText([...Array(3).fill("Succeeded"), ...[1, 2, 3].flatMap(() => ["Cancelled", "Resolved"])]);
  await expect(page.getByText("Finished. 3 events were queued again.")).toBeVisible();
  await expect(portal.text("outdated")).toBeHidden();
  await expect(page.locator(".legend")).toContainText("3 succeeded");
});

test("a test in flight says so, and the chart counts it as soon as the log does", async ({ portal, page, workspace, receiver }) => {
  // Many endpoints with new attempts make the server put off writing its counts.
  for (let busy = 0; busy < 45; busy += 1) await workspace.endpoint({ name: "Busy", url: receiver.url() });
  const endpoint = await workspace.endpoint({ url: receiver.url("/slow"), events: ["link.deleted"] });
  const answer = Promise.withResolvers<number>();
  receiver.status = (path) => (path === "/slow" ? answer.promise : 204);
  await portal.signIn();
  await portal.open(endpoint);
  await portal.control("send-test").click();
  await arrival(receiver);
  await expect(page.locator(".timeline")).toContainText("Being sent now");
  await workspace.publishMany(3);
  await arrival(receiver, 1 + 3 * 45);
  answer.resolve(204);
  await expect(portal.text("delivery-accepted")).toBeVisible();
  expect(await page.locator(".figure strong").innerText()).toBe("100%");
  await expect(portal.text("log-held")).toBeHidden();
});

test("an answer that comes after the reader has moved on is shown on its own page", async ({ portal, page, workspace, receiver }) => {
  const endpoint = await workspace.endpoint({ url: receiver.url() });
  await portal.signIn();
  await portal.open(endpoint);
  const held = Promise.withResolvers<() => Promise<void>>();
  await page.route("**/api/send_test", (route) => held.resolve(() => route.continue()));
  await portal.control("send-test").click();
  await portal.control("keys-title").click();
  await expect(portal.text("keys-none-title")).toBeVisible();
  await (await held.promise)();
  await expect(portal.text("delivery-accepted")).toBeVisible();
});
