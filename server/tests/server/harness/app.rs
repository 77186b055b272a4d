use std::{
    ops::{Deref, DerefMut},
    sync::Arc,
    time::Duration,
};

use carteiro::{rest, services::Services, settings::Settings};
use carteiro_accounts::ApiKeyInput;
use carteiro_model::{Role, Scope, Timestamp, text::Email};
use carteiro_testkit::{Clock, Receiver};
use carteiro_webhooks::{Timing, Worker};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};

use super::{Api, Deployment, Mailpit, OPERATOR_KEY, WORKSPACE, text};

/// The real router and engine inside the test, on a clock that it moves. Nothing is sent until it says so.
pub struct TestApp {
    pub clock: Clock,
    /// Holds a key of [`WORKSPACE`] with every scope.
    pub api: Api,
    pub operator: Api,
    pub anonymous: Api,
    pub services: Arc<Services>,
    pub worker: Arc<Worker>,
    key: String,
    _server: AbortOnDropHandle<()>,
    deployment: Deployment,
}

impl TestApp {
    pub async fn start() -> Self {
        Self::with_profile("shortn").await
    }

    pub async fn with_profile(profile: &str) -> Self {
        Self::on(Deployment::new().await, profile).await
    }

    /// With this file of profiles, and a workspace of its profile `acme`.
    pub async fn with_file(toml: &str) -> Self {
        let mut deployment = Deployment::new().await;
        deployment.configure(toml);
        Self::on(deployment, "acme").await
    }

    pub async fn on(deployment: Deployment, profile: &str) -> Self {
        let mut app = Self::open(deployment, Clock::manual(), String::new()).await;
        app.operator.put_workspace(WORKSPACE, json!({ "profile": profile })).await.expect(201);
        app.key = app.new_key(WORKSPACE, "owner@example.com", Role::Owner, Scope::ALL).await;
        app.api = app.anonymous.with_key(&app.key);
        app
    }

    /// Starts again on the same data, with one variable changed.
    pub async fn restart_with(mut self, name: &'static str, value: impl ToString) -> Self {
        self.deployment.set(name, value);
        Self::open(self.deployment, self.clock, self.key).await
    }

    /// Starts again, with this as its file of profiles.
    pub async fn reconfigured(mut self, toml: &str) -> Self {
        let path = self.configure(toml);
        self.restart_with("CARTEIRO_CONFIG", path).await
    }

    /// Does all the purging that is due by the clock.
    pub async fn purge(&self) {
        self.services.purge_retired(&CancellationToken::new()).await.unwrap();
    }

    /// Starts again, sending mail to a server of the test's own.
    pub async fn with_mail(mut self) -> (Self, Mailpit) {
        let mailpit = Mailpit::start().await;
        self.set("CARTEIRO_MAIL_FROM", "Acme <webhooks@example.com>");
        (self.restart_with("CARTEIRO_SMTP_URL", mailpit.smtp_url()).await, mailpit)
    }

    /// Starts on what the deployment has stored.
    pub async fn open(deployment: Deployment, clock: Clock, key: String) -> Self {
        let settings = Settings::read(&deployment.variables.clone().into_iter().collect()).unwrap();
        let services = Services::open(settings, clock.clone()).await.unwrap();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let anonymous = Api::at(listener.local_addr().unwrap());
        let serving = carteiro_net::serve_http(listener, rest::router(services.clone()), CancellationToken::new());
        Self {
            api: anonymous.with_key(&key),
            operator: anonymous.with_key(OPERATOR_KEY),
            worker: services
                .worker(Timing { linger: Duration::ZERO, probe: Duration::ZERO, ..Timing::default() })
                .unwrap()
                .into(),
            _server: AbortOnDropHandle::new(tokio::spawn(serving)),
            anonymous,
            clock,
            services,
            key,
            deployment,
        }
    }

    pub async fn set_role(&self, workspace: &str, email: &str, role: Role) -> carteiro_accounts::Member {
        let (workspace, email) = (workspace.parse().unwrap(), Email::parse(Some(email)).unwrap());
        self.services.accounts.set_member(&workspace, &email, role, None).await.unwrap()
    }

    pub async fn new_key(&self, workspace: &str, email: &str, role: Role, scopes: &[Scope]) -> String {
        let member = self.set_role(workspace, email, role).await;
        self.services
            .accounts
            .create_api_key(&member, &ApiKeyInput::with_scopes(scopes), None)
            .await
            .unwrap()
            .key
            .expose()
            .into()
    }

    /// A client with a new stored key, which is named after its access.
    pub async fn with_operator_key(&self, access: &str) -> Api {
        let created = self.operator.post("/v1/admin/keys", json!({ "name": access, "access": access })).await;
        self.anonymous.with_key(&text(&created.expect(201)["key"]))
    }

    /// Makes another workspace, and returns a client with its key.
    pub async fn other_workspace(&self, id: &str, profile: &str) -> Api {
        self.operator.put_workspace(id, json!({ "profile": profile })).await.expect(201);
        self.anonymous.with_key(&self.new_key(id, "owner@example.com", Role::Owner, Scope::ALL).await)
    }

    /// A receiver, and the path of an endpoint that sends it `link.created`.
    pub async fn endpoint_answering(&self, statuses: impl IntoIterator<Item = u16>) -> (Receiver, String) {
        let receiver = Receiver::start().await;
        receiver.answer(statuses);
        let endpoint = self.api.endpoint(json!({ "url": receiver.url() })).await;
        (receiver, endpoint)
    }

    /// A receiver, and the path of an endpoint that sends it `events`.
    pub async fn listen_to(&self, events: &[&str]) -> (Receiver, String) {
        let receiver = Receiver::start().await;
        let endpoint = self.api.endpoint(json!({ "url": receiver.url(), "events": events })).await;
        (receiver, endpoint)
    }

    /// Publishes an event with no data, and returns its id.
    pub async fn publish_type(&self, event_type: &str) -> String {
        text(&self.operator.try_publish(json!({ "type": event_type })).await.expect(202)["id"])
    }

    /// Publishes a `link.created`, and returns its id.
    pub async fn publish(&self) -> String {
        text(&self.operator.try_publish(json!({})).await.expect(202)["id"])
    }

    /// Runs the worker until it has done all that is due by the clock, as if one had been running all along.
    pub fn deliver_due(&self) -> impl Future<Output = ()> + use<> {
        let (worker, heartbeat) = (self.worker.clone(), self.workers_were_up_until(self.clock.now()));
        async move {
            heartbeat.await;
            worker.drain().await.unwrap();
        }
    }

    /// Starts a worker that runs by itself, until the handle is dropped.
    pub fn spawn_worker(&self, timing: Timing) -> AbortOnDropHandle<()> {
        AbortOnDropHandle::new(tokio::spawn(self.services.worker(timing).unwrap().run(CancellationToken::new())))
    }

    /// Does what is due, when that must fail through no fault of an endpoint. Returns why.
    pub async fn fail_to_deliver(&self) -> String {
        self.workers_were_up_until(self.clock.now()).await;
        self.worker.drain().await.unwrap_err().to_string()
    }

    pub async fn deliver_after(&self, wait: Duration) {
        self.clock.advance(wait);
        self.deliver_due().await;
    }

    /// Moves the clock to the next attempt of the endpoint's newest delivery and makes it. Returns the wait.
    pub async fn retry(&self, endpoint: &str) -> Option<Duration> {
        let next: Timestamp = self.log(endpoint).await[0]["nextAttemptAt"].as_str()?.parse().unwrap();
        let wait = next.since(self.clock.now());
        self.deliver_after(wait).await;
        Some(wait)
    }

    pub async fn log(&self, endpoint: &str) -> Vec<Value> {
        self.api.pages(&format!("{endpoint}/deliveries?limit=200")).await.concat()
    }

    /// The path of the endpoint's newest delivery.
    pub async fn newest_delivery(&self, endpoint: &str) -> String {
        format!("{endpoint}/deliveries/{}", text(&self.log(endpoint).await[0]["id"]))
    }
}

impl Deref for TestApp {
    type Target = Deployment;

    fn deref(&self) -> &Deployment {
        &self.deployment
    }
}

impl DerefMut for TestApp {
    fn deref_mut(&mut self) -> &mut Deployment {
        &mut self.deployment
    }
}
