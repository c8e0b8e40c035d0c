//! Commits and merges, tried on real repositories.

use std::path::Path;

use sayso_protocol::{Committed, ErrorCode, Merged, Refusal};

use super::{Accepted, Act};
use crate::workspace::{refusal, scratch::Scratch, worktree};

const WORK: &str = "edit 1 a; echo b > b; git add .; git commit -qm Work";
const MOVE_ON: &str = "cd $MAIN; edit 20 theirs; git commit -qam Theirs; cd $TREE";
/// It prints all that a merge could disturb in the user's checkout and in the worktree.
const PICTURE: &str = "git for-each-ref; git worktree list; for it in $MAIN $TREE; do cd $it; git status -s --ignored
    git diff; git diff --cached; ls $(git rev-parse --git-dir) | grep -e MERGE -e lock || true; done; cat $MAIN/*.local || true";

fn secret(file: &Path) -> Option<&'static str> {
    file.ends_with("id_rsa").then_some("secret")
}

async fn commit(scratch: &Scratch) -> Result<Committed, Refusal> {
    let task = scratch.task().await;
    async { Act::begin(&task, &scratch.env, Accepted::Nothing, &secret).await?.commit(None).await }
        .await
        .map_err(refusal)
}

async fn merge(scratch: &Scratch, squash: bool) -> Result<Merged, Refusal> {
    let task = scratch.task().await;
    async { Act::begin(&task, &scratch.env, Accepted::Nothing, &secret).await?.merge(squash, None).await }
        .await
        .map_err(refusal)
}

fn changed_lines(scratch: &Scratch, diff: &str) -> String {
    scratch.run(&format!("git diff {diff} | grep '^[-+][^-+]' | tr '\\n' ' '"))
}

#[tokio::test(flavor = "multi_thread")]
async fn a_commit_in_a_shared_checkout_holds_only_the_sessions_lines() {
    // Each case gives the lines that are committed, those that stay staged, and those that stay unstaged.
    for (before, work, expected, left_out) in [
        ("edit 1 mine; echo x > notes; git add notes", "echo a > a", ["+a", "+x", "-1 +mine"], "code notes"),
        ("edit 1 mine", "edit 9 a", ["-9 +a", "", "-1 +mine"], ""),
        ("edit 1 mine; git add code; edit 20 more", "edit 9 a", ["-9 +a", "-1 +mine", "-20 +more"], ""),
        ("edit 1 mine; git add code; edit 1 1", "edit 9 a", ["-9 +a", "-1 +mine", "-mine +1"], ""),
        ("edit 1 mine", "edit 1 a; echo b > b", ["+b", "", "-1 +a"], "code"),
        (
            "echo x > notes",
            "echo y >> notes; echo k > id_rsa; git init -q sub; echo b > b",
            ["+b", "", ""],
            "id_rsa notes sub",
        ),
        ("", "edit 1 a; git add code; edit 1 b; rm src/build/step", ["-1 +b -one", "", ""], ""),
        ("edit 1 mine", "git commit -qam Mine; edit 1 a", ["-mine +a", "", ""], ""),
        ("", "echo k > id_rsa; echo a > 'a*'; git add .", ["+a", "+k", ""], "id_rsa"),
    ] {
        let scratch = Scratch::shared(before).await;
        let files = scratch.run(&format!("{work}; cat code"));
        let left: Vec<_> = commit(&scratch).await.expect(work).left_out.into_iter().map(|it| it.path).collect();
        let found = ["HEAD~ HEAD", "--cached", ""].map(|diff| changed_lines(&scratch, diff));
        assert_eq!((found, &*left.join(" ")), (expected.map(String::from), left_out), "{before}; then {work}");
        assert_eq!(scratch.run("cat code"), files);
        assert!(commit(&scratch).await.unwrap_err().message.starts_with("there is nothing to commit"), "{work}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_first_commit_of_a_repository_can_be_a_sessions() {
    let scratch = Scratch::shared("rm -rf .git; git init -q").await;
    scratch.run("echo a > a");
    assert_eq!(commit(&scratch).await.unwrap().files, ["a"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_copy_stays_out_of_a_commit_even_if_the_worktree_does_not_ignore_it() {
    let scratch = Scratch::with_worktree("git rm -q --cached .gitignore; git commit -qm Bare").await;
    scratch.run("edit 1 a");
    let committed = commit(&scratch).await.unwrap();
    assert_eq!((committed.files, &*committed.left_out[0].path), (vec!["code".into()], ".env"));
    assert_eq!(merge(&scratch, false).await.unwrap().left_out.len(), 1);
    assert_eq!(worktree::remove(&scratch.worktree, false, &scratch.env).await, Ok(()));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_commit_that_a_hook_or_a_locked_key_stops_changes_nothing() {
    for (before, said) in [
        ("hook pre-commit 'echo tabs found; exit 1'", "tabs found"),
        ("hook commit-msg 'read reply < /dev/tty'", "/dev/tty"),
        ("git config commit.gpgsign true; git config gpg.program false", "cannot ask for a passphrase"),
    ] {
        let scratch = Scratch::with_worktree(before).await;
        let picture = scratch.run(&format!("edit 1 a; echo b > b; {PICTURE}"));
        let message = commit(&scratch).await.unwrap_err().message;
        assert!(message.contains(said), "{message}");
        assert_eq!(scratch.run(PICTURE), picture);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn what_a_session_made_git_run_is_not_run() {
    let husky = "mkdir -p .husky/_; echo '*' > .husky/_/.gitignore; echo true > .husky/pre-commit; git add .
        echo 'sh .husky/pre-commit' > .husky/_/pre-commit; chmod +x .husky/_/pre-commit; git commit -qm Husky
        git config core.hooksPath .husky/_";
    let lint = "echo ': python check.py' > lint.sh; touch check.py; git add .; git commit -qm Lint; hook pre-commit 'sh ./lint.sh'";
    for (before, work, named) in [
        ("", "hook post-commit 'touch $HOME/ran'", "post-commit"),
        ("hook pre-commit false", "rm $MAIN/.git/hooks/pre-commit", "pre-commit"),
        ("", "git config filter.x.clean 'touch $HOME/ran'; echo '* filter=x' > .gitattributes", "filter.x.clean"),
        ("", "git config core.hooksPath hooks", "core.hookspath"),
        ("", "git config includeIf.onbranch:main.path $HOME/more", "includeif"),
        (
            "git config extensions.worktreeConfig true",
            "git -C $MAIN config --worktree core.hooksPath x",
            "core.hookspath",
        ),
        ("hook pre-commit true; mkdir .git/hooks/all", "echo true > $MAIN/.git/hooks/all/one", "all/one"),
        (lint, "echo 'touch $HOME/ran' > lint.sh", "lint.sh"),
        (lint, "echo 'import os' > check.py", "check.py"),
        (husky, "mkdir .husky/_; echo 'touch $HOME/ran' > .husky/_/pre-commit", ".husky/_/pre-commit"),
    ] {
        let mut scratch = Scratch::with_worktree(before).await;
        scratch.run(&format!("{work}; edit 1 a"));
        for _running_and_ended in 0..2 {
            let refused = commit(&scratch).await.unwrap_err();
            assert!(refused.code == ErrorCode::Forbidden && refused.message.contains(named), "{work}: {refused}");
            assert!(!scratch.task().await.progress(&secret).await.unwrap().changed_hooks.is_empty());
            scratch.end().await;
        }
        scratch.run("test ! -e $HOME/ran");
    }
    let mut scratch = Scratch::with_worktree(husky).await;
    scratch.run("edit 1 a; git config branch.work.description harmless");
    scratch.end().await;
    scratch.run("echo 'touch $HOME/ran' > $MAIN/.husky/_/pre-commit");
    commit(&scratch).await.unwrap();
    scratch.run("test -e $HOME/ran");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_merge_does_not_bring_in_a_hook_and_then_run_it() {
    let husky = "mkdir -p h/_; echo '*' > h/_/.gitignore; echo 'sh h/post-merge' > h/_/post-merge
        chmod +x h/_/post-merge; git config core.hooksPath h/_";
    let linked =
        "mkdir h; echo true > h/post-merge; chmod +x h/*; mkdir -p .git/hooks; ln -s ../../h/post-merge .git/hooks";
    let tracked = "mkdir h; echo true > h/post-merge; chmod +x h/*; git config core.hooksPath h";
    let hidden = "git update-index --assume-unchanged h/post-merge; echo true > h/post-merge";
    for (before, after) in [(husky, ""), (linked, ""), (tracked, hidden)] {
        let scratch =
            Scratch::with_worktree(&format!("{before}; git add .; git commit -q --allow-empty -m Hooks")).await;
        scratch.run(&format!("mkdir -p h; echo 'touch $HOME/ran' > h/post-merge; {WORK}; {after}"));
        let refused = merge(&scratch, false).await.expect_err(before);
        assert!(refused.code == ErrorCode::Forbidden && refused.message.contains("h/post-merge"), "{refused}");
        scratch.run("test ! -e $HOME/ran");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_merge_is_made_under_the_name_that_the_repositorys_place_sets() {
    let before = r#"git config -f $HOME/job user.name Worker; git config --global "includeIf.gitdir:$MAIN/.path" job"#;
    let scratch = Scratch::with_worktree(before).await;
    scratch.run(&format!("{WORK}; {MOVE_ON}"));
    merge(&scratch, false).await.unwrap();
    assert_eq!(scratch.run("git log -1 --format='%an: %s' main"), "Worker: Merge branch 'work' into main");
}

#[tokio::test(flavor = "multi_thread")]
async fn what_the_user_changed_between_two_runs_is_not_committed() {
    let mut scratch = Scratch::shared("echo x > notes").await;
    scratch.run("echo a > a");
    scratch.end().await;
    scratch.run("edit 1 mine; echo more >> notes; echo x > draft");
    scratch.resume().await;
    scratch.run("edit 9 b");
    assert_eq!(commit(&scratch).await.unwrap().files, ["a", "code"]);
    assert_eq!(changed_lines(&scratch, "HEAD~ HEAD"), "+a -9 +b");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_merge_lands_wherever_the_base_is_and_then_the_worktree_can_go() {
    let dirt = "echo mine >> src/build/step; echo x > staged; git add staged; echo x > untracked";
    for place in ["", "git switch -qc other", "git switch -qc other; git worktree add -q ../third main; cd ../third"] {
        for (others, squash, parents) in [("", false, "1"), (MOVE_ON, false, "2"), (MOVE_ON, true, "1")] {
            let scratch = Scratch::new().await;
            let look = "git status -s; git diff; git diff --cached";
            let folder = scratch.run(&format!("{WORK}; {others}\ncd $MAIN; {place}\n{dirt}; pwd"));
            let before = scratch.run(&format!("cd {folder}; {look}"));
            let merged = merge(&scratch, squash).await.unwrap();
            assert_eq!(merged.commit, Some(scratch.run("git rev-parse main")));
            assert_eq!(
                scratch.run("git show main:b; git log -1 --format=%p main | wc -w | tr -d ' '"),
                format!("b\n{parents}")
            );
            assert_eq!(scratch.run(&format!("cd {folder}; {look}")), before);
            assert!(scratch.task().await.progress(&secret).await.unwrap().merged);
            assert!(merge(&scratch, squash).await.unwrap_err().message.contains("already has"));
            assert_eq!(worktree::remove(&scratch.worktree, false, &scratch.env).await, Ok(()));
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_merge_that_cannot_be_made_changes_nothing() {
    for (script, said) in [
        ("cd $MAIN; edit 1 theirs; git commit -qam Clash", "conflicts in code"),
        ("cd $MAIN; edit 9 mine", "uncommitted work in code"),
        ("cd $MAIN; edit 9 mine; git add code", "uncommitted work in code"),
        ("rm $MAIN/code", "uncommitted work in code"),
        ("mkdir $MAIN/b; echo mine > $MAIN/b/file", "uncommitted work in b/file"),
        ("echo a > a.local; git add -f a.local; git commit -qm A; echo mine > $MAIN/a.local", "a.local"),
        ("echo c > c", "work has uncommitted work (c)"),
        ("hook commit-msg 'echo no ticket; exit 1'", "no ticket"),
        ("git rebase -q --root --exec false || true", "a rebase is under way"),
        ("cd $MAIN; git rebase -q --root --exec false || true", "a rebase of main is under way"),
        ("cd $MAIN; git merge -q --no-commit work", "a merge is under way"),
    ] {
        let mut scratch = Scratch::new().await;
        scratch.run(&format!("{WORK}; {MOVE_ON}"));
        scratch.end().await;
        scratch.run(script);
        let picture = scratch.run(PICTURE);
        for squash in [false, true] {
            let told =
                merge(&scratch, squash).await.map_or_else(|why| why.message, |it| it.resolve_prompt.expect(script));
            assert!(told.contains(said) && !told.contains("to complete the merge"), "{script}: {told}");
            assert_eq!(scratch.run(PICTURE), picture, "{script}");
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_merges_hooks_see_the_merged_files_and_what_is_installed() {
    let hooks = "hook pre-merge-commit 'cat b node_modules/x >> $HOME/saw; tail -1 code >> $HOME/saw'
        hook post-merge 'basename $PWD >> $HOME/saw'";
    let scratch = Scratch::with_worktree(hooks).await;
    scratch.run(&format!("{WORK}; {MOVE_ON}; mkdir node_modules; echo installed > node_modules/x"));
    merge(&scratch, false).await.unwrap();
    assert_eq!(scratch.run("cat $HOME/saw node_modules/x"), "b\ninstalled\ntheirs\nmain\ninstalled");
}

#[tokio::test(flavor = "multi_thread")]
async fn an_acceptance_covers_the_hooks_only_as_they_were_shown() {
    let tracked =
        "mkdir h; echo true > h/post-merge; chmod +x h/*; git add .; git commit -qm H; git config core.hooksPath h";
    let only_committed = "echo $N > h/post-merge; git commit -qam Hook; echo true > h/post-merge";
    for (before, change) in
        [("", "hook pre-commit $N"), ("", "git config core.sshCommand $N"), (tracked, only_committed)]
    {
        let scratch = Scratch::with_worktree(before).await;
        let (task, mut shown) = (scratch.task().await, Vec::new());
        for version in ["one", "two"] {
            scratch.run(&format!("N={version}; {change}"));
            shown.push(task.progress(&secret).await.unwrap().hooks_digest);
        }
        let begin = async |digest| Act::begin(&task, &scratch.env, Accepted::of(true, digest), &secret).await.err();
        assert_eq!(refusal(begin(shown[0].take()).await.expect(change)).code, ErrorCode::PromptChanged);
        assert!(begin(shown[1].take()).await.is_none(), "{change}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_renamed_file_counts_once_before_and_after_its_commit() {
    for (work, count) in
        [("edit 1 a; mv code moved", 1), ("git mv code moved; echo b > b", 2), ("rm code; echo b > b", 2)]
    {
        for scratch in [Scratch::new().await, Scratch::shared("").await] {
            scratch.run(work);
            let due = scratch.task().await.progress(&secret).await.unwrap().uncommitted;
            assert_eq!((due, commit(&scratch).await.unwrap().files.len()), (count, count), "{work}");
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_branch_that_moved_after_it_was_checked_is_not_pushed() {
    let scratch = Scratch::with_worktree("git init -q --bare ../far; git remote add origin $HOME/far").await;
    scratch.run(WORK);
    let task = scratch.task().await;
    let act = Act::begin(&task, &scratch.env, Accepted::Nothing, &secret).await.unwrap();
    let checked = act.outgoing().await.unwrap();
    scratch.run("git commit -q --allow-empty -m Later");
    let refused = act.push(&checked, "origin", "main").await.unwrap_err().to_string();
    assert!(refused.contains("work has moved meanwhile"), "{refused}");
    assert_eq!(scratch.run("git ls-remote origin"), "");
    act.push(&act.outgoing().await.unwrap(), "origin", "main").await.unwrap();
    assert_eq!(scratch.run("git -C $HOME/far rev-parse work"), scratch.run("git rev-parse work"));
}
