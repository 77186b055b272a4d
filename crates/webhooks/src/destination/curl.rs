//! A delivery's request as a command for a POSIX shell. It has none of the endpoint's custom headers or credentials.

use std::sync::Arc;

use carteiro_model::{Timestamp, profile::Profile};
use carteiro_store::{Error, Result};

use super::{CustomHeaders, Message, headers::Headers, signing::Signer};

/// Linux refuses to start a program with an argument of over 128 KiB.
const LONGEST_ARGUMENT: usize = 100_000;

/// With no `signer`, it has no signatures.
pub(crate) fn curl_command(
    url: &str,
    profile: Arc<Profile>,
    signer: Option<Signer>,
    (message, body): (&Message<'_>, &str),
    now: Timestamp,
) -> Result<String> {
    let headers = Headers::new(profile, signer, CustomHeaders::new())?;
    // Without `--globoff`, curl reads brackets in a URL as a range.
    let mut lines = vec![format!("curl --include --globoff {}", quoted(url))];
    for (name, value) in &headers.of(message, body.as_bytes(), now)? {
        lines.push(format!("--header {}", quoted(&format!("{name}: {}", value.to_str().map_err(Error::fault)?))));
    }
    if body.len() > LONGEST_ARGUMENT {
        lines[0] = format!("printf %s {} | {}", quoted(body), lines[0]);
        lines.push("--data-binary @-".into());
    } else {
        lines.push(format!("--data-binary {}", quoted(body)));
    }
    Ok(lines.join(" \\\n  "))
}

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

#[cfg(test)]
mod tests {
    use std::{
        io::Write,
        process::{Command, Stdio},
    };

    use carteiro_model::{DeliveryId, EventId, profile::Profiles};

    use super::*;

    #[test]
    fn a_shell_gives_curl_the_body_as_it_is_at_any_size() {
        let profile = Profiles::built_in().get("shortn").unwrap().clone();
        let message = Message {
            delivery: DeliveryId::MIN,
            event: EventId::MIN,
            event_type: "",
            attempt_number: 1,
            sequence: None,
            is_example: false,
            has_template: false,
            content_type: None,
        };
        // It prints what curl would send.
        let curl = r#"curl() { for last; do :; done; if [ "$last" = @- ]; then cat; else printf %s "$last"; fi; }"#;
        for repeats in [1, 10_000] {
            let body = r#"{"a":"it's $(id) `id` %s \\n é"}"#.repeat(repeats);
            let command =
                curl_command("https://a.test/'", profile.clone(), None, (&message, &body), Timestamp::EPOCH).unwrap();
            assert_eq!(command.starts_with("printf"), repeats > 1);
            let mut shell = Command::new("sh").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
            write!(shell.stdin.take().unwrap(), "{curl}\n{command}").unwrap();
            assert_eq!(shell.wait_with_output().unwrap().stdout, body.as_bytes());
        }
    }
}
