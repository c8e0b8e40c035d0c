//! What stops the removal of a worktree, tried on real repositories.

use std::path::Path;

use sayso_protocol::ErrorCode;

use crate::workspace::scratch::Scratch;

const CLONE: &str = "git clone -q $MAIN libs/x; cd libs/x";
const TWO_COMMITS: &str =
    "sed -i.old 1s/1/one/ code; rm code.old; git commit -qam A; echo b > b; git add b; git commit -qm B";
const SQUASH: &str = "cd $MAIN; git merge -q --squash work; git commit -qm Squash; cd $TREE";
const OTHERS_WORK: &str = "cd $MAIN; echo 21 >> code; git commit -qam Other; cd $TREE";

#[tokio::test(flavor = "multi_thread")]
async fn work_is_named_and_stays() {
    for (script, named) in [
        ("echo KEY=2 > .env", "1 ignored file with data that is nowhere else (.env)"),
        ("rm $MAIN/.env", "(.env)"),
        ("mkdir -p uploads/a; echo x > uploads/a/photo; echo x > dev.db", "(dev.db, uploads/a/photo)"),
        ("mkdir build; echo x > build/app.js; echo x > build/dev.db", "(build/dev.db)"),
        ("echo x > src/build/notes.local", "(src/build/notes.local)"),
        ("git config status.showUntrackedFiles no; touch a b", "2 untracked files (a, b)"),
        (
            "git update-index --skip-worktree code; echo x >> code",
            "1 edit under skip-worktree or assume-unchanged (code)",
        ),
        ("git update-index --assume-unchanged code; echo x >> code", "assume-unchanged (code)"),
        (&format!("{CLONE}; git commit -q --allow-empty -m A"), "the repository libs/x, with 1 unpushed commit"),
        (&format!("{CLONE}; echo x >> code"), "libs/x, with 1 uncommitted change (libs/x/code)"),
        (&format!("{CLONE}; echo x >> code; git stash -q"), "libs/x, with 2 unpushed commits"),
        (&format!("{CLONE}; echo x > dev.db"), "(libs/x/dev.db)"),
        ("git clone -q $MAIN node_modules/x; echo x >> node_modules/x/code", "the repository node_modules/x"),
        ("git init -q x; git -C x commit -q --allow-empty -m A", "the repository x, with 1 unpushed commit"),
        (
            "git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),sub; git commit -qm A; git tag a
             mkdir sub; echo x > sub/notes",
            "(sub/notes)",
        ),
        ("git checkout -q --detach; git commit -q --allow-empty -m A", "1 unmerged commit"),
        ("git commit -q --allow-empty -m A; git checkout -q --detach main", "1 unmerged commit"),
        ("git checkout -q --detach; git commit -q --allow-empty -m A; git checkout -q work", "1 unmerged commit"),
        ("git commit -q --allow-empty -m A; rm -r $TREE", "1 unmerged commit"),
        ("echo x >> code; git rebase -q --autostash --root --exec false || true", "an unfinished rebase"),
        (&format!("{TWO_COMMITS}; {SQUASH}; echo c >> b; git commit -qam C"), "3 unmerged commits"),
        (&format!("{TWO_COMMITS}; {SQUASH}; git rm -q b; git commit -qm C"), "3 unmerged commits"),
        (&format!("{TWO_COMMITS}; {OTHERS_WORK}; git -C $MAIN cherry-pick work"), "2 unmerged commits"),
        (
            &format!(
                "git config merge.ours.driver true; echo '* merge=ours' > $MAIN/.git/info/attributes
                 echo x >> code; git commit -qam A; {OTHERS_WORK}"
            ),
            "1 unmerged commit",
        ),
    ] {
        let scratch = Scratch::new().await;
        scratch.run(script);
        let refusal = super::remove(&scratch.worktree, false, &scratch.env).await.expect_err(script);
        assert!(refusal.code == ErrorCode::UnsavedWork && refusal.message.contains(named), "{script}: {refusal}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn what_can_be_had_again_does_not_stop_it() {
    for script in [
        "echo KEY=2 > $MAIN/.env",
        "echo KEY=2 | tee .env > $MAIN/.env",
        "rm $(git rev-parse --git-dir)/sayso-copies.json",
        "mkdir -p node_modules/x dist src/__pycache__; touch node_modules/x/.env dist/app.js src/__pycache__/a.pyc",
        "ln -s $MAIN/.env link.db",
        "git update-index --skip-worktree code; git update-index --assume-unchanged .gitignore",
        "git sparse-checkout set nothing",
        CLONE,
        &format!("{TWO_COMMITS}; {SQUASH}"),
        &format!("{TWO_COMMITS}; {OTHERS_WORK}; {SQUASH}; cd $MAIN; echo new | tee b > code; git commit -qam Later"),
        &format!("{TWO_COMMITS}; {OTHERS_WORK}; git -C $MAIN cherry-pick work~ work"),
    ] {
        let scratch = Scratch::new().await;
        scratch.run(script);
        assert_eq!(super::remove(&scratch.worktree, false, &scratch.env).await, Ok(()), "{script}");
        assert!(!Path::new(&scratch.worktree.path).exists(), "{script}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn submodules_are_filled_and_only_their_own_work_stops_a_removal() {
    let nested = "add() { git -c protocol.file.allow=always submodule -q add $HOME/$1 $1; git commit -qm Add; }
        for it in inner outer; do git init -q $HOME/$it; (cd $HOME/$it; echo $it > file; git add .; git commit -qm A); done
        (cd $HOME/outer; add inner); add outer; git -c protocol.file.allow=always submodule -q update --init --recursive
        cd outer; git checkout -q --detach; git commit -q --allow-empty -m Unpushed; cd ..; git commit -qam Move";
    let commit = "git -C outer/inner commit -q --allow-empty -m A";
    for (script, named) in [
        ("", None),
        ("echo x >> outer/inner/file", Some("outer/inner/file")),
        (commit, Some("outer/inner, with 1 unpushed commit")),
        (&format!("{commit}; git submodule -q deinit -f outer"), Some("inner, with 1 unpushed commit")),
    ] {
        let scratch = Scratch::with_worktree(nested).await;
        let filled = "cat outer/inner/file; git status -s; git submodule status --recursive | grep -c '^ '
            test $(git -C outer remote get-url origin) = $HOME/outer";
        assert_eq!(scratch.run(filled), "inner\n2");
        scratch.run(script);
        let refusal = super::remove(&scratch.worktree, false, &scratch.env).await.err();
        assert_eq!(
            refusal.as_ref().map(|it| it.message.contains(named.unwrap_or("?"))),
            named.map(|_| true),
            "{refusal:?}"
        );
    }
}
