//! Files that a message can name. They lie in the session's own folder, and go with it.

use std::{
    fs::{DirBuilder, File},
    io::{Read, Write},
    os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt},
    path::{Path, PathBuf},
    sync::Mutex,
};

use anyhow::Context;
use rustix::fs::{Mode, OFlags};
use sayso_protocol::{ErrorCode, Refusal, limits::MAX_BODY_BYTES};

const MAX_BYTES_PER_SESSION: u64 = 256 << 20;
const MAX_FILES_PER_SESSION: usize = 1000;
const MAX_EXTENSION_BYTES: usize = 10;
const RANDOM_BYTES: usize = 6;
/// At four bytes each, a name stays within what file systems take.
const MAX_STEM_CHARS: usize = 48;
const FOLDER: &str = "uploads";

/// Saves a file under a name like the one given, and gives its path. It blocks.
pub fn save(session_folder: &Path, name: &str, bytes: &[u8]) -> Result<PathBuf, Refusal> {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _counting = crate::lock(&ONE_AT_A_TIME);
    let folder = session_folder.join(FOLDER);
    let kept = folder.read_dir().into_iter().flatten().flatten();
    let sizes: Vec<_> = kept.filter_map(|file| Some(file.metadata().ok()?.len())).collect();
    if sizes.len() >= MAX_FILES_PER_SESSION || sizes.iter().sum::<u64>() + bytes.len() as u64 > MAX_BYTES_PER_SESSION {
        let limit = format!("{MAX_FILES_PER_SESSION} uploads or {} MiB", MAX_BYTES_PER_SESSION >> 20);
        let message = format!("a session may have {limit}; delete some in {}", folder.display());
        return Err(Refusal::new(ErrorCode::TooLarge, message));
    }
    let path = folder.join(file_name(&sayso_system::random_hex(RANDOM_BYTES).map_err(Refusal::internal)?, name));
    let write = || {
        DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
        let mut file = File::options().write(true).create_new(true).mode(0o600).open(&path)?;
        file.write_all(bytes).inspect_err(|_| drop(std::fs::remove_file(&path)))
    };
    write().with_context(|| format!("cannot write {}", path.display())).map_err(Refusal::internal)?;
    Ok(path)
}

/// Reads one of the session's uploads. An agent can write to their folder, so no link is followed. It blocks.
pub fn read(session_folder: &Path, name: &str) -> Result<Vec<u8>, Refusal> {
    let read = || {
        let is_random = name.get(..2 * RANDOM_BYTES)?.bytes().all(|it| it.is_ascii_hexdigit());
        (is_random && !name.contains('/')).then_some(())?;
        let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let folder = rustix::fs::open(session_folder.join(FOLDER), flags | OFlags::DIRECTORY, Mode::empty()).ok()?;
        let file = File::from(rustix::fs::openat(folder, name, flags, Mode::empty()).ok()?);
        file.metadata().ok().filter(|it| it.is_file() && it.nlink() == 1 && it.len() <= MAX_BODY_BYTES as u64)?;
        let mut bytes = Vec::new();
        file.take(MAX_BODY_BYTES as u64).read_to_end(&mut bytes).ok().map(|_| bytes)
    };
    read().ok_or_else(|| Refusal::new(ErrorCode::NotFound, "this session has no such upload; attach the file again"))
}

/// Keeps the words of a name, for people, and a plain extension, by which agents know an image. The path is typed
/// into an agent's terminal, so nothing else is kept.
fn file_name(random: &str, given: &str) -> String {
    let extension = extension(given);
    let stem = given.rsplit_once('.').filter(|_| extension.is_some()).map_or(given, |(stem, _)| stem);
    let words = stem.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|word| !word.is_empty());
    let kept: String = words.flat_map(|word| "-".chars().chain(word.chars())).take(MAX_STEM_CHARS).collect();
    let ending = extension.filter(|it| !it.is_empty()).map(|it| format!(".{it}")).unwrap_or_default();
    format!("{random}{kept}{ending}")
}

fn extension(name: &str) -> Option<String> {
    let (_, extension) = name.rsplit_once('.')?;
    let is_plain = extension.len() <= MAX_EXTENSION_BYTES && extension.bytes().all(|it| it.is_ascii_alphanumeric());
    is_plain.then(|| extension.to_ascii_lowercase())
}

#[cfg(test)]
mod tests {
    use std::{fs, os::unix::fs::symlink};

    use super::*;

    #[test]
    fn a_name_keeps_only_its_words_and_extension() {
        for (given, kept) in [
            ("Café menu (2).PNG", "0a-Café-menu-2.png"),
            ("../../@x $(y)\n.tar.gz", "0a-x-y-tar.gz"),
            ("a.b c", "0a-a-b-c"),
            ("", "0a"),
        ] {
            assert_eq!(file_name("0a", given), kept);
        }
    }

    #[test]
    fn only_the_sessions_own_uploads_can_be_read() {
        let root = tempfile::tempdir().unwrap();
        let [own, linked, private] = ["own", "linked", "private"].map(|name| root.path().join(name));
        let saved = save(&own, "a.png", b"seen").unwrap();
        let name = saved.file_name().unwrap().to_str().unwrap();
        assert_eq!(read(&own, name).unwrap(), b"seen");

        fs::write(&private, "private").unwrap();
        symlink(&private, saved.with_file_name("000000000000-soft")).unwrap();
        fs::hard_link(&private, saved.with_file_name("000000000000-hard")).unwrap();
        fs::create_dir(saved.with_file_name("000000000000")).unwrap();
        for other in ["000000000000-soft", "000000000000-hard", "000000000000", "000000000000/../../../private", ""] {
            assert!(read(&own, other).is_err(), "{other}");
        }
        fs::create_dir(&linked).and_then(|()| symlink(own.join(FOLDER), linked.join(FOLDER))).unwrap();
        assert!(read(&linked, name).is_err());
    }
}
