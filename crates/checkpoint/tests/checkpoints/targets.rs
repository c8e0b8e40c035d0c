//! What a checkpoint covers because a span names it.

use sayso_checkpoint::{NewSpan, Unsaved};

use crate::project::{NOTHING, Project};

#[test]
fn a_target_is_saved_although_it_is_ignored_or_outside() {
    let project = Project::new("echo out > .gitignore; mkdir out ../d; echo 1 | tee out/a out/b ../d/a ../e > ../f");
    assert_eq!(
        project.changes_of(&["out/a", "../d/", "../e"], "echo 2 | tee out/a out/b > ../f; rm -r ../d ../e"),
        ["d: folder > none", "d/a: 1 > none", "e: 1 > none", "out/a: 1 > 2"]
    );
}

#[test]
fn an_exact_span_keeps_its_target_and_the_folders_made_for_it() {
    let project = Project::new("echo 1 > other");
    let span = NewSpan { root: None, is_exact: true, ..project.span("agent", &["d/e/a"]) };
    let span = project.store.begin(&span, &project.limits).unwrap();
    project.run("mkdir -p d/e; echo 2 | tee d/e/a d/b > other");
    project.end(span);
    assert_eq!(project.changes(span), ["d: none > folder", "d/e: none > folder", "d/e/a: none > 2"]);
}

#[test]
fn a_span_may_name_nothing_at_all() {
    let project = Project::new("");
    let span = project.store.begin(&NewSpan { root: None, ..project.span("agent", &[]) }, &project.limits).unwrap();
    project.end(span);
    assert_eq!(project.changes(span), NOTHING);
}

#[test]
fn a_deep_target_opens_the_ignored_folders_in_it() {
    let project = Project::new("echo out > .gitignore; mkdir -p d/out; echo 1 | tee d/out/a > d/out/b");
    assert_eq!(project.changes_of(&["./"], "echo 2 > d/out/a"), ["d/out/a: 1 > 2"]);
    assert_eq!(
        project.changes_of(&["d/out/", "kept/"], "rm d/out/b; mv d/out kept"),
        ["d/out: folder > none", "d/out/a: 2 > none", "d/out/b: 1 > none", "kept: none > folder", "kept/a: none > 2"]
    );
}

#[test]
fn a_target_that_holds_too_much_is_not_saved_and_says_so() {
    let mut project = Project::new("mkdir ../many ../few ../large; cd ..; touch many/1 many/2 many/3 few/1");
    project.run("fill ../large/a 2000000");
    (project.limits.files, project.limits.store_bytes) = (2, 4_000_000);
    let span = project.begin("agent", &["../many/", "../large/", "../few/"]);
    let paths = ["many/1", "large/a", "few/1", "few/missing", "elsewhere"].map(|name| project.top.join(name));
    let [many, large, .., elsewhere] = paths.clone();
    assert_eq!(
        project.store.unsaved(span, &paths).unwrap(),
        [(many, Unsaved::TooMany), (large, Unsaved::TooMany), (elsewhere, Unsaved::NotCovered)]
    );
    project.run("cd ..; rm -r many large few");
    project.end(span);
    assert_eq!(
        project.changes(span),
        ["few: folder > none", "few/1:  > none", "large: TooMany > none", "many: TooMany > none"]
    );
}

#[test]
fn a_link_is_saved_as_itself_and_nothing_behind_it_counts_as_saved() {
    let project = Project::new("mkdir ../d; echo 1 > ../d/a; ln -s ../d link");
    let (span, behind) = (project.begin("agent", &["link/"]), project.root.join("link/a"));
    assert_eq!(project.store.unsaved(span, std::slice::from_ref(&behind)).unwrap(), [(behind, Unsaved::NotCovered)]);
    project.run("rm link/a link");
    project.end(span);
    assert_eq!(project.changes(span), ["link: link to ../d > none"]);
}

#[test]
fn the_store_and_what_it_excludes_are_never_saved() {
    let mut project = Project::new("echo 1 | tee own > ../a");
    project.store = project.store.excluding(&project.root.join("own"));
    assert_eq!(project.changes_of(&["../", "../store/store.db", "own"], "echo 2 | tee own > ../a"), ["a: 1 > 2"]);
}

#[test]
fn a_named_repository_can_be_moved_or_deleted_whole() {
    let project = Project::new("git init -q --template= inner");
    let head = "21 bytes";
    let moved = project.changes_of(&["inner/", "other/"], "mv inner other");
    assert!(moved.contains(&format!("inner/.git/HEAD: {head} > none")), "{moved:?}");
    assert!(moved.contains(&format!("other/.git/HEAD: none > {head}")), "{moved:?}");
    let deleted = project.changes_of(&["other/"], "rm -rf other");
    assert!(deleted.contains(&format!("other/.git/HEAD: {head} > none")), "{deleted:?}");
    assert!(!deleted.concat().contains("NotCovered"), "{deleted:?}");
}

#[test]
fn what_git_does_to_its_own_folder_is_no_change() {
    let project = Project::new("echo 1 > a");
    assert_eq!(project.changes_of(&["./"], "git init -q"), [".git: none > NotCovered"]);
    assert_eq!(project.changes_of(&["./", ".git/", ".git/index"], "git add a; git commit -qm one"), NOTHING);
}
