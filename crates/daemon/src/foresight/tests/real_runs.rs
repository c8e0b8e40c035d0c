//! Runs each command of a table, and compares what it did with what was foreseen.

use std::{
    collections::{BTreeMap, BTreeSet},
    os::unix::{ffi::OsStringExt, fs::MetadataExt},
    path::{Path, PathBuf},
    time::SystemTime,
};

use super::Yard;
use crate::foresight::rehearsal::Precision;

#[derive(PartialEq)]
struct Seen {
    /// It is `None` for a folder.
    content: Option<Vec<u8>>,
    inode: u64,
    modified: SystemTime,
}

type Picture = BTreeMap<PathBuf, Seen>;

fn picture(folder: &Path) -> Picture {
    let mut all = Picture::new();
    for path in folder.read_dir().unwrap().map(|found| found.unwrap().path()) {
        let facts = path.symlink_metadata().unwrap();
        let content = if facts.is_dir() {
            all.extend(picture(&path));
            None
        } else {
            Some(path.read_link().map_or_else(|_| std::fs::read(&path).unwrap(), |it| it.into_os_string().into_vec()))
        };
        all.insert(path, Seen { content, inode: facts.ino(), modified: facts.modified().unwrap() });
    }
    all
}

/// A file lives on if its content still starts the file at its path, or if it was moved.
fn lives_on(path: &Path, seen: &Seen, after: &Picture) -> bool {
    let stays = after.get(path).is_some_and(|now| match (&seen.content, &now.content) {
        (Some(before), Some(now)) => now.starts_with(before),
        (before, now) => before == now,
    });
    stays || after.values().any(|other| other == seen)
}

fn is_gits_own(path: &Path) -> bool {
    path.iter().any(|name| name == ".git")
}

/// Gives what is wrong with what was foreseen of one command.
fn faults(yard: &Yard, mark: &str, command: &str) -> Vec<String> {
    let before = picture(&yard.top);
    let (doomed, scope) = (yard.doomed(command), yard.scope(command));
    let mut faults = Vec::new();
    if picture(&yard.top) != before {
        faults.push("the look ahead changed something".into());
    }
    yard.run(command);
    let after = picture(&yard.top);
    // git makes and removes the folders of tracked files as it needs them.
    let rewrites = ["git reset", "git checkout", "git restore"].iter().any(|words| command.contains(words));
    let counts = |path: &&PathBuf| !is_gits_own(path) && (!rewrites || before[*path].content.is_some());
    let named: BTreeSet<&PathBuf> = doomed.iter().flat_map(|it| it.paths()).filter(counts).collect();
    let destroyed: BTreeSet<&PathBuf> =
        before.keys().filter(counts).filter(|path| !lives_on(path, &before[*path], &after)).collect();
    faults.extend(destroyed.difference(&named).map(|path| format!("{} was not named", yard.short(path))));
    let is_exact = doomed.as_ref().is_none_or(|it| it.precision == Precision::Exact && !it.has_unknown_part);
    if is_exact {
        faults.extend(named.difference(&destroyed).map(|path| format!("{} was not destroyed", yard.short(path))));
    }
    let found_mark = match (is_exact, destroyed.is_empty()) {
        (true, true) if doomed.is_none() => "0",
        (true, _) => "-",
        (false, _) => "~",
    };
    if found_mark != mark || (mark != "0" && destroyed.is_empty()) {
        faults.push(format!("it is a {found_mark} that destroyed {} paths", destroyed.len()));
    }
    let content = |picture: &Picture, path: &PathBuf| picture.get(path).map(|seen| seen.content.clone());
    let changed = before.keys().chain(after.keys()).filter(|path| content(&before, path) != content(&after, path));
    // What else git changes is tracked, and so is in the walk of the project.
    let needed = changed.filter(|_| !command.contains("git ")).chain(doomed.iter().flat_map(|it| it.paths()));
    let is_target =
        |path: &Path| scope.targets.iter().any(|it| path == it.path || it.is_deep && path.starts_with(&it.path));
    faults.extend(needed.filter(|path| !is_target(path)).map(|path| format!("{} is no target", yard.short(path))));
    faults
}

#[test]
fn what_is_named_is_what_a_real_run_destroys() {
    let model = Yard::new();
    let mut wrong = Vec::new();
    for line in include_str!("commands.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let (mark, command) = line.split_once(' ').unwrap();
        if cfg!(target_os = "linux") || !command.starts_with("gnu ") {
            let faults = faults(&model.copy(), mark, command.trim_start_matches("gnu "));
            wrong.extend(faults.into_iter().map(|fault| format!("{command}: {fault}")));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn no_program_that_the_repository_names_is_run() {
    let yard = Yard::new();
    yard.prepare(
        r#"printf '#!/bin/sh\ntouch "%s/ran"\ncat\n' "$HOME" > ../program; chmod +x ../program
        mkdir .git/hooks; cp ../program .git/hooks/post-index-change; echo '* filter=own diff=own' > .gitattributes
        for key in core.fsmonitor filter.own.clean diff.external diff.own.textconv; do git config $key ~/program; done
        touch -t 202001010000 README.md"#,
    );
    for command in ["git reset --hard first", "git clean -fdx", "git rm -rf .", "rm -r README.md src"] {
        assert!(yard.doomed(command).is_some_and(|it| !it.is_git_silent && !it.has_unknown_part), "{command}");
    }
    assert!(!yard.top.join("ran").exists());
    yard.run("git status");
    assert!(yard.top.join("ran").exists());
}

#[cfg(target_os = "linux")]
#[test]
fn names_that_are_not_utf8_are_named_as_they_are() {
    let model = Yard::new();
    model.prepare(r"echo odd > scratch/$'\xff'.tmp; echo odder > $'\xfe\n'.dat");
    for command in ["rm scratch/*.tmp", "find . -name '*.dat' -delete", "git clean -f"] {
        assert_eq!(faults(&model.copy(), "-", command), [""; 0], "{command}");
    }
}
