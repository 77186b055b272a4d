// Two tabs of one browser, and two people at one endpoint.

import { arrival, expect, test, Workspace } from "./harness/index.ts";
import { LIST, MEMBERS, Portal } from "./harness/portal.ts";

const emails = async (workspace: Workspace, list: string): Promise<string[]> =>
  (await workspace.call<{ data: { email: string }[] }>("GET", `/v1/organization/${list}`)).data.map(({ email }) => email);

for (const javaScriptEnabled of [true, false]) {
  test.describe(javaScriptEnabled ? "with JavaScript" : "without JavaScript", () => {
    test.use({ javaScriptEnabled });

    test("each tab keeps its own workspace", async ({ portal: alpha, page, context, server, receiver }) => {
      await alpha.signIn();
      await alpha.fillEndpoint("For Alpha", receiver.url());
      const bravo = new Portal(await context.newPage(), await Workspace.create(server, { name: "Bravo" }), javaScriptEnabled);
      await bravo.signIn();
      await bravo.fillEndpoint("For Bravo", receiver.url());
      for (const portal of [alpha, bravo]) {
        await portal.control("form-create").click();
        await portal.control("secret-saved").click();
        await portal.control("members-title").click();
      }
      expect([await alpha.workspace.endpoints(), await bravo.workspace.endpoints()]).toMatchObject([[{ name: "For Alpha" }], [{ name: "For Bravo" }]]);

      await alpha.control("invite").waitFor();
      await page.reload();
      await alpha.ready();
      await expect(page.getByRole("banner")).toContainText("Acme");
      await alpha.control("invite").click();
      await alpha.field("field-email").fill("new@example.com");
      await alpha.control("invite-confirm").click();
      await alpha.control("invited-done").click();
      expect([await emails(alpha.workspace, "invitations"), await emails(bravo.workspace, "invitations")]).toEqual([["new@example.com"], []]);
      await alpha.control("leave").click();
      await alpha.control("leave-confirm").click();
      await expect(alpha.text("left-title")).toBeVisible();
      await bravo.control("endpoints-title").click();
      await expect(bravo.page.getByRole("link", { name: "For Bravo" })).toBeVisible();
      expect([await emails(alpha.workspace, "members"), await emails(bravo.workspace, "members")].map((all) => all.length)).toEqual([1, 2]);
    });

    test("each tab keeps its own person, even one that was opened from a bookmark", async ({ portal, context, workspace }) => {
      await portal.signIn({ email: "first@example.com" });
      await portal.goto(`${MEMBERS}?panel=leave`);
      const second = new Portal(await context.newPage(), workspace, javaScriptEnabled);
      await second.signIn({ email: "second@example.com" });
      await portal.control("leave-confirm").click();
      await expect(portal.text("left-title")).toBeVisible();
      expect(await emails(workspace, "members")).toEqual(["second@example.com", "owner@example.com"]);
      await second.goto(LIST);
    });

    test("a stale form saves only what was changed in it", async ({ portal, workspace, receiver }) => {
      const endpoint = await workspace.endpoint({ url: receiver.url("/old") });
      await portal.signIn();
      await portal.open(endpoint, "?panel=edit");
      await workspace.change(endpoint, { url: receiver.url("/new"), headers: { "X-Theirs": "kept" }, rateLimit: 7 });
      await portal.field("field-name").fill("Renamed");
      await portal.control("form-save").click();
      await expect(portal.text("done-saved")).toBeVisible();
      expect(await workspace.endpoints()).toMatchObject([{ name: "Renamed", url: receiver.url("/new"), rateLimit: 7 }]);
      await workspace.publish();
      expect((await arrival(receiver)).headers["x-theirs"]).toBe("kept");
    });

    test("a stale form says when it clashes, and can then be saved", async ({ portal, page, workspace, receiver, refusals }) => {
      refusals.push(409);
      const endpoint = await workspace.endpoint({ url: receiver.url("/old") });
      await portal.signIn();
      await portal.open(endpoint, "?panel=edit");
      await portal.field("field-name").fill("Mine");
      await workspace.change(endpoint, { name: "Theirs", url: receiver.url("/new"), headers: { "X-Theirs": "kept" } });
      await portal.control("form-save").click();
      await expect(portal.field("field-name")).toHaveAccessibleDescription(portal.say("reason-stale-revision"));
      await expect(page.getByRole("heading", { level: 1 })).toHaveText("Theirs");
      await expect(portal.field("field-name")).toHaveValue("Mine");
      await portal.control("form-save").click();
      await expect(portal.text("done-saved")).toBeVisible();
      expect(await workspace.endpoints()).toMatchObject([{ name: "Mine", url: receiver.url("/new"), headers: { "X-Theirs": null } }]);
    });
  });
}
