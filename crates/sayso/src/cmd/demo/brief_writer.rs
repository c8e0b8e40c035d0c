//! Stands in for the model that writes briefs. It knows one command, so the demo also shows a brief that fails.

use std::{net::TcpListener, time::Duration};

use anyhow::Result;
use axum::{Json, Router, http::StatusCode, routing::post};
use serde_json::json;

const WRITING_TIME: Duration = Duration::from_secs(3);
const BRIEF: &str = "Deletes the build folder and everything in it. Nothing outside that folder is touched.";

/// Returns its URL.
pub fn start() -> Result<String> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    listener.set_nonblocking(true)?;
    let url = format!("http://{}", listener.local_addr()?);
    let reply = async |request: String| {
        tokio::time::sleep(WRITING_TIME).await;
        let known =
            request.contains(super::agent::CLEAN).then(|| Json(json!({"choices": [{"message": {"content": BRIEF}}]})));
        known.ok_or(StatusCode::SERVICE_UNAVAILABLE)
    };
    let (app, runtime) = (
        Router::new().route("/chat/completions", post(reply)),
        tokio::runtime::Builder::new_current_thread().enable_all().build()?,
    );
    std::thread::spawn(move || {
        runtime.block_on(async { axum::serve(tokio::net::TcpListener::from_std(listener)?, app).await })
    });
    Ok(url)
}
