//! Watching all sessions while the user works in one, and having its holder show and ring for those that wait.
//!
//! It has threads of its own and never touches the terminal, so no key waits for it.

use std::{
    collections::HashMap,
    io::Write,
    os::unix::net::UnixStream,
    sync::mpsc::{self, Receiver, RecvTimeoutError, Sender},
    time::Duration,
};

use rustix::event::{PollFd, PollFlags, poll};
use sayso_daemon::Attach;
use sayso_protocol::{
    Event,
    holder::{self, Banner, Instruction, OWN_BANNER_VERSION},
};
use sayso_system::{
    FolderWatch, Paths,
    clock::{monotonic_ms, unix_ms},
};

use super::{
    alert,
    needs::{self, Need, NeedKey},
    place::Place,
};
use crate::{api::Api, board::Bell, overview::Overview};

/// A session is often blocked for a moment before its dialog gets a card, or while an answered one closes.
const BLOCKED_FOR_MS: u64 = 1500;
const SHOW_REMARK_MS: u64 = 3000;
/// A daemon makes its socket just before it listens on it.
const LISTEN_TIME: Duration = Duration::from_millis(50);

pub struct Lookout(Sender<News>);

/// The holder that has the terminal.
pub struct Seat {
    pub holder: UnixStream,
    pub version: u32,
    pub place: Place,
}

enum News {
    Event(Event),
    DaemonGone,
    Seat(Option<Seat>),
    Board(Bell),
    Remark(String),
}

#[derive(Default)]
struct Watch {
    config: Attach,
    started_at: i64,
    /// `None` while no daemon says what is true.
    overview: Option<Overview>,
    seat: Option<Seat>,
    /// It rings while no holder has the terminal.
    board: Option<Bell>,
    shown: Option<Banner>,
    /// With the time at which it goes.
    remark: Option<(String, u64)>,
    noticed: HashMap<NeedKey, Noticed>,
    /// The bells and notifications that wait until a holder or the board has the terminal.
    signals: Vec<(NeedKey, String)>,
}

struct Noticed {
    due_at: u64,
    is_told: bool,
}

impl Lookout {
    pub fn start(paths: Paths, config: Attach) -> Self {
        let (tell, news) = mpsc::channel();
        let (events, watch) = (tell.clone(), Watch { config, started_at: unix_ms(), ..Watch::default() });
        std::thread::spawn(move || follow(&paths, &events));
        std::thread::spawn(move || watch.run(&news));
        Self(tell)
    }

    pub fn sit(&self, seat: Option<Seat>) {
        let _ = self.0.send(News::Seat(seat));
    }

    pub fn sit_at_board(&self, bell: Bell) {
        let _ = self.0.send(News::Board(bell));
    }

    /// Shows a few words for a moment.
    pub fn remark(&self, text: impl Into<String>) {
        let _ = self.0.send(News::Remark(text.into()));
    }
}

/// Passes on the events of each daemon in turn. It starts none, and sleeps until one makes its socket.
fn follow(paths: &Paths, tell: &Sender<News>) -> Option<()> {
    // The board may open before any daemon has made the folder that is watched.
    paths.create().ok()?;
    loop {
        pass_on_events(paths, tell)?;
        // The system allows few watches, so there is one only while no daemon runs.
        let mut sockets = FolderWatch::new().ok()?;
        while sockets.watch_entries(&paths.sockets()).is_ok() {
            std::thread::sleep(LISTEN_TIME);
            if UnixStream::connect(paths.daemon_socket()).is_ok() {
                break;
            }
            let _ = poll(&mut [PollFd::new(&sockets, PollFlags::IN)], None);
        }
        paths.sockets().exists().then_some(())?;
    }
}

/// Gives `None` if there is no use in trying again.
fn pass_on_events(paths: &Paths, tell: &Sender<News>) -> Option<()> {
    Api::of(paths).events().ok()?.try_for_each(|event| tell.send(News::Event(event)).ok())?;
    tell.send(News::DaemonGone).ok()
}

impl Watch {
    fn run(mut self, news: &Receiver<News>) {
        loop {
            let now = monotonic_ms();
            let waits = self.noticed.values().filter(|it| !it.is_told && self.overview.is_some()).map(|it| it.due_at);
            let due_at = waits.chain(self.remark.as_ref().map(|(_, until)| *until)).min();
            match news.recv_timeout(due_at.map_or(Duration::MAX, |at| Duration::from_millis(at.saturating_sub(now)))) {
                Ok(first) => [first].into_iter().chain(news.try_iter()).for_each(|news| self.take(news)),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
            let needs = self.prepare_signals(news);
            self.tell(needs, monotonic_ms());
        }
    }

    fn take(&mut self, news: News) {
        match news {
            News::Event(event) => self.overview.get_or_insert_default().apply(event),
            News::DaemonGone => self.overview = None,
            News::Seat(seat) => (self.seat, self.board, self.shown, self.remark) = (seat, None, None, None),
            News::Board(bell) => self.board = Some(bell),
            News::Remark(text) => self.remark = Some((text, monotonic_ms() + SHOW_REMARK_MS)),
        }
    }

    /// Makes the signals for what is new, drops those whose need is over, and gives the needs that count.
    fn prepare_signals(&mut self, news: &Receiver<News>) -> Vec<Need> {
        loop {
            let (needs, newest) = self.notice(monotonic_ms());
            self.signals.retain(|(key, _)| self.noticed.contains_key(key));
            let Some(need) = newest else { return needs };
            self.signals.push((need.key(), alert::signals(&need, &self.config)));
            // That may have asked tmux, which takes long enough for the user to go to another session.
            news.try_iter().for_each(|news| self.take(news));
        }
    }

    /// Sends the signals, and then brings the banner up to date. A user who acts on the banner has thus been rung.
    fn tell(&mut self, mut needs: Vec<Need>, now: u64) {
        self.remark.take_if(|(_, until)| *until <= now);
        let Some(seat) = &mut self.seat else {
            if let Some(bell) = &self.board {
                self.signals.drain(..).for_each(|(_, sequences)| bell.ring(sequences));
            }
            return;
        };
        self.overview.iter().for_each(|overview| seat.place.identify(overview));
        let (here, is_old) = (seat.place.id(), seat.version < OWN_BANNER_VERSION);
        needs.retain(|need| self.config.banner || need.is_in_sight(here));
        // An old holder rings for every banner, and puts it over the top row whatever is there.
        let remark = self.remark.as_ref().filter(|_| !is_old).map(|(text, _)| text.as_str());
        let banner = needs::banner(&needs, remark, here, self.config.prefix).filter(|it| !(is_old && it.spares_text));
        let mut instruct = |instruction| seat.holder.write_all(&holder::line(&instruction)).is_ok();
        // A holder that the user has just left takes none, so they wait for the next.
        self.signals.retain(|(_, sequences)| !instruct(Instruction::Signal { sequences: sequences.clone() }));
        if banner != self.shown {
            self.shown.clone_from(&banner);
            instruct(match is_old {
                true => Instruction::Banner { text: banner.map(|it| format!("{}  {}", it.text, it.keys)) },
                false => Instruction::OwnBanner { banner },
            });
        }
    }

    /// Gives the needs that count by now, and the newest of those that have just come to.
    fn notice(&mut self, now: u64) -> (Vec<Need>, Option<Need>) {
        let Some(overview) = &self.overview else { return (Vec::new(), None) };
        let (mut needs, mut before, mut newest) = (needs::all(overview), std::mem::take(&mut self.noticed), None);
        let here = self.seat.as_ref().and_then(|seat| seat.place.id());
        needs.retain(|need| {
            let key = need.key();
            let due_at = now + if need.ask.is_some() { 0 } else { BLOCKED_FOR_MS };
            let mut noticed = before.remove(&key).unwrap_or(Noticed { due_at, is_told: need.since < self.started_at });
            if !noticed.is_told && noticed.due_at <= now {
                (noticed.is_told, newest) = (true, Some(need.clone()));
            }
            let counts = noticed.is_told || need.is_in_sight(here);
            self.noticed.insert(key, noticed);
            counts
        });
        // A host's needs come back with the host, and are no news then.
        let is_out_of_reach = |(ask, session): &NeedKey| {
            overview.asks.iter().any(|it| Some(&it.id) == ask.as_ref())
                || session.as_ref().and_then(|id| overview.session(id)).is_some_and(|it| it.stale)
        };
        self.noticed.extend(before.into_iter().filter(|(key, noticed)| noticed.is_told && is_out_of_reach(key)));
        (needs, newest)
    }
}
