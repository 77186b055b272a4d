// The console, as whoever is on call uses it.

import { Webhook } from "standardwebhooks";

import { PROFILES } from "./harness/catalog.ts";
import { Console, setAside } from "./harness/console.ts";
import { arrival, test as base, expect, Workspace } from "./harness/index.ts";
import { Server } from "./harness/server.ts";

const test = base.extend<{ console: Console }>({
  // The console shows every workspace, so those of the other files must not be there.
  server: [
    async ({}, use) => {
      const server = await Server.start({}, PROFILES);
      await use(server);
      await server.stop();
    },
    { scope: "worker" },
  ],
  console: async ({ portal }, use) => use(new Console(portal.page, portal.workspace)),
});

test.use({ profile: "acme" });

test("the link that `carteiro local` prints opens it, once", async ({ console, page, server, refusals }) => {
  refusals.push(401, 410);
  const link = /http\S+\/console\/sign-in\/\S+/.exec(server.welcome)?.[0] ?? "";
  await page.goto(link);
  await console.control("link-continue").dblclick();
  await expect(console.text("verdict-good")).toBeVisible();
  await expect(page.locator("#workers tbody tr")).toHaveCount(1);

  await page.getByRole("button", { name: "Português" }).click();
  console.language = "pt";
  await expect(console.text("verdict-good")).toBeVisible();
  await console.control("sign-out").click();
  await expect(console.text("signed-out-title")).toBeVisible();
  await page.goBack();
  await expect(page.locator(".command")).toHaveText("carteiro console-link");
  console.language = "en";
  await page.goto(link);
  await expect(console.text("spent-title")).toBeVisible();
});

for (const [javaScriptEnabled, invoice] of [[true, "in_4711"], [false, "in_5822"]] as const) {
  test.describe(javaScriptEnabled ? "with a script" : "with no script", () => {
    test.use({ javaScriptEnabled });

    test("an invoice's id leads to the failed attempt, its response and a retry", async ({ console, page, workspace, server, receiver }) => {
      const endpoint = await workspace.endpoint({ url: receiver.url(), events: ["invoice.paid"] });
      [receiver.status, receiver.body] = [() => 500, "<b>The ledger is locked</b>"];
      await (await Workspace.create(server, { profile: "acme" })).publish("invoice.paid", `{"id":"${invoice}0"}`);
      await workspace.publish("invoice.paid", `{"id":"${invoice}"}`);
      // The next retry is a minute away.
      await expect.poll(() => workspace.log(endpoint)).toMatchObject([{ attempts: 2 }]);

      await console.signIn();
      await console.find(` ${invoice} `);
      await expect(console.rows).toHaveText([new RegExp(`invoice\\.paid.*Acme.*${invoice}Pending`)]);
      await page.getByRole("link", { name: "invoice.paid" }).click();
      await expect(console.rows).toContainText([/Orders.*HTTP 500/]);
      await expect(page.locator(".response[open] pre")).toHaveText(receiver.body);

      receiver.status = () => 204;
      await console.control("retry-now").click();
      await expect(console.text("done-retry")).toBeVisible();
      expect(JSON.parse((await arrival(receiver, 3)).body).data.id).toBe(invoice);
      await expect.poll(() => workspace.log(endpoint)).toMatchObject([{ status: "succeeded", attempts: 3 }]);
      await console.control("refresh").click();
      await expect(console.rows).toContainText([/Succeeded.*HTTP 204/]);

      await console.control("redeliver").dblclick();
      await expect(console.text("done-redelivery")).toBeVisible();
      await expect.poll(() => workspace.log(endpoint, "status=succeeded")).toHaveLength(2);
      expect(await workspace.log(endpoint)).toHaveLength(2);
      await console.control("audit-title").click();
      await expect(console.rows.first()).toContainText("On call");
    });
  });
}

test("a customer's Settings opens under the operator's name, and closes with the console", async ({ console, portal, page, workspace, receiver, refusals }) => {
  refusals.push(401);
  await workspace.put({ name: "Ótica Central" });
  await workspace.endpoint({ url: receiver.url(), events: [] });
  await console.signIn();
  await page.keyboard.press("/");
  await page.keyboard.type("otica");
  await page.keyboard.press("Enter");
  await page.getByRole("link", { name: "Ótica Central" }).click();
  await console.control("open-in-settings").click();
  await portal.ready();
  const settings = page.url();
  await portal.control("pause").click();
  await expect(portal.text("paused-recording")).toBeVisible();
  const { data } = await workspace.call<{ data: object[] }>("GET", "/v1/audit-log");
  expect(data[0]).toMatchObject({ actor: { name: "On call" } });

  await portal.control("return-to-console").click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Ótica Central");
  await console.control("sign-out").click();
  await expect(console.text("signed-out-title")).toBeVisible();
  expect((await page.goto(settings))?.status()).toBe(401);
});

test("someone who may only read finds no way to change anything", async ({ console, portal, page, workspace, receiver }) => {
  await workspace.endpoint({ url: receiver.url(), events: [] });
  const event = await workspace.publish("invoice.paid");
  await arrival(receiver);
  const row = await setAside(workspace, "invoice.unknown");
  await console.signIn({ access: "read" });
  const editor = "/event-types/editor?profile=standard&name=invoice.paid";
  for (const path of [`/workspaces/${workspace.id}/events/${event}`, "/keys?panel=new", editor, "/outbox", `/outbox/${row}`, "/webhooks"]) {
    await console.goto(`/console${path}`);
    await expect(page.locator("main form[method=post]:not([action$='/settings']) button"), path).toHaveCount(0);
  }
  await console.goto(`/console/workspaces/${workspace.id}`);
  await console.control("open-settings").click();
  await portal.ready();
  await expect(portal.rows).toHaveCount(1);
  await expect(portal.control("endpoint-add")).toHaveCount(0);
  await workspace.call("DELETE", `/v1/admin/outbox/set-aside/${row}`);
});

test("a key is made once by a double click, is never shown again, and stops working when it is revoked", async ({ console, page, server, refusals }) => {
  refusals.push(422);
  await console.signIn();
  await console.control("operator-keys-title").click();
  await console.control("key-add").click();
  await page.getByRole("radio", { name: "30 days" }).check();
  await console.control("key-create").click();
  await expect(console.field("field-name")).toHaveAttribute("aria-invalid", "true");
  await console.field("field-name").fill("Status page");
  await console.control("key-create").dblclick();
  const key = await console.secret.innerText();
  await expect(console.rows).toHaveText([/Status page.*Read.*On call.*Valid until/]);
  const status = async (): Promise<number> => (await fetch(`${server.url}/v1/admin/workspaces`, { headers: { Authorization: `Bearer ${key}` } })).status;
  expect(await status()).toBe(200);

  await console.answer("dismiss", () => console.control("overview-title").click());
  await console.control("secret-key-saved").click();
  await expect(console.secret).toHaveCount(0);
  await console.control("overview-title").click();
  await expect(console.text("waits-title")).toBeVisible();
  await page.goBack();
  await expect(console.rows).toHaveCount(1);
  await page.reload();
  expect(await page.content()).not.toContain(key);

  await console.control("key-revoke").click();
  await console.control("key-revoke-confirm").click();
  await expect(console.text("operator-keys-none-title")).toBeVisible();
  expect(await status()).toBe(401);
});

test("a type that is made in the editor releases a row that was set aside, and a second tab loses nothing", async ({ console, page, context, workspace, receiver, refusals }) => {
  refusals.push(409, 422);
  await workspace.endpoint({ url: receiver.url(), events: [] });
  await setAside(workspace, "invoice.refunded");
  await console.signIn();
  await expect(console.text("verdict-warn")).toBeVisible();

  await console.control("types-title").click();
  await console.control("type-add").click();
  await console.field("field-name").fill(" invoice.refunded ");
  await console.field("field-schema").fill('{"type": "object", "required": ["id"]');
  await console.control("type-create").click();
  await expect(console.field("field-schema")).toHaveAttribute("aria-invalid", "true");
  await console.field("field-schema").fill('{"type": "object", "required": ["id"]}');
  await console.control("type-create").click();
  await expect(console.text("done-type-saved")).toBeVisible();

  const other = new Console(await context.newPage(), workspace);
  await other.page.goto(page.url());
  await other.field("field-example").fill('{"id": "in_1"}');
  await other.control("form-save").click();
  await expect(other.text("done-type-saved")).toBeVisible();
  await console.field("field-example").fill('{"id": "in_2"}');
  await console.answer("dismiss", () => console.control("outbox-title").click());
  await console.control("form-save").click();
  await expect(console.text("reason-stale-event-type")).toBeVisible();
  const stored = (): Promise<object> => workspace.call("GET", "/v1/admin/profiles/acme/event-types/invoice.refunded");
  expect(await stored()).toMatchObject({ example: { id: "in_1" } });
  await console.control("form-save").click();
  await expect(console.text("done-type-saved")).toBeVisible();
  expect(await stored()).toMatchObject({ example: { id: "in_2" } });

  await console.control("outbox-title").click();
  await console.control("outbox-requeue-all").click();
  await expect(console.text("outbox-none-title")).toBeVisible();
  expect(JSON.parse((await arrival(receiver)).body)).toMatchObject({ type: "invoice.refunded" });
});

test("an endpoint that is added for the operator hears of a customer's new one", async ({ console, portal, workspace, receiver }) => {
  await console.signIn();
  await console.control("own-title").click();
  await console.control("endpoint-add").click();
  await portal.ready();
  await portal.field("field-name").fill("Alerting");
  await portal.field("field-url").fill(receiver.url());
  await portal.page.getByRole("checkbox", { name: "endpoint.created" }).check();
  await portal.control("form-create").click();
  const secret = await portal.secret.innerText();
  await portal.control("secret-saved").click();
  await portal.control("return-to-console").click();
  await expect(console.rows).toContainText(["Alerting"]);

  const { id } = await workspace.endpoint({ url: "https://127.0.0.1:1/", events: [] });
  const { body, headers } = await arrival(receiver);
  expect(new Webhook(secret).verify(body, headers)).toMatchObject({ type: "endpoint.created", data: { workspaceId: workspace.id, endpointId: id } });
});

test("a customer's browser downloads none of it", async ({ console, portal, page }) => {
  const downloads: Promise<Buffer>[] = [];
  page.on("response", (response) => response.url().includes("/assets/") && downloads.push(response.body()));
  await portal.signIn();
  const all = Buffer.concat(await Promise.all(downloads)).toString("latin1") + (await page.content());
  // The first two show that this has the wasm and the styles.
  const marks = ["/settings/webhooks", ".banner", "/console/", ".finder", console.say("verdict-good"), "verdict-good"];
  expect(marks.filter((mark) => all.includes(mark))).toEqual(marks.slice(0, 2));
});
