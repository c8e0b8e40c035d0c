//! What a span notes of its root's repository.

use sayso_checkpoint::Moved;

use crate::project::Project;

fn moved_by(project: &Project, script: &str) -> Vec<Moved> {
    project.store.span(project.call(&[], script)).unwrap().moved
}

fn reference(name: &str, before: Option<&str>, after: Option<&str>) -> Moved {
    Moved::Reference { name: name.into(), before: before.map(String::from), after: after.map(String::from) }
}

#[test]
fn moves_of_references_and_of_what_is_staged_are_noted() {
    let project = Project::new("git init -q; echo 1 > a; git add a; git commit -qm one; git tag old");
    let one = project.run("git rev-parse HEAD");
    assert_eq!(moved_by(&project, "touch -t 200001010000 a; git status; git pack-refs --all"), []);
    assert_eq!(moved_by(&project, "echo 2 > a; git add a"), [Moved::Index]);

    let moved = moved_by(&project, "git commit -qm two; git tag -d old");
    let two = project.run("git rev-parse HEAD");
    assert_eq!(
        moved,
        [reference("refs/heads/main", Some(&one), Some(&two)), reference("refs/tags/old", Some(&one), None)]
    );

    let moved = moved_by(&project, "echo 3 > a; git stash -q; git checkout -q --detach");
    let stash = project.run("git rev-parse stash");
    assert_eq!(
        moved,
        [Moved::Head { before: "refs/heads/main".into(), after: two }, reference("refs/stash", None, Some(&stash))]
    );
}

#[test]
fn a_worktree_has_its_own_head_and_index() {
    let project = Project::new(
        "git init -q ../first; cd ../first; echo 1 > a; git add a; git commit -qm one; git worktree add -q ../root",
    );
    assert_eq!(moved_by(&project, "cd ../first; git checkout -q --detach; git rm -q a"), []);
    let moved = moved_by(&project, "git checkout -q main; git rm -q a");
    assert_eq!(
        moved,
        [Moved::Head { before: "refs/heads/root".into(), after: "refs/heads/main".into() }, Moved::Index]
    );
}

#[test]
fn a_checkpoint_writes_nothing_to_the_project() {
    let project = Project::new("git init -q; echo 1 > a; git add a; touch ../before");
    project.call(&["./"], "");
    assert_eq!(project.run("find . -cnewer ../before"), "");
}

#[test]
fn damaged_files_of_git_do_not_stop_a_checkpoint() {
    let project = Project::new("git init -q; echo 1 > a; git add a; cd .git; head -c 50 index > cut; mv cut index");
    project.run("mkfifo .git/packed-refs; ln -s . .git/refs/heads/loop");
    assert_eq!(project.changes_of(&[], "rm a"), ["a: 1 > none"]);
}
