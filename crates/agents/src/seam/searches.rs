//! The paths that a search tool looks at, so that a pattern which names a secret is seen as that.

use std::path::{Path, PathBuf};

const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];
/// A pattern's braces are spelled out into at most so many patterns.
const MAX_ALTERNATIVES: usize = 64;

/// Gives the folder in which a search for file names really starts, and the names that its pattern asks for.
pub fn by_name(folder: &Path, pattern: &str) -> Vec<PathBuf> {
    let paths = alternatives(pattern).into_iter().flat_map(|pattern| {
        let first_wild = pattern.find(WILDCARDS).map(|at| pattern[..at].rfind('/').map_or(0, |slash| slash + 1));
        let (fixed, rest) = pattern.split_at(first_wild.unwrap_or(pattern.len()));
        let top: PathBuf = folder.join(fixed).components().collect();
        let names = named(&top, rest);
        [top].into_iter().chain(names)
    });
    unique(paths)
}

/// Gives the folder whose files are searched, and the names that the filter picks in it. The filter may list several
/// patterns, and one that starts with `!` picks nothing.
pub fn filtered(folder: &Path, filter: Option<&str>) -> Vec<PathBuf> {
    let patterns = filter.into_iter().flat_map(str::split_whitespace).flat_map(alternatives);
    let patterns: Vec<String> =
        patterns.flat_map(|list| list.split(',').map(String::from).collect::<Vec<_>>()).collect();
    let picking = patterns.iter().filter(|it| !it.starts_with('!'));
    unique([folder.into()].into_iter().chain(picking.flat_map(|pattern| named(folder, pattern))))
}

/// Gives the pattern as a path, without the parts that match any name. Those would only make the gate list whole trees.
/// A pattern such as `.env*` also stands for `.env`, which may lie at any depth.
fn named(folder: &Path, pattern: &str) -> Vec<PathBuf> {
    let whole = pattern.split('/').filter(|part| !part.trim_matches('*').is_empty()).collect::<Vec<_>>().join("/");
    let paths = [whole.as_str(), whole.trim_end_matches('*')];
    paths.into_iter().filter(|path| !path.is_empty()).map(|path| folder.join(path)).collect()
}

/// Spells out braces such as `*.{pem,key}`.
fn alternatives(pattern: &str) -> Vec<String> {
    let (mut done, mut open) = (Vec::new(), vec![pattern.to_string()]);
    while let Some(next) = open.pop() {
        let braces = next.split_once('}').and_then(|(start, end)| Some((start.rsplit_once('{')?, end)));
        match braces.filter(|_| done.len() + open.len() < MAX_ALTERNATIVES) {
            Some(((start, listed), end)) => open.extend(listed.rsplit(',').map(|one| format!("{start}{one}{end}"))),
            None => done.push(next),
        }
    }
    done
}

fn unique(paths: impl Iterator<Item = PathBuf>) -> Vec<PathBuf> {
    let mut seen = std::collections::HashSet::new();
    paths.filter(|path| seen.insert(path.clone())).collect()
}

#[test]
fn a_search_names_where_it_starts_and_what_it_picks() {
    let shown = |paths: Vec<PathBuf>| paths.iter().map(|it| it.to_string_lossy()).collect::<Vec<_>>().join(" ");
    for (pattern, paths) in [
        ("**/*", "src"),
        ("../*", "src/.."),
        ("a/.env", "src/a/.env"),
        ("/srv/data/**/*.csv", "/srv/data /srv/data/*.csv"),
        ("**/.env*", "src src/.env* src/.env"),
        ("**/.ssh/*", "src src/.ssh"),
        ("{a,/b}/*.pem", "src/a src/a/*.pem /b /b/*.pem"),
    ] {
        assert_eq!(shown(by_name(Path::new("src"), pattern)), paths);
    }
    for (filter, paths) in [
        (None, "src"),
        (Some("!.env"), "src"),
        (Some("*.{rs,key} /.env"), "src src/*.rs src/*.key src/.env"),
        (Some("a/*.rs,**/id_rsa"), "src src/a/*.rs src/id_rsa"),
    ] {
        assert_eq!(shown(filtered(Path::new("src"), filter)), paths);
    }
}
