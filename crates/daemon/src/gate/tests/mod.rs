//! The gate over a store of its own, with no daemon, holder or agent.

mod agreement;
mod flows;
mod money;
mod reviews;
mod suggestions;
mod truth;

use std::{
    path::PathBuf,
    sync::{Arc, OnceLock, Weak},
};

use futures_util::future::BoxFuture;
use sayso_agents::{Grounds, HookPower, Phase, Request, Steer, Subject, ToolEvent};
use sayso_protocol::{
    Action, Answer, Ask, AskId, CallState, Card, Delivery, Form, Refusal, Session, SessionId, ToolCall, Worktree,
};
use sayso_system::{Paths, clock::monotonic_ms};
use serde_json::Value;
use tokio::task::JoinHandle;

use super::{Calls, Gate, LocalDisk, Offline, OfflineHook, Promises};
use crate::{
    asks::{Asks, Claim, Courier, Files, Given, Settlement},
    board::Board,
    ci::Watches,
    config::{LiveConfig, Settings},
    sessions::{Gatekeeper, Hooked, Roster, Sighting, Site, Supervisors},
    store::Store,
};

/// Stands for an agent that takes every answer at once.
#[derive(Default)]
struct Obedient(OnceLock<Weak<Asks>>);

impl Courier for Obedient {
    fn deliver<'a>(&'a self, _: &'a SessionId, ask: AskId, claim: Claim) -> BoxFuture<'a, Result<Ask, Refusal>> {
        let asks = self.0.get().unwrap().upgrade().unwrap();
        Box::pin(async move { asks.ledger().settle(&ask, Settlement::of_claim(&claim, Delivery::Confirmed)) })
    }

    fn nudge(&self, _: &SessionId) {}
}

/// A home with one session, which runs in the project `shop`. The project `bank` has the worktree `tree`.
struct Rig {
    root: tempfile::TempDir,
    paths: Paths,
    session: Session,
    gate: Arc<Gate>,
}

impl Rig {
    /// `ROOT` in the config stands for the folder that holds the projects.
    fn new(config: &str) -> Self {
        let root = tempfile::tempdir().unwrap();
        let real = root.path().canonicalize().unwrap();
        let paths = Paths::holding(&real.join("config.toml"), &real.join("run/api.sock"));
        let tree = paths.worktrees().join("bank-0b");
        for folder in [&real.join("shop"), &real.join("bank"), &tree, &paths.data()] {
            std::fs::create_dir_all(folder).unwrap();
        }
        std::os::unix::fs::symlink(&tree, real.join("tree")).unwrap();
        std::fs::write(paths.config_file(), config.replace("ROOT", real.to_str().unwrap())).unwrap();
        let text = |path: PathBuf| path.to_str().unwrap().to_string();
        let site = Self::site(&paths);
        let worktree = Worktree { path: text(tree), repository: text(real.join("bank")), ..Worktree::default() };
        site.note_session(&Session { id: SessionId("0b".into()), worktree: Some(worktree), ..Session::default() });
        let gate = Self::open_gate(&paths);
        let session = Session { id: SessionId("0a".into()), cwd: text(real.join("shop")), ..Session::default() };
        let session = gate.roster.add(session, None).unwrap();
        Self { root, paths, session, gate }
    }

    fn site(paths: &Paths) -> Site {
        let built_in = sayso_agents::Catalogue::built_in().into();
        Site { paths: paths.clone(), sayso: "".into(), inherited_open_files: None, built_in }
    }

    fn open_gate(paths: &Paths) -> Arc<Gate> {
        let store = Store::open(&paths.database()).unwrap();
        let (board, courier) = (Arc::new(Board::new(store.clone())), Arc::new(Obedient::default()));
        let live = LiveConfig::open(&paths.config_file(), &paths.last_good_config()).unwrap();
        let settings = Arc::new(Settings::new(live, board.clone()));
        let (roster, supervisors) =
            (Arc::new(Roster::load(store.clone(), board.clone()).unwrap()), Arc::<Supervisors>::default());
        let asks = Arc::new(Asks::load(store.clone(), board.clone(), courier.clone()).unwrap());
        courier.0.set(Arc::downgrade(&asks)).unwrap();
        Arc::new(Gate {
            site: Self::site(paths).into(),
            watches: Arc::new(Watches::new(
                store.clone(),
                board.clone(),
                roster.clone(),
                supervisors.clone(),
                Arc::new(crate::sessions::Outbox::load(store.clone(), roster.clone(), supervisors.clone()).unwrap()),
            )),
            calls: Calls::new(store.clone(), asks.clone(), paths.clone()),
            promises: Promises::new(store.clone(), settings.clone()),
            checkpoints: Arc::new(crate::checkpoints::Checkpoints::new(paths)),
            undoing: Default::default(),
            answering: Default::default(),
            store,
            disk: LocalDisk::new(paths.clone()),
            ceilings: Default::default(),
            dropped_ms: Default::default(),
            settings,
            board,
            roster,
            supervisors,
            asks,
        })
    }

    /// Puts a new gate over the same store, as a new daemon does.
    fn restart(&mut self) {
        self.gate = Self::open_gate(&self.paths);
        self.gate.take_over();
    }

    fn folder(&self, name: &str) -> Option<PathBuf> {
        Some(self.root.path().canonicalize().unwrap().join(name))
    }

    fn command(&self, text: &str) -> ToolCall {
        ToolCall { folder: self.folder("shop"), ..ToolCall::new("shell", Action::shell(text, Form::Script)) }
    }

    fn hooked(&self, key: &str, phase: Phase, call: &ToolCall, power: HookPower) -> JoinHandle<Option<Steer>> {
        let (session, event) = (self.session.clone(), ToolEvent { phase, call: call.clone() });
        let hooked = Hooked {
            session,
            key: key.into(),
            started_ms: monotonic_ms(),
            event,
            reread: Arc::new(|| None),
            gives_receipt: key.starts_with("receipt"),
            power,
            is_repeat: key.starts_with("repeat"),
        };
        tokio::spawn(self.gate.clone().steer(hooked))
    }

    fn before(&self, key: &str, call: &ToolCall) -> JoinHandle<Option<Steer>> {
        self.hooked(key, Phase::Before, call, HookPower::Refuses)
    }

    async fn after(&self, call: &ToolCall) {
        self.hooked("after", Phase::After { failed: false }, call, HookPower::Refuses).await.unwrap();
    }

    fn offline(&self, key: &str, phase: Phase, call: &ToolCall, power: HookPower) -> Offline {
        let (paths, session) = (self.paths.clone(), Some(self.session.clone()));
        let hook = OfflineHook {
            sessionless_in: None,
            paths,
            key: key.into(),
            power,
            session,
            is_observed: false,
            is_metered: false,
            is_last_try: false,
        };
        hook.steer(&self.gate.settings.now(), &ToolEvent { phase, call: call.clone() })
    }

    /// Raises a request, and gives its ask once it is settled or on show.
    async fn request(&self, key: &str, call: &ToolCall, grounds: Grounds) -> Ask {
        self.request_in_stages(false, key, call, grounds).await
    }

    async fn request_in_stages(&self, in_stages: bool, key: &str, call: &ToolCall, grounds: Grounds) -> Ask {
        let card = Card { command: call.command().map(Into::into), ..Card::approval("Run a command") };
        let subject = Some(Arc::new(Subject { call: call.clone(), grounds }));
        let request = Request { key: key.into(), card: card.into(), subject, memo: Value::Null };
        let sighting = Sighting { in_stages, files: Files::of(call), ..Sighting::default() };
        self.at_rest(&self.gate.clone().raise(&self.session.id, &request, sighting).await.unwrap()).await
    }

    async fn at_rest(&self, ask: &Ask) -> Ask {
        let now = || self.gate.asks.ledger().find_ask(&ask.id.0).unwrap();
        until(|| Some(now()).filter(|now| now.outcome.is_some() || self.gate.board.shows_open(&now.id))).await
    }

    /// Waits for the card of a held call.
    async fn card(&self) -> Ask {
        let awaited = || self.gate.board.open_asks().pop().filter(|ask| self.gate.asks.ledger().is_awaited(&ask.id));
        until(awaited).await
    }

    async fn answer(&self, ask: &Ask, option: &str) -> Result<Ask, Refusal> {
        self.gate.answer(&ask.id.0, Given::new(Answer { option: option.into(), ..Answer::default() }, "cli")).await
    }

    /// Holds a call, and answers its card.
    async fn hold_and_answer(&self, key: &str, call: &ToolCall, option: &str) -> Option<Steer> {
        let hook = self.before(key, call);
        self.answer(&self.card().await, option).await.unwrap();
        hook.await.unwrap()
    }

    fn calls(&self) -> Vec<sayso_protocol::TimelineEntry> {
        self.gate.calls.all(&self.session).unwrap().into_iter().map(|record| record.entry).collect()
    }

    fn timeline(&self) -> Vec<(CallState, String)> {
        self.calls().into_iter().map(|entry| (entry.state, entry.decided_by.unwrap_or_default())).collect()
    }
}

async fn until<T>(condition: impl Fn() -> Option<T>) -> T {
    let met = async {
        loop {
            match condition() {
                Some(met) => return met,
                None => tokio::task::yield_now().await,
            }
        }
    };
    tokio::time::timeout(std::time::Duration::from_secs(60), met).await.expect("the condition never held")
}
