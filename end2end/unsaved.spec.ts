// Nothing that cannot be had again is thrown away without a warning.

import { expireSessions } from "./harness/history.ts";
import { expect, test } from "./harness/index.ts";
import type { Portal } from "./harness/portal.ts";

async function staysWhenAskedTo(portal: Portal, question: string, isThere: () => Promise<void>): Promise<void> {
  const { page } = portal;
  const url = page.url();
  for (const leave of [
    () => page.getByRole("button", { name: "Español" }).click(),
    () => portal.control("sign-out").click(),
    () => portal.control("members-title").click(),
    () => page.evaluate(() => history.back()),
  ]) {
    expect(await portal.answer("dismiss", leave)).toBe(portal.say(question));
    await expect(page).toHaveURL(url);
    await isThere();
  }
  await portal.answer("dismiss", () => page.evaluate(() => void setTimeout(() => location.reload())));
  await page.getByRole("searchbox").fill("nothing");
  await portal.control("search").click();
  await expect(portal.text("endpoints-no-match-title")).toBeVisible();
  await isThere();
  await portal.answer("accept", () => portal.control("members-title").click());
  await expect(portal.text("members-lead")).toBeVisible();
  await portal.control("keys-title").click();
}

test("a half-typed form", async ({ portal, page, receiver }) => {
  await portal.signIn();
  await portal.fillEndpoint("Half typed", receiver.url());
  await staysWhenAskedTo(portal, "discard-form", async () => {
    await expect(portal.field("field-name")).toHaveValue("Half typed");
    await expect(page.getByRole("checkbox", { checked: true })).toHaveCount(1);
  });
});

test("a secret that is shown once", async ({ portal, receiver }) => {
  await portal.signIn();
  await portal.fillEndpoint("Orders", receiver.url());
  await portal.control("form-create").click();
  const secret = await portal.secret.innerText();
  await staysWhenAskedTo(portal, "discard-secret", () => expect(portal.secret).toHaveText(secret));
  await expect(portal.secret).toBeHidden();
});

test("a form whose session has ended can be sent once another tab has signed in again", async ({ portal, context, workspace, server, receiver, refusals }) => {
  refusals.push(401);
  await portal.signIn();
  await portal.fillEndpoint("Orders", receiver.url());
  await expireSessions(server, workspace.id);
  await portal.control("form-create").click();
  await expect(portal.text("problem-session-ended")).toBeFocused();
  const tab = await context.newPage();
  await tab.goto(await workspace.portalLink());
  await tab.getByRole("button").click();
  await tab.waitForURL(/settings/);
  await portal.control("form-create").click();
  await expect(portal.secret).toBeVisible();
});
