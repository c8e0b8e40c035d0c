//! Putting one question to every host.

use std::time::Duration;

use axum::http::Method;
use serde::de::DeserializeOwned;

use super::{Hosts, MAX_HOST_BYTES, Relayed, Speaker};
use crate::lock;

/// One slow host must not hold up what the others have said.
const PATIENCE: Duration = Duration::from_secs(5);

impl Hosts {
    /// Gives each host's name with its reply to a GET, or with `None` if it gave none that can be used.
    pub async fn gather<T: DeserializeOwned>(&self, asker: &str, path: &str) -> Vec<(String, Option<T>)> {
        let ask = async |host: &str| {
            let speaker = Speaker { name: asker.into(), observe: true };
            let (method, path, body) = (Method::GET, path.into(), Default::default());
            let relayed = Relayed { speaker, method, path, content_type: None, body, streams: None };
            let reply = self.relay(host, relayed).await.ok()?;
            serde_json::from_slice(&axum::body::to_bytes(reply.into_body(), MAX_HOST_BYTES).await.ok()?).ok()
        };
        let names: Vec<_> = lock(&self.followed).keys().cloned().collect();
        let replies = names.iter().map(|host| tokio::time::timeout(PATIENCE, ask(host)));
        let replies = futures_util::future::join_all(replies).await;
        names.iter().cloned().zip(replies.into_iter().map(|reply| reply.ok().flatten())).collect()
    }
}
