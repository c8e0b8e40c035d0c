//! A history as people are shown it. Nothing here does I/O.

use std::{collections::HashSet, path::Path};

use sayso_checkpoint::{Change, Conflict, Entry, Moved, Unsaved};
use sayso_protocol::{ChangeKind, FileChange, TimelineCall, TimelineItem, TimelineTurn, TimelineUndo, Trace};

use super::history::{Deed, Doer, History, turn_id};

/// How many changes one item of a timeline lists.
const MAX_LISTED_CHANGES: usize = 1_000;
/// How many paths that are not saved are named one by one.
const MAX_NAMED_UNSAVED: usize = 10;

impl History {
    /// Gives the whole timeline, oldest first.
    pub fn items(&self) -> Vec<TimelineItem> {
        let (mut items, mut deeds) = (Vec::new(), self.deeds.iter().peekable());
        for (number, turn) in (1..).zip(&self.turns) {
            let deeds: Vec<_> = std::iter::from_fn(|| deeds.next_if(|deed| deed.turn <= number)).collect();
            let calls = || deeds.iter().filter(|deed| deed.record().is_some());
            let changed: HashSet<_> = calls().flat_map(|deed| listed(&deed.changes)).map(|it| &it.path).collect();
            items.push(TimelineItem::Turn(TimelineTurn {
                id: turn_id(number),
                at: turn.at,
                turn: number,
                prompt: turn.prompt.clone(),
                changed: changed.len(),
                undoable: calls().any(|deed| is_undoable(deed)),
            }));
            items.extend(deeds.iter().map(|deed| self.item(deed)));
        }
        items
    }

    fn item(&self, deed: &Deed) -> TimelineItem {
        let (listed, turn) = (listed(&deed.changes), deed.turn);
        let trace = Trace {
            changes: listed.iter().take(MAX_LISTED_CHANGES).map(|change| self.file_change(change)).collect(),
            changed: listed.len(),
            undoable: is_undoable(deed),
            undone_by: deed.undone_by.clone(),
            lasting: self.lasting(deed),
        };
        match &deed.doer {
            Doer::Agent(record) => TimelineItem::Call(TimelineCall { entry: record.entry.clone(), turn, trace }.into()),
            Doer::User(note) => {
                let (id, at, decided_by, undid) = (deed.id.clone(), deed.at, note.by.clone(), note.undid.clone());
                TimelineItem::Undo(TimelineUndo { id, at, turn, decided_by, undid, trace })
            }
        }
    }

    pub fn file_change(&self, Change { path, before, after, .. }: &Change) -> FileChange {
        let slash = if [before, after].into_iter().flatten().all(is_folder) { "/" } else { "" };
        let kind = match (before, after) {
            (None, _) => ChangeKind::Added,
            (_, None) => ChangeKind::Deleted,
            _ => ChangeKind::Modified,
        };
        FileChange { path: self.shown(path) + slash, kind }
    }

    /// Says what a deed did that no undo takes back.
    pub fn lasting(&self, deed: &Deed) -> Vec<String> {
        let mut lines = Vec::new();
        if let Some(record) = deed.record().filter(|_| deed.has_acted()) {
            lines.clone_from(&record.aftermath.lasting);
            match record.aftermath.trouble.as_ref().filter(|_| record.aftermath.may_write) {
                why if deed.lacks_checkpoint() => lines.push(no_checkpoint(why)),
                Some(why) => lines.push(format!("Not all that it may have changed is saved: {why}")),
                None => {}
            }
        }
        if deed.is_expired() {
            lines
                .push("Its checkpoint has expired; \"keep\" and \"max_mb\" under [undo] say how long one stays".into());
        }
        let unsaved = deed.changes.iter().filter_map(|change| Some((change.path.as_path(), why_unsaved(change)?)));
        lines.extend(self.not_saved(unsaved));
        let mut moves: Vec<_> = deed.spans.iter().flat_map(|(_, span)| &span.moved).collect();
        // A commit or a switch changes the index as a matter of course.
        if moves.iter().any(|moved| **moved != Moved::Index) {
            moves.retain(|moved| **moved != Moved::Index);
        }
        lines.extend(moves.into_iter().map(moved_in_words));
        lines
    }

    pub fn not_saved<'a>(&self, mut unsaved: impl Iterator<Item = (&'a Path, Unsaved)>) -> Vec<String> {
        let named = unsaved.by_ref().take(MAX_NAMED_UNSAVED);
        let mut lines: Vec<_> =
            named.map(|(path, why)| format!("{} was not saved: {}", self.shown(path), reason(why))).collect();
        lines.extend(
            Some(unsaved.count()).filter(|more| *more > 0).map(|more| format!("{more} more paths were not saved")),
        );
        lines
    }
}

pub fn no_checkpoint(why: Option<&String>) -> String {
    why.map_or("It has no checkpoint".into(), |why| format!("It has no checkpoint: {why}"))
}

fn is_folder(entry: &Entry) -> bool {
    matches!(entry, Entry::Folder { .. })
}

fn why_unsaved(change: &Change) -> Option<Unsaved> {
    if let Some(Entry::Unsaved { why, .. }) = change.before { Some(why) } else { None }
}

fn is_undoable(deed: &Deed) -> bool {
    // What is not saved can be neither put back nor taken away.
    let is_saved = |change: &&Change| {
        ![&change.before, &change.after].into_iter().flatten().all(|it| matches!(it, Entry::Unsaved { .. }))
    };
    let can_go_back = listed(&deed.changes).into_iter().filter(is_saved).any(|change| why_unsaved(change).is_none());
    deed.undone_by.is_none() && !deed.is_expired() && can_go_back
}

/// Leaves out each folder that came or went with the files in it.
pub fn listed(changes: &[Change]) -> Vec<&Change> {
    let parents: HashSet<_> = changes.iter().filter_map(|change| change.path.parent()).collect();
    let is_implied = |Change { path, before, after, .. }: &Change| match (before, after) {
        (Some(only), None) | (None, Some(only)) => is_folder(only) && parents.contains(path.as_path()),
        _ => false,
    };
    changes.iter().filter(|change| !is_implied(change)).collect()
}

fn reason(why: Unsaved) -> &'static str {
    match why {
        Unsaved::TooLarge => "it is too large",
        Unsaved::TooMany => "there was too much to save",
        Unsaved::Unreadable => "it could not be read",
        Unsaved::NotCovered => "it is ignored or belongs to git",
        Unsaved::Special => "it is no ordinary file",
    }
}

pub fn conflict_in_words(conflict: Conflict) -> &'static str {
    match conflict {
        Conflict::Changed => "somebody has changed it since",
        Conflict::Contested => "somebody else may have made this change",
        Conflict::Unsaveable => "what is there now cannot be saved; move it away, and undo again",
        Conflict::Blocked => "a folder on its way has become a link or a file",
    }
}

fn moved_in_words(moved: &Moved) -> String {
    let short = |name: &str| {
        ["refs/heads/", "refs/"].iter().find_map(|start| name.strip_prefix(start)).unwrap_or(name).to_string()
    };
    match moved {
        Moved::Head { before, after } => format!("Moved HEAD from {} to {}", short(before), short(after)),
        Moved::Reference { name, before: Some(before), after: Some(_) } => {
            format!("Moved {}, which was at {before}", short(name))
        }
        Moved::Reference { name, before: Some(before), after: None } => {
            format!("Deleted {}, which was at {before}", short(name))
        }
        Moved::Reference { name, before: None, .. } => format!("Created {} in git", short(name)),
        Moved::Index => "Changed what is staged in git".into(),
    }
}
