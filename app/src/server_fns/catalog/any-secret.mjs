import { Webhook } from "standardwebhooks";

export function verify(rawBody, headers, secret) {
  const decoded = Buffer.from(secret.slice(6), "base64");
  const isEncoded = secret === `whsec_${decoded.toString("base64")}` &&
    decoded.length >= 24 && decoded.length <= 64;
  const key = isEncoded ? decoded : Buffer.from(secret);
  try {
    new Webhook(key, { format: "raw" }).verify(rawBody, headers);
    return true;
  } catch {
    return false;
  }
}
