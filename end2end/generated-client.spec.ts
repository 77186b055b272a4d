// The client that openapi-typescript makes from the server's own document, as the examples use it.

import { execFile } from "node:child_process";
import { promisify } from "node:util";

import { arrival, expect, test } from "./harness/index.ts";

async function run(command: string, args: string[], variables: Record<string, string> = {}): Promise<string> {
  const finished = promisify(execFile)(command, args, { env: { ...process.env, ...variables } });
  return (await finished.catch((error: { stdout: string; stderr: string }) => Promise.reject(new Error(error.stdout + error.stderr)))).stdout;
}

test("the examples pass strict tsc against it, and it publishes, creates an endpoint and pauses that", async ({ server, receiver }) => {
  await run("npm", ["run", "generate", "--workspace", "examples"], { CARTEIRO_PUBLIC_URL: server.url });
  await run("npm", ["run", "typecheck", "--workspace", "examples"]);

  const output = await run("node", [`--env-file=${server.dataDir}/env`, "examples/tour.ts", receiver.url()]);
  expect(output).toMatch(/^evt_\w+ got 204\nep_\w+ is paused, and its rate limit is still 50\n$/);
  expect(JSON.parse((await arrival(receiver)).body)).toMatchObject({ type: "invoice.paid", data: { id: "in_1", cents: 4200 } });
});
