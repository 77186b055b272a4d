use anyhow::{Context, Result, ensure};
use carteiro_model::Secret;
use carteiro_svix::import::{self, Report, Source};
use clap::{Args, Subcommand};
use indicatif::{ProgressBar, ProgressStyle};

use super::data_dir::DataDir;
use crate::settings::named_profile;

const TOKEN: &str = "SVIX_AUTH_TOKEN";

#[derive(Subcommand)]
pub enum Import {
    /// Copy event types, applications and endpoints from Svix, with the token in SVIX_AUTH_TOKEN
    ///
    /// It only reads from Svix. Running it again brings what it copied up to date.
    Svix(FromSvix),
}

#[derive(Args)]
pub struct FromSvix {
    /// The server's address, such as https://api.eu.svix.com
    #[arg(long)]
    url: String,
    /// The profile of the workspaces and event types [default: CARTEIRO_SVIX_API, or else svix]
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    /// Read and check everything, and store nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    dir: DataDir,
}

impl Import {
    pub async fn run(self) -> Result<()> {
        let Self::Svix(FromSvix { url, profile, dry_run, dir }) = self;
        let token = dir.variables()?.get(TOKEN).map(Secret::new);
        let token =
            token.with_context(|| format!("{TOKEN} is not set; set it to an API key of your Svix environment"))?;
        let services = dir.services().await?;
        let settings = &services.settings;
        ensure!(
            services.accounts.is_enabled(),
            "endpoints cannot be stored until PLATFORM_WEBHOOKS_ENABLED is 1 and WEBHOOK_SECRET_KEY is set"
        );
        let name = profile.as_deref().or(settings.svix_api.as_ref().map(|it| it.name.as_str())).unwrap_or("svix");
        let profile = named_profile(&settings.profiles, "--profile", name.trim())?;
        let source = Source::new(&url, token, settings.net.extra_roots.as_deref())?;

        // It is drawn only on a terminal.
        let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} event types and applications, {eta} left")?;
        let (bar, mut report) = (ProgressBar::no_length().with_style(style), Report::default());
        let progress = |done: usize, total: usize| {
            bar.set_length(total as u64);
            bar.set_position(done as u64);
        };
        let outcome = import::Import::new(&services, profile, source, dry_run).run(&mut report, progress).await;
        bar.finish_and_clear();
        services.store.wakeups().flush().await;
        if outcome.is_ok() || bar.position() > 0 {
            print(&report, dry_run, outcome.is_ok());
        }
        outcome.context("the import stopped, and can be run again")
    }
}

fn print(Report { event_types, applications, endpoints, omissions }: &Report, is_dry_run: bool, is_whole: bool) {
    let counted = |count: &usize, kind| format!("{count} {kind}{}", if *count == 1 { "" } else { "s" });
    let [types, applications, endpoints] =
        [counted(event_types, "event type"), counted(applications, "application"), counted(endpoints, "endpoint")];
    let (verb, heading) = match is_dry_run {
        true => ("Nothing was stored. It would copy", "It would not carry over:"),
        false => ("Copied", "Not carried over:"),
    };
    println!("{verb} {types}, {applications} and {endpoints}{}.", if is_whole { "" } else { " before it stopped" });
    println!("\n{heading}");
    omissions.iter().for_each(|omission| println!("- {omission}"));
    println!("- messages and their attempts, pending retries, and secrets that have been rotated away");
}
