//! Files that a message can name. They lie in the session's own folder, and go with it.

use std::{
    fs::{DirBuilder, File},
    io::Write,
    os::unix::fs::{DirBuilderExt, OpenOptionsExt},
    path::{Path, PathBuf},
    sync::Mutex,
};

use anyhow::Context;
use sayso_protocol::{ErrorCode, Refusal};

const MAX_BYTES_PER_SESSION: u64 = 256 << 20;
const MAX_FILES_PER_SESSION: usize = 1000;
const MAX_EXTENSION_BYTES: usize = 10;
const NAME_BYTES: usize = 6;

/// Of `name`, only a plain extension is kept, by which agents know an image. It blocks.
pub fn save(session_folder: &Path, name: &str, bytes: &[u8]) -> Result<PathBuf, Refusal> {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _counting = crate::lock(&ONE_AT_A_TIME);
    let folder = session_folder.join("uploads");
    let kept = folder.read_dir().into_iter().flatten().flatten();
    let sizes: Vec<_> = kept.filter_map(|file| Some(file.metadata().ok()?.len())).collect();
    if sizes.len() >= MAX_FILES_PER_SESSION || sizes.iter().sum::<u64>() + bytes.len() as u64 > MAX_BYTES_PER_SESSION {
        let limit = format!("{MAX_FILES_PER_SESSION} uploads or {} MiB", MAX_BYTES_PER_SESSION >> 20);
        let message = format!("a session may have {limit}; delete some in {}", folder.display());
        return Err(Refusal::new(ErrorCode::TooLarge, message));
    }
    let stem = sayso_system::random_hex(NAME_BYTES).map_err(Refusal::internal)?;
    let path = folder.join(stem).with_extension(extension(name).unwrap_or_default());
    let write = || {
        DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
        let mut file = File::options().write(true).create_new(true).mode(0o600).open(&path)?;
        file.write_all(bytes).inspect_err(|_| drop(std::fs::remove_file(&path)))
    };
    write().with_context(|| format!("cannot write {}", path.display())).map_err(Refusal::internal)?;
    Ok(path)
}

fn extension(name: &str) -> Option<String> {
    let (_, extension) = name.rsplit_once('.')?;
    let is_plain = extension.len() <= MAX_EXTENSION_BYTES && extension.bytes().all(|it| it.is_ascii_alphanumeric());
    is_plain.then(|| extension.to_ascii_lowercase())
}
