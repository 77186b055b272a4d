import { expect } from "@playwright/test";

const APP = "/app/*";
const ENDPOINT = `${APP}/endpoint/*`;
const MESSAGE = `${APP}/msg/*`;

/** The 41 operations of Svix's open-source server, but for `HEAD /health`, for which no library has a method. */
const OPERATIONS: [methods: string, path: string][] = [
  ["GET POST", "/app"],
  ["GET PUT PATCH DELETE", APP],
  ["GET POST", `${APP}/endpoint`],
  ["GET PUT PATCH DELETE", ENDPOINT],
  ["GET PUT PATCH", `${ENDPOINT}/headers`],
  ["GET", `${ENDPOINT}/secret`],
  ["POST", `${ENDPOINT}/secret/rotate`],
  ["POST", `${ENDPOINT}/recover`],
  ["POST", `${ENDPOINT}/send-example`],
  ["GET", `${ENDPOINT}/stats`],
  ["GET POST", `${APP}/msg`],
  ["GET", MESSAGE],
  ["DELETE", `${MESSAGE}/content`],
  ["GET", `${APP}/attempt/endpoint/*`],
  ["GET", `${APP}/attempt/msg/*`],
  ["GET", `${ENDPOINT}/msg`],
  ["GET", `${MESSAGE}/endpoint`],
  ["GET", `${MESSAGE}/attempt/*`],
  ["DELETE", `${MESSAGE}/attempt/*/content`],
  ["POST", `${MESSAGE}/endpoint/*/resend`],
  ["GET POST", "/event-type"],
  ["GET PUT PATCH DELETE", "/event-type/*"],
  ["POST", "/auth/app-portal-access/*"],
  ["POST", "/auth/logout"],
  ["GET", "/health"],
];

/** `log` has a line for each request that a library made: its method, its URL and its status. */
export function expectEachSucceeded(log: string): void {
  const all = OPERATIONS.flatMap(([methods, path]) => methods.split(" ").map((method) => `${method} ${path}`));
  const succeeded = (operation: string) => {
    const pattern = operation.replaceAll("*", "[^/? ]+").replace(" ", " http://[^/]+/api/v1");
    return new RegExp(String.raw`^${pattern}(\?\S*)? 2\d\d$`, "m").test(log);
  };
  expect(all).toHaveLength(40);
  expect(all.filter((operation) => !succeeded(operation))).toEqual([]);
}
