// The sandbox of a link's public pages must still let a visitor through.

import { expect, test } from "./harness/index.ts";

test("a visitor goes from a bio page, through a password, to the destination", async ({ page, workspace, server }) => {
  const destination = `${server.url}/healthz`;
  const link = await workspace.call<{ id: string }>("POST", "/v1/links", { url: destination, title: "Menu <b>", password: "abre" });
  const bio = await workspace.call<{ id: string }>("POST", "/v1/bio-pages", { handle: "cafe", title: "Café", linkIds: [link.id] });
  await workspace.call("POST", `/v1/bio-pages/${bio.id}/publish`);

  await page.goto(`${server.url}/@cafe`);
  expect(await page.evaluate(() => window.origin)).toBe("null");
  await page.getByRole("link", { name: "Menu <b>" }).click();
  await page.getByLabel("Password").fill("fecha");
  await page.getByRole("button").click();
  await expect(page.getByRole("alert")).toHaveText("That is not the password.");
  await page.getByLabel("Password").fill("abre");
  await page.keyboard.press("Enter");
  await expect(page).toHaveURL(destination);
});
