// The page may offer what is no longer allowed. The server decides.

import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

import { expireSessions } from "./harness/history.ts";
import { expect, test } from "./harness/index.ts";
import { LIST } from "./harness/portal.ts";

test("a member sees no webhook settings", async ({ portal, page, workspace, receiver, refusals }) => {
  refusals.push(403);
  const endpoint = await workspace.endpoint({ url: receiver.url() });
  await portal.signIn({ role: "member" });
  for (const path of [LIST, `${LIST}/${endpoint.id}`, `${LIST}/events`, "/settings/api-keys"]) {
    await portal.goto(path);
    await expect(portal.text("not-admin-title")).toBeVisible();
    expect(await page.content()).not.toMatch(/Orders|link\.created/);
  }
  await expect(page.getByRole("navigation").getByRole("link")).toHaveText([portal.say("members-title")]);
});

test("an admin who is demoted while the page is open can do nothing more", async ({ portal, workspace, receiver, refusals }) => {
  refusals.push(403);
  const endpoint = await workspace.endpoint({ url: receiver.url() });
  await portal.signIn();
  await portal.open(endpoint, "?panel=delete");
  await workspace.portalLink({ role: "member" });
  await portal.control("delete-confirm").click();
  await expect(portal.text("not-admin-title")).toBeVisible();
  expect(await workspace.endpoints()).toHaveLength(1);
});

test("no test or redelivery goes out once someone else has paused the endpoint", async ({ portal, workspace, receiver, refusals }) => {
  refusals.push(409);
  const endpoint = await workspace.endpoint({ url: receiver.url() });
  await workspace.publish();
  await expect.poll(() => workspace.log(endpoint, "status=succeeded")).toHaveLength(1);
  await portal.signIn();
  // The page polls just after a delivery, and would otherwise learn of the pause before the click.
  await portal.page.clock.install();
  await portal.page.clock.pauseAt(Date.now() + 60_000);
  for (const id of ["send-test", "redeliver"]) {
    await workspace.call("PATCH", `/v1/webhooks/${endpoint.id}`, { enabled: true });
    await portal.open(endpoint);
    await workspace.call("PATCH", `/v1/webhooks/${endpoint.id}`, { enabled: false });
    await portal.control(id).click();
    await expect(portal.text("reason-endpoint-disabled")).toBeVisible();
    await expect(portal.control(id)).toBeDisabled();
  }
  expect(await workspace.log(endpoint)).toHaveLength(1);
});

test("with the gate closed, only reading and deleting work", async ({ portal, page, workspace, receiver, refusals }) => {
  refusals.push(403);
  const endpoint = await workspace.endpoint({ url: receiver.url() });
  await workspace.publish();
  await expect.poll(() => workspace.log(endpoint, "status=succeeded")).toHaveLength(1);
  await portal.signIn();
  await portal.fillEndpoint("Too late", receiver.url());
  await workspace.put({ webhooksEnabled: false });
  await portal.control("form-create").click();
  await expect(portal.text("reason-webhooks-unavailable")).toBeVisible();
  await expect(portal.control("form-create")).toBeDisabled();
  await expect(portal.field("field-name")).toHaveValue("Too late");
  await portal.control("cancel").click();
  await expect(portal.control("endpoint-add")).toBeDisabled();

  await page.getByRole("link", { name: "Orders" }).click();
  for (const id of ["send-test", "edit", "pause", "rotate", "redeliver", "recover"]) await expect(portal.control(id)).toBeDisabled();
  await expect(portal.text("gate-closed")).toBeVisible();
  await portal.control("delete").click();
  await portal.control("delete-confirm").click();
  await expect(portal.text("endpoints-none-title")).toBeVisible();
});

test("another origin can neither post a form nor frame a page", async ({ portal, page, context, workspace, server, receiver }) => {
  const endpoint = await workspace.endpoint({ url: receiver.url() });
  await portal.signIn();
  // Another port is another origin but the same site, so the browser does send the cookie.
  const target = `${server.url}${LIST}/${endpoint.id}`;
  const html = `<iframe src="${target}"></iframe><form method="post" action="${target}">
    <input name="id" value="${endpoint.id}"><button name="function" value="delete_endpoint">Go</button></form>`;
  const other = createServer((_, response) => response.setHeader("Content-Type", "text/html").end(html));
  await once(other.listen(0, "127.0.0.1"), "listening");
  const tab = await context.newPage();
  await tab.goto(`http://127.0.0.1:${(other.address() as AddressInfo).port}/`);
  expect(await tab.frames()[1]?.content()).not.toContain("Orders");
  await tab.getByRole("button").click();
  await expect(tab.getByText(portal.say("refused-origin"))).toBeVisible();
  other.close().closeAllConnections();
  await page.reload();
  await expect(portal.rows).toHaveCount(1);
});

test("a used link, an expired session and signing out each say so and offer the way back", async ({ portal, page, workspace, server, refusals }) => {
  refusals.push(401, 410);
  const returnUrl = `${server.url}/healthz?from=settings`;
  const link = await workspace.portalLink({ returnUrl });
  await page.goto(link);
  await page.reload();
  await expect(page.locator("form, button, input")).toHaveCount(2);
  await portal.control("link-continue").click();
  await portal.ready();
  await expireSessions(server, workspace.id);
  await portal.control("catalog-title").click();
  await expect(portal.text("expired-title")).toBeVisible();
  await expect(portal.control("return")).toHaveAttribute("href", returnUrl);

  await page.goto(link);
  await expect(portal.text("spent-title")).toBeVisible();
  await expect(portal.control("return")).toHaveAttribute("href", returnUrl);

  await portal.signIn();
  await portal.control("sign-out").click();
  await expect(portal.text("signed-out-title")).toBeVisible();
  await page.goBack();
  await expect(portal.text("expired-title")).toBeVisible();
});

test("a double click on a link's button signs in", async ({ portal, page, workspace }) => {
  await page.goto(await workspace.portalLink());
  const wereStopped = await page.evaluate(() =>
    [1, 2].map(() => !document.forms[0]?.dispatchEvent(new SubmitEvent("submit", { bubbles: true, cancelable: true }))),
  );
  expect(wereStopped).toEqual([false, true]);
  await page.reload();
  await portal.control("link-continue").dblclick();
  await portal.ready();
});

test("a removed member is told so, and not to sign in again", async ({ portal, page, workspace, refusals }) => {
  refusals.push(401);
  await portal.signIn();
  const { data } = await workspace.call<{ data: { id: string }[] }>("GET", "/v1/organization/members");
  await workspace.call("DELETE", `/v1/organization/members/${data[0]?.id}`);
  await portal.control("catalog-title").click();
  await expect(portal.text("no-access-title")).toBeVisible();
  await expect(page.locator("main")).not.toContainText(/sign in/i);
});

test("a mailed link comes despite unopened portal links, and leads to the page that was asked for", async ({ portal, page, workspace, server, receiver, refusals }) => {
  refusals.push(401);
  const [endpoint, email] = [await workspace.endpoint({ url: receiver.url() }), `${workspace.id}@example.com`];
  for (let unopened = 0; unopened < 3; unopened += 1) await workspace.portalLink({ email });
  await page.goto(`${server.url}${LIST}/${endpoint.id}/?panel=edit`);
  await page.getByRole("link", { name: "Português" }).click();
  portal.language = "pt";
  await portal.field("field-email").fill(email);
  await portal.control("sign-in-mail").click();
  await expect(portal.text("mailed")).toBeVisible();
  await expect.poll(() => server.mailTo(email)).toContain("/sign-in/");
  await page.goto(`${/http\S+/.exec((await server.mailTo(email)) ?? "")?.[0]}/`);
  await portal.control("link-continue").click();
  await expect(portal.text("form-edit-title")).toBeVisible();
});

test("the link that `carteiro local` prints signs its owner in", async ({ portal, page, server }) => {
  await page.goto(/userkit +(http\S+)/.exec(server.welcome)?.[1] ?? "");
  await portal.control("link-continue").click();
  await expect(page.getByRole("banner")).toContainText(/userkit.*owner@example.com/);
});

test.describe("in a Spanish browser", () => {
  test.use({ locale: "es-MX" });

  test("the language is the member's choice, else the link's, else the browser's", async ({ portal, page }) => {
    portal.language = "es";
    await portal.signIn();
    await expect(portal.text("endpoints-none-title")).toBeVisible();
    await portal.signIn({ locale: "pt" });
    await portal.goto(`${LIST}?search=x`);
    await expect(portal.text("endpoints-no-match-title")).toBeVisible();

    await page.getByRole("button", { name: "English" }).click();
    await expect(page.getByText("No endpoint matches")).toBeVisible();
    await page.goto(await portal.workspace.portalLink({ locale: "pt" }));
    await page.getByRole("button", { name: "Continue", exact: true }).click();
    await expect(page.getByText("No endpoints yet")).toBeVisible();
  });
});
