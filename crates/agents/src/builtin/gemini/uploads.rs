//! Lets Gemini CLI read the files that were uploaded to its session.
//!
//! It reads nothing outside its workspace, except in the folder where it keeps a project's transcripts and pasted
//! images. So an upload is copied there, and the message names the copy too.

use std::{fs, path::Path};

const NOTE: &str = "\n\n[sayso: you can read that upload at ";

/// Adds a note for each line that is the path of an upload. `own_folder` is Gemini CLI's, for this project.
pub fn with_notes(text: &str, uploads: &Path, own_folder: &Path) -> String {
    let note = |line: &str| {
        let upload = Some(Path::new(line.trim())).filter(|it| it.parent() == Some(uploads) && it.is_file())?;
        let (folder, name) = (own_folder.join("images"), upload.file_name()?);
        fs::create_dir_all(&folder).and_then(|()| fs::copy(upload, folder.join(name))).ok()?;
        Some(format!("{NOTE}{}]", folder.join(name).display()))
    };
    [text.into()].into_iter().chain(text.lines().filter_map(note)).collect()
}

pub fn without_notes(text: &str) -> &str {
    text.split_once(NOTE).map_or(text, |(own, _)| own)
}

#[test]
fn only_an_upload_on_a_line_of_its_own_is_copied() {
    let root = tempfile::tempdir().unwrap();
    let (uploads, own) = (root.path().join("uploads"), root.path().join("shop"));
    fs::create_dir(&uploads).unwrap();
    ["uploads/a.png", "other"].iter().for_each(|name| fs::write(root.path().join(name), "seen").unwrap());
    let top = root.path().display();
    let text = format!("{top}/other\n{top}/uploads/../other\n{top}/uploads/a.png");
    let noted = with_notes(&text, &uploads, &own);
    assert_eq!((&noted, without_notes(&noted)), (&format!("{text}{NOTE}{top}/shop/images/a.png]"), &*text));
    assert_eq!(fs::read_to_string(own.join("images/a.png")).unwrap(), "seen");
}
