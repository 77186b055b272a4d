import { failingFor } from "./harness/history.ts";
import { arrival, expect, test } from "./harness/index.ts";

test("60 deliveries are paged and filtered, and Refresh shows new ones", async ({ portal, page, workspace, receiver }) => {
  const endpoint = await workspace.endpoint({ url: receiver.url(), events: ["link.created", "link.deleted"] });
  const newest: string[] = [];
  for (let at = 0; at < 60; at += 1) newest.unshift(await workspace.publish(at % 20 ? "link.created" : "link.deleted"));
  await expect.poll(() => workspace.log(endpoint, "status=succeeded")).toHaveLength(60);
  const shows = (ids: (string | undefined)[]): Promise<void> => expect(page.locator("tbody th code")).toHaveText(ids.map(String));
  await portal.signIn();
  await portal.open(endpoint);
  await expect(page.locator(".legend")).toHaveText("60 succeeded0 failed");
  for (const start of [0, 25, 50]) {
    if (start > 0) await portal.control("page-next").click();
    await shows(newest.slice(start, start + 25));
  }
  await portal.rows.last().getByRole("link").click();
  await expect(page.locator("#body")).toContainText(newest[59] ?? "");
  await shows(newest.slice(50));

  await page.getByLabel("Event type").selectOption("link.deleted");
  await portal.control("filter").click();
  await shows([newest[19], newest[39], newest[59]]);
  await page.getByRole("combobox", { name: "Status" }).selectOption("failed");
  await portal.control("filter").click();
  await expect(portal.text("log-no-match-title")).toBeVisible();
  await page.goBack();
  await shows([newest[19], newest[39], newest[59]]);
  await expect(page.getByRole("combobox", { name: "Status" })).toHaveValue("");
  await page.getByRole("searchbox").fill("nonsense");
  await portal.control("filter").click();
  await expect(portal.text("log-no-match-title")).toBeVisible();
  await page.getByRole("searchbox").fill(` ${newest[39]?.toUpperCase()} `);
  await portal.control("filter").click();
  await shows([newest[39]]);

  await portal.open(endpoint, `?event=${newest[7]}`);
  await shows([newest[7]]);

  await portal.open(endpoint);
  const latest = await workspace.publish();
  await arrival(receiver, 61);
  await portal.rows.last().getByRole("link").click();
  await expect(page.locator("#body")).toContainText(newest[24] ?? "");
  await shows(newest.slice(0, 25));
  await expect(portal.text("log-held")).toBeVisible();
  await portal.control("refresh").click();
  await expect(page.getByRole("table", { name: "Delivery log" }).locator("tbody th code").first()).toHaveText(latest);

  await portal.open(endpoint, "?type=link.deleted");
  await portal.control("redeliver", portal.rows.last()).click();
  await shows([newest[59], newest[19], newest[39], newest[59]]);
});

test("Previous leads back one page from any depth, and each page is brought into view", async ({ portal, page, workspace, receiver }) => {
  const endpoint = await workspace.endpoint({ url: receiver.url() });
  const newest = (await workspace.publishMany(16 * 25)).toReversed();
  await arrival(receiver, newest.length);
  await portal.signIn();
  await portal.open(endpoint);
  const turn = async (control: string, to: number): Promise<void> => {
    await portal.control(control).click();
    await expect(portal.rows.first()).toContainText(newest[to * 25] ?? "");
    await expect(portal.text("log-title")).toBeFocused();
    await expect(portal.rows.first()).toBeInViewport();
  };
  for (let to = 1; to <= 15; to += 1) await turn("page-next", to);
  await page.reload();
  await portal.ready();
  for (let to = 14; to >= 0; to -= 1) await turn("page-previous", to);
  await expect(portal.control("page-previous")).toBeDisabled();
});

test("a failure says what, why and what to do, and its mending shows with no reload", async ({ portal, page, workspace, receiver }) => {
  await workspace.endpoint({ url: receiver.url() });
  receiver.status = () => 404;
  await portal.signIn();
  await page.getByRole("link", { name: "Orders" }).click();
  await portal.control("send-test").click();
  const diagnosis = page.getByRole("region", { name: /^Deliveries have been failing since/ });
  await expect(diagnosis).toContainText("The endpoint answered HTTP 404. Check the URL’s path");
  await expect(portal.rows).toContainText([/Pending.*HTTP 404.*Not accepted/]);
  await expect(page.locator(".timeline")).toContainText(/Next attempt: .*UTC−3.*Attempt 1: The endpoint answered HTTP 404/);
  await page.getByRole("searchbox").fill("half typed");

  receiver.status = () => 204;
  await expect(portal.text("delivery-accepted")).toBeVisible();
  await expect(diagnosis).toBeHidden();
  await expect(page.getByRole("searchbox")).toHaveValue("half typed");
  await expect(page.locator(".legend")).toHaveText(`1 succeeded${receiver.received.length - 1} failed`);
});

test("a failure whose exact cause is known gets that cause's remedy", async ({ portal, page, workspace, server }) => {
  // Carteiro's own port speaks plain HTTP.
  const endpoint = await workspace.endpoint({ url: server.url.replace("http:", "https:") });
  await portal.signIn({ locale: "pt" });
  await portal.open(endpoint);
  await portal.control("send-test").click();
  const [error, remedy] = ["O servidor não usa TLS nesta porta.", "Use a porta que atende HTTPS"];
  await expect(page.locator(".diagnosis")).toContainText(`${error} ${remedy}`);
  await expect(page.getByRole("status").filter({ hasText: remedy })).toBeVisible();
  await expect(page.locator(".timeline")).toContainText(error);
  await expect(page.locator(".result")).toHaveText("Erro de TLS");
  await portal.goto("/settings/webhooks");
  await expect(page.locator("main")).toContainText(error);
});

for (const javaScriptEnabled of [true, false]) {
  test.describe(javaScriptEnabled ? "with JavaScript" : "without JavaScript", () => {
    test.use({ javaScriptEnabled });

    test("an endpoint that was switched off says why, and enabling it offers a recovery", async ({ portal, page, workspace, server, receiver, refusals }) => {
      const endpoint = await workspace.endpoint({ url: receiver.url() });
      await failingFor(server, endpoint, 73);
      receiver.status = () => 503;
      const missed = await workspace.publish();
      await expect.poll(() => workspace.log(endpoint, "status=cancelled")).toHaveLength(1);
      await portal.signIn();
      await expect(portal.rows).toContainText([/Switched off.*HTTP 503/]);
      await page.getByRole("link", { name: "Orders" }).click();
      await expect(page.getByRole("region", { name: /^Switched off: no delivery has succeeded since/ })).toContainText(/Look at its logs.*New events are being dropped/);

      receiver.status = () => 204;
      await portal.control("enable").click();
      const since = page.getByLabel(javaScriptEnabled ? "Events since (UTC−3)" : "Events since (UTC)");
      const local = (minutesAhead: number): string =>
        new Date(Date.now() + (minutesAhead - (javaScriptEnabled ? 180 : 0)) * 60_000).toISOString().slice(0, 16);
      expect((await since.inputValue()) <= local(-73 * 60)).toBe(true);
      refusals.push(422);
      await since.fill(local(30));
      await portal.control("recover-count").click();
      await expect(since).toHaveAccessibleDescription(/^Choose a time in the past/);
      await since.fill(local(-30));
      await portal.control("recover-count").click();
      await expect(page.getByRole("heading", { name: "This will send 1 event" })).toBeVisible();
      await portal.control("recover-confirm").click();
      await portal.untilShown(page.getByText("Finished. 1 event was queued again."));
      await expect(page.getByRole("progressbar")).toHaveAttribute("value", "1");
      expect((await arrival(receiver, 2)).headers["webhook-id"]).toBe(missed);
    });
  });
}

test("what is typed before a new screen's first frame is kept, and so is the focus", async ({ portal, page, workspace, receiver }) => {
  const endpoint = await workspace.endpoint({ url: receiver.url() });
  await workspace.publish();
  await expect.poll(() => workspace.log(endpoint, "status=succeeded")).toHaveLength(1);
  await portal.signIn();
  await portal.open(endpoint);
  const [eventId, status] = [page.getByRole("searchbox"), page.getByRole("combobox", { name: "Status" })];
  await eventId.fill("left behind");
  await status.selectOption("failed");
  const heldFrames = await page.evaluateHandle(() => {
    const held: FrameRequestCallback[] = [];
    window.requestAnimationFrame = (frame) => held.push(frame);
    return held;
  });

  await portal.rows.getByRole("link").click();
  await expect(page.locator("#body")).toBeVisible();
  await eventId.fill("typed at once");
  await heldFrames.evaluate((held) => held.forEach((frame) => frame(0)));
  await expect(eventId).toHaveValue("typed at once");
  await expect(eventId).toBeFocused();
  await expect(status).toHaveValue("");
});
