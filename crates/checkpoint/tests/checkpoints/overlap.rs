//! Whose change it is when spans overlap in time.

use sayso_checkpoint::Sight;

use crate::project::{NOTHING, Project};

/// Plays the steps of two spans around a file that starts as `0`, and gives what each ends up with.
///
/// A step begins a span (`A` or `B`), ends one (`a` or `b`), or writes its digit to the file.
fn play(steps: &str, owners: [&str; 2], naming: [bool; 2]) -> [String; 2] {
    let project = Project::new("echo 0 > f");
    let mut spans = [None; 2];
    for step in steps.chars() {
        let which = usize::from(step.eq_ignore_ascii_case(&'b'));
        match step {
            'A' | 'B' if naming[which] => spans[which] = Some(project.begin_exact(owners[which], &["f"])),
            'A' | 'B' => spans[which] = Some(project.begin(owners[which], &[])),
            'a' | 'b' => project.end(spans[which].unwrap()),
            digit => std::fs::write(project.root.join("f"), format!("{digit}\n")).unwrap(),
        }
    }
    spans.map(|span| project.changes(span.unwrap()).concat().replace("f: ", ""))
}

const TWO_OWNERS: [&str; 2] = ["one", "other"];
const ONE_OWNER: [&str; 2] = ["one", "one"];

#[test]
fn a_path_belongs_to_the_span_that_names_it() {
    let cases = [
        ("AB1ba", ["", "0 > 1"]),
        ("AB1ab", ["", "0 > 1"]),
        ("BA1ab", ["", "0 > 1"]),
        ("A1Ba2b", ["0 > 1", "1 > 2"]),
        ("A1B2ab", ["0 > 1", "1 > 2"]),
        ("AB1b2a", ["1 > 2 (contested)", "0 > 1"]),
        ("A1B2ba", ["0 > 2 (contested)", "1 > 2"]),
        ("AB1a2b", ["0 > 1 (contested)", "0 > 2 (contested)"]),
    ];
    for (steps, expected) in cases {
        assert_eq!(play(steps, TWO_OWNERS, [false, true]), expected, "{steps}");
    }
}

#[test]
fn a_path_that_two_owners_claim_alike_is_contested_in_both() {
    for naming in [[false; 2], [true; 2]] {
        assert_eq!(play("AB1ab", TWO_OWNERS, naming), ["0 > 1 (contested)"; 2]);
        assert_eq!(play("A1Ba2b", TWO_OWNERS, naming), ["0 > 1", "1 > 2"]);
    }
}

#[test]
fn one_owner_has_each_change_once() {
    let cases = [
        ("AB1ab", ["0 > 1", ""]),
        ("AB1a2b", ["0 > 1", "1 > 2"]),
        ("A1B2a3b", ["0 > 2", "2 > 3"]),
        ("A1B2ba", ["0 > 2", ""]),
    ];
    for (steps, expected) in cases {
        assert_eq!(play(steps, ONE_OWNER, [false; 2]), expected, "{steps}");
    }
}

#[test]
fn a_long_span_gives_up_each_of_several_edits() {
    let project = Project::new("echo 0 > f");
    let long = project.begin("one", &[]);
    for script in ["echo 1 > f", "echo 2 > f"] {
        let edit = project.begin_exact("other", &["f"]);
        project.run(script);
        project.end(edit);
    }
    project.end(long);
    assert_eq!(project.changes(long), NOTHING);
}

#[test]
fn naming_the_whole_root_wins_nothing() {
    let project = Project::new("echo 0 > f");
    let wide = project.begin("other", &["./"]);
    let call = project.call(&[], "echo 1 > f");
    project.end(wide);
    assert_eq!([project.changes(wide), project.changes(call)], [["f: 0 > 1 (contested)"]; 2]);
}

#[test]
fn a_span_that_only_waited_takes_nothing_once_it_is_rebased() {
    let project = Project::new("echo 0 > f");
    let waiting = project.begin("other", &["f"]);
    assert!(project.store.look(waiting, &project.limits).unwrap().is_none());
    let call = project.call(&[], "echo 1 > f");
    let look = project.store.look(waiting, &project.limits).unwrap().unwrap();
    project.store.rebase(waiting, look).unwrap();
    project.run("echo 2 > f");
    project.end(waiting);
    assert_eq!([project.changes(call), project.changes(waiting)], [["f: 0 > 1"], ["f: 1 > 2"]]);
}

#[test]
fn a_missed_end_contests_all_but_the_targets() {
    let project = Project::new("");
    let span = project.begin("one", &["named"]);
    project.run("echo 1 | tee named > other");
    project.store.end(span, Sight::Missed, &project.limits).unwrap();
    project.run("echo 2 > named");
    project.end(span);
    assert_eq!(project.changes(span), ["named: none > 1", "other: none > 1 (contested)"]);
}

#[test]
fn spans_are_listed_as_they_ended_and_the_open_ones_last() {
    let project = Project::new("");
    let [open, second, first] = [(); 3].map(|()| project.begin("one", &[]));
    project.end(first);
    project.end(second);
    let listed: Vec<_> = project.store.spans("one").unwrap().iter().map(|span| span.id).collect();
    assert_eq!(listed, [first, second, open]);
    assert_eq!(project.store.open_spans("one").unwrap(), [project.store.span(open).unwrap()]);
}
