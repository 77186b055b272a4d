// A workspace with something of everything in it, and every page that it can show.

import { expect } from "@playwright/test";

import { withLargeCatalog } from "./catalog.ts";
import { failingFor, pastHours } from "./history.ts";
import { ACTIVITY, EVENTS, LIST, MEMBERS, Portal } from "./portal.ts";
import type { Receiver } from "./receiver.ts";
import { type Delivery, type Endpoint, Workspace } from "./workspace.ts";

export interface Furnished {
  failing: Endpoint;
  healthy: Endpoint;
  paused: Endpoint;
  off: Endpoint;
  delivery: Delivery;
}

export type Look = (name: string) => Promise<void>;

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
export async function tour(portal: Portal, furnished: Furnished, look: Look): Promise<void> {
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
    counted: at(healthy, "?panel=confirm&since=2026-01-01T00:00:00Z&include=all&types=link.created"),
    events: `${EVENTS}?panel=erase`,
    event: `${EVENTS}?event=${delivery.eventId}&panel=erase`,
    activity: ACTIVITY,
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
  await portal.control("secret-key-saved").click();

  await portal.goto(`${LIST}?panel=new`);
  await portal.control("form-create").click();
  await expect(portal.text("reason-no-events")).toBeVisible();
  await look("refused");

  await page.route("**/api/list_keys", (route) => route.abort());
  await portal.control("keys-title").click();
  await expect(portal.text("failed-title")).toBeVisible();
  await look("not-loaded");
  await page.unroute("**/api/list_keys");
  await portal.control("key-revoke").first().click();
  await expect(portal.text("key-revoke-warning")).toBeVisible();
  await look("revoke");

  await portal.signIn({ guest: { name: "Support" }, access: "read", locale: portal.language });
  await portal.open(failing);
  await look("guest");

  await otherWorkspace(portal, look);
  await manyTypes(portal, look);
  await largeCustomer(portal, look);
  await people(portal, look);
  await waysIn(portal, look);
}

/** A workspace of the other profile, whose gate is closed. */
async function otherWorkspace({ page, workspace, language }: Portal, look: Look): Promise<void> {
  const portal = new Portal(page, await Workspace.create(workspace.server, { profile: "userkit" }));
  await portal.signIn({ locale: language });
  await portal.goto(`${LIST}?panel=new`);
  await look("userkit");
  const closed = new Portal(page, await Workspace.create(workspace.server, { webhooksEnabled: false }));
  await closed.signIn({ locale: language });
  await look("closed");
  await closed.signIn({ locale: language, role: "member" });
  await closed.goto(LIST);
  await look("not-admin");
}

async function manyTypes({ page, workspace: { server }, language }: Portal, look: Look): Promise<void> {
  const portal = new Portal(page, await withLargeCatalog(server));
  const endpoint = await portal.workspace.endpoint({ url: "https://127.0.0.1:1/", events: ["card.*", "account.created"] });
  await portal.signIn({ locale: language });
  await portal.open(endpoint, "?panel=edit");
  await look("many-types");
  await portal.goto(`${LIST}/events?search=invoice&type=invoice.paid`);
  await look("schema");
  await page.goto(`${server.url}/catalog/large?lang=${language}&type=invoice.paid`);
  await look("public-catalog");
}

/** An endpoint that uses every section of the form, and whose port is closed. */
async function largeCustomer({ page, workspace: { server }, language }: Portal, look: Look): Promise<void> {
  const workspace = await Workspace.create(server, { profile: "acme" });
  const endpoint = await workspace.endpoint({
    url: "https://127.0.0.1:1/",
    events: ["invoice.paid"],
    filter: { total: { $gte: 100 } },
    template: '{"text": "{{type}}: {{data.id}}"}',
    ordering: "subject",
    auth: { type: "oauth2", tokenUrl: "https://127.0.0.1:1/token", clientId: "billing", clientSecret: "example" },
    tls: { certificate: server.file("localhost.pem"), key: server.file("localhost-key.pem"), ca: server.file("ca.pem") },
    metadata: { team: "billing" },
  });
  for (const total of [99, 120, 4200]) await workspace.publish("invoice.paid", `{"id":"in_4711","total":${total}}`);
  await expect.poll(() => workspace.log(endpoint)).toMatchObject([{ attempts: 0 }, { attempts: 2 }]);
  const portal = new Portal(page, workspace);
  await portal.signIn({ locale: language });
  await portal.open(endpoint);
  await expect(portal.text("blocking-title")).toBeVisible();
  await look("blocking");
  await portal.open(endpoint, "?panel=edit");
  await expect(portal.text("preview-sent").first()).toBeVisible();
  await look("all-sections");
}

async function people({ page, workspace: { server }, language: locale }: Portal, look: Look): Promise<void> {
  const workspace = await Workspace.create(server, { profile: "userkit" });
  const portal = new Portal(page, workspace);
  await workspace.portalLink({ email: "someone.with.a.rather.long.address@accounts.example.com" });
  const link = await workspace.invite("support@example.com", { locale });
  await portal.signIn({ locale, role: "owner" });
  await portal.goto(`${MEMBERS}?panel=invite`);
  await look("invite");
  await portal.field("field-email").fill("billing@example.com");
  await portal.control("invite-confirm").click();
  await expect(portal.rows).toHaveCount(5);
  await look("invited");
  await portal.control("invited-done").click();
  for (const [control, heading] of [["role-change", "field-role"], ["member-remove", "member-remove-warning"]] as const) {
    await portal.control(control, portal.rows.nth(1)).click();
    await expect(portal.text(heading).first()).toBeVisible();
    await expect(portal.control("cancel")).toBeVisible();
    await look(control);
  }
  await page.goto(link);
  await look("invitation");
  await portal.control("invitation-accept").click();
  await portal.ready();
  await portal.control("leave").click();
  await expect(portal.text("leave-warning")).toBeVisible();
  await look("leave");
  const ownTab = page.url();
  await portal.control("leave-confirm").click();
  await expect(portal.text("left-title")).toBeVisible();
  await page.goto(ownTab);
  await expect(portal.text("no-access-title")).toBeVisible();
  await look("no-access");
}

async function waysIn(portal: Portal, look: Look): Promise<void> {
  const { page, workspace, language } = portal;
  const shows = async (title: string): Promise<void> => {
    await expect(page.getByRole("heading", { name: portal.say(`${title}-title`) })).toBeVisible();
    await look(title);
  };
  const link = await workspace.portalLink({ locale: language, returnUrl: "https://app.example.com/" });
  await page.goto(link);
  await look("link");
  await portal.control("link-continue").click();
  await portal.ready();
  const ownTab = page.url();
  await portal.control("sign-out").click();
  await shows("signed-out");
  await portal.field("field-email").fill("nobody@example.com");
  await portal.control("sign-in-mail").click();
  await shows("mailed");
  for (const [title, url] of Object.entries({ spent: link, expired: ownTab, "no-page": "/settings/nothing" })) {
    await page.goto(new URL(url, link).href);
    await shows(title);
  }
}
