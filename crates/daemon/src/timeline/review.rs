//! What the checkpoints add to a review: a turn's changes, which files are the session's, and putting one back.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use anyhow::{Result, bail};
use sayso_checkpoint::{Change, Digest, Entry, Store};
use sayso_protocol::{ChangeScope, Changes, ErrorCode, FileStatus, GateState, Refusal, Session, Undo};

use super::{
    Timelines, diff,
    history::{Deed, History, spans_of},
    secrets,
    undo::described,
};
use crate::workspace::{Before, Content, Witness, origin::MAX_COPY_BYTES, refusal};

/// For the earlier content of all of a session's files together.
const MAX_WITNESSED_BYTES: u64 = 32 << 20;
const FOLDER_MODE: u32 = 0o755;

impl Timelines {
    /// Gives the changes of the last turn or of the whole session, as its checkpoints have them.
    pub async fn review(&self, session: &Session, scope: ChangeScope) -> Result<Changes, Refusal> {
        self.read(session, |history| {
            let Some(store) = self.gate.checkpoints.existing().map_err(Refusal::internal)? else {
                return Ok(Changes { scope: Some(scope), ..Changes::default() });
            };
            let changed = self.standing(history, scope)?;
            let mut changes = diff::of(history, &store, &changed).map_err(Refusal::internal)?;
            changes.files.retain(|file| !file.path.ends_with('/'));
            pair_moves(&mut changes, history, &changed);
            secrets::conceal(&mut changes, history, Some(&store), &self.gate.disk);
            Ok(Changes { scope: Some(scope), ..changes })
        })
        .await
    }

    /// Gives what the session's calls changed, unless some change of its may have no checkpoint.
    pub fn witness(&self, session: &Session) -> Option<Witness> {
        session.gate.as_ref().filter(|gate| gate.state == GateState::On)?;
        self.gate.settle_lingering(&session.id, true);
        let (history, store) = (self.history(session).ok()?, self.gate.checkpoints.existing().ok()??);
        let is_partial = |deed: &Deed| deed.record().is_some_and(|it| it.aftermath.trouble.is_some());
        if history.deeds.iter().any(|deed| deed.lacks_checkpoint() || deed.is_expired() || is_partial(deed)) {
            return None;
        }
        let spans = history.deeds.iter().filter(|deed| deed.record().is_some()).flat_map(|deed| &deed.spans);
        let is_acting = history.deeds.iter().any(|deed| deed.is_open);
        let last_acted_at = match is_acting {
            true => sayso_system::clock::unix_ms(),
            false => spans.filter_map(|(_, span)| span.ended_at).max().unwrap_or(0),
        };
        let (mut witness, mut room) = (Witness { last_acted_at, ..Witness::default() }, MAX_WITNESSED_BYTES);
        let mut load = |entry| match entry {
            None | Some(Entry::Folder { .. }) => Before::Absent,
            Some(Entry::Link(target)) => Before::Known(Content::Link(target)),
            Some(Entry::File { content, bytes, mode }) if bytes <= MAX_COPY_BYTES.min(room) => {
                room -= bytes;
                store.content(content).map_or(Before::Unknown, |bytes| Before::Known(Content::File { bytes, mode }))
            }
            Some(_) => Before::Unknown,
        };
        for Change { path, before, after, .. } in self.standing(&history, ChangeScope::Session).ok()? {
            // What differs from how the last call left it is somebody else's doing.
            let is_theirs = !is_acting && before.is_some();
            let before = match (is_theirs.then(|| Content::read(&path, MAX_COPY_BYTES)), &after) {
                (Some(None), Some(_)) if path.symlink_metadata().is_err() => Before::Absent,
                (Some(Some(now)), None) => Before::Known(now),
                (Some(Some(Content::File { bytes: now, .. })), Some(Entry::File { content, .. }))
                    if Digest::of(&now) != *content =>
                {
                    if let Before::Known(Content::File { bytes: left, .. }) = load(after) {
                        witness.later_edits.insert(path.clone(), [left, now]);
                    }
                    load(before)
                }
                _ => load(before),
            };
            witness.files.insert(path, before);
        }
        Some(witness)
    }

    /// Takes back what a scope's calls did to these absolute paths. Later edits by others are kept.
    pub fn take_back_at(
        &self,
        session: &Session,
        scope: ChangeScope,
        paths: &[PathBuf],
        by: String,
    ) -> Result<Undo, Refusal> {
        let history = self.history(session)?;
        let mut changes = self.standing(&history, scope)?;
        changes.retain(|change| paths.contains(&change.path));
        // The user has seen this very change, and asks for it to go.
        changes.iter_mut().for_each(|change| change.is_contested = false);
        self.reverse(session, &history, changes, by)
    }

    /// Gives each absolute path this content, or none. `check` runs once what is there now has been saved.
    pub fn overwrite(
        &self,
        session: &Session,
        wanted: Vec<(PathBuf, Option<Content>)>,
        check: impl FnOnce() -> Result<(), Refusal>,
        by: String,
    ) -> Result<Undo, Refusal> {
        let (store, limits) =
            (self.gate.checkpoints.store().map_err(Refusal::internal)?, self.gate.settings.now().undo.limits());
        let change = |(path, content): (PathBuf, Option<Content>)| {
            let after = store.entry(&path, &limits)?;
            if let Some(Entry::Folder { .. } | Entry::Unsaved { .. }) = after {
                bail!("{} is a folder, or too large to be saved first; put it back by hand", path.display());
            }
            let before = content.map(|content| entry_of(content, after.as_ref(), &store)).transpose()?;
            Ok(Change { path, before, after, is_contested: false })
        };
        let changes = wanted.into_iter().map(change).collect::<Result<_>>().map_err(refusal)?;
        check()?;
        self.reverse(session, &self.history(session)?, changes, by)
    }

    fn reverse(
        &self,
        session: &Session,
        history: &History,
        mut changes: Vec<Change>,
        by: String,
    ) -> Result<Undo, Refusal> {
        let folders = changes.iter().filter(|it| it.before.is_some()).flat_map(|it| it.path.ancestors().skip(1));
        let gone: HashSet<_> = folders.filter(|it| it.symlink_metadata().is_err()).map(Path::to_path_buf).collect();
        let before = Some(Entry::Folder { mode: FOLDER_MODE });
        changes.extend(gone.into_iter().map(|path| Change {
            path,
            before: before.clone(),
            after: None,
            is_contested: false,
        }));
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        let (store, limits) =
            (self.gate.checkpoints.store().map_err(Refusal::internal)?, self.gate.settings.now().undo.limits());
        let plan = store.plan_changes(vec![changes], &limits).map_err(Refusal::internal)?;
        let undo = described(history, &plan, false);
        if let Some((path, why)) = undo.files.iter().find_map(|file| Some(&file.path).zip(file.conflict.as_ref())) {
            return Err(Refusal::new(ErrorCode::Conflict, format!("{path} was not put back: {why}")));
        }
        if undo.restored.is_empty() || !plan.unsaved.is_empty() {
            return Err(Refusal::bad_request("nothing was put back: the file already is as it was, or was not saved"));
        }
        self.carry_out(session, history, &plan, undo, by)
    }

    /// Gives what a scope's calls changed, less what has been undone since.
    fn standing(&self, history: &History, scope: ChangeScope) -> Result<Vec<Change>, Refusal> {
        let calls = match scope {
            ChangeScope::Turn => history.last_turn_with_changes(),
            ChangeScope::Session | ChangeScope::Uncommitted => {
                history.deeds.iter().filter(|it| it.record().is_some()).collect()
            }
        };
        if calls.iter().any(|deed| deed.is_expired()) {
            return Err(Refusal::new(ErrorCode::NotFound, "the checkpoints have expired; look at what is uncommitted"));
        }
        let paths: HashSet<_> = calls.iter().flat_map(|deed| &deed.changes).map(|change| &change.path).collect();
        let since = calls.first().map_or(i64::MAX, |first| first.at);
        let undos = history.deeds.iter().filter(|deed| deed.record().is_none() && deed.at >= since);
        let deeds: Vec<_> = calls.iter().copied().chain(undos).collect();
        let mut changes = self.net_changes(history, &spans_of(&deeds)).map_err(Refusal::internal)?;
        changes.retain(|change| paths.contains(&change.path));
        Ok(changes)
    }
}

/// Git knows only whether a file is executable, so a file keeps its mode unless that differs.
fn entry_of(content: Content, now: Option<&Entry>, store: &Store) -> Result<Entry> {
    Ok(match content {
        Content::Link(target) => Entry::Link(target),
        Content::File { bytes, mode } => {
            let mode = match now {
                Some(Entry::File { mode: now, .. }) if now & 0o100 == mode & 0o100 => *now,
                _ => mode,
            };
            Entry::File { content: store.keep(&bytes)?, bytes: bytes.len() as u64, mode }
        }
    })
}

/// Shows a deleted file as renamed if a new one has the same content.
fn pair_moves(shown: &mut Changes, history: &History, changes: &[Change]) {
    let is_filled = |entry: &Option<Entry>| matches!(entry, Some(Entry::File { bytes: 1.., .. }));
    let mut added: Vec<_> = changes.iter().filter(|it| it.before.is_none() && is_filled(&it.after)).collect();
    let deleted = changes.iter().filter(|it| it.after.is_none() && is_filled(&it.before));
    for deleted in deleted.take(shown.files.len()) {
        let Some(place) = added.iter().position(|added| added.after == deleted.before) else { continue };
        let (from, to) = (history.shown(&deleted.path), history.shown(&added.remove(place).path));
        if let Some(file) = shown.files.iter_mut().find(|file| file.path == to) {
            (file.status, file.diff, file.old_path) = (FileStatus::Renamed, Some(String::new()), Some(from.clone()));
            shown.files.retain(|file| file.path != from);
        }
    }
}
