//! The code that the catalog offers for checking a profile's deliveries.

use carteiro_model::profile::{Profile, Signature, Signed};
use serde_json::json;

use crate::page_data::Verifier;

const BRANDED: &str = include_str!("branded.mjs");
const STANDARD: &str = include_str!("standard.mjs");
const ANY_SECRET: &str = include_str!("any-secret.mjs");

/// It is for the signature that is the profile's own, if there is one.
pub fn verifier(profile: &Profile) -> Verifier {
    let (header, code, is_standard) = match (profile.branded_header("Signature"), &profile.signature) {
        (_, Some(signature)) => (signature.header.clone(), custom(signature), false),
        (Some(header), None) => (header.clone(), BRANDED.replace("prefix-signature", &header.to_lowercase()), false),
        (None, None) if profile.any_secret => {
            ("webhook-signature".into(), ANY_SECRET.replace("<= 64", &format!("<= {}", profile.max_secret_bytes)), true)
        }
        (None, None) => ("webhook-signature".into(), STANDARD.into(), true),
    };
    Verifier { header, code: code.trim_end().into(), is_standard }
}

fn custom(Signature { header, signed, algorithm, encoding, prefix, timestamp_header }: &Signature) -> String {
    let time_header = timestamp_header.as_deref().unwrap_or("webhook-timestamp").to_lowercase();
    let (read_time, sign_time) = match signed {
        Signed::Body => (String::new(), ""),
        Signed::TimestampAndBody => (
            format!(
                "  const time = headers[\"{time_header}\"];\n  if (!(Math.abs(Date.now() / 1000 - time) < 300)) return false;\n"
            ),
            "    .update(`${time}.`)\n",
        ),
    };
    let prefix = if prefix.is_empty() { String::new() } else { format!("{} + ", json!(prefix)) };
    let (header, algorithm, encoding) = (header.to_lowercase(), algorithm.as_str(), encoding.as_str());
    format!(
        r#"import {{ createHmac, timingSafeEqual }} from "node:crypto";

export function verify(rawBody, headers, secret) {{
{read_time}  const digest = createHmac("{algorithm}", secret)
{sign_time}    .update(rawBody)
    .digest("{encoding}");
  const expected = Buffer.from({prefix}digest);
  const sent = Buffer.from(headers["{header}"] ?? "");
  return sent.length === expected.length &&
    timingSafeEqual(sent, expected);
}}"#
    )
}
