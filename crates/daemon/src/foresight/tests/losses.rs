//! What a card says of a loss.

use sayso_checkpoint::Unsaved;
use sayso_protocol::{Action, Form, Loss, ToolCall};

use super::{PATIENT, Yard};
use crate::foresight::{Doomed, bounds::Bounds, wording::size};

fn loss(yard: &Yard, command: &str) -> Loss {
    yard.doomed(command).expect(command).loss(Ok(&[]))
}

#[test]
fn summary_counts_the_files_and_those_that_git_lacks() {
    let yard = Yard::new();
    for (command, summary) in [
        ("rm README.md", "Deletes 1 file (11 bytes); it is in git"),
        ("rm -r docs", "Deletes 3 files (43 bytes); all are in git"),
        ("rm src/{main,staged,edited,new}.c .env", "Deletes 5 files (57 bytes); 3 are not in git"),
        ("rm nested/*.c ../outside/data.txt", "Deletes 3 files (51 bytes); 2 are not in git"),
        ("rm Makefile; ls > .env", "Deletes 1 file (10 bytes) and overwrites 1 file (6 bytes); 1 is not in git"),
        ("git checkout HEAD src/staged.c", "Discards changes to 1 file (14 bytes); 1 is not in git"),
        ("git restore -s first docs/guide.md", "Discards changes to 1 file (15 bytes); it is in git"),
        ("git fetch; git restore src/both.c", "Discards changes to about 1 file (12 bytes); 1 is not in git"),
        ("find scratch -name '*.bin' -user me -delete", "Deletes up to 1 file (5.0 KB); 1 is not in git"),
        ("rm -r hollow", "Deletes 3 empty folders"),
        ("rm -rf $X", "May delete or overwrite files that sayso cannot name"),
        ("rm Makefile $X", "Deletes 1 file (10 bytes); it is in git; it may destroy more"),
    ] {
        assert_eq!(loss(&yard, command).summary, summary, "{command}");
    }
}

#[test]
fn sizes_have_two_or_three_digits() {
    let sizes = [999, 1000, 9_960, 999_600, 3_100_000, 214_000_000_000].map(size);
    assert_eq!(sizes, ["999 bytes", "1.0 KB", "10 KB", "1.0 MB", "3.1 MB", "214 GB"]);
}

#[test]
fn files_that_git_lacks_are_listed_first() {
    let loss = loss(&Yard::new(), "rm Makefile README.md notes.txt");
    assert_eq!(loss.paths, ["notes.txt", "Makefile", "README.md"]);
    assert_eq!((loss.files, loss.bytes, loss.not_in_git, loss.saved), (3, 32, 1, true));
}

#[test]
fn a_repository_that_is_deleted_too_holds_nothing() {
    let loss = loss(&Yard::new(), "rm -rf nested");
    assert!(loss.files > 2 && loss.not_in_git == loss.files, "{loss:?}");
}

#[test]
fn what_the_checkpoint_lacks_is_named() {
    let yard = Yard::new();
    let doomed = yard.doomed("rm -r scratch").unwrap();
    let partly = doomed.loss(Ok(&[(yard.project.join("scratch/large.bin"), Unsaved::TooLarge)]));
    assert_eq!((partly.saved, partly.not_saved), (false, vec!["scratch/large.bin: too large to save".into()]));
    let wholly = doomed.loss(Err("the disk is full"));
    assert_eq!((wholly.saved, wholly.not_saved), (false, vec!["All of it: the disk is full".into()]));
}

#[test]
fn what_no_checkpoint_can_hold_is_never_called_saved() {
    let yard = Yard::new();
    yard.prepare("touch backup/-r");
    for (command, words) in [
        ("rm -rf Makefile $X", "known only when it runs: $X"),
        ("cd \"$X\" && rm Makefile", "known only when it runs: Makefile"),
        ("cat list | xargs rm", "known only when it runs"),
        ("find . -name none | xargs rm $(cat list)", "known only when it runs"),
        ("git reset --hard $(git merge-base HEAD first)", "known only when it runs: git reset"),
        ("find -L . -delete", "known only when it runs: find"),
        ("fd -e tmp -x rm", "known only when it runs: rm"),
        ("cd backup && rm *", "known only when it runs: *"),
        ("rsync -a --delete docs/ backup/", "known only when it runs: rsync"),
        ("git submodule foreach git clean -fd", "known only when it runs: git"),
        ("git --work-tree=../outside clean -f", "known only when it runs: git clean"),
        ("git reset --hard $X", "known only when it runs: git reset"),
        ("git reset --hard", "The staged version of src/both.c"),
        ("git rm -f src/both.c", "The staged version of src/both.c"),
        ("git reset --hard first", "1 commit that the branch loses"),
        ("rm -rf .git/refs/heads", "Part of .git"),
        ("echo > .git/config", "Part of .git"),
        ("rm -rf nested/.git/*", "Part of nested/.git"),
        ("find nested -user me -delete", "Part of nested/.git"),
        ("rm Makefile; git push --force", "Overwrites or deletes what the remote has"),
        ("rm Makefile; git stash drop", "Deletes stashed changes"),
        ("rm Makefile; prisma migrate reset", "Resets a database"),
        ("rm Makefile; eval \"$X\"", "cannot read all of the command"),
    ] {
        let loss = loss(&yard, command);
        assert!(!loss.saved && loss.not_saved.iter().any(|line| line.contains(words)), "{command}: {loss:?}");
    }
    for command in [
        "rm -rf .git && git init",
        "rm -rf nested",
        "git restore .",
        "git clean -fdx",
        "rm -rf build && make",
        "find . -name '*.tmp' | xargs rm",
    ] {
        assert_eq!(loss(&yard, command).not_saved, [""; 0], "{command}");
    }
}

#[test]
fn a_command_that_may_be_misread_is_never_called_saved() {
    let yard = Yard::new();
    let from_screen = yard.call(Action::shell("rm Makefile", Form::Screen));
    for call in [ToolCall { folder: None, ..yard.shell("rm Makefile") }, from_screen] {
        assert!(!Doomed::within(&call, yard.around(), PATIENT).unwrap().loss(Ok(&[])).saved);
    }
}

#[test]
fn past_the_bound_the_count_is_a_floor_and_nothing_is_promised() {
    let yard = Yard::new();
    for command in ["rm -r src", "rm src/*", "find src -type f -delete"] {
        let doomed = Doomed::within(&yard.shell(command), yard.around(), Bounds { names: 4, ..PATIENT }).unwrap();
        let loss = doomed.loss(Ok(&[]));
        assert!(loss.summary.starts_with("Deletes at least ") && !loss.saved, "{command}: {loss:?}");
    }
}

#[test]
fn a_git_that_fails_is_not_taken_for_a_clean_tree() {
    let yard = Yard::new();
    yard.prepare("echo damaged > .git/index");
    assert_eq!(loss(&yard, "rm Makefile").summary, "Deletes 1 file (10 bytes); git did not say which it has");
    assert!(loss(&yard, "git reset --hard").not_saved[0].starts_with("Files that git could not list"));
}

#[test]
fn a_new_file_with_a_number_in_its_name_is_no_loss() {
    assert!(Yard::new().doomed("ls > listing.$$; cp Makefile Makefile.$(date +%s)").is_none());
}

#[test]
fn with_no_time_left_nothing_is_promised() {
    let yard = Yard::new();
    let hurried = Bounds { disk_time: std::time::Duration::ZERO, ..PATIENT };
    for command in ["rm -r src", "rm src/*", "find src -type f -delete"] {
        let loss = Doomed::within(&yard.shell(command), yard.around(), hurried).unwrap().loss(Ok(&[]));
        assert_eq!(loss.not_saved, ["More files than sayso can count in time"], "{command}");
        assert!(!crate::foresight::Scope::within(&yard.shell(command), yard.around(), hurried).lasting.is_empty());
    }
}
