// From an empty workspace to a verified delivery and its redelivery, in every way that someone may get there.

import type { Locator, Page } from "@playwright/test";
import { Webhook } from "standardwebhooks";

import { arrival, expect, test } from "./harness/index.ts";
import { LANGUAGES, LIST, type Portal } from "./harness/portal.ts";
import type { Receiver } from "./harness/receiver.ts";

type Press = (control: Locator) => Promise<void>;
type Type = (field: Locator, text: string) => Promise<void>;

async function mainFlow(portal: Portal, receiver: Receiver, press: Press, type: Type): Promise<void> {
  const { page } = portal;
  await expect(portal.text("endpoints-none-title")).toBeVisible();
  await press(portal.control("endpoint-add"));
  await type(portal.field("field-name"), "Orders");
  await type(portal.field("field-url"), `  ${receiver.url()} `);
  await press(page.getByRole("checkbox", { name: "link.created" }));
  await press(portal.control("form-create"));
  const secret = await portal.secret.innerText();
  await press(portal.control("secret-saved"));
  await expect(portal.text("log-none-title")).toBeVisible();
  expect(await page.content()).not.toContain(secret);

  await press(portal.control("send-test"));
  const first = await arrival(receiver);
  expect(new Webhook(secret).verify(first.body, first.headers)).toMatchObject({ type: "webhook.test" });
  await portal.untilShown(portal.text("delivery-accepted"));
  await expect(portal.rows).toContainText([new RegExp(`${first.headers["webhook-id"]}.*${portal.say("status-succeeded")}.*HTTP 204`)]);

  await press(portal.control("redeliver"));
  const second = await arrival(receiver, 2);
  expect(second.body).toBe(first.body);
  expect(second.headers["shortn-delivery-id"]).not.toBe(first.headers["shortn-delivery-id"]);
  await expect(portal.rows).toHaveCount(2);
  await portal.untilShown(portal.text("status-succeeded").and(page.locator("tr.opened .badge")));
  await expect(page.locator(".detail")).toContainText(second.headers["shortn-delivery-id"] ?? "");
  await expect(page.locator(".figure strong")).toHaveText(/^100\s?%$/);
}

const click: Press = (control) => control.click();
const fill: Type = (field, text) => field.fill(text);

async function tabTo(page: Page, target: Locator): Promise<void> {
  await expect(target).toBeVisible();
  await expect(async () => {
    await page.keyboard.press("Tab");
    expect(await target.evaluate((element) => element === document.activeElement)).toBe(true);
  }).toPass({ intervals: [0] });
}

for (const javaScriptEnabled of [true, false]) {
  test.describe(javaScriptEnabled ? "with JavaScript" : "without JavaScript", () => {
    test.use({ javaScriptEnabled });
    for (const locale of LANGUAGES) {
      test(`the main flow works in ${locale}`, async ({ portal, page, receiver }) => {
        await portal.signIn({ locale });
        let loads = 0;
        page.on("load", () => (loads += 1));
        await mainFlow(portal, receiver, click, fill);
        expect(loads === 0).toBe(javaScriptEnabled);
        await expect(page.locator("html")).toHaveAttribute("lang", new RegExp(`^${locale}`));
        await expect(page.locator("time").first()).toHaveText(javaScriptEnabled ? /UTC−3$/ : /UTC$/);
      });
    }
  });
}

test("the main flow works by keyboard alone", async ({ portal, page, receiver }) => {
  await portal.signIn();
  const press: Press = async (control) => {
    await tabTo(page, control);
    await page.keyboard.press((await control.getAttribute("type")) === "checkbox" ? "Space" : "Enter");
  };
  await mainFlow(portal, receiver, press, async (field, text) => {
    await tabTo(page, field);
    await page.keyboard.type(text);
  });
});

test("focus follows the reader to what has just appeared", async ({ portal, page, receiver, refusals }) => {
  refusals.push(422);
  await portal.signIn();
  await portal.control("endpoint-add").click();
  await expect(portal.text("form-new-title")).toBeFocused();
  await portal.control("form-create").click();
  await expect(portal.field("field-name")).toBeFocused();
  await portal.control("cancel").click();
  await portal.fillEndpoint("Orders", receiver.url());
  await portal.control("form-create").click();
  await expect(portal.text("secret-created-title")).toBeFocused();
  await portal.control("secret-saved").click();
  await expect(page.getByRole("heading", { name: "Orders" })).toBeFocused();
  await expect(page).toHaveTitle("Endpoint · Settings");
});

test("the main flow fits 375 pixels", async ({ portal, page, receiver }) => {
  await page.setViewportSize({ width: 375, height: 667 });
  await portal.signIn({ locale: "pt" });
  const fits = async (): Promise<void> => expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(375);
  await mainFlow(portal, receiver, (control) => control.waitFor().then(fits).then(() => control.click()), fill);
  await fits();
  const long = await portal.workspace.endpoint({ name: "W".repeat(200), url: receiver.url(`/${"w".repeat(1_900)}`) });
  await portal.open(long, "?panel=delete");
  await fits();
  await portal.goto(LIST);
  await fits();
});
