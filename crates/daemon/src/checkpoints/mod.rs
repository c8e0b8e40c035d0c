//! The checkpoints of sessions' calls. The daemon and a hook that finds no daemon both take them here.
//!
//! Everything blocks. No failure stops an agent: it becomes a sentence that says what cannot be undone.

mod label;

use std::{
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    time::Duration,
};

use anyhow::Result;
pub use label::Label;
use sayso_checkpoint::{NewSpan, Sight, Span, SpanId, Store};
use sayso_protocol::SessionId;
use sayso_system::Paths;

use crate::{config::UndoSettings, foresight::Scope, lock};

/// How long a call waits for its checkpoint. Only the first of a very large tree takes as long.
pub const PATIENCE: Duration = Duration::from_secs(20);
pub const TOO_SLOW: &str = "the checkpoint took too long, so the call went ahead without it";
const SWITCHED_OFF: &str = "\"enabled\" is false under [undo] in the config";
const TOO_BROAD: &str = "the session's folder is too broad to be saved; start it in a project";

pub struct Checkpoints {
    folder: PathBuf,
    /// sayso's own data. Reading its database as a file would drop the daemon's locks on it.
    data: PathBuf,
    /// It is opened at its first use, and tried again at the next if that fails.
    store: Mutex<Option<Arc<Store>>>,
}

/// What came of the checkpoint before a call.
#[derive(Clone, Debug)]
pub struct Saved {
    pub span: Option<SpanId>,
    /// Why the tree is not saved. If there is a span all the same, it has the paths that the call names.
    pub trouble: Option<String>,
}

impl Saved {
    fn whole(span: SpanId) -> Self {
        Self { span: Some(span), trouble: None }
    }

    pub fn failed(why: impl Into<String>) -> Self {
        Self { span: None, trouble: Some(why.into()) }
    }
}

impl Checkpoints {
    pub fn new(paths: &Paths) -> Self {
        Self { folder: paths.checkpoints(), data: paths.data(), store: Mutex::default() }
    }

    pub fn store(&self) -> Result<Arc<Store>> {
        let mut kept = lock(&self.store);
        let store = kept
            .clone()
            .map_or_else(|| Store::open(&self.folder).map(|store| store.excluding(&self.data).into()), Ok)?;
        Ok(kept.insert(store).clone())
    }

    /// Gives the store only if a checkpoint was ever taken, so that looking makes none.
    pub fn existing(&self) -> Result<Option<Arc<Store>>> {
        self.folder.exists().then(|| self.store()).transpose()
    }

    /// Takes the first look at a session's tree, and says why it cannot be saved, if so.
    pub fn prepare(&self, settings: &UndoSettings, root: Option<&Path>) -> Option<String> {
        match root {
            _ if !settings.enabled => Some(SWITCHED_OFF.into()),
            None => Some(TOO_BROAD.into()),
            Some(root) => self.store().and_then(|store| store.prepare(root, &settings.limits())).err().map(in_words),
        }
    }

    /// Saves what a call may change. If the tree cannot be saved, the paths that the call names still are.
    pub fn begin(&self, settings: &UndoSettings, session: &SessionId, label: &Label, scope: &Scope) -> Saved {
        if !settings.enabled {
            return Saved::failed(SWITCHED_OFF);
        }
        let begin = |root| {
            let (owner, label, targets) = (session.0.clone(), label.text(), scope.targets.clone());
            self.store()?.begin(&NewSpan { owner, label, root, targets, is_exact: scope.is_exact }, &settings.limits())
        };
        // An edit changes only what it names, so it does not need the tree.
        if scope.is_exact {
            return begin(None).map_or_else(|error| Saved::failed(in_words(error)), Saved::whole);
        }
        let trouble = match scope.root.clone().map(|root| begin(Some(root))) {
            Some(Ok(span)) => return Saved::whole(span),
            Some(Err(error)) => in_words(error),
            None => TOO_BROAD.into(),
        };
        Saved { span: (!scope.targets.is_empty()).then(|| begin(None).ok()).flatten(), trouble: Some(trouble) }
    }

    /// Ends a span, and says whether anything changed in it. One that cannot be ended is dropped, and so never trusted.
    pub fn end(&self, settings: &UndoSettings, span: SpanId, sight: Sight) -> Result<bool, String> {
        let store = self.store().map_err(in_words)?;
        let ended = store.end(span, sight, &settings.limits()).inspect_err(|_| self.discard(span));
        ended.and_then(|()| store.changes(span)).map(|changes| !changes.is_empty()).map_err(in_words)
    }

    /// Begins a span that goes on from an open one. One that lingers has only its targets.
    pub fn follow(&self, settings: &UndoSettings, span: &Span, lingers: bool) -> Option<SpanId> {
        let label = Label { lingers, ..Label::of(span) }.text();
        self.store().and_then(|store| store.follow(span.id, &label, lingers, &settings.limits())).ok().flatten()
    }

    pub fn discard(&self, span: SpanId) {
        if let Err(error) = self.store().and_then(|store| store.discard(span)) {
            tracing::warn!("a checkpoint cannot be dropped: {error:#}");
        }
    }

    pub fn open_spans(&self, session: &SessionId) -> Vec<Span> {
        let store = self.existing().ok().flatten();
        store.and_then(|store| store.open_spans(&session.0).ok()).unwrap_or_default()
    }

    /// Gives the newest open span of a call.
    pub fn open_span(&self, session: &SessionId, label: &Label) -> Option<Span> {
        self.open_spans(session).into_iter().filter(|span| Label::of(span).name == label.name).max_by_key(|it| it.id)
    }
}

fn in_words(error: anyhow::Error) -> String {
    format!("{error:#}")
}
