use carteiro::commands::serve::{Role, start};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use crate::harness::TestApp;

/// `main` prints this error, and exits with a failure.
#[tokio::test]
async fn serving_ends_with_an_error_that_names_a_task_that_died() {
    for role in [Role::All, Role::Api, Role::Worker] {
        let (app, stop) = (TestApp::start().await, CancellationToken::new());
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let serving = start(app.services.clone(), role, listener, stop.clone()).unwrap();
        app.services.store.supervisor().spawn("counting", async { panic!("out of fingers") });
        assert_eq!(serving.await.unwrap_err().to_string(), "the background task \"counting\" died: out of fingers");
        stop.cancel();
    }
}
