//! What a checkpoint of a root covers.

use crate::project::{NOTHING, Project};

#[test]
fn files_links_and_empty_folders_are_covered() {
    let project = Project::new("echo 1 > a; mkdir empty d; echo 2 > d/b; ln -s d link; echo 3 > same");
    assert_eq!(
        project.changes_of(&[], "echo 4 > a; rmdir empty; rm -r d link; echo 5 > d; ln -s /etc out; touch same"),
        [
            "a: 1 > 4",
            "d: folder > 5",
            "d/b: 2 > none",
            "empty: folder > none",
            "link: link to d > none",
            "out: none > link to /etc"
        ]
    );
}

#[test]
fn an_edit_that_keeps_size_and_time_is_seen() {
    let project = Project::new("echo 1 > a; touch -r a ../time");
    assert_eq!(project.changes_of(&[], "echo 2 > a; touch -r ../time a"), ["a: 1 > 2"]);
}

#[test]
fn a_link_is_compared_byte_for_byte() {
    let project = Project::new("ln -s a link");
    assert_eq!(project.changes_of(&[], "rm link; ln -s a/ link"), ["link: link to a > link to a/"]);
}

#[test]
fn a_pipe_is_noted_and_never_opened() {
    let project = Project::new("mkfifo pipe .gitignore; mkdir d");
    assert_eq!(project.changes_of(&["pipe"], "rm pipe"), ["pipe: Special > none"]);
}

#[test]
fn small_ignored_files_are_covered_and_ignored_folders_only_noted() {
    let project = Project::new(
        "printf '.env\\n*.log\\n' > .gitignore; mkdir -p d/out; echo out/ > d/.gitignore
         echo key > .env; fill big.log 1100000; fill big.bin 1100000; echo 1 > d/out/a",
    );
    assert_eq!(project.changes_of(&[], "echo 2 > d/out/a; touch d/out/b"), NOTHING);
    assert_eq!(
        project.changes_of(&[], "rm -r .env big.* d/out"),
        [".env: key > none", "big.bin: 1100000 bytes > none", "big.log: NotCovered > none", "d/out: NotCovered > none"]
    );
}

#[test]
fn tracked_files_are_covered_although_they_are_ignored() {
    let indexes = [
        "git init -q",
        "git init -q --object-format=sha256",
        "git init -q; git config index.version 4",
        "git init -q; git config core.splitIndex true; git config splitIndex.maxPercentChange 100",
    ];
    for init in indexes {
        let project = Project::new(&format!(
            "{init}; printf 'out\\n*.bin\\n' >> .git/info/exclude; mkdir -p out/d; fill big.bin 1100000
             echo 1 | tee out/d/a out/d/loose out/was > out/b; git add -f out/d/a out/was big.bin
             git update-index --really-refresh; git commit -qm one; git add -fN out/b; git rm -q --cached out/was"
        ));
        assert_eq!(
            project.changes_of(&[], "echo 2 | tee out/d/a out/was > out/d/loose; rm big.bin; git rm -qf out/b"),
            ["big.bin: 1100000 bytes > none", "out/b: 1 > none", "out/d/a: 1 > 2"],
            "{init}"
        );
    }
}

#[test]
fn a_nested_repository_has_its_own_rules() {
    let project = Project::new("echo out > .gitignore; git init -q inner; mkdir inner/out; echo 1 > inner/out/a");
    assert_eq!(
        project.changes_of(&[], "rm -rf inner"),
        ["inner: folder > none", "inner/.git: NotCovered > none", "inner/out: folder > none", "inner/out/a: 1 > none"]
    );
}

#[test]
fn a_root_inside_a_repository_follows_its_rules_unless_they_ignore_the_root() {
    let project = Project::new("git init -q ..; echo out > ../.gitignore; mkdir out d; echo 1 | tee out/a > d/a");
    assert_eq!(project.changes_of(&[], "echo 2 | tee out/a > d/a"), ["d/a: 1 > 2"]);
    project.run("echo '*' > ../.gitignore");
    assert_eq!(project.changes_of(&[], "echo 3 | tee out/a > d/a"), ["d/a: 2 > 3", "out/a: 2 > 3"]);
}

#[test]
fn what_stops_being_ignored_does_not_look_added() {
    let project = Project::new("printf 'out\\n*.bin\\n' > .gitignore; mkdir out; echo 1 > out/a; fill big.bin 1100000");
    assert_eq!(project.changes_of(&[], "rm .gitignore"), [".gitignore: out\n*.bin > none"]);
    assert_eq!(project.changes_of(&[], "echo 2 > out/a"), ["out/a: 1 > 2"]);
}

#[test]
fn what_becomes_ignored_is_still_compared() {
    let project = Project::new("mkdir d; echo 1 | tee d/a d/b > d/c; fill big 1100000; echo 1 > grows");
    assert_eq!(
        project.changes_of(&[], "echo '*' > .gitignore; echo 2 > d/a; rm d/b; fill grows 1100000"),
        [".gitignore: none > *", "d/a: 1 > 2", "d/b: 1 > none", "grows: 1 > 1100000 bytes"]
    );
}

#[test]
fn a_file_that_crosses_the_size_limit_is_neither_added_nor_deleted() {
    let mut project = Project::new("echo 1 > grows; fill shrinks 200; fill stays 200");
    project.limits.file_bytes = 100;
    let span = project.begin("agent", &[]);
    project.run("fill grows 2000; echo 2 > shrinks");
    project.limits.file_bytes = 1000;
    project.end(span);
    assert_eq!(project.changes(span), ["grows: 1 > TooLarge", "shrinks: TooLarge > 2"]);
}

#[test]
fn what_is_moved_into_sight_is_not_taken_for_new() {
    let project = Project::new("printf 'out\\n*.bin\\n' > .gitignore; mkdir out; echo 1 > out/a; fill a.bin 1100000");
    assert_eq!(
        project.changes_of(&[], "mv out kept; mv a.bin b"),
        ["a.bin: NotCovered > none", "b: none > NotCovered", "kept: none > NotCovered", "out: NotCovered > none"]
    );
}

#[test]
fn a_root_that_is_deleted_is_all_there_to_be_put_back() {
    let project = Project::new("echo 1 > a");
    assert_eq!(project.changes_of(&[], "rm -r ../root"), [": folder > none", "a: 1 > none"]);
}

#[test]
fn a_folder_that_cannot_be_read_neither_loses_nor_gains_files() {
    let project = Project::new("mkdir d e; echo 1 | tee d/a e/a > f");
    let changes_of = |script| {
        let span = without_privileges(|| project.begin("agent", &[]));
        project.run(script);
        without_privileges(|| project.end(span));
        project.changes(span)
    };
    let closed = changes_of("chmod 0 d f; chmod 400 e");
    let opened = changes_of("chmod 700 d e f");
    assert_eq!(closed, ["d: folder > folder", "e: folder > folder", "f: 1 > Unreadable"]);
    assert_eq!(opened, ["d: folder > folder", "e: folder > folder", "f: Unreadable > 1"]);
}

/// Does some work on a thread that permissions bind, even if the tests run as root.
fn without_privileges<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let bound = || {
        #[cfg(target_os = "linux")]
        {
            let (mut version_3_for_this_thread, none) = ([0x2008_0522_u32, 0], [0_u32; 6]);
            // SAFETY: Both arrays have the layout that capset expects, and outlive the call.
            let result =
                unsafe { libc::syscall(libc::SYS_capset, version_3_for_this_thread.as_mut_ptr(), none.as_ptr()) };
            assert_eq!(result, 0);
        }
        work()
    };
    std::thread::scope(|scope| scope.spawn(bound).join().unwrap())
}
