//! What an undo would do, did or ran into, in words.

use sayso_protocol::{ChangeKind, Undo, UndoFile, text::visible_line};

use crate::output::counted;

/// Enough to see what an undo is about. `--json` has them all, and a conflict is always named.
const MAX_FILES: usize = 40;

/// Describes a preview, or an undo that nobody has seen a preview of.
pub fn whole(undo: &Undo, session: &str) -> String {
    let files = counted(undo.files.len(), "file");
    let mut lines = vec![match (&undo.id, undo.files.is_empty()) {
        (_, true) => "No file needs to change.".into(),
        (None, false) => format!("This would change {files}:"),
        (Some(_), false) => format!("Changed {files}:"),
    }];
    let (conflicting, plain): (Vec<_>, Vec<_>) = undo.files.iter().partition(|file| file.conflict.is_some());
    lines.extend(conflicting.iter().chain(plain.iter().take(MAX_FILES)).map(|file| file_line(file)));
    lines.extend((plain.len() > MAX_FILES).then(|| format!("  and {} more", plain.len() - MAX_FILES)));
    lines.extend((!undo.lasting.is_empty()).then(|| "No undo takes this back:".into()));
    lines.extend(undo.lasting.iter().map(|what| format!("  {}", visible_line(what))));
    lines.extend(way_back(undo, session));
    lines.join("\n")
}

/// Describes an undo that did what its preview said.
pub fn ending(undo: &Undo, session: &str) -> String {
    let changed = format!("Changed {}.", counted(undo.files.len(), "file"));
    [changed].into_iter().chain(way_back(undo, session)).collect::<Vec<_>>().join(" ")
}

pub fn conflicts(undo: &Undo) -> String {
    let line = |path: &String| {
        let why = undo.files.iter().find(|file| file.path == *path).and_then(|file| file.conflict.as_ref());
        visible_line(&format!("conflict  {path}{}", why.map(|why| format!(" ({why})")).unwrap_or_default()))
    };
    undo.conflicts.iter().map(line).collect::<Vec<_>>().join("\n")
}

fn file_line(file: &UndoFile) -> String {
    let verb = match file.kind {
        ChangeKind::Added => "bring back",
        ChangeKind::Modified => "revert",
        ChangeKind::Deleted => "remove",
    };
    let remark = match (&file.conflict, file.merged) {
        (Some(why), _) => format!(" (overwriting a conflict: {why})"),
        (None, true) => " (keeping the later edits)".into(),
        (None, false) => String::new(),
    };
    visible_line(&format!("  {verb:10}  {}{remark}", file.path))
}

fn way_back(undo: &Undo, session: &str) -> Option<String> {
    let session = shlex::try_quote(session).ok()?;
    Some(format!("To undo this undo: sayso undo {session} {}", undo.id.as_ref()?))
}

#[test]
fn a_long_list_is_cut_but_names_every_conflict_and_the_way_back() {
    let file = |number: usize| UndoFile {
        path: format!("{number}.txt"),
        kind: ChangeKind::Added,
        merged: false,
        conflict: (number == 99).then(|| "it was edited".into()),
    };
    let (id, lasting) = (Some(sayso_protocol::CallId("9c".into())), vec!["It pushed to origin".into()]);
    let text = whole(&Undo { id, files: (0..100).map(file).collect(), lasting, ..Undo::default() }, "shop");
    for part in ["99.txt (overwriting a conflict: it was edited)", "and 59 more", "It pushed", "sayso undo shop 9c"] {
        assert!(text.contains(part), "{part} is not in {text}");
    }
}
