//! A tree, a store, and what the test knows of who did what. The checks on each undo are here.

use std::{
    fs::{self, Permissions},
    os::unix::fs::PermissionsExt,
    path::Path,
};

use sayso_checkpoint::{Entry, Limits, NewSpan, Plan, Sight, SpanId, Stale, Store};
use tempfile::TempDir;

use crate::{
    Choice,
    edit::{Edit, Editor, FILE_BYTES},
    picture::{Item, Lines, Picture, differing, lines, picture},
};

const LIMITS: Limits = Limits { file_bytes: FILE_BYTES, files: 1000, store_bytes: 1 << 30 };
const FIRST: &str = "first";
const SECOND: &str = "second";

pub struct World {
    pub store: Store,
    pub editor: Editor,
    deeds: Vec<Deed>,
    _folder: TempDir,
}

/// A span, with the tree just before and just after its owner's own edits.
struct Deed {
    span: SpanId,
    owner: &'static str,
    before: Picture,
    after: Picture,
    is_alone: bool,
}

impl World {
    pub fn new(has_unsaved: bool) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let [root, outside, store] =
            ["root", "outside", "store"].map(|name| folder.path().canonicalize().unwrap().join(name));
        fs::create_dir(&root).unwrap();
        fs::create_dir(&outside).unwrap();
        fs::write(outside.join("a"), "outside\n").unwrap();
        let editor = Editor { root, outside, has_unsaved, serial: 0 };
        Self { store: Store::open(&store).unwrap(), editor, deeds: Vec::new(), _folder: folder }
    }

    pub fn call(&mut self, is_second_session: bool, edits: &[Edit]) {
        let owner = if is_second_session { SECOND } else { FIRST };
        let span = self.begin(owner);
        self.act(span, owner, edits, true);
        self.store.end(span, Sight::Seen, &LIMITS).unwrap();
    }

    pub fn overlap(&mut self, first: &[Edit], second: &[Edit]) {
        let spans = [self.begin(FIRST), self.begin(SECOND)];
        self.act(spans[0], FIRST, first, false);
        self.act(spans[1], SECOND, second, false);
        spans.into_iter().for_each(|span| self.store.end(span, Sight::Seen, &LIMITS).unwrap());
    }

    pub fn undo(&mut self, choice: &Choice, is_forced: bool, meanwhile: &[Edit]) {
        let Some(last) = self.deeds.len().checked_sub(1) else { return };
        let (from, to) = match choice {
            Choice::Last => (last, last),
            Choice::One(index) => (index.index(last + 1), index.index(last + 1)),
            Choice::Since(index) => (index.index(last + 1), last),
        };
        let owner = self.deeds[from].owner;
        let chosen: Vec<&Deed> = self.deeds[from..=to].iter().filter(|deed| deed.owner == owner).collect();

        let planned = picture(&self.editor.root);
        let plan = self.store.plan(&chosen.iter().map(|deed| deed.span).collect::<Vec<_>>(), &LIMITS).unwrap();
        assert_eq!(picture(&self.editor.root), planned, "a plan changes nothing");
        let has_conflict = plan.steps.iter().any(|step| step.conflict.is_some());
        let is_exact = is_undisturbed(&chosen, &planned) && chosen.iter().all(|deed| self.is_saved(deed));
        assert!(!(is_exact && has_conflict), "nobody else has edited: {plan:?}");
        if has_conflict && !is_forced {
            return;
        }

        self.editor.apply(meanwhile);
        let (before, outside) = (picture(&self.editor.root), picture(&self.editor.outside));
        let restored = self.store.restore(&plan, owner, "undo", Some(&self.editor.root), "note");
        let after = picture(&self.editor.root);
        assert_eq!(picture(&self.editor.outside), outside, "nothing is written through a link");
        let span = match restored {
            Ok(span) => span,
            Err(error) => {
                assert!(error.is::<Stale>() && before != planned, "{error:#}");
                return assert_eq!(after, before, "a restore that fails changes nothing");
            }
        };
        self.check_record(span, &plan, &before, &after);
        if is_exact && before == planned {
            assert_eq!(after, chosen[0].before, "with nobody else's edits, the tree comes back");
        }
        if !has_conflict {
            check_lines(&chosen, &before, &after, before == planned && chosen.iter().all(|deed| self.is_saved(deed)));
        }
        self.deeds.push(Deed { span, owner, before, after, is_alone: true });
    }

    /// Checks that the restore did just what its plan said, and that the store holds all that it removed.
    fn check_record(&self, span: SpanId, plan: &Plan, before: &Picture, after: &Picture) {
        let changes = self.store.changes(span).unwrap();
        let recorded: Vec<_> = changes.iter().map(|change| (&change.path, &change.before, &change.after)).collect();
        let steps = plan.steps.iter().filter(|step| step.now != step.wanted);
        assert_eq!(recorded, steps.map(|step| (&step.path, &step.now, &step.wanted)).collect::<Vec<_>>());
        assert_eq!(differing(before, after), changes.iter().map(|change| &change.path).collect());
        for change in &changes {
            assert_eq!(self.item(&change.before).as_ref(), before.get(&change.path));
            assert_eq!(self.item(&change.after).as_ref(), after.get(&change.path));
        }
    }

    fn item(&self, entry: &Option<Entry>) -> Option<Item> {
        entry.as_ref().map(|entry| match entry {
            Entry::File { content, mode, .. } => Item::File(self.store.content(*content).unwrap(), *mode),
            Entry::Link(text) => Item::Link(text.clone()),
            Entry::Folder { mode } => Item::Folder(*mode),
            Entry::Unsaved { .. } => panic!("a restore has touched something unsaved"),
        })
    }

    /// Whether the store is sure to hold all that a deed changed.
    fn is_saved(&self, deed: &Deed) -> bool {
        let is_ignore_file = |path: &Path| path.ends_with(".gitignore");
        deed.is_alone
            && (!self.editor.has_unsaved
                || differing(&deed.before, &deed.after).iter().all(|path| is_ignore_file(path)))
    }

    fn begin(&self, owner: &str) -> SpanId {
        let root = Some(self.editor.root.clone());
        let span = NewSpan { owner: owner.into(), label: "call".into(), root, targets: Vec::new(), is_exact: false };
        self.store.begin(&span, &LIMITS).unwrap()
    }

    fn act(&mut self, span: SpanId, owner: &'static str, edits: &[Edit], is_alone: bool) {
        let before = picture(&self.editor.root);
        self.editor.apply(edits);
        self.deeds.push(Deed { span, owner, before, after: picture(&self.editor.root), is_alone });
    }
}

impl Drop for World {
    /// A read-only folder could not be deleted.
    fn drop(&mut self) {
        for (path, _) in picture(&self.editor.root).iter().filter(|(_, item)| matches!(item, Item::Folder(_))) {
            let _ = fs::set_permissions(path, Permissions::from_mode(0o700));
        }
    }
}

fn is_undisturbed(deeds: &[&Deed], now: &Picture) -> bool {
    deeds.iter().zip(deeds.iter().skip(1).map(|deed| &deed.before).chain([now])).all(|(deed, next)| deed.after == *next)
}

/// Checks that an undo without conflict removed only lines that the deeds wrote, and brought back only what they removed.
fn check_lines(deeds: &[&Deed], before: &Picture, after: &Picture, is_complete: bool) {
    let (was, is) = (lines(before), lines(after));
    let (mut all_written, mut all_removed, mut expected) = (Lines::new(), Lines::new(), was.clone());
    for deed in deeds.iter().rev() {
        let (earlier, later) = (lines(&deed.before), lines(&deed.after));
        let (written, removed) = (&later - &earlier, &earlier - &later);
        expected = &(&expected - &written) | &removed;
        all_written.extend(written);
        all_removed.extend(removed);
    }
    assert_eq!(&(&was - &is) - &all_written, Lines::new(), "these lines are somebody else's");
    assert_eq!(&(&is - &was) - &all_removed, Lines::new(), "somebody else has removed these lines");
    if is_complete && deeds.len() == 1 {
        assert_eq!(is, expected, "the whole deed is taken back");
    }
}
