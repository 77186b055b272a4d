//! Reads the settings from variables. Each error is one line that names the setting and the fix.

use std::{
    collections::HashMap,
    env, fs,
    net::{IpAddr, SocketAddr},
    path::Path,
    sync::Arc,
};

use anyhow::{Context, Result, anyhow};
use carteiro_accounts::Gates;
use carteiro_links::Blocklist;
use carteiro_model::{
    Secret, Source,
    profile::{Profile, Profiles},
    text,
};
use carteiro_net::{AddressGuard, MailSettings, Mailer, NetSettings, Proxy, PublicUrl};
use carteiro_store::StoreSettings;
use carteiro_webhooks::Timing;
use ipnet::IpNet;

/// Where `carteiro local` last listened, which it saves so that the helper commands can print links to it.
pub const BOUND_ADDRESS: &str = "CARTEIRO_BOUND_ADDRESS";

pub const CONFIG: &str = "CARTEIRO_CONFIG";
pub const DEFAULT_PROFILE: &str = "CARTEIRO_DEFAULT_PROFILE";
pub const SVIX_API: &str = "CARTEIRO_SVIX_API";
pub const RELAY_URL: &str = "CARTEIRO_RELAY_URL";

/// Named values, of which a blank one counts as unset.
#[derive(Clone, Default)]
pub struct Variables(HashMap<String, String>);

impl<Name: Into<String>, Value: Into<String>> FromIterator<(Name, Value)> for Variables {
    fn from_iter<Pairs: IntoIterator<Item = (Name, Value)>>(pairs: Pairs) -> Self {
        Self(pairs.into_iter().map(|(name, value)| (name.into(), value.into())).collect())
    }
}

impl Variables {
    pub fn of_process() -> Self {
        env::vars_os()
            .map(|(name, value)| (name.to_string_lossy().into_owned(), value.to_string_lossy().into_owned()))
            .collect()
    }

    /// The `KEY=value` lines of a file, if there is one.
    pub fn of_file(path: &Path) -> Result<Self> {
        if !path.exists() {
            return Ok(Self::default());
        }
        // The parser's own message quotes the line, which may hold a key.
        let unreadable = |_| anyhow!("{} could not be read; each line must be KEY=value", path.display());
        dotenvy::from_path_iter(path).and_then(Iterator::collect).map_err(unreadable)
    }

    /// These, except where `winners` has its own.
    pub fn under(mut self, winners: Self) -> Self {
        self.0.extend(winners.0);
        self
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        text::given(self.0.get(name).map(String::as_str))
    }

    /// The value is left out of the error, since it may be a secret.
    pub fn parse<T>(&self, name: &str, fix: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
        self.get(name).map(|value| parse(value).ok_or_else(|| anyhow!("{name} is not valid; {fix}"))).transpose()
    }

    fn list<T>(&self, name: &str, fix: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Vec<T>> {
        let items = self.get(name).unwrap_or_default().split(',').map(str::trim).filter(|item| !item.is_empty());
        items.map(|item| parse(item).ok_or_else(|| anyhow!("{name} has {item:?}; {fix}"))).collect()
    }

    fn networks(&self, name: &str) -> Result<Vec<IpNet>> {
        let network = |text: &str| text.parse::<IpNet>().ok().or_else(|| text.parse::<IpAddr>().ok().map(IpNet::from));
        self.list(name, "list networks between commas, such as 10.1.0.0/16,fd00::/8", network)
    }
}

#[derive(Clone)]
pub struct Settings {
    pub store: StoreSettings,
    pub profiles: Profiles,
    pub config_file: Option<String>,
    pub gates: Gates,
    pub net: NetSettings,
    pub proxy: Option<Proxy>,
    /// The addresses or networks that requests come from, which Settings shows for a firewall.
    pub egress_addresses: Vec<String>,
    pub operator_key: Option<Secret>,
    pub publish_key: Option<Secret>,
    pub metrics_key: Option<Secret>,
    /// Whether `/docs` and `/openapi.json` need the operator key.
    pub docs_need_operator: bool,
    pub sources: Vec<Source>,
    /// The profile whose workspaces `/api/v1` serves. With none, that is off.
    pub svix_api: Option<Arc<Profile>>,
    pub links: LinkSettings,
    pub public_url: PublicUrl,
    pub mailer: Option<Mailer>,
    pub timing: Timing,
}

#[derive(Clone)]
pub struct LinkSettings {
    pub blocklist: Option<Blocklist>,
    pub trusted_proxies: Vec<IpNet>,
    /// Where a custom domain's TLS is checked.
    pub tls_port: u16,
}

impl Settings {
    pub fn read(variables: &Variables) -> Result<Self> {
        let (store, net, profiles) = (store(variables)?, net(variables)?, profiles(variables)?);
        Ok(Self {
            store,
            svix_api: variables.get(SVIX_API).map(|name| named_profile(&profiles, SVIX_API, name)).transpose()?,
            profiles,
            config_file: variables.get(CONFIG).map(str::to_owned),
            gates: gates(variables)?,
            operator_key: variables.get("CARTEIRO_OPERATOR_KEY").map(Secret::new),
            publish_key: variables.get("CARTEIRO_PUBLISH_KEY").map(Secret::new),
            metrics_key: variables.get("CARTEIRO_METRICS_KEY").map(Secret::new),
            docs_need_operator: docs_need_operator(variables)?,
            sources: variables
                .list("CARTEIRO_SOURCES", "list links or contacts between commas", |name| name.parse().ok())?,
            links: links(variables)?,
            public_url: public_url(variables)?,
            mailer: mailer(variables, &net)?,
            net,
            proxy: variables.parse("CARTEIRO_PROXY_URL", "write it as http://user:password@host:3128", Proxy::parse)?,
            egress_addresses: egress_addresses(variables)?,
            timing: timing(variables)?,
        })
    }
}

pub fn listen_address(variables: &Variables) -> Result<SocketAddr> {
    let fix = "write an address and port, such as 127.0.0.1:3000 or 0.0.0.0:3000";
    let address =
        variables.parse("CARTEIRO_LISTEN", fix, |text| text.replace("localhost:", "127.0.0.1:").parse().ok())?;
    Ok(address.unwrap_or(SocketAddr::from(([127, 0, 0, 1], 3000))))
}

pub fn profiles(variables: &Variables) -> Result<Profiles> {
    let profiles = profiles_of_file(variables)?;
    let Some(default) = variables.get(DEFAULT_PROFILE) else { return Ok(profiles) };
    profiles.with_default(default).map_err(|choices| anyhow!("{DEFAULT_PROFILE} is {default:?}, and {choices}"))
}

/// `setting` is the variable or the flag that gave the name.
pub fn named_profile(profiles: &Profiles, setting: &str, name: &str) -> Result<Arc<Profile>> {
    profiles.get(name).cloned().map_err(|choices| anyhow!("{setting} is {name:?}, and {choices}"))
}

fn profiles_of_file(variables: &Variables) -> Result<Profiles> {
    let Some(path) = variables.get(CONFIG) else { return Ok(Profiles::built_in()) };
    let text = fs::read_to_string(path)
        .with_context(|| format!("{CONFIG} must name a TOML file that is saved as UTF-8; reading {path}"))?;
    let read_image = |image: &Path| fs::read(Path::new(path).with_file_name("").join(image));
    Profiles::built_in()
        .with_file_and_images(&text, read_image)
        .map_err(|mistake| anyhow!("{CONFIG} has a mistake in {path}, {mistake}"))
}

fn docs_need_operator(variables: &Variables) -> Result<bool> {
    let is_operator = |text: &str| match text.to_ascii_lowercase().as_str() {
        "operator" => Some(true),
        "public" => Some(false),
        _ => None,
    };
    Ok(variables.parse("CARTEIRO_API_DOCS", "set it to public or operator", is_operator)?.unwrap_or(false))
}

fn public_url(variables: &Variables) -> Result<PublicUrl> {
    let fix = "write the address that browsers use, such as https://webhooks.example.com or https://example.com/hooks";
    let bound = variables.get(BOUND_ADDRESS).and_then(|address| address.parse().ok());
    let of_listener = PublicUrl::of_listener(bound.unwrap_or(listen_address(variables)?));
    Ok(variables.parse("CARTEIRO_PUBLIC_URL", fix, PublicUrl::parse)?.unwrap_or(of_listener))
}

fn mailer(variables: &Variables, net: &NetSettings) -> Result<Option<Mailer>> {
    let entry = |text: &str| text.rsplit_once('@').filter(|(_, domain)| !domain.is_empty()).map(|_| text.to_owned());
    let allowlist = variables.list("CARTEIRO_MAIL_ALLOWLIST", "list addresses or @domains between commas", entry)?;
    let Some(smtp_url) = variables.get("CARTEIRO_SMTP_URL") else { return Ok(None) };
    let idempotency_header = variables.get("CARTEIRO_MAIL_IDEMPOTENCY_HEADER").unwrap_or("Resend-Idempotency-Key");
    let from = variables.get("CARTEIRO_MAIL_FROM");
    Ok(Some(Mailer::trusting(
        MailSettings { smtp_url, from, allowlist, idempotency_header },
        net.extra_roots.as_deref(),
    )?))
}

fn egress_addresses(variables: &Variables) -> Result<Vec<String>> {
    let shown = |network: &IpNet| match network.prefix_len() == network.max_prefix_len() {
        true => network.addr().to_string(),
        false => network.to_string(),
    };
    Ok(variables.networks("CARTEIRO_EGRESS_ADDRESSES")?.iter().map(shown).collect())
}

fn links(variables: &Variables) -> Result<LinkSettings> {
    let port = |text: &str| text.parse().ok().filter(|port| *port > 0);
    Ok(LinkSettings {
        blocklist: variables.get("CARTEIRO_BLOCKLIST_FILE").map(Blocklist::open).transpose()?,
        trusted_proxies: variables.networks("CARTEIRO_TRUSTED_PROXIES")?,
        tls_port: variables.parse("CARTEIRO_DOMAIN_TLS_PORT", "set it to a port number", port)?.unwrap_or(443),
    })
}

fn timing(variables: &Variables) -> Result<Timing> {
    let times = |text: &str| text.parse().ok().filter(|times| (1..=10).contains(times));
    let times = variables.parse("CARTEIRO_TEST_SPEEDUP", "set it to a whole number from 1 to 10", times)?;
    Ok(Timing::default().shortened(times.unwrap_or(1)))
}

fn store(variables: &Variables) -> Result<StoreSettings> {
    let mongodb_uri = variables.get("MONGODB_URI").context(
        "MONGODB_URI is not set; set it to a replica set's address, such as mongodb://host:27017/carteiro, \
         or try `carteiro local`",
    )?;
    let fix = "it must be 64 hex digits, such as `openssl rand -hex 32` prints";
    Ok(StoreSettings {
        mongodb_uri: mongodb_uri.into(),
        redis_url: variables.get("REDIS_URL").map(str::to_owned),
        encryption_key: variables.parse("WEBHOOK_SECRET_KEY", fix, |text| text.parse().ok())?,
        previous_encryption_key: variables.parse("WEBHOOK_SECRET_KEY_PREVIOUS", fix, |text| text.parse().ok())?,
    })
}

fn gates(variables: &Variables) -> Result<Gates> {
    let switch = |text: &str| match text.to_ascii_lowercase().as_str() {
        "1" | "true" | "yes" | "on" => Some(true),
        "0" | "false" | "no" | "off" => Some(false),
        _ => None,
    };
    let percent = |text: &str| text.trim_end_matches('%').parse().ok().filter(|percent| *percent <= 100);
    let enabled = variables.parse("PLATFORM_WEBHOOKS_ENABLED", "set it to 1 or 0", switch)?;
    let rollout = variables.parse("CARTEIRO_ROLLOUT_PERCENT", "set it to a whole number from 0 to 100", percent)?;
    Ok(Gates { enabled: enabled.unwrap_or(false), rollout_percent: rollout.unwrap_or(0) })
}

fn net(variables: &Variables) -> Result<NetSettings> {
    let name_server = |text: &str| text.parse().ok().or_else(|| text.parse().ok().map(|ip| SocketAddr::new(ip, 53)));
    let read_roots = |path| {
        fs::read(path).with_context(|| format!("CARTEIRO_CA_FILE must name a file of PEM certificates; reading {path}"))
    };
    let settings = NetSettings {
        guard: AddressGuard::new(
            variables.networks("CARTEIRO_ALLOW_NETWORKS")?,
            variables.networks("CARTEIRO_DENY_NETWORKS")?,
        ),
        extra_roots: variables.get("CARTEIRO_CA_FILE").map(read_roots).transpose()?,
        name_servers: variables.list("CARTEIRO_DNS_SERVERS", "list ip:port pairs between commas", name_server)?,
    };
    settings.check()?;
    Ok(settings)
}
