//! Lets Gemini CLI read the files that were uploaded to its session.
//!
//! It reads nothing outside its workspace, except in the folder where it keeps a project's transcripts and pasted
//! images. So an upload is copied there, and the message mentions the copy.

use std::{fs, path::Path};

/// Replaces each line that is the path of an upload with a mention. `own_folder` is Gemini CLI's, for this project.
pub fn mention(text: &str, uploads: &Path, own_folder: &Path) -> String {
    let mentioned = |line: &str| {
        let upload = Some(Path::new(line.trim())).filter(|it| it.parent() == Some(uploads) && it.is_file())?;
        let (folder, name) = (own_folder.join("images"), upload.file_name()?);
        fs::create_dir_all(&folder).and_then(|()| fs::copy(upload, folder.join(name))).ok()?;
        Some(format!("@{}", escaped(folder.join(name).to_str()?)))
    };
    text.split('\n').map(|line| mentioned(line).unwrap_or(line.into())).collect::<Vec<_>>().join("\n")
}

fn escaped(path: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "/._-".contains(c);
    path.chars().flat_map(|c| (!is_plain(c)).then_some('\\').into_iter().chain([c])).collect()
}

#[test]
fn only_an_upload_on_a_line_of_its_own_is_mentioned() {
    let root = tempfile::tempdir().unwrap();
    let (uploads, own) = (root.path().join("uploads"), root.path().join("my shop"));
    fs::create_dir(&uploads).unwrap();
    ["uploads/a.png", "other"].iter().for_each(|name| fs::write(root.path().join(name), "seen").unwrap());
    let top = root.path().display();
    let kept = format!("see {top}/uploads/a.png\n{top}/other\n{top}/uploads/../other\n");
    let mentioned = mention(&format!("{kept}{top}/uploads/a.png"), &uploads, &own);
    assert_eq!(mentioned, format!("{kept}@{top}/my\\ shop/images/a.png"));
    assert_eq!(fs::read_to_string(own.join("images/a.png")).unwrap(), "seen");
}
