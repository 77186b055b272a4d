// The sandbox of a link's public pages must still let a visitor through, download a file and report a link.

import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

import { AxeBuilder } from "@axe-core/playwright";

import { expect, test, type Workspace } from "./harness/index.ts";

interface Link {
  id: string;
  shortUrl: string;
}

/** Makes a link of each of `fields` and a published bio page of them all. */
async function bioPage(workspace: Workspace, ...fields: object[]): Promise<{ url: string; links: Link[] }> {
  const links = await Promise.all(fields.map((link) => workspace.call<Link>("POST", "/v1/links", link)));
  const handle = randomUUID();
  const bio = await workspace.call<{ id: string }>("POST", "/v1/bio-pages", { handle, title: "Café", linkIds: links.map(({ id }) => id) });
  await workspace.call("POST", `/v1/bio-pages/${bio.id}/publish`);
  return { url: `${workspace.server.url}/@${handle}`, links };
}

test("a visitor goes from a bio page, through a password, to the destination", async ({ page, workspace, server }) => {
  const destination = `${server.url}/healthz`;
  const bio = await bioPage(workspace, { url: destination, title: "Menu <b>", password: "abre" });

  await page.goto(bio.url);
  expect(await page.evaluate(() => window.origin)).toBe("null");
  await page.getByRole("link", { name: "Menu <b>" }).click();
  await page.getByLabel("Password").fill("fecha");
  await page.getByRole("button").click();
  await expect(page.getByRole("alert")).toHaveText("That is not the password.");
  await page.getByLabel("Password").fill("abre");
  await page.keyboard.press("Enter");
  await expect(page).toHaveURL(destination);
});

test("a link to an attachment downloads it, from a bio page and after a password", async ({ page, workspace }) => {
  const files = createServer((request, response) => response.writeHead(200, { "Content-Disposition": "attachment; filename=menu.txt" }).end(request.url));
  await once(files.listen(0, "127.0.0.1"), "listening");
  try {
    const origin = `http://127.0.0.1:${(files.address() as AddressInfo).port}`;
    const bio = await bioPage(workspace, { url: `${origin}/open`, title: "Open" }, { url: `${origin}/locked`, title: "Locked", password: "abre" });
    const downloaded = async (act: () => Promise<void>): Promise<string> => {
      const [download] = await Promise.all([page.waitForEvent("download"), act()]);
      return `${download.suggestedFilename()} ${await text(await download.createReadStream())}`;
    };

    await page.goto(bio.url);
    expect(await downloaded(() => page.getByRole("link", { name: "Open" }).click())).toBe("menu.txt /open");
    await page.getByRole("link", { name: "Locked" }).click();
    await page.getByLabel("Password").fill("abre");
    expect(await downloaded(() => page.getByRole("button").click())).toBe("menu.txt /locked");
  } finally {
    files.close().closeAllConnections();
  }
});

// With the test after them, these send the ten reports that one address may send in a minute.
for (const { locale, report, link, reason, received } of [
  { locale: "en-US", report: "Report a link", link: "Short link", reason: "What is wrong with it?", received: "Report received" },
  { locale: "pt-BR", report: "Denunciar um link", link: "Link curto", reason: "O que há de errado com ele?", received: "Denúncia recebida" },
  { locale: "es-MX", report: "Denunciar un enlace", link: "Enlace corto", reason: "¿Qué problema tiene?", received: "Denuncia recibida" },
]) {
  test.describe(`in ${locale}, with no JavaScript`, () => {
    test.use({ locale, javaScriptEnabled: false });

    test("a visitor reports a link from a bio page, a password form and a blocked page", async ({ page, workspace }) => {
      const url = "https://example.com/";
      const bio = await bioPage(workspace, { url, title: "Locked", password: "abre" }, { url, title: "Blocked" }, { url, title: "Listed" });
      const [locked, blocked, listed] = bio.links as [Link, Link, Link];
      await workspace.call("POST", `/v1/admin/links/${blocked.id}/scan-results`, { url, risk: "high" });

      for (const [from, about] of [[bio.url, listed], [locked.shortUrl, locked], [blocked.shortUrl, blocked]] as const) {
        await page.goto(from);
        await page.getByRole("link", { name: report }).click();
        if (about === listed) await page.getByLabel(link).selectOption("Listed");
        await expect(page.getByLabel(link)).toHaveValue(about.shortUrl);
        await page.getByLabel(reason).fill("Página falsa\nde <b>banco</b>");
        await page.getByRole("button").click();
        await expect(page.getByRole("heading")).toHaveText(received);
        const reports = await workspace.call<{ data: { reason: string }[] }>("GET", `/v1/admin/links/${about.id}/reports`);
        expect(reports.data.map((it) => it.reason)).toEqual(["Página falsa\nde <b>banco</b>"]);
      }
    });
  });
}

test("a refused report keeps its text, and the visitors' pages pass axe and fit a phone", async ({ page, workspace, server }) => {
  const bio = await bioPage(workspace, { url: "https://example.com/", title: "A long title ".repeat(15), password: "abre" });
  await page.setViewportSize({ width: 375, height: 800 });
  const check = async (): Promise<void> => {
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(375);
    // The sandbox stops the timers that axe needs, so it is given a copy of the page.
    const copy = await page.context().newPage();
    await copy.setContent(await page.content());
    for (const colorScheme of ["light", "dark"] as const) {
      await copy.emulateMedia({ colorScheme });
      expect((await new AxeBuilder({ page: copy }).analyze()).violations.map(({ id }) => id), page.url()).toEqual([]);
    }
    await copy.close();
  };
  for (const from of [bio.url, bio.links[0]?.shortUrl ?? ""]) {
    await page.goto(from);
    await check();
    await page.getByRole("link", { name: "Report a link" }).click();
    await check();
  }

  const typed = "</textarea><b>Spam</b> &amp;\nmore";
  await page.getByLabel("Short link").fill(`${server.url}/r/mistyped`);
  await page.getByLabel("What is wrong with it?").fill(typed);
  await page.getByRole("button").click();
  await expect(page.getByLabel("Short link")).toHaveAccessibleDescription(/There is no short link at that address/);
  await expect(page.getByLabel("What is wrong with it?")).toHaveValue(typed);
  await check();
});
