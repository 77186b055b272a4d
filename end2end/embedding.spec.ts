// The example application frames Settings from another site, in a browser that blocks third-party cookies.

import { once } from "node:events";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";

import { AxeBuilder } from "@axe-core/playwright";
import { expect, type Page, test } from "@playwright/test";

import { launchOptions } from "./harness/chromium.ts";
import { watch } from "./harness/index.ts";
import { Portal } from "./harness/portal.ts";
import { Program } from "./harness/program.ts";
import { Receiver } from "./harness/receiver.ts";
import { freeAddress, Server } from "./harness/server.ts";
import { Workspace } from "./harness/workspace.ts";

test.use({
  launchOptions: { ...launchOptions, args: ["--test-third-party-cookie-phaseout"] },
  // The proxy's certificate is from the authority of `carteiro local`.
  ignoreHTTPSErrors: true,
});

const PREFIX = "/team/hooks";
const cleanUps: (() => unknown)[] = [];
test.afterEach(async () => {
  for (const cleanUp of cleanUps.splice(0).toReversed()) await cleanUp();
});

/** Starts Carteiro with the example's profile, and the example on a port that this lets frame it. */
async function start(variables: Record<string, string> = {}, accent = "#0a7d5c"): Promise<{ server: Server; application: string }> {
  const PORT = (await freeAddress()).split(":")[1] ?? "";
  const folder = test.info().outputPath("embedding");
  cpSync("examples/embedding", folder, { recursive: true });
  writeFileSync(`${folder}/carteiro.toml`, readFileSync(`${folder}/carteiro.toml`, "utf8").replace("4001", PORT).replace("#0a7d5c", accent));
  const server = await Server.start({ CARTEIRO_CONFIG: `${folder}/carteiro.toml`, ...variables });
  cleanUps.push(() => server.stop());
  const program = new Program("node", [`--env-file=${server.dataDir}/env`, "examples/embedding/application.ts"], { PORT });
  cleanUps.push(() => program.stop());
  return { server, application: await program.says(/http:\S+/) };
}

async function manageInFrame(page: Page, server: Server, application: string): Promise<void> {
  const complaints = watch(page);
  const receiver = await Receiver.start(server);
  cleanUps.push(() => receiver.stop());
  const portal = new Portal(page, await Workspace.create(server));
  portal.root = page.frameLocator("iframe");
  await page.goto(application);
  await portal.ready();
  const [frame] = page.mainFrame().childFrames();
  const ordinaryCookie = await frame?.evaluate(() => ((document.cookie = "probe=1; SameSite=None; Secure"), document.cookie));
  expect(ordinaryCookie, "the browser must be blocking third-party cookies").toBe("");
  await expect(portal.root.getByRole("banner")).toHaveCount(0);
  await expect(portal.root.getByRole("navigation").getByRole("link")).toHaveText(["Webhooks", "Events", "Event catalog", "Activity"]);

  const fits = async (): Promise<number> => {
    await expect.poll(() => frame?.evaluate(() => innerHeight - Math.ceil(document.body.getBoundingClientRect().height))).toBe(0);
    return (await page.locator("iframe").boundingBox())?.height ?? 0;
  };
  const empty = await fits();
  await portal.fillEndpoint("Orders", receiver.url(), "invoice.paid");
  expect(await fits()).toBeGreaterThan(empty);
  await portal.control("form-create").click();
  await portal.control("secret-saved").click();
  await portal.control("send-test").click();
  await expect(portal.text("delivery-accepted")).toBeVisible();
  const tall = await fits();
  await frame?.goto(frame.url());
  await portal.ready();
  await portal.control("endpoints-all").click();
  await expect(portal.rows).toContainText(["Orders"]);
  expect(await fits()).toBeLessThan(tall);
  expect(complaints).toEqual([]);
}

test("a guest manages webhooks in the frame, and no other origin can frame it", async ({ page }) => {
  const { server, application } = await start();
  await manageInFrame(page, server, application);

  const blocked = page.waitForEvent("requestfailed");
  await page.goto(application.replace("localhost", "127.0.0.1"));
  expect((await blocked).failure()?.errorText).toBe("net::ERR_BLOCKED_BY_RESPONSE");
});

for (const strips of [true, false]) {
  test(`the same works behind an HTTPS proxy that ${strips ? "strips" : "keeps"} a prefix`, async ({ page }) => {
    const [address, proxy] = [await freeAddress(), createServer()];
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    cleanUps.push(() => proxy.close().closeAllConnections());
    const publicUrl = `https://127.0.0.1:${(proxy.address() as AddressInfo).port}${PREFIX}`;
    const { server, application } = await start({ CARTEIRO_LISTEN: address, CARTEIRO_PUBLIC_URL: publicUrl });
    server.url = `http://${address}`;
    proxy.setSecureContext({ cert: server.file("localhost.pem"), key: server.file("localhost-key.pem") });
    proxy.on("request", (incoming, outgoing) => {
      const { method, headers, url = "" } = incoming;
      if (!url.startsWith(`${PREFIX}/`)) return void outgoing.writeHead(404).end();
      const target = server.url + (strips ? url.slice(PREFIX.length) : url);
      const forwarded = request(target, { method, headers: { ...headers, host: address } }, (answer) => answer.pipe(outgoing.writeHead(answer.statusCode ?? 502, answer.headers)));
      incoming.pipe(forwarded.on("error", () => outgoing.destroy()));
    });
    await manageInFrame(page, server, application);
  });
}

test("a bright accent keeps its contrast, in light and dark", async ({ page }) => {
  const { server } = await start({}, "#ffd400");
  const portal = new Portal(page, await Workspace.create(server, { profile: "acme" }));
  await portal.workspace.endpoint({ url: "https://localhost/hook", events: [] });
  await portal.signIn();
  await expect(page).toHaveTitle("Webhooks · Acme");
  await expect(page.getByRole("img", { name: "Acme" })).toHaveJSProperty("complete", true);
  await expect(portal.control("endpoint-add")).toHaveCSS("background-color", "rgb(255, 212, 0)");
  for (const colorScheme of ["light", "dark"] as const) {
    await page.emulateMedia({ colorScheme });
    expect((await new AxeBuilder({ page }).options({ preload: false }).analyze()).violations).toEqual([]);
  }
});
