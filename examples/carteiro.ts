// A typed client. `npm run generate` writes its types from the OpenAPI document of a running server.

import createClient, { type Client } from "openapi-fetch";

import type { paths } from "./openapi.d.ts";

export function setting(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is not set; run this with --env-file=.carteiro/env`);
  return value;
}

export const carteiro: Client<paths> = createClient<paths>({
  baseUrl: process.env.CARTEIRO_PUBLIC_URL ?? `http://${setting("CARTEIRO_BOUND_ADDRESS")}`,
  headers: { Authorization: `Bearer ${setting("CARTEIRO_OPERATOR_KEY")}` },
});

/** The answer to a request, or else its refusal as an exception. */
export async function answerTo<Data>(request: Promise<{ data?: Data; error?: { error: { message: string } } }>): Promise<Data> {
  const { data, error } = await request;
  if (data === undefined) throw new Error(error?.error.message);
  return data;
}
