//! Naming a worktree's branch.

const PREFIX: &str = "sayso";

/// Gives `sayso/NAME`, or the nearest name that git takes and that is free. `references` are the full names of all
/// local and remote branches.
pub fn for_name(name: &str, references: &[String]) -> String {
    // Some disks ignore case. A branch of that name on a remote would refuse the push.
    let short = |it: &String| match it.strip_prefix("refs/remotes/") {
        Some(remote) => Some(remote.split_once('/')?.1.to_lowercase()),
        None => it.strip_prefix("refs/heads/").map(str::to_lowercase),
    };
    let taken: Vec<_> = references.iter().filter_map(short).collect();
    // Git keeps branches as files, so none can lie under another.
    let separator = if taken.iter().any(|it| it == PREFIX) { '-' } else { '/' };
    let first = format!("{PREFIX}{separator}{}", acceptable(name));
    let is_free = |name: &String| !taken.iter().any(|it| std::path::Path::new(it).starts_with(name.to_lowercase()));
    let numbered = (2..).map(|number| format!("{first}-{number}"));
    [first.clone()].into_iter().chain(numbered).find(is_free).unwrap_or_default()
}

fn acceptable(name: &str) -> String {
    let words = name.split(|c: char| !c.is_alphanumeric() && !"._-+".contains(c)).flat_map(|word| word.split(".."));
    let words: Vec<_> = words.map(|word| word.trim_matches('.')).filter(|word| !word.is_empty()).collect();
    match words.join("-") {
        name if name.is_empty() => "session".into(),
        name => name.strip_suffix(".lock").map_or(name.clone(), |stem| format!("{stem}-lock")),
    }
}

#[test]
fn a_name_becomes_a_free_branch_that_git_takes() {
    for (name, references, branch) in [
        ("login", "refs/heads/main refs/heads/sayso/login-form", "sayso/login"),
        ("fix the ~form?", "", "sayso/fix-the-form"),
        ("a...b@{1}.lock", "", "sayso/a-b-1-lock"),
        ("v1.2.lock", "", "sayso/v1.2-lock"),
        ("größe.", "", "sayso/größe"),
        ("*", "", "sayso/session"),
        ("Login", "refs/heads/sayso/login refs/remotes/origin/sayso/login-2", "sayso/Login-3"),
        ("login", "refs/heads/sayso/login/old", "sayso/login-2"),
        ("login", "refs/heads/sayso", "sayso-login"),
    ] {
        let references: Vec<_> = references.split_whitespace().map(String::from).collect();
        assert_eq!(for_name(name, &references), branch);
    }
}
