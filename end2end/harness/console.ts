import { expect, type Locator } from "@playwright/test";
import { Timestamp } from "mongodb";

import { type Language, Portal } from "./portal.ts";
import type { Furnished, Look } from "./tour.ts";
import type { Workspace } from "./workspace.ts";

/** The console as one operator sees it. */
export class Console extends Portal {
  override async signIn(fields: { locale?: Language; access?: "read" | "full" } = {}): Promise<void> {
    this.language = fields.locale ?? this.language;
    const link = { name: "On call", access: "full", locale: this.language, ...fields };
    await this.page.goto((await this.workspace.call<{ url: string }>("POST", "/v1/admin/console-links", link)).url);
    await this.control("link-continue").click();
    await this.ready();
  }

  override async ready(): Promise<void> {
    await expect(this.finder).toBeVisible();
  }

  get finder(): Locator {
    return this.page.getByRole("searchbox", { name: this.say("finder") });
  }

  async find(text: string): Promise<void> {
    await this.finder.fill(text);
    await this.finder.press("Enter");
  }
}

/** Has a row of this type, which the workspace must lack, set aside. Returns its id. */
export async function setAside(workspace: Workspace, type: string): Promise<string> {
  const row = { workspaceId: workspace.id, type, data: '{"id":"in_4711"}', stamp: new Timestamp({ t: 0, i: 0 }) };
  await workspace.server.inDatabase((database) => database.collection("outbox").insertOne(row));
  const found = async (): Promise<string> => {
    const { data } = await workspace.call<{ data: { id: string; workspaceId: string }[] }>("GET", "/v1/admin/outbox/set-aside");
    return data.find(({ workspaceId }) => workspaceId === workspace.id)?.id ?? "";
  };
  await expect.poll(found).not.toBe("");
  return found();
}

/** Shows each page and state of the console in turn, and calls `look` at each. It signs out at the end. */
export async function tourConsole(console: Console, { delivery }: Furnished, look: Look): Promise<void> {
  const { page, workspace } = console;
  const row = await setAside(workspace, "invoice.mistyped");
  await workspace.call("POST", "/v1/admin/webhooks", { name: "Alerting", url: "https://127.0.0.1:1/carteiro", events: [], enabled: false });
  const editor = "/event-types/editor?profile=standard";
  for (const [name, path] of Object.entries({
    overview: "",
    failing: "/failing-endpoints",
    found: `/search?search=${workspace.id.slice(0, 4)}`,
    "found-events": `/search?search=lnk_8f2k&workspace=${workspace.id}`,
    newest: "/search",
    event: `/workspaces/${workspace.id}/events/${delivery.eventId}`,
    workspaces: "/workspaces",
    workspace: `/workspaces/${workspace.id}`,
    types: "/event-types?profile=standard",
    editor: `${editor}&name=invoice.paid`,
    archive: `${editor}&name=invoice.paid&panel=archive`,
    "type-in-file": "/event-types/editor?profile=acme&name=invoice.paid",
    outbox: "/outbox",
    row: `/outbox/${row}?panel=discard`,
    own: "/webhooks",
    gone: "/workspaces/nobody",
    "new-key": "/keys?panel=new",
  })) {
    await console.goto(`/console${path}`);
    await look(`console-${name}`);
  }
  await console.field("field-name").fill("Status page");
  await console.control("key-create").click();
  await expect(console.secret).toBeVisible();
  await look("console-secret");
  await console.control("secret-key-saved").click();

  await console.goto(`/console${editor}`);
  await console.field("field-example").fill("{");
  await console.control("type-create").click();
  await expect(page.locator("[aria-invalid=true]")).toHaveCount(2);
  await look("console-refused");
  await console.control("cancel").click();

  await console.control("audit-title").click();
  await expect(console.rows.first()).toBeVisible();
  await look("console-audit-log");
  await console.signIn({ access: "read" });
  await look("console-read-only");
  await console.control("sign-out").click();
  await expect(console.text("console-how")).toBeVisible();
  await look("console-signed-out");
}
