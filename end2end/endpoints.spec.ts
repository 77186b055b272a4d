import { arrival, expect, test } from "./harness/index.ts";
import { LIST } from "./harness/portal.ts";

const MARKUP = `</script></title><img src=x onerror="alert(1)">&amp; '{ $x }`;

for (const javaScriptEnabled of [true, false]) {
  test.describe(javaScriptEnabled ? "with JavaScript" : "without JavaScript", () => {
    test.use({ javaScriptEnabled });

    test("an endpoint is edited, paused, enabled and deleted", async ({ portal, page, workspace, receiver, refusals }) => {
      const endpoint = await workspace.endpoint({ url: receiver.url(), headers: { "X-Kept": "kept-value", "X-Old": "old" } });
      await portal.signIn();
      await page.getByRole("link", { name: "Orders" }).click();
      await portal.control("edit").click();
      await portal.field("field-name").fill("Billing");
      expect(await page.content()).not.toContain("kept-value");
      await page.getByRole("checkbox", { name: "link.created" }).uncheck();
      await page.getByRole("checkbox", { name: "link.deleted" }).check();
      await portal.field("field-concurrency").fill(" 4 ");
      await portal.field("field-rate-limit").fill("1,500");
      await page.getByLabel("Name of header 2", { exact: true }).fill("");
      await page.getByLabel("Name of header 3").fill("X-New");
      await page.getByLabel("Value of header 3").fill("new");
      await portal.control("form-save").click();
      await expect(portal.text("done-saved")).toBeVisible();
      await expect(page.getByText("Up to 4 requests at once, 1,500 per second")).toBeVisible();
      await workspace.publish("link.deleted");
      const { headers } = await arrival(receiver);
      expect([headers["x-kept"], headers["x-old"], headers["x-new"]]).toEqual(["kept-value", undefined, "new"]);

      await portal.control("pause").click();
      await expect(portal.text("paused")).toBeVisible();
      for (const id of ["send-test", "redeliver", "recover"]) await expect(portal.control(id)).toBeDisabled();
      expect(await workspace.endpoints()).toMatchObject([{ name: "Billing", events: ["link.deleted"], enabled: false }]);
      await portal.control("enable").click();
      await expect(portal.control("send-test")).toBeEnabled();

      await portal.control("delete").click();
      await portal.control("delete-confirm").waitFor();
      await portal.control("cancel").click();
      expect(await workspace.endpoints()).toHaveLength(1);
      await portal.control("delete").click();
      await portal.control("delete-confirm").click();
      await expect(portal.text("done-deleted")).toBeVisible();
      await expect(portal.text("endpoints-none-title")).toBeVisible();
      refusals.push(404);
      await portal.open(endpoint);
      await portal.control("gone-next").click();
      await expect(portal.text("endpoints-none-title")).toBeVisible();
    });

    test("a refused form keeps what was typed, and shows each mistake at its own field", async ({ portal, page, workspace, refusals }) => {
      refusals.push(422);
      await portal.signIn({ locale: "pt" });
      await portal.fillEndpoint(MARKUP, "http://hooks.test/orders", "qr.scanned");
      await portal.text("form-advanced").click();
      await portal.field("field-rate-limit").fill("muitos");
      const cell = (part: string, row: number) => page.getByLabel(`${part} do cabeçalho ${row}`, { exact: true });
      await expect(cell("Nome", 3)).toBeHidden();
      for (const [at, name] of ["HOST", "X-A", "X-B", "X-C", "X-Empty"].entries()) {
        await cell("Nome", at + 1).fill(name);
        await cell("Valor", at + 1).fill(name === "X-Empty" ? "" : "other");
      }
      await portal.control("form-create").click();
      const mistakes = [
        [portal.field("field-url"), "A URL precisa começar com https://.", "https://localhost/orders"],
        [portal.field("field-rate-limit"), "Informe um número inteiro de 1 a 100.000.", "1.500"],
        [cell("Nome", 1), "“HOST” é definido automaticamente", "X-Host"],
        [cell("Valor", 5), "Informe um valor para “X-Empty”.$", "filled"],
      ] as const;
      for (const [field, message] of mistakes) await expect(field).toHaveAccessibleDescription(new RegExp(`^${message}`));
      await expect(page.locator("[aria-invalid]")).toHaveCount(mistakes.length);
      await expect(portal.field("field-url")).toBeFocused();
      await expect(portal.field("field-name")).toHaveValue(MARKUP);
      await expect(page.getByRole("checkbox", { checked: true })).toHaveAccessibleName(/^qr.scanned/);
      for (const [field, , mended] of mistakes) await field.fill(mended);
      await portal.control("form-create").click();
      await expect(portal.secret).toBeVisible();
      expect(await workspace.endpoints()).toMatchObject([{ name: MARKUP, rateLimit: 1500, headers: { "X-Host": null, "X-C": null, "X-Empty": null } }]);

      refusals.push(413);
      await portal.control("secret-saved").click();
      await portal.control("edit").click();
      await portal.field("field-name").fill("n".repeat(70_000));
      await portal.control("form-save").click();
      await expect(page.getByText("no máximo 64 KiB")).toBeVisible();
    });

    test("names, URLs and payloads stay text, and numbers stay as they were sent", async ({ portal, page, workspace, receiver }) => {
      await workspace.put({ name: MARKUP });
      const endpoint = await workspace.endpoint({ name: MARKUP, url: receiver.url("/?a=<b>&amp;") });
      await workspace.publish("link.created", `{"price":1.10,"count":18446744073709551617,"note":${JSON.stringify(MARKUP)}}`);
      await arrival(receiver);
      await portal.signIn();
      await portal.goto(`${LIST}?search=${encodeURIComponent(MARKUP)}`);
      await expect(page.getByRole("searchbox")).toHaveValue(MARKUP);
      await expect(page.getByRole("link", { name: MARKUP })).toBeVisible();
      await portal.open(endpoint, `?panel=delete&type=${encodeURIComponent(MARKUP)}&delivery=${(await workspace.log(endpoint))[0]?.id}`);
      await expect(page.getByRole("heading", { level: 1 })).toHaveText(MARKUP);
      await expect(page.locator(".lead.url")).toHaveText(receiver.url("/?a=%3Cb%3E&amp;"));
      await expect(page.locator("#body")).toContainText(`"price": 1.10, "count": 18446744073709551617, "note": ${JSON.stringify(MARKUP)}`);
      await expect(page.locator("img")).toHaveCount(0);
    });

    test("60 endpoints are searched and paged, and Back and pasted links work", async ({ portal, page, workspace, receiver }) => {
      const numbers = Array.from({ length: 60 }, (_, at) => at + 1);
      for (const number of numbers) {
        await workspace.endpoint({ name: `${number % 2 ? "Odd" : "Even"} ${number}`, url: receiver.url(`/path-${number}`) });
      }
      const names = page.locator("tbody .name");
      const shows = (wanted: number[]): Promise<void> => expect(names).toHaveText(wanted.map((number) => new RegExp(` ${number}$`)));
      const newest = numbers.toReversed();
      await portal.signIn();
      await expect(portal.control("page-previous")).toBeDisabled();
      for (const start of [0, 25, 50]) {
        if (start > 0) await portal.control("page-next").click();
        await shows(newest.slice(start, start + 25));
      }
      await expect(portal.control("page-next")).toBeDisabled();
      await portal.control("page-previous").click();
      await shows(newest.slice(25, 50));

      const search = (text: string): Promise<void> => page.getByRole("searchbox").fill(text).then(() => page.keyboard.press("Enter"));
      const odd = newest.filter((number) => number % 2);
      await search(" oDD ");
      await shows(odd.slice(0, 25));
      await portal.control("page-next").click();
      await shows(odd.slice(25));
      await page.reload();
      await portal.ready();
      await shows(odd.slice(25));
      await page.getByRole("link", { name: "Odd 5", exact: true }).click();
      await portal.control("pause").click();
      await portal.control("enable").waitFor();
      await portal.control("endpoints-all").click();
      await shows(odd.slice(25));
      await search("path-60");
      await shows([60]);
      await search(".* 100%41 a&b+c#");
      await expect(portal.text("endpoints-no-match-title")).toBeVisible();
      expect(new URL(page.url()).searchParams.get("search")).toBe(".* 100%41 a&b+c#");
      await portal.control("endpoint-add").click();
      await portal.control("form-create").waitFor();
      expect(new URL(page.url()).searchParams.get("search")).toBe(".* 100%41 a&b+c#");
      await page.goBack();
      await page.goBack();
      await shows([60]);
      await expect(page.getByRole("searchbox")).toHaveValue("path-60");
    });
  });
}

test("a list shows that it is loading, and that it could not be loaded until it tries again by itself", async ({ portal, page, refusals }) => {
  refusals.push("ERR_FAILED");
  await portal.signIn();
  const asked = Promise.withResolvers<() => Promise<void>>();
  await page.route("**/api/list_keys", (route) => asked.resolve(() => route.abort()), { times: 1 });
  await portal.control("keys-title").click();
  await expect(page.locator(".skeleton")).toHaveText(portal.say("loading"));
  await (await asked.promise)();
  await expect(portal.text("problem-unreachable")).toBeVisible();
  await expect(portal.text("keys-none-title")).toBeVisible();

  await portal.goto(`${LIST}?cursor=nonsense`);
  await expect(portal.text("reason-bad-cursor")).toBeVisible();
  await portal.control("list-start-again").click();
  await expect(portal.text("endpoints-none-title")).toBeVisible();
});

test("a URL is found and shown as people type it, and saving it changes nothing", async ({ portal, page, workspace, receiver }) => {
  const url = receiver.url("/notificações/cobrança");
  await workspace.endpoint({ url });
  await workspace.endpoint({ name: "Other", url: receiver.url() });
  await portal.signIn();
  for (const typed of ["notificações", "COBRANCA", url]) {
    await portal.goto(LIST);
    await page.getByRole("searchbox").fill(typed);
    await portal.control("search").click();
    await expect(page.locator("tbody .url")).toHaveText([url]);
  }
  await page.getByRole("link", { name: "Orders" }).click();
  await portal.control("edit").click();
  await expect(portal.field("field-url")).toHaveValue(url);
  await portal.control("form-save").click();
  await expect(portal.text("done-saved")).toBeVisible();
  expect((await workspace.endpoints())[1]).toMatchObject({ url: encodeURI(url), revision: 0 });
});

test("the catalog describes each type, and its snippet verifies a real delivery", async ({ portal, page, workspace, receiver }) => {
  await portal.signIn({ locale: "es" });
  await portal.control("catalog-title").click();
  await expect(page.locator("details.event")).toHaveCount(8);
  await page.getByText("Terminó una importación de enlaces.").click();
  expect(JSON.parse(await page.locator('[id="example-import.completed"]').innerText())).toMatchObject({ type: "import.completed", data: { imported: 248 } });

  const { verify } = await import(`data:text/javascript,${encodeURIComponent(await page.locator("#verifier").innerText())}`);
  const { secret } = await workspace.endpoint({ url: receiver.url() });
  await workspace.publish();
  const { body, headers } = await arrival(receiver);
  expect([verify(body, headers, secret), verify(`${body} `, headers, secret), verify(body, {}, secret)]).toEqual([true, false, false]);
});
