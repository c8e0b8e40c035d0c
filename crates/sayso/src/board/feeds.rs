//! The threads that follow the daemon's events and the selected session's screen, and the inbox that they post to.

use std::{
    io::{BufRead, BufReader, Read, Write},
    os::{
        fd::{AsFd, BorrowedFd},
        unix::net::UnixStream,
    },
    sync::{Arc, mpsc},
    thread,
    time::Duration,
};

use anyhow::Result;
use sayso_holder::{Look, Preview, Stretch};
use sayso_protocol::{Refusal, Text};
use sayso_system::Paths;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{
    requests::in_words,
    state::{Input, Screen, Watched},
};
use crate::{api::Api, autostart};

const RECONNECT_AFTER: Duration = Duration::from_millis(300);
/// The selection must rest this long before a screen is fetched, so that running down the list fetches none.
const REST: Duration = Duration::from_millis(30);
const LOOK_AGAIN_AFTER: Duration = Duration::from_secs(3);
const OUTPUT_BYTES: usize = 64 << 10;
const MAX_SIZE_LINE_BYTES: u64 = 256;

/// Carries news from any thread to the one that draws, and wakes it.
pub struct Inbox {
    news: mpsc::Receiver<Input>,
    bell: UnixStream,
    sender: Sender,
}

#[derive(Clone)]
pub struct Sender(mpsc::Sender<Input>, Arc<UnixStream>);

impl Inbox {
    pub fn new() -> Result<Self> {
        let ((sender, news), (bell, button)) = (mpsc::channel(), UnixStream::pair()?);
        bell.set_nonblocking(true)?;
        button.set_nonblocking(true)?;
        Ok(Self { news, bell, sender: Sender(sender, button.into()) })
    }

    pub fn sender(&self) -> Sender {
        self.sender.clone()
    }

    pub fn bell(&self) -> BorrowedFd<'_> {
        self.bell.as_fd()
    }

    pub fn take(&self) -> Vec<Input> {
        let _ = (&self.bell).read(&mut [0; 4096]);
        self.news.try_iter().collect()
    }
}

impl Sender {
    /// A board that has closed wants no news, and a bell that is full has rung, so failure is not reported.
    pub fn post(&self, news: Input) {
        let _ = (self.0.send(news), (&*self.1).write(&[0]));
    }
}

/// Dropping it ends the threads.
pub struct Feeds {
    api: Api,
    inbox: Sender,
    screen: Option<(Watched, DropGuard)>,
    _events: DropGuard,
}

impl Feeds {
    pub fn start(api: Api, paths: Paths, inbox: Sender) -> Self {
        let stop = CancellationToken::new();
        let (its_api, its_inbox, its_stop) = (api.until(stop.clone()), inbox.clone(), stop.clone());
        thread::spawn(move || follow_events(&its_api, &paths, &its_inbox, &its_stop));
        Self { api, inbox, screen: None, _events: stop.drop_guard() }
    }

    /// Follows this screen from now on, and no other.
    pub fn watch(&mut self, wanted: Option<Watched>) {
        if self.screen.as_ref().map(|(watched, _)| watched) == wanted.as_ref() {
            return;
        }
        self.screen = wanted.map(|watched| {
            let stop = CancellationToken::new();
            let (api, inbox, guard) = (self.api.until(stop.clone()), self.inbox.clone(), stop.clone().drop_guard());
            let its = watched.clone();
            thread::spawn(move || follow_screen(&api, &its, &inbox, &stop));
            (watched, guard)
        });
    }
}

fn follow_events(api: &Api, paths: &Paths, inbox: &Sender, stop: &CancellationToken) {
    let (mut trouble, mut told) = (None, None);
    while !stop.is_cancelled() {
        match api.events() {
            Ok(events) => events.for_each(|event| {
                (trouble, told) = (None, None);
                inbox.post(Input::Event(event.into()));
            }),
            Err(refusal) => trouble = Some(in_words(&refusal)),
        }
        if told.replace(trouble.clone()).as_ref() != Some(&trouble) {
            inbox.post(Input::DaemonAway(trouble.clone()));
        }
        thread::sleep(RECONNECT_AFTER);
        // A daemon that was stopped on purpose took its socket with it, and is left stopped.
        if paths.daemon_socket().exists() && !stop.is_cancelled() {
            trouble = autostart::ensure_daemon(paths).err().as_ref().map(in_words).or(trouble);
        }
    }
}

fn follow_screen(api: &Api, watched: &Watched, inbox: &Sender, stop: &CancellationToken) {
    let show = |screen| {
        if !stop.is_cancelled() {
            inbox.post(Input::Screen(watched.session.clone(), screen));
        }
    };
    thread::sleep(REST);
    while !stop.is_cancelled() {
        let live = watched.process.map(|_| stream(api, &watched.session.0, &show));
        // A stream ends when its session is resized, and when the session or the daemon ends.
        let pause = match live {
            Some(Ok(())) => REST,
            Some(Err(error)) if !error.is::<Refusal>() => RECONNECT_AFTER,
            // An older holder or host has no stream, and an ended session has only its last screen.
            Some(Err(_)) | None => {
                show(api.get(&["sessions", &watched.session.0, "screen"]).map_or_else(missing, plain));
                LOOK_AGAIN_AFTER
            }
        };
        if watched.process.is_none() {
            return;
        }
        thread::sleep(pause);
    }
}

fn stream(api: &Api, session: &str, show: &impl Fn(Screen)) -> Result<()> {
    let mut output = BufReader::with_capacity(OUTPUT_BYTES, api.bytes(&["sessions", session, "view"])?);
    let mut size = String::new();
    output.by_ref().take(MAX_SIZE_LINE_BYTES).read_line(&mut size)?;
    let mut preview = Preview::new(serde_json::from_str(&size)?);
    loop {
        let piece = output.fill_buf()?;
        let length = piece.len();
        if length == 0 {
            return Ok(());
        }
        if preview.feed(piece) {
            show(Screen::Rows(preview.rows()));
        }
        output.consume(length);
    }
}

fn plain(screen: Text) -> Screen {
    Screen::Rows(screen.text.lines().map(|row| vec![Stretch { text: row.into(), look: Look::default() }]).collect())
}

fn missing(error: anyhow::Error) -> Screen {
    Screen::Missing(in_words(&error))
}
