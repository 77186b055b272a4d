import { Webhook } from "standardwebhooks";

import { arrival, expect, test } from "./harness/index.ts";
import { Receiver } from "./harness/receiver.ts";

test.use({ profile: "userkit" });

test("each environment hears its own contacts, and a replay is signed with the rotated secret", async ({ portal, page, workspace, server, receiver }) => {
  const rehearsal = await Receiver.start(server);
  await portal.signIn();
  for (const [environment, url] of [["live", receiver.url()], ["test", rehearsal.url()]] as const) {
    await portal.control("endpoints-title").click();
    await portal.fillEndpoint(`CRM ${environment}`, url, "contact.identified");
    await page.getByRole("radio", { name: new RegExp(`^${portal.say(`environment-${environment}`)}`) }).check();
    await portal.control("form-create").click();
    await portal.control("secret-saved").click();
    await expect(portal.text("log-none-title")).toBeVisible();
  }
  const [real, rehearsed] = [await workspace.contact("live"), await workspace.contact("test")];
  expect(JSON.parse((await arrival(receiver)).body)).toMatchObject({ environment: "live", aggregate: { id: real } });
  const first = await arrival(rehearsal);

  await portal.control("reveal").click();
  const revealed = await portal.secret.innerText();
  expect(new Webhook(revealed).verify(first.body, first.headers)).toMatchObject({ environment: "test", aggregate: { id: rehearsed } });
  await portal.control("secret-hide").click();
  await portal.control("rotate").click();
  await portal.control("rotate-confirm").click();
  const rotated = await portal.secret.innerText();
  await portal.control("secret-saved").click();

  await portal.control("redeliver").click();
  const replay = await arrival(rehearsal, 2);
  await expect(portal.text("delivery-accepted")).toBeVisible();
  expect(replay.body).toBe(first.body);
  expect(replay.headers["userkit-delivery-id"]).not.toBe(first.headers["userkit-delivery-id"]);
  expect(new Webhook(rotated).verify(replay.body, replay.headers)).toMatchObject({ id: first.headers["userkit-event-id"] });
  expect(() => new Webhook(revealed).verify(replay.body, replay.headers)).toThrow(/signature/);
  expect([receiver.received.length, rehearsal.received.length]).toEqual([1, 2]);
  rehearsal.stop();
});

test("an endpoint is offered only the events that can reach it, under an environment that has a name", async ({ portal, page, workspace, receiver, refusals }) => {
  refusals.push(422);
  await portal.signIn({ locale: "pt" });
  await portal.fillEndpoint("CRM", receiver.url(), "member.removed");
  const box = (name: string) => page.getByRole("checkbox", { name });
  await expect(box("member.invited")).toBeVisible();
  await expect(box("organization.created")).toHaveCount(0);
  await page.getByRole("radio", { name: /^Teste/ }).check();
  await expect(box("member.invited")).toBeHidden();
  await portal.control("form-create").click();
  await expect(page.locator("#events")).toHaveAccessibleDescription(/^“member.removed” nunca é enviado/);
  await box("member.removed").click();
  await box("contact.identified").check();
  await portal.control("form-create").click();
  await portal.control("secret-saved").click();
  await expect(page.locator(".facts").first()).toContainText("AmbienteTeste");
  await portal.control("edit").click();
  await expect(box("contact.identified")).toBeChecked();
  await expect(box("member.")).toHaveCount(0);
  expect(await workspace.endpoints()).toMatchObject([{ environment: "test", events: ["contact.identified"] }]);
});
