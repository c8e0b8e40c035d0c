//! Taking calls back.

use std::{collections::HashSet, sync::Arc};

use sayso_checkpoint::{Change, Plan, Stale, Step, Store};
use sayso_protocol::{
    CallId, ChangeKind, ErrorCode, FeedKind, NewUndo, Refusal, Session, SessionState, Undo, UndoFile,
};
use sayso_system::{clock::unix_ms, random_hex};

use super::{
    Timelines,
    history::{Deed, History, UndoNote, spans_of},
    recap::counted,
    words::{conflict_in_words, listed, no_checkpoint},
};
use crate::checkpoints::Label;

const UNDO_ID_BYTES: usize = 6;
/// How many files the agent is told of by name.
const MAX_TOLD_PATHS: usize = 50;

impl Timelines {
    /// Takes calls back, or says how it would. If the undo has conflicts and no id, nothing has changed.
    ///
    /// It runs in a task of its own, so that a caller who hangs up cannot leave it half done.
    pub async fn undo(self: Arc<Self>, session: Session, new: NewUndo, by: String) -> Result<Undo, Refusal> {
        let undoing = tokio::spawn(async move {
            self.gate.supervisors.catch_up(&session.id).await;
            self.note_prompts(&session).await;
            let _alone = if new.dry_run { None } else { Some(self.gate.undoing.enter(&session.id).await) };
            let session = self.gate.roster.find(&session.id.0)?;
            if !session.state.has_ended() && session.state != SessionState::Idle {
                let (name, state) = (&session.name, session.state);
                let message = format!("{name} is {state}; wait for its turn to end, or run \"sayso interrupt {name}\"");
                return Err(Refusal::new(ErrorCode::StillRunning, message));
            }
            tokio::task::block_in_place(|| self.take_back(&session, &new, by))
        });
        undoing.await.map_err(Refusal::internal)?
    }

    fn take_back(&self, session: &Session, new: &NewUndo, by: String) -> Result<Undo, Refusal> {
        self.gate.settle_lingering(&session.id, new.dry_run);
        let history = self.history(session)?;
        let store = self.gate.checkpoints.store().map_err(Refusal::internal)?;
        let (deeds, plan) = self.plan(&history, &store, new)?;
        let mut lasting: Vec<_> = deeds.iter().flat_map(|deed| history.lasting(deed)).collect();
        lasting.extend(history.not_saved(plan.unsaved.iter().map(|(path, why)| (path.as_path(), *why))));
        let mut seen = HashSet::new();
        lasting.retain(|line| seen.insert(line.clone()));

        let undid = deeds
            .iter()
            .filter(|deed| !deed.changes.is_empty() && !deed.is_expired() || deed.lacks_checkpoint())
            .map(|deed| deed.id.clone())
            .collect();
        let undo = Undo { undid, lasting, ..described(&history, &plan, new.force) };
        if new.preview.as_ref().is_some_and(|preview| *preview != undo.preview) {
            let message = "files have changed since the preview, so nothing was changed; look at it again";
            return Err(Refusal::new(ErrorCode::PromptChanged, message));
        }
        if new.dry_run || undo.restored.is_empty() {
            return Ok(undo);
        }
        self.carry_out(session, &history, &plan, undo, by)
    }

    /// Changes the files, records that as a deed, and tells the agent.
    pub(super) fn carry_out(
        &self,
        session: &Session,
        history: &History,
        plan: &Plan,
        mut undo: Undo,
        by: String,
    ) -> Result<Undo, Refusal> {
        let store = self.gate.checkpoints.store().map_err(Refusal::internal)?;
        let id = CallId(random_hex(UNDO_ID_BYTES).map_err(Refusal::internal)?);
        let note = serde_json::json!(UndoNote { by, undid: undo.undid.clone() }).to_string();
        let restored = store.restore(plan, &session.id.0, &Label::named(&id.0).text(), Some(&history.root), &note);
        restored.map_err(|error| match error.downcast_ref::<Stale>() {
            Some(Stale { path }) => {
                let message =
                    format!("{} changed during the undo, so nothing was changed; try again", history.shown(path));
                Refusal::new(ErrorCode::Conflict, message)
            }
            None => Refusal::internal(error),
        })?;
        undo.id = Some(id);
        self.announce(session, &mut undo);
        Ok(undo)
    }

    /// Gives the deeds to take back, and how. With none named, it passes over the turns that have left nothing changed.
    fn plan<'a>(&self, history: &'a History, store: &Store, new: &NewUndo) -> Result<(Vec<&'a Deed>, Plan), Refusal> {
        let mut below = u32::MAX;
        loop {
            let deeds = history.choose(new, below)?;
            deeds.iter().try_for_each(|deed| check_saved(deed, new.force))?;
            let spans: Vec<_> =
                spans_of(&deeds).into_iter().filter(|span| !span.is_expired).map(|span| span.id).collect();
            let mut plan = store.plan(&spans, &self.gate.settings.now().undo.limits()).map_err(Refusal::internal)?;
            plan.steps.retain(|step| step.now.is_none() || !history.is_agents_own(&step.path));
            let is_unknown = deeds.iter().any(|deed| deed.lacks_checkpoint() || deed.is_expired());
            let is_void = plan.steps.is_empty() && plan.unsaved.is_empty() && !is_unknown;
            match deeds.first().filter(|_| is_void && new.call.is_none() && new.since.is_none()) {
                Some(deed) => below = deed.turn,
                None => return Ok((deeds, plan)),
            }
        }
    }

    /// Tells the agent and the board of an undo.
    fn announce(&self, session: &Session, undo: &mut Undo) {
        if let Some(adapter) = self.site.adapter(session) {
            let folder = self.site.paths.session_folder(&session.id.0);
            match sayso_agents::aside::leave(&folder, &for_agent(undo)) {
                Ok(()) => undo.lasting.extend(adapter.aside_limit(&folder).map(String::from)),
                Err(error) => undo.lasting.push(format!("The agent cannot be told of this undo: {error}")),
            }
        }
        let text = format!("undo put back {}", counted(undo.restored.len(), "file"));
        self.gate.board.add_to_feed(&session.id, FeedKind::Decision, &text);
        self.gate.roster.update(&session.id, |it| it.undo.get_or_insert_default().changed_at = Some(unix_ms()));
    }
}

/// Refuses a deed that has no checkpoint to go back to, unless it is to be passed over.
fn check_saved(deed: &Deed, force: bool) -> Result<(), Refusal> {
    let why = match deed.record() {
        _ if deed.is_open && deed.has_acted() => {
            return Err(Refusal::new(ErrorCode::StillRunning, format!("call {} has not ended; wait for it", deed.id)));
        }
        _ if force => return Ok(()),
        _ if deed.is_expired() => "Its checkpoint has expired".into(),
        Some(record) if deed.lacks_checkpoint() => no_checkpoint(record.aftermath.trouble.as_ref()),
        _ => return Ok(()),
    };
    let fix = "Nothing was changed; --force takes back the other calls";
    Err(Refusal::bad_request(format!("{} cannot be undone. {why}. {fix}", deed.id)))
}

/// Says what a plan does to each file.
pub(super) fn described(history: &History, plan: &Plan, force: bool) -> Undo {
    let as_change = |step: &Step| Change {
        path: step.path.clone(),
        before: step.now.clone(),
        after: step.wanted.clone(),
        is_contested: false,
    };
    let changes: Vec<_> = plan.steps.iter().map(as_change).collect();
    let shown: HashSet<_> = listed(&changes).into_iter().map(|change| &change.path).collect();
    let mut undo = Undo { preview: hex::encode(plan.digest().0), ..Undo::default() };
    for (step, change) in
        plan.steps.iter().zip(&changes).filter(|(step, _)| step.conflict.is_some() || shown.contains(&step.path))
    {
        let named = history.file_change(change);
        let is_forced = force && step.wanted != step.now;
        let list = if step.conflict.is_none() || is_forced { &mut undo.restored } else { &mut undo.conflicts };
        list.push(named.path.clone());
        let conflict = step.conflict.map(|conflict| conflict_in_words(conflict).into());
        undo.files.push(UndoFile { path: named.path, kind: named.kind, merged: step.is_merged, conflict });
    }
    if !undo.conflicts.is_empty() {
        undo.restored.clear();
    }
    undo
}

fn for_agent(undo: &Undo) -> String {
    let line = |file: &UndoFile| {
        let what = match file.kind {
            ChangeKind::Added => "brought back",
            ChangeKind::Modified => "changed back",
            ChangeKind::Deleted => "removed",
        };
        format!("\n{what}: {}", file.path.replace('\n', "\\n"))
    };
    let lines: String = undo.files.iter().take(MAX_TOLD_PATHS).map(line).collect();
    let more =
        undo.files.len().checked_sub(MAX_TOLD_PATHS).filter(|more| *more > 0).map(|more| format!("\nand {more} more"));
    let start =
        "The user undid some changes, so these files are not as you left them. Read one again before you rely on it.";
    format!("{start}{lines}{}", more.unwrap_or_default())
}
