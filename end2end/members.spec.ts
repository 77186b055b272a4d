import { arrival, expect, test } from "./harness/index.ts";
import { type Language, MEMBERS, Portal } from "./harness/portal.ts";

test.use({ profile: "userkit" });

for (const [javaScriptEnabled, locale] of [[true, "en"], [false, "pt"], [true, "es"]] as [boolean, Language][]) {
  test.describe(`in ${locale}, ${javaScriptEnabled ? "with" : "without"} JavaScript`, () => {
    test.use({ javaScriptEnabled });

    test("someone is invited by mail, signs in, is promoted and leaves", async ({ portal, page, browser, workspace, server, receiver }) => {
      await workspace.endpoint({ url: receiver.url(), events: [] });
      const address = `guest-${locale}@example.com`;
      await portal.signIn({ locale });
      await portal.control("members-title").click();
      await portal.control("invite").click();
      await expect(page.getByRole("radio", { name: new RegExp(`^${portal.say("role-owner")}`) })).toHaveCount(0);
      await portal.field("field-email").fill(` ${address.toUpperCase()} `);
      await portal.control("invite-confirm").click();
      const link = await portal.secret.innerText();
      await portal.control("invited-done").click();
      await expect(portal.secret).toBeHidden();
      await expect(page.getByRole("table", { name: portal.say("invitations-title") })).toContainText(address);

      await expect.poll(() => server.mailTo(address)).toContain(link);
      const guest = new Portal(await (await browser.newContext({ javaScriptEnabled })).newPage(), workspace, javaScriptEnabled);
      guest.language = locale;
      await guest.page.goto(link);
      await guest.control("invitation-accept").click();
      await guest.ready();
      await expect(guest.rows.first()).toContainText(new RegExp(`${address}.*${guest.say("member-you")}.*${guest.say("role-member")}`));
      await expect(guest.control("invite").or(guest.control("role-change")).or(guest.control("endpoints-title"))).toHaveCount(0);

      await portal.goto(MEMBERS);
      await portal.control("role-change", portal.rows.filter({ hasText: address })).click();
      await page.getByRole("radio", { name: new RegExp(`^${portal.say("role-admin")}`) }).check();
      await portal.control("form-save").click();
      await expect(portal.text("done-role-changed")).toBeVisible();
      await guest.goto(MEMBERS);
      await expect(guest.control("endpoints-title")).toBeVisible();

      await guest.control("leave").click();
      await guest.control("leave-confirm").click();
      await expect(guest.text("left-title")).toBeVisible();
      await guest.page.goto(link);
      await expect(guest.text("invitation-spent")).toBeVisible();
      await guest.page.context().close();

      await arrival(receiver, 3);
      const events = receiver.received.map(({ body }) => JSON.parse(body)).toSorted((a, b) => a.sequence - b.sequence);
      expect(events).toMatchObject([{ type: "member.invited" }, { type: "member.role_changed" }, { type: "member.removed", data: { reason: "left" } }]);
    });
  });
}

test("a member is removed, and an invitation revoked", async ({ portal, page, workspace, refusals }) => {
  refusals.push(410);
  await workspace.portalLink({ email: "dev@example.com", role: "member" });
  const link = await workspace.invite("new@example.com");
  await portal.signIn();
  await portal.goto(MEMBERS);
  await expect(portal.rows.filter({ hasText: "owner@example.com" }).getByRole("link")).toHaveCount(0);
  await portal.control("member-remove").click();
  await expect(page.getByRole("heading", { name: "Remove dev@example.com?" })).toBeFocused();
  await portal.control("member-remove-confirm").click();
  await expect(portal.text("done-member-removed")).toBeVisible();
  await expect(portal.rows).toHaveCount(3);
  await portal.control("invitation-revoke").click();
  await expect(portal.rows).toContainText(["admin@example.com", "owner@example.com"]);
  await expect(portal.rows).toHaveCount(2);
  await page.goto(link);
  await expect(portal.text("spent-title")).toBeVisible();
});

test("inviting a member, and the last owner's leaving, are refused in words", async ({ portal, refusals }) => {
  refusals.push(409);
  await portal.signIn({ email: "owner@example.com", role: "owner" });
  await portal.goto(`${MEMBERS}?panel=invite`);
  await portal.field("field-email").fill("Owner@Example.com");
  await portal.control("invite-confirm").click();
  await expect(portal.text("reason-already-a-member")).toBeVisible();
  await expect(portal.field("field-email")).toHaveValue("Owner@Example.com");
  await portal.answer("accept", () => portal.control("leave").click());
  await portal.control("leave-confirm").click();
  await expect(portal.text("reason-last-owner")).toBeVisible();
});

test("demoting an admin says what they lose, and demoting oneself changes the menu", async ({ portal, page }) => {
  await portal.signIn();
  await portal.goto(MEMBERS);
  await portal.control("role-change").click();
  await expect(portal.text("role-demote-admin")).toBeVisible();
  await page.getByRole("radio", { name: /^Member/ }).check();
  await portal.control("form-save").click();
  await expect(portal.text("done-role-changed")).toBeVisible();
  await expect(portal.control("endpoints-title")).toBeHidden();
});

test("members and invitations turn their pages separately", async ({ portal, page, workspace }) => {
  for (let number = 0; number < 26; number += 1) {
    await workspace.portalLink({ email: `member${number}@example.com`, role: "member" });
    await workspace.invite(`guest${number}@example.com`);
  }
  await portal.signIn();
  await portal.goto(MEMBERS);
  const counts = (): Promise<number[]> => page.getByRole("table").evaluateAll((tables) => tables.map((table) => table.querySelectorAll("tbody tr").length));
  await portal.control("page-next").last().click();
  await expect.poll(counts).toEqual([25, 1]);
  await portal.control("page-next").first().click();
  await expect.poll(counts).toEqual([3, 25]);
  await portal.control("role-change").first().click();
  await expect(page.getByRole("heading", { name: "Change the role of member1@example.com" })).toBeVisible();
});
