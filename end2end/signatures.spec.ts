// Deliveries are checked here by verifiers that other people wrote, and by the one that the manual prints.

import { readFileSync } from "node:fs";

import { Webhook } from "standardwebhooks";
import Stripe from "stripe";

import { arrival, expect, test, Workspace } from "./harness/index.ts";

const DATA = '{"price":1.10,"note":"ação \\u00e9 📦"}';
const OTHER_SECRET = `whsec_${Buffer.alloc(32, 7).toString("base64")}`;

for (const [profile, header, type] of [
  ["shortn", "shortn-signature", "link.created"],
  ["userkit", "userkit-signature", "contact.identified"],
] as const) {
  test(`a ${profile} delivery passes Stripe's verifier and that of Standard Webhooks`, async ({ server, receiver }) => {
    const workspace = await Workspace.create(server, { profile });
    const { secret } = await workspace.endpoint({ url: receiver.url(), events: [type] });
    const id = await workspace.publish(type, DATA);
    const { headers, body } = await arrival(receiver);
    expect(body).toContain(DATA);

    for (const verify of [
      (text: string, key: string) => Stripe.webhooks.constructEvent(text, headers[header] ?? "", key),
      (text: string, key: string) => new Webhook(key).verify(text, headers),
    ]) {
      expect(verify(body, secret)).toMatchObject({ id, type });
      expect(() => verify(body.replace("1.10", "1.1"), secret)).toThrow(/signature/);
      expect(() => verify(body, OTHER_SECRET)).toThrow(/signature/);
    }
  });
}

test("the manual's verifier accepts a delivery and nothing else", async ({ workspace, receiver }) => {
  const source = /```js\n(import \{ createHmac[^]*?)```/.exec(readFileSync("docs/receiving.md", "utf8"))?.[1] ?? "";
  const { verify } = await import(`data:text/javascript,${encodeURIComponent(source)}`);
  const { secret } = await workspace.endpoint({ url: receiver.url() });
  await workspace.publish("link.created", DATA);
  const { headers, body } = await arrival(receiver);
  const header = headers["shortn-signature"] ?? "";

  expect(verify(Buffer.from(body), header, secret)).toBe(true);
  expect(verify(Buffer.from(`${body} `), header, secret)).toBe(false);
  expect(verify(Buffer.from(body), header, OTHER_SECRET)).toBe(false);
  const stale = Stripe.webhooks.generateTestHeaderString({ payload: body, secret, timestamp: 1_000 });
  for (const bad of [stale, header.slice(0, -2), "", undefined]) expect(verify(Buffer.from(body), bad, secret)).toBe(false);
});
