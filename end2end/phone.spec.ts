// What is hard to find or to reach on a small screen.

import { expect, test } from "./harness/index.ts";
import { LIST } from "./harness/portal.ts";

test.use({ viewport: { width: 375, height: 600 }, hasTouch: true, isMobile: true });

for (const javaScriptEnabled of [true, false]) {
  test.describe(javaScriptEnabled ? "with JavaScript" : "without JavaScript", () => {
    test.use({ javaScriptEnabled });

    test("a mistake and a result are brought into view", async ({ portal, page, receiver, refusals }) => {
      refusals.push(422);
      await portal.signIn();
      await portal.goto(`${LIST}?panel=new`);
      await portal.field("field-name").fill("Orders");
      await portal.field("field-url").fill(receiver.url());
      await portal.control("form-create").click();
      await expect(portal.text("reason-no-events")).toBeInViewport({ ratio: 1 });
      await expect(page.locator(javaScriptEnabled ? "#events" : "#events > legend")).toBeFocused();
      await page.getByRole("checkbox", { name: "link.created" }).check();
      await portal.control("form-create").click();
      await expect(portal.secret).toBeInViewport();
      await portal.control("secret-saved").click();
      await portal.control("edit").click();
      await portal.control("form-save").click();
      await expect(portal.text("done-saved")).toBeInViewport({ ratio: 1 });
      if (javaScriptEnabled) await expect(portal.text("done-saved")).toBeFocused();
    });
  });
}

test.describe("where a secret can be read again", () => {
  test.use({ profile: "userkit" });

  test("revealing it brings it into view", async ({ portal, workspace, receiver }) => {
    const endpoint = await workspace.endpoint({ url: receiver.url(), events: [] });
    await portal.signIn();
    await portal.open(endpoint);
    await portal.control("reveal").click();
    await expect(portal.text("secret-revealed-title").first()).toBeFocused();
    await expect(portal.secret).toBeInViewport({ ratio: 1 });
  });
});

test("a long address leaves Revoke in reach at any width", async ({ portal, page, workspace }) => {
  const email = `${"long".repeat(16)}@${"subdomain".repeat(7)}.example.com`;
  await portal.signIn({ email, locale: "pt" });
  await workspace.call("POST", `/v1/admin/workspaces/${workspace.id}/api-keys`, { name: "Relatórios", creatorEmail: email, scopes: ["webhooks:manage"] });
  await portal.goto("/settings/api-keys");
  for (const width of [375, 900, 1100, 1280]) {
    await page.setViewportSize({ width, height: 900 });
    await expect(portal.control("key-revoke")).toBeInViewport({ ratio: 1 });
    expect((await page.locator("tbody .name").boundingBox())?.height).toBeLessThan(25);
  }
});
