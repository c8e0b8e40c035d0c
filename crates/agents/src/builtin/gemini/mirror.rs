//! A home for one run: links to everything in the user's own, and one more extension.
//!
//! Gemini CLI saves by renaming a new file over the old, which replaces a link. So whatever in the mirror is no link
//! was saved by it, and is carried to where it would have gone without sayso.

use std::{
    fs, io,
    os::unix::fs::{MetadataExt, symlink},
    path::{Path, PathBuf},
};

pub const EXTENSION: &str = "sayso-session";
/// The folders that are the mirror's own, from the top down.
const LEVELS: [&str; 3] = ["", ".gemini", ".gemini/extensions"];
/// These folders are linked from the start, so that conversations are never in the mirror.
const CONVERSATIONS: [&str; 2] = [".gemini/tmp", ".gemini/history"];

pub struct Mirror {
    /// The session's folder, which holds the mirror.
    folder: PathBuf,
}

impl Mirror {
    pub fn of(folder: &Path) -> Self {
        Self { folder: folder.into() }
    }

    pub fn home(&self) -> PathBuf {
        self.folder.join("gemini-home")
    }

    pub fn extension(&self) -> PathBuf {
        self.home().join(".gemini/extensions").join(EXTENSION)
    }

    /// Gives the path of a link to the user's home, by which a later daemon finds that home.
    fn users_home(&self) -> PathBuf {
        self.folder.join("gemini-users-home")
    }

    pub fn build(&self, users_home: &Path) -> io::Result<()> {
        self.carry_back()?;
        if self.home().exists() {
            fs::remove_dir_all(self.home())?;
        }
        CONVERSATIONS.iter().try_for_each(|folder| fs::create_dir_all(users_home.join(folder)))?;
        fs::create_dir_all(self.extension())?;
        for level in LEVELS {
            for entry in users_home.join(level).read_dir().into_iter().flatten().flatten() {
                let link = self.home().join(level).join(entry.file_name());
                if !link.exists() && !is_passing(&link) {
                    symlink(entry.path(), link)?;
                }
            }
        }
        replace_with_link(&self.users_home(), users_home)
    }

    /// Gives the user's home what Gemini CLI has saved. It never deletes anything there.
    pub fn carry_back(&self) -> io::Result<()> {
        fs::read_link(self.users_home()).map_or(Ok(()), |users_home| self.carry_entries(&self.home(), &users_home))
    }

    fn carry_entries(&self, from: &Path, to: &Path) -> io::Result<()> {
        let mut result = Ok(());
        for entry in from.read_dir().into_iter().flatten().flatten() {
            let (saved, target) = (entry.path(), to.join(entry.file_name()));
            let carried = match entry.file_type() {
                _ if saved == self.extension() || is_passing(&saved) => Ok(()),
                Ok(kind) if kind.is_dir() => self.carry_folder(&saved, &target),
                Ok(kind) if kind.is_file() => self.carry_file(&saved, &target),
                _ => Ok(()),
            };
            result = result.and(carried);
        }
        result
    }

    fn carry_folder(&self, saved: &Path, target: &Path) -> io::Result<()> {
        let can_move = !self.extension().starts_with(saved) && !target.exists();
        if can_move && make_parent(target).and_then(|()| fs::rename(saved, target)).is_ok() {
            return symlink(target, saved);
        }
        self.carry_entries(saved, target)
    }

    fn carry_file(&self, saved: &Path, target: &Path) -> io::Result<()> {
        let found = saved.metadata()?;
        let is_superseded = target.metadata().is_ok_and(|theirs| theirs.modified().ok() > found.modified().ok());
        let destination = if is_superseded {
            self.folder.join("gemini-superseded").join(saved.file_name().unwrap_or_default())
        } else {
            // The user's file may be a link too, as into a repository of dotfiles.
            target.canonicalize().unwrap_or(target.into())
        };
        make_parent(&destination)?;
        let staged = staged_beside(&destination);
        // A hard link also gets what is still being written.
        let placed = fs::hard_link(saved, &staged).or_else(|_| fs::copy(saved, &staged).map(drop));
        let placed = placed.and_then(|()| fs::rename(&staged, &destination));
        let _ = fs::remove_file(&staged);
        placed?;
        let now = saved.metadata()?;
        let saved_again = (now.ino(), now.len()) != (found.ino(), found.len());
        if saved_again { Ok(()) } else { replace_with_link(saved, target) }
    }
}

/// Says whether a file is a lock, or is about to be renamed.
fn is_passing(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.contains(".tmp") || name.ends_with(".json.lock")
}

fn make_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

fn staged_beside(path: &Path) -> PathBuf {
    path.with_file_name(format!(".sayso-{}.tmp", uuid::Uuid::new_v4()))
}

fn replace_with_link(path: &Path, target: &Path) -> io::Result<()> {
    let staged = staged_beside(path);
    symlink(target, &staged)?;
    fs::rename(staged, path)
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use super::*;

    fn save(path: &Path, text: &str) {
        make_parent(path).unwrap();
        let staged = staged_beside(path);
        fs::write(&staged, text).unwrap();
        fs::rename(staged, path).unwrap();
    }

    #[test]
    fn what_gemini_saves_reaches_the_users_home_unless_that_has_newer() {
        let root = tempfile::tempdir().unwrap();
        let (home, mirror) = (root.path().join("home"), Mirror::of(&root.path().join("session")));
        let read = |path: PathBuf| fs::read_to_string(path).unwrap();
        let kept = [".gemini/state.json", ".gemini/extensions/theirs/a.json", ".agents/skills/a.md"];
        kept.iter().chain(&[".gemini/settings.json"]).for_each(|name| save(&home.join(name), "old"));
        mirror.build(&home).unwrap();
        assert!(kept.iter().all(|name| read(mirror.home().join(name)) == "old"));

        let saved = [
            ".gemini/settings.json",
            ".gemini/oauth_creds.json",
            ".gemini/policies/a.toml",
            ".gemini/extensions/new/b",
        ];
        saved.iter().chain(&kept[..1]).for_each(|name| save(&mirror.home().join(name), "new"));
        fs::File::open(mirror.home().join(kept[0])).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        mirror.carry_back().unwrap();
        assert!(saved.iter().all(|name| read(mirror.home().join(name)) == "new"));

        mirror.build(&home).unwrap();
        fs::remove_dir_all(&mirror.folder).unwrap();
        assert!(saved.iter().all(|name| read(home.join(name)) == "new"));
        assert!(kept.iter().all(|name| read(home.join(name)) == "old"));
        assert!(!home.join(".gemini/extensions").join(EXTENSION).exists());
    }
}
