//! Gives back what Gemini CLI saved in a mirrored home, which sessions that an earlier release started still run on.
//!
//! A mirror began as links to everything in the user's home. Gemini CLI saves by renaming a new file over the old, which
//! replaces a link. So whatever in the mirror is no link was saved by it, and belongs in the user's home.

use std::{
    fs,
    io::{self, Write},
    os::unix::fs::{MetadataExt, symlink},
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use sha2::{Digest, Sha256};

use super::extension;

/// A logout deletes this file.
const LOGIN: &str = ".gemini/oauth_creds.json";

pub struct Mirror {
    /// The session's folder, which holds the mirror.
    folder: PathBuf,
    users_home: PathBuf,
    built_at: SystemTime,
}

impl Mirror {
    /// Finds the mirror of a session that has one.
    pub fn find(folder: &Path) -> Option<Self> {
        let link = link_to_users_home(folder);
        let built_at = link.symlink_metadata().and_then(|link| link.modified()).ok()?;
        Some(Self { folder: folder.into(), users_home: fs::read_link(link).ok()?, built_at })
    }

    pub fn home(&self) -> PathBuf {
        self.folder.join("gemini-home")
    }

    /// Empties the mirror of a run that has ended, and makes sure that it is not read again.
    pub fn retire(&self) -> io::Result<()> {
        self.carry_back()?;
        // The release put a file here when the user's own was newer.
        for entry in self.folder.join("gemini-superseded").read_dir().into_iter().flatten().flatten() {
            place(&entry.path(), &spare_name(&self.users_home.join(".gemini").join(entry.file_name())))?;
            fs::remove_file(entry.path())?;
        }
        fs::remove_file(link_to_users_home(&self.folder))
    }

    /// Gives the user's home what Gemini CLI has saved, and a logout.
    pub fn carry_back(&self) -> io::Result<()> {
        self.carry_logout().and(self.carry_entries(&self.home(), &self.users_home))
    }

    /// A login that the mirror once had and now lacks is deleted, unless the user has logged in again since.
    fn carry_logout(&self) -> io::Result<()> {
        let (mirrored, real) = (self.home().join(LOGIN), self.users_home.join(LOGIN));
        let (Ok(login), Ok(folder)) = (real.symlink_metadata(), self.home().join(".gemini").metadata()) else {
            return Ok(());
        };
        let is_missing = mirrored.symlink_metadata().is_err_and(|error| error.kind() == io::ErrorKind::NotFound);
        // A login that was moved here since, as from another account, is as old, but was not last changed by a write.
        let is_in_place = !self.has_changed(&login) || changed_at(&login) == login.modified()?;
        let was_mirrored = || is_in_place && login.created().or(login.modified()).is_ok_and(|at| at <= self.built_at);
        if is_missing && login.modified()? <= folder.modified()? && (was_mirrored() || self.was_carried(&real)) {
            fs::remove_file(real)?;
        }
        Ok(())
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

    fn extension(&self) -> PathBuf {
        self.home().join(".gemini/extensions").join(extension::NAME)
    }

    fn carry_folder(&self, saved: &Path, target: &Path) -> io::Result<()> {
        let can_move = !self.extension().starts_with(saved) && !target.exists();
        if can_move && make_parent(target).and_then(|()| fs::rename(saved, target)).is_ok() {
            return symlink(target, saved);
        }
        self.carry_entries(saved, target)
    }

    /// A file of the user's that Gemini CLI may not have seen stays as it is, and the saved one is put beside it.
    fn carry_file(&self, saved: &Path, target: &Path) -> io::Result<()> {
        let (found, saved_digest) = (saved.metadata()?, digest(saved)?);
        let is_new = target.exists()
            && [target.metadata()?, target.symlink_metadata()?].iter().any(|theirs| self.has_changed(theirs));
        if is_new && !self.was_carried(target) && digest(target)? != saved_digest {
            place(saved, &spare_name(target))?;
        } else {
            // The user's file may be a link too, as into a repository of dotfiles.
            place(saved, &target.canonicalize().unwrap_or(target.into()))?;
            writeln!(fs::File::options().create(true).append(true).open(self.carried())?, "{saved_digest}")?;
        }
        let now = saved.metadata()?;
        let saved_again = (now.ino(), now.len()) != (found.ino(), found.len());
        if saved_again { Ok(()) } else { replace_with_link(saved, target) }
    }

    /// Says whether a file was written, moved or linked after the mirror was built.
    fn has_changed(&self, file: &fs::Metadata) -> bool {
        changed_at(file) > self.built_at || file.modified().is_ok_and(|at| at > self.built_at)
    }

    /// Gives the file that lists the digests of the files that were carried.
    fn carried(&self) -> PathBuf {
        self.folder.join("gemini-carried")
    }

    fn was_carried(&self, file: &Path) -> bool {
        fs::read_to_string(self.carried()).is_ok_and(|carried| digest(file).is_ok_and(|it| carried.contains(&it)))
    }
}

fn link_to_users_home(folder: &Path) -> PathBuf {
    folder.join("gemini-users-home")
}

/// Unlike the time of the last write, this one is not kept by `mv` or `cp -p`.
fn changed_at(file: &fs::Metadata) -> SystemTime {
    let (seconds, nanos) = (file.ctime().try_into().unwrap_or(0), file.ctime_nsec().try_into().unwrap_or(0));
    SystemTime::UNIX_EPOCH + Duration::new(seconds, nanos)
}

fn digest(file: &Path) -> io::Result<String> {
    Ok(hex::encode(Sha256::digest(fs::read(file)?)))
}

/// Says whether a file is a lock, or is about to be renamed.
fn is_passing(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.contains(".tmp") || name.ends_with(".json.lock")
}

/// Gives a free name beside this file, such as `GEMINI.md.sayso-1`.
fn spare_name(file: &Path) -> PathBuf {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let mut names = (1..u32::MAX).map(|number| file.with_file_name(format!("{name}.sayso-{number}")));
    names.find(|it| it.symlink_metadata().is_err()).unwrap_or_else(|| staged_beside(file))
}

fn place(saved: &Path, destination: &Path) -> io::Result<()> {
    make_parent(destination)?;
    let staged = staged_beside(destination);
    // A hard link also gets what is still being written.
    let placed = fs::hard_link(saved, &staged).or_else(|_| fs::copy(saved, &staged).map(drop));
    let placed = placed.and_then(|()| fs::rename(&staged, destination));
    let _ = fs::remove_file(&staged);
    placed
}

fn make_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

fn staged_beside(path: &Path) -> PathBuf {
    path.with_file_name(format!(".sayso-{}.tmp", sayso_system::random_uuid()))
}

fn replace_with_link(path: &Path, target: &Path) -> io::Result<()> {
    let staged = staged_beside(path);
    symlink(target, &staged)?;
    fs::rename(staged, path)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn save(path: &Path, text: &str) {
        make_parent(path).unwrap();
        let staged = staged_beside(path);
        fs::write(&staged, text).unwrap();
        fs::rename(staged, path).unwrap();
    }

    /// Saves a file of the user's with a time that is clearly after all else, since file times are coarse.
    fn save_later(path: &Path, text: &str) {
        save(path, text);
        fs::File::open(path).unwrap().set_modified(SystemTime::now() + Duration::from_secs(60)).unwrap();
    }

    /// Builds a mirror as the release did, of a `.gemini` with these files. Gives the two `.gemini` folders too.
    fn mirrored(root: &Path, names: &[&str]) -> (Mirror, PathBuf, PathBuf) {
        let (users, own) = (root.join("home/.gemini"), root.join("session/gemini-home/.gemini"));
        save(&own.join("extensions").join(extension::NAME).join("hook.sh"), "");
        for name in names {
            save(&users.join(name), "old");
            symlink(users.join(name), own.join(name)).unwrap();
        }
        symlink(root.join("home"), link_to_users_home(&root.join("session"))).unwrap();
        (Mirror::find(&root.join("session")).unwrap(), users, own)
    }

    #[test]
    fn nothing_that_either_side_saved_is_lost() {
        let root = tempfile::tempdir().unwrap();
        let (mirror, users, own) = mirrored(root.path(), &["settings.json", "state.json"]);
        save_later(&users.join("GEMINI.md"), "theirs");
        for text in ["first", "second"] {
            ["settings.json", "policies/a.toml"].iter().for_each(|name| save_later(&own.join(name), text));
            mirror.carry_back().unwrap();
        }
        ["GEMINI.md", "extensions/new/a"].iter().for_each(|name| save(&own.join(name), "saved"));
        save(&mirror.folder.join("gemini-superseded/state.json"), "set aside");
        mirror.retire().unwrap();
        assert!(Mirror::find(&mirror.folder).is_none());
        fs::remove_dir_all(&mirror.folder).unwrap();
        for (name, text) in [
            ("settings.json", "second"),
            ("policies/a.toml", "second"),
            ("extensions/new/a", "saved"),
            ("GEMINI.md", "theirs"),
            ("GEMINI.md.sayso-1", "saved"),
            ("state.json", "old"),
            ("state.json.sayso-1", "set aside"),
        ] {
            assert_eq!(fs::read_to_string(users.join(name)).unwrap(), text, "{name}");
        }
        assert!(!users.join("extensions").join(extension::NAME).exists());
        assert!(!users.join("settings.json.sayso-1").exists());
    }

    #[test]
    fn an_old_file_that_the_user_has_moved_in_since_is_neither_replaced_nor_deleted() {
        let (root, names) = (tempfile::tempdir().unwrap(), ["GEMINI.md", "oauth_creds.json"]);
        names.iter().for_each(|name| save(&root.path().join(name), "theirs"));
        let (mirror, users, own) = mirrored(root.path(), &["settings.json"]);
        // File times are coarse.
        let clock = root.path().join("clock");
        while !clock.metadata().is_ok_and(|it| mirror.has_changed(&it)) {
            save(&clock, "");
        }
        names.iter().for_each(|name| fs::rename(root.path().join(name), users.join(name)).unwrap());
        save(&own.join("GEMINI.md"), "saved");
        mirror.carry_back().unwrap();
        let kept = [names[0], names[1], "GEMINI.md.sayso-1"].map(|name| fs::read_to_string(users.join(name)).unwrap());
        assert_eq!(kept, ["theirs", "theirs", "saved"]);
    }

    #[test]
    fn a_logout_is_carried_back_and_a_later_login_is_kept() {
        for (logs_out, logs_in_again, is_kept) in [(false, false, true), (true, false, false), (true, true, true)] {
            let root = tempfile::tempdir().unwrap();
            let (mirror, users, own) = mirrored(root.path(), &["oauth_creds.json"]);
            if logs_out {
                fs::remove_file(own.join("oauth_creds.json")).unwrap();
            }
            if logs_in_again {
                save_later(&users.join("oauth_creds.json"), "new");
            }
            mirror.carry_back().unwrap();
            assert_eq!(users.join("oauth_creds.json").exists(), is_kept, "{logs_out} {logs_in_again}");
        }
    }
}
