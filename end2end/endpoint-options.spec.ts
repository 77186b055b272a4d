// Filters, templates, ordering and credentials, as a customer sets and uses them.

import { arrival, expect, test } from "./harness/index.ts";
import { LIST } from "./harness/portal.ts";

test.use({ profile: "acme" });

const invoice = (id: string, total: number): string => JSON.stringify({ id, total });

test("a filter is tried on the newest events as it is typed, and then holds", async ({ portal, page, workspace, receiver }) => {
  const endpoint = await workspace.endpoint({ url: receiver.url(), events: [] });
  await workspace.publish("invoice.paid", invoice("in_small", 99));
  await workspace.publish("invoice.paid", invoice("in_large", 100));
  await arrival(receiver, 2);
  await portal.signIn({ locale: "pt" });
  await portal.open(endpoint, "?panel=edit");
  await expect(portal.field("field-filter")).toBeHidden();
  await portal.text("form-selection").click();
  const preview = page.getByRole("group", { name: portal.say("preview-events") });
  const [sent, filtered] = [portal.say("preview-sent"), portal.say("preview-filtered")];
  await expect(preview.getByRole("listitem")).toContainText([`in_large${sent}`, `in_small${sent}`]);
  await portal.field("field-filter").fill('{"total": {"$gteq": 100}}');
  await expect(preview).toContainText("$gteq");
  await portal.field("field-filter").fill('{"total": {"$gte": 100}}');
  await expect(preview.getByRole("listitem")).toContainText([`in_large${sent}`, `in_small${filtered}`]);

  await portal.control("form-save").click();
  await expect(portal.text("done-saved")).toBeVisible();
  await workspace.publish("invoice.paid", invoice("in_small", 1));
  const wanted = await workspace.publish("invoice.paid", invoice("in_large", 101));
  expect((await arrival(receiver, 3)).headers["webhook-id"]).toBe(wanted);
  expect(await workspace.log(endpoint)).toHaveLength(3);
});

test("a ready template sends what its preview showed, and replaces no one's own unasked", async ({ portal, page, workspace, receiver }) => {
  const endpoint = await workspace.endpoint({ url: receiver.url(), events: [] });
  await workspace.publish("invoice.paid", invoice("in_4711", 100));
  await arrival(receiver);
  await portal.signIn();
  await portal.open(endpoint, "?panel=edit");
  await portal.text("form-template").click();
  const [template, preview] = [portal.field("field-template"), page.getByRole("group", { name: portal.say("preview-body") }).locator("pre")];
  const ready = (name: string) => page.getByRole("button", { name, exact: true });
  await template.fill('{"mine": "{{data.total}}"}');
  await expect(preview).toContainText('"mine": 100');
  await portal.answer("dismiss", () => ready("Teams").click());
  await expect(template).toHaveValue(/mine/);
  await portal.answer("accept", () => ready("Teams").click());
  await expect(preview).toContainText(/AdaptiveCard.*in_4711/s);
  await ready("Discord").click();
  await expect(preview).toContainText(/"content": .*in_4711/);
  await ready("Slack").click();
  await expect(preview).toContainText(/^{\s+"text": .*invoice\.paid.*in_4711/);
  const shown: unknown = JSON.parse(await preview.innerText());

  await portal.control("form-save").click();
  await expect(portal.text("done-saved")).toBeVisible();
  await portal.control("redeliver").click();
  expect(JSON.parse((await arrival(receiver, 2)).body)).toEqual(shown);
});

for (const javaScriptEnabled of [true, false]) {
  test.describe(javaScriptEnabled ? "with JavaScript" : "without JavaScript", () => {
    test.use({ javaScriptEnabled });

    test("a refusal opens its section and keeps what was typed, and a later edit keeps the password", async ({ portal, page, workspace, server, receiver, refusals }) => {
      await portal.signIn();
      await portal.goto(LIST);
      await portal.fillEndpoint("Gateway", receiver.url(), "invoice.paid");
      await page.locator("summary", { hasText: portal.say("form-auth") }).click();
      await expect(portal.field("field-username")).toBeHidden();
      await page.getByRole("radio", { name: portal.say("auth-basic") }).check();
      await expect(portal.field("field-token-url")).toBeHidden();
      await portal.field("field-username").fill("gate");
      await portal.field("field-password").fill("keeper");
      await portal.text("form-tls").click();
      await portal.field("field-certificate").fill(server.file("ca.pem"));
      await portal.field("field-private-key").fill(server.file("localhost-key.pem"));
      await portal.text("form-tls").click();
      refusals.push(422);
      await portal.control("form-create").click();
      await expect(portal.text("reason-key-mismatch")).toBeVisible();
      await portal.field("field-certificate").fill(server.file("localhost.pem"));
      await portal.control("form-create").click();
      await expect(portal.secret).toBeVisible();
      await portal.control("secret-saved").click();

      const [endpoint] = await workspace.endpoints();
      await portal.open(endpoint!, "?panel=edit");
      await expect(page.getByText(/^Valid until /)).toBeVisible();
      expect(await page.content()).not.toMatch(/keeper|END PRIVATE KEY/);
      await portal.field("field-name").fill("Renamed");
      await portal.control("form-save").click();
      await expect(portal.text("done-saved")).toBeVisible();
      await workspace.publish("invoice.paid");
      expect((await arrival(receiver)).headers.authorization).toBe(`Basic ${btoa("gate:keeper")}`);
    });

    test("the largest template survives another edit, and two edits of it clash", async ({ portal, workspace, receiver, refusals }) => {
      const template = `"${"é".repeat(8_000)}"`;
      const endpoint = await workspace.endpoint({ url: receiver.url(), events: [], template });
      const rename = async (name: string): Promise<void> => {
        await portal.field("field-name").fill(name);
        await portal.control("form-save").click();
      };
      const saved = async (): Promise<unknown> => {
        await expect(portal.text("done-saved")).toBeVisible();
        return workspace.endpoints();
      };
      await portal.signIn();
      await portal.open(endpoint, "?panel=edit");
      await rename("First");
      expect(await saved()).toMatchObject([{ name: "First", template }]);
      await portal.open(endpoint, "?panel=edit");
      await workspace.change(endpoint, { template: "[1]" });
      await rename("Second");
      expect(await saved()).toMatchObject([{ name: "Second", template: "[1]" }]);

      await portal.open(endpoint, "?panel=edit");
      await workspace.change(endpoint, { template: "[2]" });
      await portal.field("field-template").fill("[3]");
      refusals.push(409);
      await rename("Third");
      await expect(portal.field("field-template")).toHaveAccessibleDescription(/^Someone else changed/);
    });

    test("what holds back later events is shown, and can be skipped or retried", async ({ portal, page, context, workspace, receiver }) => {
      const endpoint = await workspace.endpoint({ url: receiver.url(), events: [], ordering: "subject" });
      receiver.status = () => 503;
      for (const total of [1, 2, 3]) await workspace.publish("invoice.paid", invoice("in_4711", total));
      await expect.poll(() => workspace.log(endpoint)).toMatchObject([{ attempts: 0 }, { attempts: 0 }, { attempts: 2 }]);
      await portal.signIn();
      await portal.open(endpoint);
      const panel = page.getByRole("region", { name: portal.say("blocking-title") });
      await expect(panel.locator("tbody tr")).toContainText([/in_4711.*503.*2/]);
      await portal.control("delivery-skip", panel).click();
      await expect(portal.text("done-skipped")).toBeVisible();
      await expect.poll(() => workspace.log(endpoint)).toMatchObject([{ attempts: 0 }, { attempts: 2 }, { errorCode: "skipped" }]);

      await portal.open(endpoint);
      const otherTab = await context.newPage();
      // With no script it cannot keep up with what happens next.
      await otherTab.route("**/*.{js,wasm}", (route) => route.abort());
      await otherTab.goto(page.url());
      receiver.status = () => 204;
      await portal.control("retry-now", panel).click();
      await expect.poll(() => workspace.log(endpoint, "status=succeeded")).toHaveLength(2);
      expect(receiver.received.map(({ body }) => /"total":(\d)/.exec(body)?.[1]).join("")).toBe("112223");
      if (!javaScriptEnabled) await portal.open(endpoint);
      await expect(panel).toBeHidden();

      await portal.control("delivery-skip", otherTab.getByRole("region", { name: portal.say("blocking-title") })).click();
      await expect(otherTab.getByText(portal.say("reason-not-pending"))).toBeVisible();
    });
  });
}
