//! Splitting git's patch into files.

use sayso_protocol::{ChangedFile, FileStatus};

pub fn files(patch: &str) -> Vec<ChangedFile> {
    let mut files: Vec<ChangedFile> = Vec::new();
    // Every line of a file's content has a mark before it, so none can pose as a header.
    let starts = patch.match_indices("\ndiff --git ").map(|(at, _)| at + 1);
    let bounds: Vec<_> = [0].into_iter().chain(starts).chain([patch.len()]).collect();
    for file in bounds.windows(2).filter_map(|bounds| file(&patch[bounds[0]..bounds[1]])) {
        match files.last_mut().filter(|last| last.path == file.path) {
            // A file that became a link comes as a deletion and an addition.
            Some(last) => {
                last.status = FileStatus::Modified;
                last.diff = last.diff.take().zip(file.diff).map(|(old, new)| old + &new);
            }
            None => files.push(file),
        }
    }
    files
}

fn file(section: &str) -> Option<ChangedFile> {
    let (header, diff) = section.split_at(section.find("\n--- ").map_or(section.len(), |at| at + 1));
    let field = |name: &str| header.lines().find_map(|line| line.strip_prefix(name));
    let (names, renamed) = (field("diff --git ")?, field("rename to "));
    let status = match () {
        () if renamed.is_some() => FileStatus::Renamed,
        () if field("new file mode ").is_some() => FileStatus::Added,
        () if field("deleted file mode ").is_some() => FileStatus::Deleted,
        () => FileStatus::Modified,
    };
    let path = match renamed {
        Some(name) => unquote(name),
        // "a/NAME b/NAME", where the name may hold spaces.
        None => unquote(names.get(names.len() / 2 + 1..)?).strip_prefix("b/")?.into(),
    };
    let diff = field("Binary files ").is_none().then(|| diff.into());
    Some(ChangedFile { old_path: field("rename from ").map(unquote), ..ChangedFile::new(path, status, diff) })
}

/// Git writes a name that holds a quote, a backslash or a control character as C would.
fn unquote(name: &str) -> String {
    let Some(quoted) = name.strip_prefix('"').and_then(|name| name.strip_suffix('"')) else { return name.into() };
    let (mut rest, mut name) = (quoted.chars(), String::new());
    while let Some(c) = rest.next() {
        name.extend(match (c == '\\').then(|| rest.next()).flatten() {
            None => Some(c),
            Some(first @ '0'..='3') => {
                let digits: String = [first].into_iter().chain(rest.by_ref().take(2)).collect();
                u8::from_str_radix(&digits, 8).ok().map(char::from)
            }
            Some(letter) => Some("abtnvfr".find(letter).map_or(letter, |at| char::from(7 + at as u8))),
        });
    }
    name
}

/// The diff of a file that git does not know.
pub fn of_new_file(path: &str, text: &str) -> String {
    let lines = text.split_inclusive('\n');
    let header =
        format!("--- /dev/null\n+++ b/{}\n@@ -0,0 +1,{} @@\n", path.replace('\n', "\\n"), lines.clone().count());
    let end = if text.ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" };
    if text.is_empty() { String::new() } else { header + &lines.flat_map(|line| ["+", line]).collect::<String>() + end }
}
