// What an adopter meets: the examples, the manual's own listings, and Settings under their profile.

import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { parseEnv } from "node:util";

import { MongoClient } from "mongodb";
import { Webhook } from "standardwebhooks";
import Stripe from "stripe";

import { arrival, expect, test } from "./harness/index.ts";
import { Program } from "./harness/program.ts";
import { BINARY, Server } from "./harness/server.ts";

const SECRET = `whsec_${Buffer.alloc(32, 9).toString("base64")}`;

test.use({ profile: "acme" });

const programs: Program[] = [];
test.afterEach(() => Promise.all(programs.splice(0).map((program) => program.stop())));

function start(command: string, ...args: string[]): Program {
  const program = new Program(command, args);
  programs.push(program);
  return program;
}

test("the example application's invoice reaches the example receiver once, and an aborted one never", async ({ server, portal, page }) => {
  const receiver = start("node", "examples/receiver.ts", SECRET, server.dataDir);
  const billing = await start("node", `--env-file=${server.dataDir}/env`, "examples/billing.ts").says(/http:\S+/);
  await page.goto(billing);
  await page.getByRole("button", { name: "Webhook settings" }).click();
  await portal.control("link-continue").click();
  await portal.ready();
  await expect(portal.control("return")).toHaveAttribute("href", billing);
  await portal.fillEndpoint("Accounting", await receiver.says(/https:\S+/), "invoice.paid");
  await portal.text("form-advanced").click();
  await portal.field("field-secret").fill(SECRET);
  await portal.control("form-create").click();
  await expect(portal.secret).toBeVisible();

  const pay = (cents: number) => fetch(`${billing}invoices`, { method: "POST", body: `cents=${cents}` });
  expect([(await pay(0)).status, (await pay(4200)).status]).toEqual([422, 201]);
  const event = (await receiver.says(/stored evt_\w+ invoice\.paid/)).split(" ")[1];
  const inbox = join(server.dataDir, "inbox");
  expect(JSON.parse(readFileSync(join(inbox, `${event}.json`), "utf8"))).toMatchObject({ data: { cents: 4200 }, aggregate: { type: "invoice" } });
  const mongo = await MongoClient.connect(parseEnv(server.file("env")).MONGODB_URI ?? "");
  const stored = [mongo.db("billing").collection("invoices").countDocuments(), mongo.db().collection("events").countDocuments({ workspaceId: "customer-1" })];
  expect(await Promise.all(stored)).toEqual([1, 1]);
  await mongo.close();

  const call = async (method: string, path: string) => {
    const headers = { Authorization: `Bearer ${server.operatorKey}`, "Carteiro-Workspace": "customer-1" };
    return (await fetch(server.url + path, { method, headers })).json();
  };
  const [{ id, endpointId }] = (await call("GET", `/v1/admin/events/${event}`)).deliveries;
  await call("POST", `/v1/webhooks/${endpointId}/deliveries/${id}/redeliver`);
  await receiver.says(new RegExp(`skipped ${event}`));
  await call("POST", `/v1/webhooks/${endpointId}/secret/rotate`);
  await call("POST", `/v1/webhooks/${endpointId}/secret/rotate`);
  await call("POST", `/v1/webhooks/${endpointId}/test`);
  await receiver.says(/refused: .*signature/);
  expect(readdirSync(inbox)).toEqual([`${event}.json`]);
});

test("the example application's event goes out when the URI names no database", async ({ server }) => {
  const uri = (parseEnv(server.file("env")).MONGODB_URI ?? "").replace("/carteiro?", "/?");
  expect(uri).not.toContain("carteiro");
  const application = new Program("node", [`--env-file=${server.dataDir}/env`, "examples/billing.ts"], { MONGODB_URI: uri });
  programs.push(application);
  const billing = await application.says(/http:\S+/);
  const listener = start(BINARY, "listen", "--workspace", "customer-1", "--data-dir", server.dataDir);
  await listener.says(/Its signing secret/);
  await fetch(`${billing}invoices`, { method: "POST", body: "cents=777" });
  await listener.says(/"cents":777/);
});

test("from an empty database, the adopting page's three commands give a verified delivery, and its script another", async () => {
  const [server, folder] = [await Server.start(), test.info().outputPath()];
  const manual = readFileSync("docs/adopting.md", "utf8").replaceAll("http://127.0.0.1:3000", server.url);
  const [register, listen, publish, transact] = Array.from(manual.matchAll(/```sh\n([^]*?)```/g), (listing) => listing[1] ?? "");
  symlinkSync(server.dataDir, join(folder, ".carteiro"));
  const variables = { PATH: `${dirname(resolve(BINARY))}:${process.env.PATH}` };
  const run = (script = "") => expect(spawnSync("sh", ["-ec", script], { cwd: folder, env: variables }).status).toBe(0);
  run(register);
  const listener = new Program("sh", ["-c", `cd "$0" && exec ${listen}`, folder], variables);
  try {
    await listener.says(/Its signing secret/);
    run(publish);
    await listener.says(/verified.*\n.*"type":"order.shipped".*"or_4711"/);
    // The driver is one of this project's own packages.
    run(transact?.replace("npm install mongodb", ""));
    await listener.says(/verified.*\n.*"or_3"/);
    expect(listener.output).not.toContain("or_2");
  } finally {
    await listener.stop();
    await server.stop();
  }
});

test("stock verifiers take either secret while a rotation overlaps", async ({ workspace, receiver }) => {
  const endpoint = await workspace.endpoint({ url: receiver.url(), events: [] });
  const rotated = await workspace.call<{ secret: string }>("POST", `/v1/webhooks/${endpoint.id}/secret/rotate`);
  const id = await workspace.publish("invoice.paid");
  const { headers, body } = await arrival(receiver);
  for (const secret of [endpoint.secret, rotated.secret]) {
    expect(Stripe.webhooks.constructEvent(body, headers["acme-signature"] ?? "", secret)).toMatchObject({ id });
    expect(new Webhook(secret).verify(body, headers)).toMatchObject({ id });
  }
  expect(() => new Webhook(SECRET).verify(body, headers)).toThrow(/signature/);
});

test("Settings has the profile's events, header and policies", async ({ portal, page, workspace, receiver }) => {
  const endpoint = await workspace.endpoint({ url: receiver.url(), events: ["invoice.paid"], enabled: false });
  await portal.signIn({ locale: "pt" });
  await portal.goto("/settings/webhooks/events");
  for (const text of ["Uma fatura foi paga.", "An invoice was withdrawn.", "Acme-Signature"]) await expect(page.locator("main")).toContainText(text);
  await expect(page.locator("main")).not.toContainText("contact.");
  await portal.open(endpoint, "?panel=rotate");
  await expect(portal.text("paused-recording")).toBeVisible();
  await expect(page.locator("main")).toContainText("junto com o novo por 24 h");
});

test("the REST reference shows routes and events, and asks nothing of any other host", async ({ server, portal, page }) => {
  const hosts = new Set<string>();
  page.on("request", (request) => hosts.add(new URL(request.url()).host));
  await portal.page.goto(`${server.url}/docs`);
  await expect(page.getByRole("button", { name: "POST invoice.paid An invoice was paid." })).toBeVisible();
  await page.getByText("Publish an event", { exact: true }).click();
  await expect(page.getByText("workspaceId").first()).toBeVisible();
  expect([...hosts].filter(Boolean)).toEqual([new URL(server.url).host]);
});
