// A workspace with something of everything in it, and every page that it can show.

import { expect } from "@playwright/test";

import { failingFor, pastHours } from "./history.ts";
import { LIST, type Portal } from "./portal.ts";
import type { Receiver } from "./receiver.ts";
import type { Delivery, Endpoint, Workspace } from "./workspace.ts";

export interface Furnished {
  failing: Endpoint;
  healthy: Endpoint;
  paused: Endpoint;
  off: Endpoint;
  delivery: Delivery;
}

const LINK = '{"id":"lnk_8f2k","domain":"go.example.com","key":"launch","url":"https://example.com/launch","title":"Launch","deletedAt":null}';

export async function furnish(workspace: Workspace, receiver: Receiver): Promise<Furnished> {
  const { server } = workspace;
  const events = ["link.created", "link.updated", "link.deleted"];
  const add = (name: string, path: string, fields: object = {}): Promise<Endpoint> =>
    workspace.endpoint({ name, url: receiver.url(path).replace("127.0.0.1", "localhost"), events, ...fields });
  const off = await add("Old reporting job", "/down/reports", { events: ["link.created"] });
  const paused = await add("Staging", "/staging/webhooks", { enabled: false });
  const healthy = await add("Search index", "/search/webhooks", { rateLimit: 50, headers: { Authorization: "Bearer example" } });
  const failing = await add("Billing service", "/billing/webhooks");
  const day = Array.from({ length: 23 }, (_, hour) => Math.round(260 + 170 * Math.sin(hour / 3.5) + (hour % 3) * 25));
  await pastHours(server, healthy, day.map((count) => [count, 0]));
  await pastHours(server, failing, day.map((count, hour) => [count, hour === 9 ? 40 : 0]));
  await failingFor(server, off, 73);

  receiver.status = (path) => (path.startsWith("/down") ? 503 : 204);
  for (const type of events) await workspace.publish(type, LINK);
  await expect.poll(() => workspace.log(failing, "status=succeeded")).toHaveLength(events.length);
  receiver.status = (path) => (/^\/(down|billing)/.test(path) ? 503 : 204);
  await workspace.publish("link.updated", LINK);
  await expect.poll(async () => (await workspace.log(failing))[0]?.attempts).toBeGreaterThanOrEqual(3);
  return { failing, healthy, paused, off, delivery: (await workspace.log(failing))[0] as Delivery };
}

const at = (endpoint: Endpoint, query = ""): string => `${LIST}/${endpoint.id}${query}`;

/** Shows each page and state in turn, and calls `look` at each. It signs out at the end. */
export async function tour(portal: Portal, furnished: Furnished, look: (name: string) => Promise<void>): Promise<void> {
  const { page, workspace } = portal;
  const { failing, healthy, paused, off, delivery } = furnished;
  const since = new Date().toISOString();
  const { recoveryId } = await workspace.call<{ recoveryId: string }>("POST", `/v1/webhooks/${healthy.id}/recover`, { since });
  for (const [name, path] of Object.entries({
    list: LIST,
    "no-match": `${LIST}?search=nothing`,
    failing: at(failing, `?delivery=${delivery.id}`),
    edit: at(healthy, "?panel=edit"),
    rotate: at(healthy, "?panel=rotate"),
    recover: at(healthy, `?panel=recover&recovery=${recoveryId}`),
    delete: at(paused, "?panel=delete"),
    off: at(off),
    gone: `${LIST}/ep_0`,
    catalog: `${LIST}/events`,
    "new-key": "/settings/api-keys?panel=new",
  })) {
    await portal.goto(path);
    await look(name);
  }
  await page.getByRole("checkbox").first().check();
  await portal.control("key-create").click();
  await expect(portal.secret).toBeVisible();
  await expect(portal.rows.first()).toBeVisible();
  await look("secret");

  await portal.goto(`${LIST}?panel=new`);
  await portal.control("form-create").click();
  await expect(portal.text("reason-required")).toBeVisible();
  await look("refused");

  await portal.control("sign-out").click();
  await expect(portal.text("signed-out-title")).toBeVisible();
  await look("signed-out");
  await page.goto(await workspace.portalLink({ locale: portal.language }));
  await look("link");
}
