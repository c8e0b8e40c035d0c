//! The store's limits, its sweep, and its use by many at once.

use std::{os::unix::fs::MetadataExt, time::Duration};

use sayso_checkpoint::{Digest, NewSpan, Sight, Store};

use crate::project::Project;

const WEEK: Duration = Duration::from_secs(7 * 24 * 3600);

fn refusal(project: &Project, span: &NewSpan) -> String {
    project.store.begin(span, &project.limits).unwrap_err().to_string()
}

#[test]
fn the_store_is_private() {
    let project = Project::new("echo 1 > a");
    project.call(&[], "rm a");
    let folder = project.top.join("store");
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).chain([folder]) {
        assert_eq!(path.metadata().unwrap().mode() & 0o077, 0, "{path:?}");
    }
}

#[test]
fn a_broad_root_is_refused() {
    let project = Project::new("");
    for root in ["/", "/usr", "/tmp"] {
        let span = NewSpan { root: Some(root.into()), ..project.span("agent", &[]) };
        assert!(refusal(&project, &span).contains("too broad"), "{root}");
    }
}

#[test]
fn a_tree_past_a_limit_is_refused_before_it_is_read_and_until_the_limit_changes() {
    let mut project = Project::new("echo 1 | tee a > b; fill c 2000000");
    let span = project.span("agent", &[]);
    project.limits.store_bytes = 1 << 20;
    assert!(refusal(&project, &span).contains("max_mb"));
    project.limits.files = 2;
    assert!(refusal(&project, &span).contains("more than 2 files"));
    project.run("rm c");
    assert!(refusal(&project, &span).contains("max_files"));
    assert!(project.store.content(Digest::of(b"1\n")).is_err());
    project.limits.store_bytes += 1;
    assert_eq!(project.changes_of(&[], "rm a"), ["a: 1 > none"]);
}

#[test]
fn the_oldest_spans_expire_to_make_room() {
    let mut project = Project::new("");
    project.limits.store_bytes = 1 << 20;
    let spans: Vec<_> = (0..12).map(|_| project.call(&[], "fill a 150000")).collect();
    let expired: Vec<_> = project.store.spans("agent").unwrap().iter().map(|span| span.is_expired).collect();
    assert!(expired[0] && !expired[10] && expired.is_sorted_by(|older, newer| older >= newer), "{expired:?}");
    assert_eq!(project.changes(spans[11]), ["a: 150000 bytes > 150000 bytes"]);
    project.store.verify().unwrap();
    project.store.sweep(WEEK, &[], &project.limits).unwrap();
    assert!(project.top.join("store/store.db").metadata().unwrap().len() <= 1 << 20);
}

#[test]
fn a_sweep_takes_only_what_nothing_needs() {
    let project = Project::new("echo 1 > a; echo 2 > b; echo 3 > ../c");
    let has = |text: &str| project.store.content(Digest::of(format!("{text}\n").as_bytes())).is_ok();
    let ended = project.call(&[], "rm a");
    let open = project.begin("other", &["../c"]);
    project.call(&[], "echo 4 > b; rm ../c");

    project.store.sweep(WEEK, &[], &project.limits).unwrap();
    assert_eq!(["1", "2", "3", "4"].map(has), [true; 4]);
    project.store.sweep(Duration::ZERO, &[], &project.limits).unwrap();
    assert_eq!(["1", "2", "3", "4"].map(has), [false, true, true, true]);
    assert!(project.store.span(ended).unwrap().is_expired);
    assert_eq!(project.store.changes(ended).unwrap().len(), 1);
    project.store.verify().unwrap();

    project.store.discard(open).unwrap();
    project.store.sweep(WEEK, std::slice::from_ref(&project.root), &project.limits).unwrap();
    assert_eq!(["2", "3", "4"].map(has), [false, false, true]);
    project.store.sweep(WEEK, &[], &project.limits).unwrap();
    assert!(!has("4"));
    assert_eq!(project.changes_of(&[], "rm b"), ["b: 4 > none"]);
}

#[test]
fn a_target_whose_content_another_process_swept_is_read_again() {
    let project = Project::new("mkdir ../d; echo 1 | tee ../d/a > ../d/b");
    // A file is read again anyway for as long as its last change is within a tick of the clock.
    let changed = project.top.join("d/b").metadata().unwrap().modified().unwrap();
    std::thread::sleep(Duration::from_millis(60).saturating_sub(changed.elapsed().unwrap_or_default()));
    project.call(&["../d/"], "");
    Store::open(&project.top.join("store")).unwrap().sweep(WEEK, &[], &project.limits).unwrap();
    assert_eq!(project.changes_of(&["../d/"], "rm ../d/a"), ["d/a: 1 > none"]);
}

#[test]
fn a_damaged_database_is_set_aside_for_everybody() {
    let project = Project::new("echo 1 > a");
    let before = project.call(&[], "echo 2 > a");
    project.store.sweep(WEEK, &[], &project.limits).unwrap();
    project.run("cd ../store; fill noise 8192; mv noise store.db; rm store.db-*");
    let reopened = Store::open(&project.top.join("store")).unwrap();
    assert!(project.top.join("store/damaged.db").exists());
    assert_eq!(project.changes_of(&[], "echo 3 > a"), ["a: 2 > 3"]);
    assert_eq!(reopened.spans("agent").unwrap().len(), 1);
    assert!(reopened.changes(before).is_err());
}

#[test]
fn many_owners_in_two_stores_share_one_root_during_sweeps() {
    let project = Project::new("mkdir d");
    let stores = [&project.store, &Store::open(&project.top.join("store")).unwrap()];
    let work = |number: usize| {
        let (name, limits) = (format!("d/{number}"), &project.limits);
        for round in 0..5 {
            let span = stores[number % 2].begin(&project.span(&name, &[&name]), limits).unwrap();
            std::fs::write(project.root.join(&name), round.to_string()).unwrap();
            stores[round % 2].end(span, Sight::Seen, limits).unwrap();
            stores[round % 2].sweep(WEEK, &[], limits).unwrap();
        }
    };
    std::thread::scope(|scope| (0..8).for_each(|number| drop(scope.spawn(move || work(number)))));
    project.store.verify().unwrap();
    for name in (0..8).map(|number| format!("d/{number}")) {
        let spans = project.store.spans(&name).unwrap();
        let changes = spans.iter().flat_map(|span| project.store.changes(span.id).unwrap());
        let own = changes.filter(|change| change.path.ends_with(&name));
        assert_eq!(own.count(), 5);
    }
}
