// A secret is shown once.

import { Webhook } from "standardwebhooks";

import { arrival, expect, test } from "./harness/index.ts";
import { LIST, type Portal } from "./harness/portal.ts";

async function create(portal: Portal, url: string): Promise<string> {
  await portal.fillEndpoint("Orders", url);
  await portal.control("form-create").click();
  return portal.secret.innerText();
}

async function expectGone(portal: Portal, secret: string): Promise<void> {
  await expect(portal.secret).toBeHidden();
  expect(await portal.page.content()).not.toContain(secret);
}

test("no second endpoint is made before the secret is copied and acknowledged", async ({ portal, page, context, receiver }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await portal.signIn();
  const secret = await create(portal, receiver.url());
  await expect(portal.control("endpoint-add")).toBeDisabled();
  await portal.control("search").click();
  await portal.control("skip").press("Enter");
  await expect(page.getByRole("main")).toBeFocused();
  await expect(portal.control("endpoint-add")).toBeDisabled();
  await portal.control("copy").click();
  await expect(portal.control("copied")).toBeVisible();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(secret);
  await portal.control("secret-saved").click();
  await portal.control("endpoints-all").click();
  await expect(portal.control("endpoint-add")).toBeEnabled();
});

test("the secret is gone after a refresh, after Back, and after leaving and returning", async ({ portal, page, receiver }) => {
  await portal.signIn();
  // Going on before the question has been answered would dismiss it.
  const confirm = (act: () => Promise<unknown>): Promise<string> => portal.answer("accept", act);
  for (const leave of [
    () => confirm(() => page.reload()),
    () => confirm(() => page.goBack()).then(() => page.goForward()),
    () => confirm(() => portal.control("keys-title").click()).then(() => portal.text("keys-none-title").waitFor()).then(() => page.goBack()),
    () => confirm(() => page.goto(`${portal.workspace.server.url}/sign-in`)).then(() => page.goBack()),
    // Headless Chromium has no back/forward cache, so this stands for a page that goes into one.
    () => page.evaluate(() => dispatchEvent(new PageTransitionEvent("pagehide", { persisted: true }))),
  ]) {
    const secret = await create(portal, receiver.url());
    await leave();
    await portal.ready();
    await expect(portal.control("endpoint-add")).toBeEnabled();
    await expectGone(portal, secret);
  }
});

test("a copy that fails says so, and selects the secret", async ({ portal, page, receiver }) => {
  await portal.signIn();
  const secret = await create(portal, receiver.url());
  await page.evaluate(() => (navigator.clipboard.writeText = () => Promise.reject(new DOMException("", "NotAllowedError"))));
  await portal.control("copy").click();
  await expect(portal.control("copy-failed")).toBeVisible();
  expect(await page.evaluate(() => String(getSelection()))).toBe(secret);
});

test("a double click makes one endpoint", async ({ portal, workspace, receiver }) => {
  await portal.signIn();
  await portal.fillEndpoint("Orders", receiver.url());
  await portal.control("form-create").dblclick();
  await expect(portal.secret).toBeVisible();
  await expect(portal.rows).toHaveCount(1);
  expect(await workspace.endpoints()).toHaveLength(1);
});

test("a form whose answer was lost makes one endpoint when it is sent again", async ({ portal, page, workspace, receiver, refusals }) => {
  refusals.push("ERR_FAILED", 409);
  await portal.signIn();
  await portal.fillEndpoint("Orders", receiver.url());
  await page.route("**/api/create_endpoint", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await portal.control("form-create").click();
  await expect(portal.text("problem-unreachable")).toBeVisible();
  await portal.control("form-create").click();
  await expect(portal.control("form-create")).toBeHidden();
  await expect(portal.text("reason-already-submitted")).toBeVisible();
  expect(await workspace.endpoints()).toHaveLength(1);
});

test.describe("without JavaScript", () => {
  test.use({ javaScriptEnabled: false });

  test("resubmitting makes nothing more and shows no secret", async ({ portal, page, workspace, receiver, refusals }) => {
    refusals.push(409);
    await portal.signIn();
    const secret = await create(portal, receiver.url());
    await expect(portal.control("endpoint-add")).toBeDisabled();
    const usable = page.locator(":is(a, button):not([inert] *, .skip):visible");
    await expect(usable).toHaveText([portal.say("secret-saved")]);
    await page.reload();
    await expect(portal.text("reason-already-submitted")).toBeVisible();
    await expectGone(portal, secret);
    expect(await workspace.endpoints()).toHaveLength(1);
  });
});

test("a rotated secret signs the next delivery, and cannot be revealed", async ({ portal, workspace, receiver }) => {
  const endpoint = await workspace.endpoint({ url: receiver.url() });
  await portal.signIn();
  await portal.open(endpoint);
  await expect(portal.control("reveal")).toBeHidden();
  await portal.control("rotate").click();
  await portal.control("rotate-confirm").click();
  const secret = await portal.secret.innerText();
  await portal.control("secret-saved").click();
  await expectGone(portal, secret);
  await workspace.publish();
  const { body, headers } = await arrival(receiver);
  expect(new Webhook(secret).verify(body, headers)).toMatchObject({ type: "link.created" });
  expect(() => new Webhook(endpoint.secret).verify(body, headers)).toThrow(/signature/);
});

test.describe("a profile with readable secrets and environments", () => {
  test.use({ profile: "userkit" });

  test("offers both, and takes no events to mean all", async ({ portal, page, workspace, receiver }) => {
    const own = `whsec_${Buffer.alloc(32, 9).toString("base64")}`;
    await portal.signIn();
    await portal.goto(`${LIST}?panel=new`);
    await portal.field("field-name").fill("Everything");
    await portal.field("field-url").fill(receiver.url());
    await page.getByRole("radio", { name: /^Test/ }).check();
    await portal.text("form-advanced").click();
    await portal.field("field-secret").fill(` ${own} `);
    await portal.control("form-create").click();
    await expect(portal.rows).toContainText([/Test environment.*All events/]);
    expect(await workspace.endpoints()).toMatchObject([{ environment: "test", events: [] }]);

    await portal.control("secret-saved").click();
    await expectGone(portal, own);
    await portal.control("reveal").click();
    await expect(portal.secret).toHaveText(own);
    await portal.control("secret-hide").click();
    await expectGone(portal, own);

    await portal.control("reveal").click();
    await portal.secret.waitFor();
    await portal.control("delete").click();
    await portal.control("delete-confirm").click();
    await expect(portal.text("endpoints-none-title")).toBeVisible();
    await expectGone(portal, own);
  });
});

test("an API key is shown once, has its scopes, and stops when revoked", async ({ portal, page, server, refusals }) => {
  refusals.push(422);
  await portal.signIn();
  await portal.control("keys-title").click();
  await portal.control("key-add").click();
  await portal.field("field-name").fill("Reports");
  await portal.control("key-create").click();
  await expect(portal.text("reason-no-scopes")).toBeVisible();
  await page.getByRole("checkbox", { name: "webhooks:read" }).check();
  await portal.control("key-create").click();
  const key = await portal.secret.innerText();
  const status = async (method: string): Promise<number> =>
    (await fetch(`${server.url}/v1/webhooks`, { method, headers: { Authorization: `Bearer ${key}` } })).status;
  expect([await status("GET"), await status("POST")]).toEqual([200, 403]);

  await portal.control("secret-key-saved").click();
  await expectGone(portal, key);
  await expect(portal.rows).toContainText([new RegExp(`Reports.*${key.slice(-4)}.*webhooks:read.*admin@example.com`)]);
  await portal.control("key-revoke").click();
  expect(await status("GET")).toBe(200);
  await portal.control("key-revoke-confirm").click();
  await expect(portal.text("keys-none-title")).toBeVisible();
  expect(await status("GET")).toBe(401);
});
