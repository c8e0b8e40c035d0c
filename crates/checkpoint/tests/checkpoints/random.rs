//! Random file operations, whose changes must be those that reading the whole tree twice finds.

use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::OsStr,
    fs::{self, File, Permissions},
    io,
    os::unix::{
        ffi::OsStrExt,
        fs::{MetadataExt, PermissionsExt, symlink},
    },
    path::{Path, PathBuf},
};

use proptest::{
    collection::vec,
    prelude::*,
    test_runner::{Config, RngSeed},
};
use sayso_checkpoint::{Change, Digest, Entry, Sight, Store};

use crate::project::Project;

/// macOS refuses the last name, so there the operations on it fail like any other that cannot be done.
const NAMES: [&[u8]; 4] = [b"a", b"a b", b"b", b"\xff\n"];
const CONTENTS: [&[u8]; 5] = [b"", b"one\n", b"two\n", b"one\r\n", b"\0\xff\0\xff"];

#[derive(Clone, Debug)]
enum Operation {
    Write(&'static [u8]),
    WriteKeepingTime(&'static [u8]),
    MakeFolder,
    Link(PathBuf),
    Remove,
    Move(PathBuf),
    Chmod(u32),
}

fn path() -> impl Strategy<Value = PathBuf> {
    vec(prop::sample::select(&NAMES[..]), 1..4).prop_map(|names| names.into_iter().map(OsStr::from_bytes).collect())
}

fn operations() -> impl Strategy<Value = Vec<(PathBuf, Operation)>> {
    let content = || prop::sample::select(&CONTENTS[..]);
    let operation = prop_oneof![
        4 => content().prop_map(Operation::Write),
        2 => content().prop_map(Operation::WriteKeepingTime),
        1 => Just(Operation::MakeFolder),
        1 => path().prop_map(Operation::Link),
        2 => Just(Operation::Remove),
        2 => path().prop_map(Operation::Move),
        1 => prop::sample::select(&[0o700, 0o755, 0o1777][..]).prop_map(Operation::Chmod),
    ];
    vec((path(), operation), 0..10)
}

fn perform(root: &Path, operations: &[(PathBuf, Operation)]) {
    let attempt = |path: &Path, operation: &Operation| -> io::Result<()> {
        fs::create_dir_all(path.parent().unwrap())?;
        match operation {
            Operation::Write(bytes) => fs::write(path, bytes),
            Operation::WriteKeepingTime(bytes) => {
                let modified = path.metadata()?.modified()?;
                fs::write(path, bytes)?;
                File::open(path)?.set_modified(modified)
            }
            Operation::MakeFolder => fs::remove_file(path).or(Ok(())).and_then(|()| fs::create_dir(path)),
            Operation::Link(text) => symlink(text, path),
            Operation::Remove => fs::remove_file(path).or_else(|_| fs::remove_dir_all(path)),
            Operation::Move(to) => fs::rename(path, root.join(to)),
            Operation::Chmod(mode) => fs::set_permissions(path, Permissions::from_mode(*mode)),
        }
    };
    for (path, operation) in operations {
        // Many cannot be done, such as a write to a folder.
        let _ = attempt(&root.join(path), operation);
    }
}

fn read_all(folder: &Path) -> BTreeMap<PathBuf, Entry> {
    let mut all = BTreeMap::new();
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let metadata = path.symlink_metadata().unwrap();
        let mode = metadata.mode() & 0o7777;
        let entry = if metadata.is_symlink() {
            Entry::Link(path.read_link().unwrap())
        } else if metadata.is_dir() {
            all.extend(read_all(&path));
            Entry::Folder { mode }
        } else {
            Entry::File { content: Digest::of(&fs::read(&path).unwrap()), bytes: metadata.len(), mode }
        };
        all.insert(path, entry);
    }
    all
}

fn difference(before: &BTreeMap<PathBuf, Entry>, after: &BTreeMap<PathBuf, Entry>) -> Vec<Change> {
    let paths: BTreeSet<_> = before.keys().chain(after.keys()).collect();
    let change = |path: &PathBuf| Change {
        path: path.clone(),
        before: before.get(path).cloned(),
        after: after.get(path).cloned(),
        is_contested: false,
    };
    paths.into_iter().map(change).filter(|change| change.before != change.after).collect()
}

proptest! {
    #![proptest_config(Config { cases: 48, rng_seed: RngSeed::Fixed(16), failure_persistence: None, ..Config::default() })]

    /// In each round a person works, and then an agent, while another process takes a look of its own halfway.
    #[test]
    fn the_changes_of_a_span_are_all_that_differs(
        rounds in vec((operations(), operations(), operations()), 1..6),
        is_ignored_but_named: bool,
    ) {
        let project = Project::new("mkdir d");
        let (folder, other) = (project.root.join("d"), Store::open(&project.top.join("store")).unwrap());
        let targets: &[&str] = if is_ignored_but_named { &["d/"] } else { &[] };
        fs::write(project.root.join(".gitignore"), if is_ignored_but_named { "a" } else { "" }).unwrap();
        for (round, (by_person, first_half, second_half)) in rounds.iter().enumerate() {
            perform(&folder, by_person);
            let (before, span) = (read_all(&folder), project.begin("agent", targets));
            perform(&folder, first_half);
            other.prepare(&project.root, &project.limits).unwrap();
            perform(&folder, second_half);
            [&project.store, &other][round % 2].end(span, Sight::Seen, &project.limits).unwrap();
            prop_assert_eq!(project.store.changes(span).unwrap(), difference(&before, &read_all(&folder)));
        }
        project.store.verify().unwrap();
    }
}
