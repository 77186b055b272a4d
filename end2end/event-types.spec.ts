// Settings with 300 event types.

import type { Locator } from "@playwright/test";

import { withLargeCatalog } from "./harness/catalog.ts";
import { arrival, expect, test as base } from "./harness/index.ts";
import type { Portal } from "./harness/portal.ts";

const test = base.extend({ workspace: async ({ server }, use) => use(await withLargeCatalog(server)) });

const box = ({ page }: Portal, name: string): Locator => page.locator(`input[type=checkbox][value="${name}"]`);
const search = (portal: Portal): Locator => portal.page.getByRole("searchbox", { name: portal.say("types-search") });

test("the form's groups are wildcards, and its search hides no choice from what is saved", async ({ portal, page, workspace, receiver }) => {
  await portal.signIn({ locale: "pt" });
  await portal.control("endpoint-add").click();
  await expect(page.getByRole("checkbox")).toHaveCount(30);

  // Searching is no edit, so leaving asks nothing, and Enter does not send the form.
  await search(portal).fill("nothing like it");
  await search(portal).press("Enter");
  await expect(portal.text("types-none-found")).toBeVisible();
  await expect(page.locator(".refusal")).toHaveCount(0);
  await portal.control("catalog-title").click();
  await expect(page.locator(".type-group")).toHaveCount(30);
  await page.goBack();

  await portal.field("field-name").fill("Billing");
  await portal.field("field-url").fill(receiver.url());
  await search(portal).fill(" DINHEIRO ");
  await expect(page.getByRole("checkbox")).toHaveCount(2);
  await box(portal, "invoice.paid").check();
  await search(portal).fill("refund.*");
  await box(portal, "refund.*").check();
  await expect(page.getByRole("checkbox")).toHaveCount(1);
  await expect(box(portal, "invoice.expired")).toHaveCount(0);
  await portal.control("form-create").click();
  await expect(portal.secret).toBeVisible();
  expect(await workspace.endpoints()).toMatchObject([{ events: ["invoice.paid", "refund.*"] }]);

  await workspace.register("large", "refund.added_later", { workspaces: [workspace.id] });
  await workspace.publish("refund.added_later");
  expect(JSON.parse((await arrival(receiver)).body)).toMatchObject({ type: "refund.added_later" });
});

base("a group's checkbox says that it leaves out the batched types", async ({ portal, page }) => {
  await portal.signIn();
  await portal.control("endpoint-add").click();
  const group = (name: string): Locator => page.locator(".choice").filter({ has: box(portal, name) });
  await expect(group("link.*")).toContainText(portal.say("event-wildcard-but-batched"));
  await expect(group("bio.*")).toContainText(portal.say("event-wildcard"));
});

test("an edit keeps what the form does not offer, and a type that is archived meanwhile is named", async ({ portal, page, workspace, receiver, refusals }) => {
  refusals.push(422);
  await workspace.register("large", "order.brief", { workspaces: [workspace.id] });
  const events = ["invoice.expired", "invoice.line.*", "later.*"];
  const endpoint = await workspace.endpoint({ url: receiver.url(), events });
  await portal.signIn();
  await portal.open(endpoint, "?panel=edit");
  for (const name of events) await expect(box(portal, name)).toBeChecked();
  await expect(page.getByText("Deprecated. The invoice is expired.")).toBeVisible();

  await search(portal).fill("brief");
  await box(portal, "order.brief").check();
  await workspace.call("DELETE", "/v1/admin/profiles/large/event-types/order.brief");
  await portal.text("form-advanced").click();
  await portal.field("field-timeout").fill("61");
  await portal.control("form-save").click();
  await expect(page.locator(".refusal")).toHaveText([/“order.brief” is not an event type/, /from 1 to 60/]);
  await box(portal, "order.brief").uncheck();
  await portal.field("field-timeout").fill("45");
  await portal.control("form-save").click();
  await expect(page.getByText("45 s to answer")).toBeVisible();
  expect(await workspace.endpoints()).toMatchObject([{ events, timeoutSeconds: 45 }]);
});

for (const javaScriptEnabled of [true, false]) {
  test.describe(javaScriptEnabled ? "with a script" : "with no script", () => {
    test.use({ javaScriptEnabled });

    test("the catalog is searched, and shows a schema as a table", async ({ portal, page }) => {
      await portal.signIn();
      await portal.control("catalog-title").click();
      await page.getByText("invoice.*").click();
      await page.getByRole("link", { name: "invoice.paid" }).click();
      const fields = page.getByRole("table", { name: "Fields of invoice.paid" }).locator("tbody tr");
      await expect(fields).toHaveText([/^idRequiredstringOur id/, /^statusstring ?"paid""partly_paid"/, /^paidAtstring \(date-time\) \| null/, /^linesRequiredobject\[\]/, /^lines\[\].amountRequiredintegerIn cents/]);
      await expect(fields.first()).toBeInViewport();

      await search(portal).fill("credit FAILED");
      await search(portal).press("Enter");
      await expect(page.locator(".event summary")).toHaveText([/credit_note.failed/]);
      await search(portal).fill("<nothing>");
      await search(portal).press("Enter");
      await expect(portal.text("types-none-found")).toBeVisible();
      await page.goBack();
      await expect(page.locator(".event summary")).toHaveText([/credit_note.failed/]);
    });

    test("a test sends the example of the type that is chosen, once", async ({ portal, page, workspace, receiver }) => {
      const endpoint = await workspace.endpoint({ url: receiver.url(), events: ["order.*"] });
      await portal.signIn();
      await portal.open(endpoint);
      await page.getByRole("combobox", { name: portal.say("test-type") }).selectOption("invoice.paid");
      await portal.control("send-test").dblclick();
      expect(JSON.parse((await arrival(receiver)).body)).toMatchObject({ type: "invoice.paid", data: { id: "in_1" } });
      await expect(portal.text("done-test")).toBeVisible();
      expect(await workspace.log(endpoint)).toMatchObject([{ trigger: "test", eventType: "invoice.paid" }]);
    });
  });
}

test("the public catalog needs no session, and keeps its language while it is searched", async ({ portal, page, server }) => {
  await page.goto(`${server.url}/catalog/large`);
  await page.getByRole("link", { name: "Português" }).click();
  portal.language = "pt";
  await search(portal).fill("dinheiro");
  await search(portal).press("Enter");
  await expect(page.getByRole("table", { name: "Campos de invoice.paid" })).toContainText("In cents.");
  // It is not opened, since a browser that shows plain JSON asks for /favicon.ico, which does not exist.
  const address = await page.getByRole("link", { name: "OpenAPI" }).evaluate((link: HTMLAnchorElement) => link.href);
  expect(await (await page.request.get(address)).text()).toContain('"large.invoice.paid"');
});
