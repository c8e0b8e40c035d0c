//! What a span's start has saved comes back, whatever the span goes on to do.

use sayso_checkpoint::{Conflict, SpanId};

use crate::project::Project;

const REPOSITORY: &str = "git init -q --template=; echo 1 > a; git add a; git commit -qm one";

fn conflicts(project: &Project, span: SpanId) -> Vec<Conflict> {
    project.store.plan(&[span], &project.limits).unwrap().steps.iter().filter_map(|step| step.conflict).collect()
}

#[track_caller]
fn undo(project: &Project, span: SpanId) -> SpanId {
    assert_eq!(conflicts(project, span), []);
    let plan = project.store.plan(&[span], &project.limits).unwrap();
    let undo = project.store.restore(&plan, "agent", "undo", Some(&project.root), "").unwrap();
    project.store.verify().unwrap();
    undo
}

#[test]
fn a_replaced_repository_comes_back_once_the_new_one_is_out_of_the_way() {
    for (folder, target, script) in
        [(".", ".git/", "rm -rf .git; git init -q"), ("inner", "inner/", "rm -rf inner; git init -q inner")]
    {
        let project = Project::new(&format!("mkdir -p {folder}; cd {folder}; {REPOSITORY}"));
        let span = project.call(&[target], script);
        assert_eq!(conflicts(&project, span), [Conflict::Unsaveable]);
        project.run(&format!("mv {folder}/.git ../new"));
        undo(&project, span);
        assert_eq!(project.run(&format!("cd {folder}; git fsck; git status -s; git log --format=%s")), "one");
    }
}

#[test]
fn a_moved_repository_goes_back_whole() {
    let project = Project::new(&format!("git init -q; mkdir inner; cd inner; {REPOSITORY}"));
    undo(&project, project.call(&["inner/", "other/"], "mv inner other"));
    assert_eq!(project.run("ls; cd inner; git log --format=%s"), "inner\none");
}

#[test]
fn a_deleted_root_comes_back() {
    let project = Project::new(REPOSITORY);
    undo(&project, project.call(&["./"], "rm -rf ../root"));
    assert_eq!(project.run("git status -s; git log --format=%s"), "one");
}

#[test]
fn a_tree_that_grows_past_the_limit_keeps_what_it_began_with() {
    let mut project =
        Project::new("echo out > .gitignore; mkdir out d; echo 1 | tee a d/b d/c > e; touch $(seq -f out/%g 30)");
    project.limits.files = 20;
    let span = project.call(&[".gitignore", "new"], "rm .gitignore d/b; echo 2 | tee a > new; touch unseen");
    assert_eq!(
        project.changes(span),
        [": TooMany > TooMany", ".gitignore: out > none", "a: 1 > 2", "d/b: 1 > none", "new: none > 2"]
    );
    undo(&project, span);
    assert_eq!(project.run("echo $(cat .gitignore a d/b; ls)"), "out 1 1 a d e out unseen");
}

#[test]
fn what_finds_no_room_in_the_store_can_still_be_undone() {
    let mut project = Project::new("echo 1 | tee a b > c");
    project.limits.store_bytes = 1 << 20;
    for bytes in [1_040_000, 2_000_000] {
        let span = project.call(&[], &format!("rm a; fill b {bytes}"));
        assert_eq!(project.changes(span), [": TooMany > TooMany", "a: 1 > none", "b: 1 > Unreadable"]);
        undo(&project, span);
        assert_eq!(project.run("cat a b"), "1\n1");
    }
}

#[test]
fn a_large_file_in_the_place_of_a_saved_one_is_set_aside() {
    let mut project = Project::new("echo 1 > notes; fill big 2000; cp big ../copy");
    project.limits.file_bytes = 1000;
    undo(&project, project.call(&["notes", "big"], "mv big notes"));
    assert_eq!(project.run("cmp ../copy notes.kept-by-sayso; echo $(cat notes; ls -A)"), "1 notes notes.kept-by-sayso");

    let span = project.call(&["notes"], "cp ../copy notes");
    project.run("echo mine >> notes");
    assert_eq!(conflicts(&project, span), [Conflict::Unsaveable]);
}
