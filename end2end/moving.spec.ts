// The manual's profiles for other senders' formats, against verifiers that know nothing of Carteiro.

import { createHmac } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

import { verify as verifyAsGitHub } from "@octokit/webhooks-methods";
import { Webhook } from "standardwebhooks";

import { arrival, expect, test as base } from "./harness/index.ts";
import type { Received } from "./harness/receiver.ts";
import { Server } from "./harness/server.ts";

const SECRET = "their old secret, in plain text: ç";
const DATA = '{"price": 1.10, "note":"ação \\u00e9 📦"}';
const FURTHER = `
[profiles.timed]
extends = "github"
signature = { header = "X-Sig", signed = "timestamp.body", algorithm = "sha512", timestamp_header = "X-Time" }
[profiles.texts]
extends = "standard"
any_secret = true`;

const test = base.extend<object, { server: Server }>({
  server: [
    async ({}, use) => {
      const listings = readFileSync("docs/moving.md", "utf8").matchAll(/```toml\n([^]*?)```/g);
      const server = await Server.start({}, Array.from(listings, (listing) => listing[1]).join("") + FURTHER);
      await use(server);
      await server.stop();
    },
    { scope: "worker" },
  ],
});

type Verifier = (request: Received, secret: string) => boolean | Promise<boolean>;

const SCHEMES: [profile: string, typeHeader: string, Verifier][] = [
  ["github", "x-github-event", ({ body, headers }, secret) => verifyAsGitHub(secret, body, headers["x-hub-signature-256"] ?? "")],
  ["shopify", "x-shopify-topic", ({ body, headers }, secret) => createHmac("sha256", secret).update(body).digest("base64") === headers["x-shopify-hmac-sha256"]],
];

for (const [profile, typeHeader, verify] of SCHEMES) {
  test.describe(() => {
    test.use({ profile });
    test(`the ${profile} profile passes its scheme's check, with a plain-text secret and a bare body`, async ({ workspace, receiver }) => {
      await workspace.register(profile, "invoice.paid");
      await workspace.endpoint({ url: receiver.url(), events: ["invoice.*"], secret: SECRET });
      await workspace.publish("invoice.paid", DATA);
      const request = await arrival(receiver);
      expect([request.body, request.headers[typeHeader]]).toEqual([DATA, "invoice.paid"]);
      const altered = { ...request, body: DATA.replace("1.10", "1.1") };
      expect(await Promise.all([verify(request, SECRET), verify(altered, SECRET), verify(request, "another secret")])).toEqual([true, false, false]);
      expect(new Webhook(Buffer.from(SECRET), { format: "raw" }).verify(request.body, request.headers)).toEqual(JSON.parse(DATA));
    });
  });
}

for (const profile of ["github", "shopify", "timed", "texts", "standard"]) {
  test.describe(() => {
    test.use({ profile });
    test(`the code in the catalog of ${profile} verifies a real delivery`, async ({ portal, page, workspace, receiver }) => {
      await portal.signIn();
      await portal.goto("/settings/webhooks/events");
      const file = test.info().outputPath("verifier.mjs");
      writeFileSync(file, await page.locator("#verifier").innerText());
      const { verify } = await import(pathToFileURL(file).href);
      for (const [index, own] of (profile === "standard" ? [undefined] : [undefined, SECRET, "whsec_myoldsecret"]).entries()) {
        const { id, secret } = await workspace.endpoint({ url: receiver.url(), events: [], secret: own });
        await workspace.call("POST", `/v1/webhooks/${id}/test`);
        const { body, headers } = await arrival(receiver, index + 1);
        expect([verify(body, headers, secret), verify(`${body} `, headers, secret), verify(body, {}, secret)]).toEqual([true, false, false]);
      }
    });
  });
}
