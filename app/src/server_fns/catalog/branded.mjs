import { createHmac, timingSafeEqual } from "node:crypto";

export function verify(rawBody, headers, secret) {
  const header = headers["prefix-signature"] ?? "";
  const parts = header.split(",");
  const time = parts[0].slice("t=".length);
  const age = Math.abs(Date.now() / 1000 - Number(time));
  const digest = createHmac("sha256", secret)
    .update(`${time}.`)
    .update(rawBody)
    .digest("hex");
  const expected = Buffer.from(`v1=${digest}`);
  const matches = (sent) =>
    sent.length === expected.length &&
    timingSafeEqual(sent, expected);
  const sent = parts.map((part) => Buffer.from(part));
  return age < 300 && sent.some(matches);
}
