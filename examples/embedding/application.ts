// An application that shows Settings inside a page of its own. Its user is a guest there, with no membership.

import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

const CUSTOMER = { id: "customer-1", name: "First customer" };

const { CARTEIRO_BOUND_ADDRESS, CARTEIRO_OPERATOR_KEY } = process.env;
if (!CARTEIRO_BOUND_ADDRESS) throw new Error("CARTEIRO_BOUND_ADDRESS is not set; run this with --env-file=.carteiro/env");

const PAGE = `<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Integrations</title>
<body style="max-width: 75rem; margin: auto; font-family: system-ui">
<main>
  <h1 style="margin: 1rem">Integrations</h1>
  <iframe src="/webhooks" title="Webhook settings" allow="clipboard-write" style="width: 100%; height: 30rem; border: 0"></iframe>
</main>
<script>
  const frame = document.querySelector("iframe");
  addEventListener("message", ({ source, data }) => {
    if (source === frame.contentWindow && data.type === "carteiro:height") frame.style.height = data.height + "px";
  });
</script>`;

async function carteiro<Answer>(method: string, path: string, body: object): Promise<Answer> {
  const url = `http://${CARTEIRO_BOUND_ADDRESS}/v1/admin/workspaces/${CUSTOMER.id}${path}`;
  const response = await fetch(url, { method, headers: { Authorization: `Bearer ${CARTEIRO_OPERATOR_KEY}` }, body: JSON.stringify(body) });
  if (!response.ok) throw new Error(`${method} ${url} answered ${response.status}: ${await response.text()}`);
  return (await response.json()) as Answer;
}

await carteiro("PUT", "", { name: CUSTOMER.name, profile: "acme", notifyEmails: ["on-call@example.com"] });

const server = createServer((request, response) => {
  if (request.url !== "/webhooks") {
    response.writeHead(200, { "Content-Type": "text/html; charset=utf-8" }).end(PAGE);
    return;
  }
  // A link works once, so the frame gets a new one each time that it loads. A real application takes the name and the
  // access from its own session.
  const guest = { guest: { name: "Developer" }, access: "write", returnUrl: `http://${request.headers.host}/` };
  carteiro<{ url: string }>("POST", "/portal-links", guest).then(
    ({ url }) => response.writeHead(303, { Location: url, "Cache-Control": "no-store" }).end(),
    (error: unknown) => response.writeHead(502, { "Content-Type": "text/plain" }).end(String(error)),
  );
});
// To a browser, `localhost` is another site than Carteiro's `127.0.0.1`.
server.listen(Number(process.env.PORT ?? 4001), "127.0.0.1", () => {
  console.log(`The application is at http://localhost:${(server.address() as AddressInfo).port}/`);
});
