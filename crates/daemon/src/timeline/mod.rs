//! What a session's agent did, and taking it back. It joins the gate's record of calls with their checkpoints.

mod diff;
mod history;
mod recap;
mod review;
mod secrets;
#[cfg(test)]
mod tests;
mod turns;
mod undo;
mod upkeep;
mod words;

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use history::{Deed, Doer, History, spans_of};
use sayso_checkpoint::{Change, Span};
use sayso_protocol::{CallId, Changes, Recap, Refusal, Session, TimelineItem};
use sayso_system::clock::unix_ms;

use crate::{
    checkpoints::Label,
    foresight::project_root,
    gate::Gate,
    sessions::{Chats, Site},
    store::{Store, TurnMark, Visit},
};

pub struct Timelines {
    pub gate: Arc<Gate>,
    pub chats: Arc<Chats>,
    pub site: Arc<Site>,
    pub store: Store,
}

/// Whose changes a diff shows.
pub enum Extent {
    Session,
    /// The last turn in which files changed.
    LastTurn,
    /// The call, turn or undo with this id.
    Named(String),
}

impl Timelines {
    /// Gives the newest `limit` calls and undos with their turns, oldest first.
    pub async fn items(&self, session: &Session, limit: usize) -> Result<Vec<TimelineItem>, Refusal> {
        let mut items = self.read(session, |history| Ok(history.items())).await?;
        let is_turn = |item: &TimelineItem| matches!(item, TimelineItem::Turn(_));
        if let Some((last_cut, _)) = items.iter().enumerate().rev().filter(|(_, item)| !is_turn(item)).nth(limit) {
            let goes_on = items.get(last_cut + 1).is_some_and(|next| !is_turn(next));
            let turn = items.drain(..=last_cut).rfind(is_turn).filter(|_| goes_on);
            items.splice(..0, turn);
        }
        Ok(items)
    }

    pub async fn diff(&self, session: &Session, extent: Extent) -> Result<Changes, Refusal> {
        self.read(session, |history| {
            let deeds = match &extent {
                Extent::Session => history.deeds.iter().collect(),
                Extent::LastTurn => history.last_turn_with_changes(),
                Extent::Named(name) => history.named(name)?,
            };
            if let Some(deed) = deeds.iter().find(|deed| deed.is_expired()) {
                let message = format!("the checkpoint of {} has expired; name a later call or turn", deed.id);
                return Err(Refusal::new(sayso_protocol::ErrorCode::NotFound, message));
            }
            let Some(store) = self.gate.checkpoints.existing().map_err(Refusal::internal)? else {
                return Ok(Changes::default());
            };
            let changes = self.net_changes(history, &spans_of(&deeds));
            let mut changes =
                changes.and_then(|changes| diff::of(history, &store, &changes)).map_err(Refusal::internal)?;
            secrets::conceal(&mut changes, history, Some(&store), &self.gate.disk);
            Ok(changes)
        })
        .await
    }

    /// Takes what is secret out of diffs that were made elsewhere.
    pub fn conceal_secrets(&self, session: &Session, changes: &mut Changes) -> Result<(), Refusal> {
        let (history, store) = (self.history(session)?, self.gate.checkpoints.existing().ok().flatten());
        secrets::conceal(changes, &history, store.as_deref(), &self.gate.disk);
        Ok(())
    }

    pub async fn recap(&self, session: &Session) -> Result<Recap, Refusal> {
        let visit = self.store.last_visit(&session.id).map_err(Refusal::internal)?;
        let visit = visit.unwrap_or(Visit { at: session.started_at, ..Visit::default() });
        self.read(session, |history| Ok(recap::since(&visit, history, session))).await
    }

    pub fn note_visit(&self, session: &Session) -> Result<(), Refusal> {
        self.store.save_visit(&session.id, &Visit::to(session, unix_ms())).map_err(Refusal::internal)
    }

    async fn read<T>(
        &self,
        session: &Session,
        read: impl FnOnce(&History) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        self.note_prompts(session).await;
        tokio::task::block_in_place(|| {
            self.gate.settle_lingering(&session.id, true);
            read(&self.history(session)?)
        })
    }

    /// Keeps when each of the user's messages came. The agent's transcript has those that no daemon saw, too.
    async fn note_prompts(&self, session: &Session) {
        let known = self.store.turn_marks(&session.id).unwrap_or_default();
        for (at, text) in self.chats.prompts(session).await {
            let is_known = known.iter().any(|(known, mark)| *known == at && *mark != TurnMark::End);
            if at >= session.started_at && !is_known {
                let _ = self.store.mark_turn(&session.id, at, &TurnMark::Prompt(text));
            }
        }
    }

    fn history(&self, session: &Session) -> Result<History, Refusal> {
        let records = self.gate.calls.all(session)?;
        self.assemble(session, records).map_err(Refusal::internal)
    }

    fn assemble(&self, session: &Session, records: Vec<crate::gate::Record>) -> anyhow::Result<History> {
        let mut times: Vec<_> = records.iter().map(|record| record.entry.at).collect();
        times.sort_unstable();
        let turns = turns::divide(&self.store.turn_marks(&session.id)?, &times);
        let store = self.gate.checkpoints.existing().ok().flatten();
        let mut spans: HashMap<String, Vec<(usize, Span)>> = HashMap::new();
        let mut doers: Vec<_> = records
            .into_iter()
            .map(|it| (it.label().name, it.entry.id.clone(), it.entry.at, Doer::Agent(it.into())))
            .collect();
        for (place, span) in
            store.iter().map(|store| store.spans(&session.id.0)).next().transpose()?.into_iter().flatten().enumerate()
        {
            let name = Label::of(&span).name;
            if let Some(note) = span.note.as_deref().and_then(|note| serde_json::from_str(note).ok()) {
                doers.push((name.clone(), CallId(name.clone()), span.began_at, Doer::User(note)));
            }
            spans.entry(name).or_default().push((place, span));
        }
        doers.sort_by_key(|(_, _, at, _)| *at);
        let folder = Path::new(&session.cwd);
        let root =
            project_root(folder, &self.gate.disk).or(folder.canonicalize().ok()).unwrap_or(PathBuf::from(folder));
        let own_files = self.site.adapter(session).map(|adapter| adapter.manifest.own_files).unwrap_or_default();
        let mut history = History { root, own_files, turns, deeds: Vec::new() };
        for (name, id, at, doer) in doers {
            let (spans, open): (Vec<_>, Vec<_>) =
                spans.remove(&name).into_iter().flatten().partition(|(_, span)| span.ended_at.is_some());
            let changes = self.net_changes(&history, &spans.iter().map(|(_, span)| span).collect::<Vec<_>>())?;
            let (turn, is_open) =
                (turns::number_at(&history.turns, at), open.iter().any(|(_, span)| !Label::of(span).lingers));
            history.deeds.push(Deed { id, at, turn, doer, spans, is_open, changes, undone_by: None });
        }
        history.deeds.retain(|deed| !deed.is_empty_stretch());
        history.replay_undos();
        Ok(history)
    }

    /// Gives what these spans changed together, apart from what the agent writes for itself.
    fn net_changes(&self, history: &History, spans: &[&Span]) -> anyhow::Result<Vec<Change>> {
        let mut changes = match spans {
            [] => return Ok(Vec::new()),
            [only] => self.gate.checkpoints.store()?.changes(only.id)?,
            _ => self.gate.checkpoints.store()?.net_changes(&spans.iter().map(|span| span.id).collect::<Vec<_>>())?,
        };
        changes.retain(|change| change.after.is_none() || !history.is_agents_own(&change.path));
        Ok(changes)
    }
}
