//! One task for each host: it keeps the link up and the mirror true.

use std::{convert::Infallible, io, sync::Arc, time::Duration};

use anyhow::{Context, Result, bail};
use futures_util::{Stream, StreamExt, TryStreamExt, future::ready};
use sayso_protocol::{Event, HostSettings};
use tokio::time::{Instant, sleep, sleep_until, timeout};
use tokio_util::{
    codec::{FramedRead, LinesCodec},
    io::StreamReader,
};

use super::{
    Followed, Hosts, MAX_HOST_BYTES,
    link::{Link, Pipe, Speaker, request_to},
};
use crate::{board::mirror::KEPT_SETTLED_ASKS, lock};

const FIRST_RETRY: Duration = Duration::from_millis(500);
/// A try that lasted this long also starts the back-off afresh.
const SLOWEST_RETRY: Duration = Duration::from_secs(30);
const CATCH_UP_LIMIT: Duration = Duration::from_secs(30);
const LOOK_FOR_PAGES: Duration = Duration::from_secs(1);
/// A host that sends more waits, so that it cannot crowd the others out of the event stream. An event is four lines.
const LINES_A_SECOND: usize = 4000;
const BYTES_A_SECOND: usize = 8 << 20;
const BURST: Duration = Duration::from_secs(1);

pub async fn run(hosts: Arc<Hosts>, host: HostSettings, mut opened: Option<Pipe>) {
    let mut retry = FIRST_RETRY;
    loop {
        let pipe = match opened.take() {
            Some(pipe) => Ok(pipe),
            None => Pipe::open(&host).await,
        };
        let began = Instant::now();
        let problem = match pipe {
            Ok(Pipe { link, ssh }) => {
                let Err(error) = tokio::select! {
                    ended = mirror_events(&hosts, &link) => ended,
                    never = lend_presence(&hosts, &link) => match never {},
                };
                let _ = with_own(&hosts, |followed| Ok(followed.link.take()));
                ssh.explain(&host, error).await
            }
            Err(problem) => problem,
        };
        let _ = with_own(&hosts, |followed| {
            hosts.board.lose_host(&followed.settings.name, problem);
            Ok(())
        });
        if began.elapsed() > SLOWEST_RETRY {
            retry = FIRST_RETRY;
        }
        sleep(retry).await;
        retry = (retry * 2).min(SLOWEST_RETRY);
    }
}

/// Changes the host that this task follows. It is found by task and not by name, so that a follower that was just
/// replaced cannot touch its successor.
fn with_own<T>(hosts: &Hosts, change: impl FnOnce(&mut Followed) -> Result<T>) -> Result<T> {
    let mut followed = lock(&hosts.followed);
    change(followed.values_mut().find(|it| it.follower.id() == tokio::task::id()).context("it was removed")?)
}

async fn mirror_events(hosts: &Hosts, link: &Link) -> Result<Infallible> {
    let mut events = timeout(CATCH_UP_LIMIT, catch_up(hosts, link)).await.context("it sent no snapshot in time")??;
    while let Some(event) = events.try_next().await? {
        with_own(hosts, |followed| hosts.board.mirror_event(&followed.settings.name, event))?;
    }
    bail!("its daemon ended the link")
}

/// Gives the events that follow the snapshot.
async fn catch_up(hosts: &Hosts, link: &Link) -> Result<impl Stream<Item = Result<Event>> + Unpin + use<>> {
    let mut events = Box::pin(read_events(link.read(request_to("/events")).await?));
    let Some(Event::Snapshot { sessions, asks, .. }) = events.try_next().await? else { bail!("it sent no snapshot") };
    // Without them, an ask that settled meanwhile still leaves with the snapshot. Only its outcome is not shown.
    let newest = match link.get::<Vec<_>>(&format!("/decisions?limit={KEPT_SETTLED_ASKS}")).await {
        Ok(decided) => decided.into_iter().rev().collect(),
        // An earlier release lists its asks only in the order of asking.
        Err(_) => link.get(&format!("/asks?all=true&limit={KEPT_SETTLED_ASKS}")).await.unwrap_or_default(),
    };
    with_own(hosts, |followed| {
        hosts.board.refill_mirror(&followed.settings.name, sessions, asks, newest)?;
        followed.link = Some(link.clone());
        Ok(())
    })?;
    Ok(events)
}

fn read_events(body: axum::body::Body) -> impl Stream<Item = Result<Event>> {
    let bytes = StreamReader::new(body.into_data_stream().map_err(io::Error::other));
    let mut due = Instant::now();
    let paced = FramedRead::new(bytes, LinesCodec::new_with_max_length(MAX_HOST_BYTES)).then(move |line| {
        let length = line.as_ref().map_or(0, String::len);
        let cost = Duration::from_secs_f64(1.0 / LINES_A_SECOND as f64 + length as f64 / BYTES_A_SECOND as f64);
        let now = Instant::now();
        due = due.max(now) + cost;
        let wait = (due > now + BURST).then(|| sleep_until(due - BURST));
        async move {
            futures_util::future::OptionFuture::from(wait).await;
            line.context("its events broke off")
        }
    });
    paced.try_filter_map(|line| {
        let event = line.strip_prefix("data:").map(serde_json::from_str::<Event>).transpose();
        ready(event.context("it sent an event that this version cannot read"))
    })
}

/// While a page is open here, the host counts one as open too, so that it does not take its asks for unattended.
async fn lend_presence(hosts: &Hosts, link: &Link) -> Infallible {
    let until_attended = async |wanted| {
        while hosts.board.presence.has_own_page() != wanted {
            sleep(LOOK_FOR_PAGES).await;
        }
    };
    let page = Speaker { name: "page".into(), observe: false };
    loop {
        until_attended(true).await;
        if let Ok(stream) = link.read(page.request("/events")).await {
            let _ = read_events(stream).take_until(until_attended(false)).try_for_each(|_| ready(Ok(()))).await;
        }
        sleep(LOOK_FOR_PAGES).await;
    }
}
