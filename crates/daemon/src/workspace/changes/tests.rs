//! What each scope shows, tried on real repositories.

use sayso_protocol::ChangeScope::{self, Session, Uncommitted};

use crate::workspace::{Content, scratch::Scratch};

const OTHERS_COMMIT: &str = "git switch -qc other; edit 20 theirs; echo x > theirs; git add .; git commit -qm Theirs
    git switch -q main";

/// Gives each file as its status, its paths and its changed lines.
async fn shown(scratch: &Scratch, scope: ChangeScope) -> String {
    let changes = super::of(&scratch.task().await, scope).await.unwrap().0;
    assert_eq!(changes.scope, Some(scope));
    let file = |file: sayso_protocol::ChangedFile| {
        let diff = file.diff.unwrap_or("\n\n+?".into());
        let lines = diff.lines().skip(2).filter(|line| line.starts_with(['+', '-'])).map(String::from);
        let words = [format!("{:?}", file.status)].into_iter().chain(file.old_path).chain([file.path]).chain(lines);
        words.collect::<Vec<_>>().join(" ")
    };
    changes.files.into_iter().map(file).collect::<Vec<_>>().join(", ")
}

#[tokio::test(flavor = "multi_thread")]
async fn a_session_shows_its_own_work_and_no_other() {
    for (before, work, expected) in [
        ("", "edit 1 a; git commit -qam A; echo b > b", "Untracked b +b, Modified code -1 +a"),
        ("edit 1 mine; echo x > notes; git add notes; rm src/build/step", "", ""),
        ("edit 1 mine; echo x > notes", "edit 9 a; echo y >> notes", "Modified code -9 +a, Modified notes +y"),
        ("edit 1 mine; echo x > notes", "edit 9 a; git add .; git commit -qm All", "Modified code -9 +a"),
        ("edit 1 mine; echo x > notes", "git checkout -q code; rm notes", "Modified code -mine +1, Deleted notes -x"),
        ("", "mv code moved", "Renamed code moved"),
        (OTHERS_COMMIT, "git merge -q other; edit 1 a", "Modified code -1 +a"),
        (OTHERS_COMMIT, "edit 1 a; git commit -qam A; git merge -q --no-edit other", "Modified code -1 +a"),
        (OTHERS_COMMIT, "edit 1 a; git commit -qam A; git rebase -q other", "Modified code -1 +a"),
        ("rm -rf .git; git init -q", "echo a > a; git add a; git commit -qm A", "Added a +a"),
    ] {
        let scratch = Scratch::shared(before).await;
        scratch.run(work);
        assert_eq!(shown(&scratch, Session).await, expected, "{before}; then {work}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn what_changes_after_the_end_is_not_the_sessions() {
    let mut scratch = Scratch::shared("echo x > notes").await;
    scratch.run("echo a > a");
    scratch.end().await;
    scratch.run("edit 1 mine; echo y >> notes; echo z > later");
    assert_eq!(shown(&scratch, Session).await, "Untracked a +a");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_worktree_shows_its_work_before_and_after_merges() {
    let scratch = Scratch::new().await;
    scratch.run("edit 1 a; git commit -qam A; cd $MAIN; edit 20 theirs; git commit -qam Theirs");
    for step in ["", "git merge -q --no-edit main", "git -C $MAIN merge -q work"] {
        scratch.run(step);
        assert_eq!(shown(&scratch, Session).await, "Modified code -1 +a", "{step}");
        assert_eq!(shown(&scratch, Uncommitted).await, "");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_plain_move_is_a_rename_and_leaves_the_repository_alone() {
    let scratch = Scratch::with_worktree(r"printf 'a\0b' > image; git add image; git commit -qm Image").await;
    let state = "git count-objects; git ls-files --stage";
    let before = scratch.run(&format!("edit 1 a; mv code src/moved; mv image picture; {state}"));
    assert_eq!(shown(&scratch, Uncommitted).await, "Renamed image picture, Renamed code src/moved -1 +a");
    assert_eq!(scratch.run(state), before);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_scope_begins_with_the_users_own_changes_or_without() {
    let scratch = Scratch::shared("echo mine > src/build/step").await;
    scratch.run("echo other > src/build/step");
    let task = scratch.task().await;
    for (scope, text) in [(Session, "mine\n"), (Uncommitted, "one\n")] {
        let beginning = super::of(&task, scope).await.unwrap().1;
        let content = beginning.content(&task.git.folder.join("src/build/step")).await.unwrap();
        assert_eq!(content, Some(Content::File { bytes: text.into(), mode: 0o644 }));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_file_kept_by_lfs_shows_only_if_it_differs_from_its_pointer() {
    let (scratch, oid) = (Scratch::new().await, hex::encode(<sha2::Sha256 as sha2::Digest>::digest("big\n")));
    scratch.run(&format!(
        "printf 'version https://git-lfs.github.com/spec/v1\\noid sha256:{oid}\\nsize 4\\n' | tee same.bin > other.bin
         echo '*.bin filter=lfs' > .gitattributes; git add .; git commit -qm A; echo big > same.bin; echo new > other.bin"
    ));
    assert_eq!(shown(&scratch, Uncommitted).await, "Modified other.bin +?");
}

#[tokio::test(flavor = "multi_thread")]
async fn work_inside_a_submodule_shows() {
    let scratch = Scratch::new().await;
    scratch.run("git clone -q $MAIN sub; git add sub; git commit -qm A; echo 21 >> sub/code; echo x > sub/new");
    assert_eq!(shown(&scratch, Uncommitted).await, "Modified sub/code +21, Untracked sub/new +x");
}
