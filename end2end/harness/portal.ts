import { readFileSync } from "node:fs";

import { expect, type FrameLocator, type Locator, type Page } from "@playwright/test";

import type { Endpoint, Workspace } from "./workspace.ts";

export type Language = "en" | "pt" | "es";
export const LANGUAGES: Language[] = ["en", "pt", "es"];
export const LIST = "/settings/webhooks";
export const EVENTS = "/settings/events";
export const ACTIVITY = "/settings/activity";
export const MEMBERS = "/settings/members";

/** Settings as one person sees it. Controls are found by what they say, in that person's language. */
export class Portal {
  readonly page: Page;
  readonly workspace: Workspace;
  language: Language = "en";
  /** Where its controls are looked for. */
  root: Page | FrameLocator;
  readonly #hasScript: boolean;

  constructor(page: Page, workspace: Workspace, hasScript = true) {
    this.page = page;
    this.root = page;
    this.workspace = workspace;
    this.#hasScript = hasScript;
  }

  /** A one-line message of `locales/`. */
  say(id: string): string {
    const files = ["common", "settings", "console"].map((name) => readFileSync(`locales/${this.language}/${name}.ftl`, "utf8"));
    const message = new RegExp(`^${id} = (.+)$`, "m").exec(files.join("\n"))?.[1];
    if (message === undefined) throw new Error(`${this.language} has no message ${id}`);
    return message;
  }

  /** A button, or a link that does a button's job. */
  control(id: string, within: Locator = this.root.locator("body")): Locator {
    const named = { name: this.say(id), exact: true };
    return within.getByRole("button", named).or(within.getByRole("link", named));
  }

  field(id: string): Locator {
    return this.root.getByRole("textbox", { name: this.say(id), exact: true });
  }

  text(id: string): Locator {
    return this.root.getByText(this.say(id), { exact: true });
  }

  get rows(): Locator {
    return this.root.locator("tbody tr:not(.detail)");
  }

  get secret(): Locator {
    return this.root.locator("#secret-value");
  }

  async signIn(fields: { locale?: Language; [field: string]: unknown } = {}): Promise<void> {
    this.language = fields.locale ?? this.language;
    await this.page.goto(await this.workspace.portalLink(fields));
    await this.control("link-continue").click();
    await this.ready();
  }

  async goto(path: string): Promise<void> {
    await this.page.goto(this.workspace.server.url + path);
    await this.ready();
  }

  open(endpoint: Endpoint, query = ""): Promise<void> {
    return this.goto(`${LIST}/${endpoint.id}${query}`);
  }

  /** Waits for hydration. Until then the browser posts forms by itself, which would test the other path. */
  async ready(): Promise<void> {
    await expect(this.root.locator(this.#hasScript ? "main.live" : "main#main")).toBeVisible();
  }

  /** Opens the form for a new endpoint, and fills it in. */
  async fillEndpoint(name: string, url: string, event = "link.created"): Promise<void> {
    await this.control("endpoint-add").click();
    await this.field("field-name").fill(name);
    await this.field("field-url").fill(url);
    await this.root.getByRole("checkbox", { name: event }).check();
  }

  /** Does `act`, answers the question that this raises, and returns its text. */
  async answer(answer: "accept" | "dismiss", act: () => Promise<unknown>): Promise<string> {
    const asked = this.page.waitForEvent("dialog").then((dialog) => dialog[answer]().then(() => dialog.message()));
    return (await Promise.all([asked, act()]))[0];
  }

  /** Without a script, the reader presses Refresh until something shows. */
  async untilShown(locator: Locator): Promise<void> {
    if (this.#hasScript) return expect(locator).toBeVisible();
    await expect(async () => {
      await this.control("refresh").click();
      await expect(locator).toBeVisible({ timeout: 500 });
    }).toPass();
  }
}
