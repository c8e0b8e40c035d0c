//! Getting a notice to each destination, in order, without one that is slow holding up the others.

use std::{collections::HashMap, sync::Arc, time::Duration};

use anyhow::{Context, Result, bail};
use reqwest::{Client, RequestBuilder, Response, StatusCode, Url, header::RETRY_AFTER, redirect::Policy};
use sayso_protocol::{PushSubscription, SessionId, SessionState, text::shortened};
use sha2::{Digest, Sha256};
use tokio::task::JoinHandle;

use super::{
    notice::{Kind, Notice},
    web_push::{Recipient, Signer},
    webhook,
};
use crate::{api::port::Port, board::Board, config::Settings, store::Store};

const CONNECT_LIMIT: Duration = Duration::from_secs(5);
const REQUEST_LIMIT: Duration = Duration::from_secs(15);
/// The pauses between the tries that every notice gets.
const PAUSES: [Duration; 3] = [Duration::from_secs(1), Duration::from_secs(10), Duration::from_secs(30)];
/// An agent waits behind an open ask, so that gets more tries.
const LATE_PAUSES: [Duration; 60] = [Duration::from_secs(60); _];
/// The longest `Retry-After` that is obeyed.
const MAX_ASKED_PAUSE: Duration = Duration::from_secs(300);
const MAX_REASON_CHARS: usize = 200;

#[derive(Clone, PartialEq)]
pub enum Destination {
    Push(PushSubscription),
    Webhook(Url),
}

impl Destination {
    fn url(&self) -> &str {
        match self {
            Self::Push(subscription) => &subscription.endpoint,
            Self::Webhook(url) => url.as_str(),
        }
    }

    /// Names it in the database. A webhook's URL may hold a password, so that stays in the config.
    fn address(&self) -> String {
        hex::encode(Sha256::digest(self.url()))
    }
}

/// The newest delivery to each address. The next one waits for it.
#[derive(Default)]
pub struct Queues(HashMap<String, JoinHandle<()>>);

impl Queues {
    /// Stores the notice until each destination has it, so that it outlives this daemon.
    pub fn send(&mut self, outlets: &Arc<Outlets>, destinations: &[Destination], notice: &Notice) -> Result<()> {
        let addresses: Vec<_> = destinations.iter().map(Destination::address).collect();
        let body = serde_json::to_string(notice)?;
        let numbers = outlets.store.add_pending_notices(&notice.tag, notice.kind.needs_answer(), &body, &addresses)?;
        for (number, destination) in numbers.into_iter().zip(destinations) {
            self.start(outlets, number, destination.clone(), notice.clone());
        }
        Ok(())
    }

    /// Goes on with the notices that an earlier daemon was sending.
    pub fn take_over(&mut self, outlets: &Arc<Outlets>) -> Result<()> {
        let destinations = outlets.destinations()?;
        for (number, address, body) in outlets.store.pending_notices()? {
            let notice = serde_json::from_str(&body).ok();
            let notice = notice.filter(|it: &Notice| !it.kind.needs_answer() || awaits_answer(outlets, it));
            match destinations.iter().find(|it| it.address() == address).zip(notice) {
                Some((destination, notice)) => self.start(outlets, number, destination.clone(), notice),
                None => outlets.store.remove_pending_notice(number)?,
            }
        }
        Ok(())
    }

    fn start(&mut self, outlets: &Arc<Outlets>, number: i64, destination: Destination, notice: Notice) {
        self.0.retain(|_, delivery| !delivery.is_finished());
        let address = destination.address();
        // The rest of the URL is a secret.
        let host = Url::parse(destination.url()).ok().and_then(|url| url.host_str().map(String::from));
        let (outlets, earlier) = (outlets.clone(), self.0.remove(&address));
        let delivery = async move {
            futures_util::future::OptionFuture::from(earlier).await;
            if let Err(error) = deliver(&outlets, &destination, &notice).await {
                tracing::warn!("a notice did not reach {}: {error:#}", host.unwrap_or_default());
            }
            if let Err(error) = outlets.store.remove_pending_notice(number) {
                tracing::error!("a notice may be sent again: {error:#}");
            }
        };
        self.0.insert(address, tokio::spawn(delivery));
    }
}

/// Where notices can go, and what is needed in order to send them.
pub struct Outlets {
    pub(super) store: Store,
    pub(super) board: Arc<Board>,
    settings: Arc<Settings>,
    port: Arc<Port>,
}

impl Outlets {
    pub fn new(store: Store, board: Arc<Board>, settings: Arc<Settings>, port: Arc<Port>) -> Self {
        Self { store, board, settings, port }
    }

    pub(super) fn destinations(&self) -> Result<Vec<Destination>> {
        let webhook = self.settings.now().notify.webhook.as_ref().map(|url| Destination::Webhook(url.0.clone()));
        Ok(self.store.subscriptions()?.into_iter().map(Destination::Push).chain(webhook).collect())
    }
}

/// Makes a client. Each notice gets its own, so that a quiet daemon does not hold the system's certificates.
async fn client(url: &Url) -> Result<Client> {
    let builder = Client::builder().redirect(Policy::none()).connect_timeout(CONNECT_LIMIT).timeout(REQUEST_LIMIT);
    let builder = if url.scheme() == "http" { builder.tls_certs_only([]).no_proxy() } else { builder };
    Ok(tokio::task::spawn_blocking(|| builder.build()).await??)
}

/// Why a try failed in a way that may pass, and the pause that the receiver asked for.
struct Setback(String, Option<Duration>);

async fn deliver(outlets: &Outlets, destination: &Destination, notice: &Notice) -> Result<()> {
    let mut pauses = PAUSES.into_iter().chain(LATE_PAUSES);
    for tries in 1.. {
        let Some(request) = request(outlets, destination, notice).await? else { break };
        let Some(Setback(why, asked)) = try_once(outlets, destination, request).await? else { break };
        let is_wanted = || tries <= PAUSES.len() || awaits_answer(outlets, notice);
        if let Some(pause) = pauses.next().filter(|_| is_wanted()) {
            tokio::time::sleep(asked.map_or(pause, |asked| asked.clamp(PAUSES[0], MAX_ASKED_PAUSE))).await;
            if is_wanted() {
                continue;
            }
        }
        bail!("{why}, at the last of {tries} tries");
    }
    Ok(())
}

/// Makes one try, and fails with the reason if the destination did not take the notice.
pub async fn deliver_once(outlets: &Outlets, destination: &Destination, notice: &Notice) -> Result<()> {
    let request = request(outlets, destination, notice).await?.context("it is no longer subscribed")?;
    try_once(outlets, destination, request).await?.map_or(Ok(()), |Setback(why, _)| bail!(why))
}

fn awaits_answer(outlets: &Outlets, notice: &Notice) -> bool {
    let is_blocked =
        |id: &SessionId| outlets.board.sessions().iter().any(|it| it.id == *id && it.state == SessionState::Blocked);
    match notice.kind {
        Kind::Blocked => notice.session.as_ref().is_some_and(is_blocked),
        _ => notice.ask.as_ref().is_some_and(|id| outlets.board.shows_open(id)),
    }
}

/// Makes the request, or gives `None` if the destination is gone, or takes no such notice.
async fn request(outlets: &Outlets, destination: &Destination, notice: &Notice) -> Result<Option<RequestBuilder>> {
    if !outlets.destinations()?.contains(destination) {
        return Ok(None);
    }
    Ok(Some(match destination {
        Destination::Push(subscription) => {
            let recipient = Recipient::new(subscription)?;
            if !recipient.takes(notice) {
                return Ok(None);
            }
            let signer = Signer::load(&outlets.store)?;
            recipient.request(&client(&recipient.endpoint).await?, &signer, notice)?
        }
        Destination::Webhook(_) if notice.kind == Kind::Settled => return Ok(None),
        Destination::Webhook(url) => {
            let words = if outlets.settings.now().notify.webhook_details { &notice.full } else { &notice.outline };
            webhook::request(&client(url).await?, url, outlets.port.now().public_url(), notice, words)
        }
    }))
}

/// A webhook is tried again only if it surely did not take the notice. A browser shows a doubled push once, by its tag.
async fn try_once(outlets: &Outlets, destination: &Destination, request: RequestBuilder) -> Result<Option<Setback>> {
    let is_push = matches!(destination, Destination::Push(_));
    let response = match request.send().await.map_err(reqwest::Error::without_url) {
        Ok(response) => response,
        Err(error) if is_push || error.is_connect() => {
            return Ok(Some(Setback(format!("{:#}", anyhow::Error::new(error)), None)));
        }
        Err(error) => return Err(error.into()),
    };
    let status = response.status();
    let is_busy = matches!(status, StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE);
    match destination {
        _ if status.is_success() => Ok(None),
        _ if is_busy || is_push && status.is_server_error() => {
            let asked = response.headers().get(RETRY_AFTER).and_then(|it| it.to_str().ok()?.parse().ok());
            Ok(Some(Setback(format!("it answered {status}"), asked.map(Duration::from_secs))))
        }
        Destination::Push(subscription) if matches!(status, StatusCode::NOT_FOUND | StatusCode::GONE) => {
            outlets.store.drop_subscription(&subscription.endpoint)?;
            bail!("it answered {status}, so the subscription is dropped")
        }
        _ => bail!("it answered {status}: {:?}", reason(response).await),
    }
}

/// Only the body tells a bad signature from a wrong key.
async fn reason(mut response: Response) -> String {
    let start = response.chunk().await.ok().flatten().unwrap_or_default();
    shortened(&String::from_utf8_lossy(&start), MAX_REASON_CHARS)
}
