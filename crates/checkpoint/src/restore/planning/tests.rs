use std::{cell::RefCell, collections::BTreeMap};

use super::*;
use crate::{Conflict, Unsaved, restore::merge::merge};

const LIMITS: Limits = Limits { file_bytes: 100, files: 4, store_bytes: 1000 };

thread_local!(static SAVED: RefCell<Vec<Vec<u8>>> = RefCell::default());

struct Saved;

impl Texts for Saved {
    fn merge(&self, base: Content, ours: Content, theirs: Content) -> Result<Option<Content>> {
        Ok(merge(&text(base.digest), &text(ours.digest), &text(theirs.digest)).map(|merged| save(&merged)))
    }
}

fn save(bytes: &[u8]) -> Content {
    SAVED.with_borrow_mut(|saved| saved.push(bytes.to_vec()));
    Content { digest: Digest(blake3::hash(bytes).into()), bytes: bytes.len() as u64 }
}

fn text(digest: Digest) -> Vec<u8> {
    SAVED.with_borrow(|saved| saved.iter().find(|bytes| blake3::hash(bytes) == digest.0).unwrap().clone())
}

/// Reads `-` as nothing, `/` as a folder, `@` as a link, `big` and `ignored` as unsaved, and all else as a file with a
/// line for each letter. A mode may follow after `%`.
fn entry(word: &str) -> Option<Entry> {
    let (word, mode) =
        word.split_once('%').map_or((word, 0o755), |(word, mode)| (word, u32::from_str_radix(mode, 8).unwrap()));
    Some(match word {
        "-" => return None,
        "/" => Entry::Folder { mode },
        "@" => Entry::Link("/elsewhere".into()),
        "big" => Entry::Unsaved { why: Unsaved::TooLarge, bytes: 500, stamp: 0 },
        "ignored" => Entry::Unsaved { why: Unsaved::NotCovered, bytes: 0, stamp: 0 },
        _ => {
            let Content { digest, bytes } = save(&word.bytes().flat_map(|letter| [letter, b'\n']).collect::<Vec<_>>());
            Entry::File { content: digest, bytes, mode }
        }
    })
}

/// Reads spans that are parted by `;`, whose changes are `PATH:BEFORE>AFTER`, after a `?` if they are contested.
fn history(spans: &str) -> Vec<Vec<Change>> {
    let change = |word: &str| {
        let (path, sides) = word.trim_start_matches('?').split_once(':').unwrap();
        let (before, after) = sides.split_once('>').unwrap();
        Change {
            path: Path::new("/").join(path),
            before: entry(before),
            after: entry(after),
            is_contested: word.starts_with('?'),
        }
    };
    spans.split(';').map(|span| span.split_whitespace().map(change).collect()).collect()
}

/// A disk that ignores case.
struct Files(BTreeMap<PathBuf, Entry>);

impl Present for Files {
    fn entry(&mut self, path: &Path) -> Result<Option<Entry>> {
        Ok(self.0.iter().find(|(name, _)| name.as_os_str().eq_ignore_ascii_case(path)).map(|(_, entry)| entry.clone()))
    }

    fn stamp(&mut self, _: &Path) -> Option<u64> {
        None
    }

    fn names(&mut self, folder: &Path) -> Option<Vec<OsString>> {
        Some(
            self.0
                .keys()
                .filter(|path| path.parent() == Some(folder))
                .map(|path| path.file_name().unwrap().into())
                .collect(),
        )
    }

    fn other_spelling(&mut self, path: &Path) -> Option<PathBuf> {
        self.0.keys().find(|name| *name != path && name.as_os_str().eq_ignore_ascii_case(path)).cloned()
    }
}

/// Checks the plan for a present of `PATH:ENTRY` words. A step is `PATH:WANTED`, with `!CONFLICT` after it if it has
/// one, and `~PATH` is unsaved.
#[track_caller]
fn check(spans: &str, present: &str, expected: &str) {
    let located =
        |word: &str| word.split_once(':').map(|(path, word)| (Path::new("/").join(path), entry(word))).unwrap();
    let files = present.split_whitespace().chain([":/"]).map(located).map(|(path, entry)| (path, entry.unwrap()));
    let plan = plan(history(spans), &mut Files(files.collect()), &Saved, &LIMITS).unwrap();
    let (unsaved, steps): (Vec<_>, Vec<_>) = expected.split_whitespace().partition(|word| word.starts_with('~'));
    let step = |word: &str| {
        word.split_once('!').map_or_else(|| (located(word), None), |(word, why)| (located(word), Some(why.to_owned())))
    };
    let name = |conflict: Conflict| format!("{conflict:?}");
    assert_eq!(
        plan.steps.into_iter().map(|step| ((step.path, step.wanted), step.conflict.map(name))).collect::<Vec<_>>(),
        steps.into_iter().map(step).collect::<Vec<_>>()
    );
    assert_eq!(
        plan.unsaved.iter().map(|(path, _)| path.to_str().unwrap().replacen('/', "~", 1)).collect::<Vec<_>>(),
        unsaved
    );
}

#[test]
fn what_is_as_the_span_left_it_goes_back() {
    check("a:x>y b:->y c:x>- d:/%700>/ e:x>@", "a:y b:y d:/ e:@", "a:x b:- c:x d:/%700 e:x");
    check("a:x>/ a/f:->y b:/>y b/f:x>-", "a:/ a/f:y b:y", "a:x a/f:- b:/ b/f:x");
}

#[test]
fn what_is_already_back_needs_no_step() {
    check("a:x>y b:->y ?c:x>-", "a:x c:x", "");
    check("a:->x ; a:x>y", "", "");
}

#[test]
fn edits_between_and_after_spans_survive() {
    check("f:abcdefg>Abcdefg ; f:AbCdefg>AbCdEfg", "f:AbCdEfG", "f:abCdefG");
    check("f:x>y", "f:y%600", "f:x%600");
    check("f:x%600>x", "f:y", "f:y%600");
}

#[test]
fn what_cannot_be_merged_is_a_conflict() {
    check(
        "a:x>y b:->y c:x>- d:x>y e:x%600>x",
        "a:z b:z c:z e:x%644",
        "a:x!Changed b:-!Changed c:x!Changed d:x!Changed e:x%600!Changed",
    );
    check("?a:x>y", "a:y", "a:x!Contested");
}

#[test]
fn an_edit_that_a_later_span_destroyed_is_not_passed_over() {
    check("f:->x ; f:y>-", "", "f:-!Changed");
}

#[test]
fn an_added_folder_stays_while_other_things_are_in_it() {
    check("d:->/ d/e:->/ d/e/f:->x d/g:->/", "d:/ d/e:/ d/e/f:x d/e/mine:y d/g:/", "d/e/f:- d/g:-");
    check("d:->/ d/f:->big", "d:/ d/f:big", "~d/f");
    check("d:->ignored", "d:/ d/f:x", "~d");
    check("d:->/ ; d/mine:x>-", "d:/", "d/mine:x");
}

#[test]
fn a_file_takes_the_place_of_a_full_folder_only_by_force_and_if_all_is_saved() {
    check("d:x>/", "d:/ d/e:/ d/e/mine:y", "d:x d/e:-!Changed d/e/mine:-!Changed");
    check("d:x>/", "d:/ d/f:big", "d:/!Unsaveable");
    check("d:x>/", "d:/ d/a:x d/b:x d/c:x d/d:x d/e:x", "d:/!Unsaveable");
    check("d:x>/", "d:/ d/.git:/", "d:/!Unsaveable ~d/.git");
    check("f:x>y", "f:big", "f:big!Unsaveable");
    check("f:x>big", "f:big", "f:x ~f.kept-by-sayso");
}

#[test]
fn a_folder_that_is_gone_is_made_again_and_one_that_is_a_link_blocks() {
    check("d/e/f:x>-", "", "d:/%700 d/e:/%700 d/e/f:x");
    check("d/f:x>- d/g:->x", "d:@", "d/f:-!Blocked");
}

#[test]
fn the_only_copy_of_something_unsaved_stays() {
    check("a:big>- b:->big", "b:big", "~a ~b");
    check("a:x>- b:big>x", "b:x", "a:x ~b");
    check("a:big>- b:->big", "b:x", "~a ~b");
    check("modules:ignored>- new:->y x:->ignored", "new:y x:/ x/f:y", "new:- ~modules ~x");
}

#[test]
fn a_file_comes_back_from_before_it_was_unsaved() {
    check("f:x>big ; f:big>-", "", "f:x");
    check("d:/>ignored", "d:/ d/f:x", "");
}

#[test]
fn a_repository_comes_or_goes_whole_or_is_left_alone() {
    check(".git/HEAD:x>y", ".git:/ .git/HEAD:y", "~.git");
    check(".git:->ignored", ".git:/", "~.git");
    check(".git:->/ .git/HEAD:->x", ".git:/ .git/HEAD:x", ".git:- .git/HEAD:-");
    check(".git:->/ .git/HEAD:->x", ".git:/ .git/HEAD:y", "~.git");
    check(".git:->/ .git/HEAD:->x", ".git:/ .git/HEAD:x .git/index:y", "~.git");
    check(".git/index:->x", ".git:/ .git/index:x", "~.git");
    check("d:x>/ d/.git:->/", "d:/ d/.git:/", "d:x d/.git:-");
    check(".git:/>- .git/HEAD:x>-", ".git:/", ".git:/!Unsaveable");
    check(".git:/>ignored .git/a:x>- ; .git:/>ignored .git/a:y>- .git/b:y>-", "", ".git:/ .git/a:x");
    check(".git:x>y", ".git:y", ".git:x");
    check(".git/HEAD:x>-", "", "");
    check(".git:/>- .git/HEAD:x>-", "", ".git:/ .git/HEAD:x");
}

#[test]
fn a_disk_that_ignores_case_loses_nothing() {
    check("A:->x a:x>-", "A:x", "A:- a:x");
    check("D:->/ D/f:->x d:/>- d/f:x>-", "D:/ D/f:x", "D:- D/f:- d:/ d/f:x");
    check("D:->/ d:/>- d/f:x>-", "D:/ D/mine:y", "d:-!Blocked d/f:-!Blocked");
    check("D/F:x>y d/f:x>y", "D:/ D/F:y", "D/F:x");
    check("a:x>-", "A:y", "a:-!Blocked");
}

#[test]
fn net_changes_leave_out_what_others_did_between() {
    let net = |spans| vec![net_changes(history(spans), &Saved)];
    assert_eq!(net("a:x>y b:->x ; a:y>z b:x>-"), history("a:x>z"));
    assert_eq!(net("f:abcde>Abcde ; f:AbCde>AbCdE"), history("f:abCde>AbCdE"));
    assert_eq!(net("f:a>b ; f:c>d"), history("?f:a>d"));
}
