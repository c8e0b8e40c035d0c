//! A name in a folder that is held open. The folder is reached without following any link, so a link that somebody
//! puts on the way can never lead a read or a write elsewhere.

use std::{
    ffi::{OsStr, OsString},
    fs::{File, Permissions},
    io::{self, Read, Write},
    os::{
        fd::OwnedFd,
        unix::{
            ffi::{OsStrExt, OsStringExt},
            fs::PermissionsExt,
        },
    },
    path::{Component, Path, PathBuf},
};

use rustix::{
    fs::{self, Access, AtFlags, FileType, Mode, OFlags, RenameFlags, Stat},
    io::Errno,
};

const NO_LINK: OFlags = OFlags::NOFOLLOW.union(OFlags::CLOEXEC);

pub struct Place {
    folder: OwnedFd,
    name: OsString,
}

/// Whether an error says that a path is missing, or that something on its way is not a folder.
pub fn is_missing(error: &io::Error) -> bool {
    matches!(Errno::from_io_error(error), Some(Errno::NOENT | Errno::NOTDIR | Errno::LOOP))
}

pub fn kind_of(stat: &Stat) -> FileType {
    FileType::from_raw_mode(stat.st_mode)
}

#[allow(clippy::useless_conversion, reason = "A mode has 16 bits on macOS.")]
pub fn mode_of(stat: &Stat) -> u32 {
    u32::from(stat.st_mode) & 0o7777
}

/// Gives what is at a path, without following any link.
pub fn stat(path: &Path) -> io::Result<Option<Stat>> {
    match Place::of(path).and_then(|place| place.stat()) {
        Err(error) if is_missing(&error) => Ok(None),
        other => other.map(Some),
    }
}

impl Place {
    pub fn of(path: &Path) -> io::Result<Self> {
        let flags = sayso_system::SEARCH_ONLY | OFlags::DIRECTORY | NO_LINK;
        let mut place = Self { folder: fs::open("/", flags, Mode::empty())?, name: ".".into() };
        for (index, component) in path.components().enumerate() {
            match (index, component) {
                (0, Component::RootDir) => {}
                (1, Component::Normal(name)) => place.name = name.into(),
                (2.., Component::Normal(name)) => {
                    place = Self {
                        folder: fs::openat(&place.folder, &place.name, flags, Mode::empty())?,
                        name: name.into(),
                    };
                }
                _ => return Err(io::Error::new(io::ErrorKind::InvalidInput, "the path is not plain and absolute")),
            }
        }
        Ok(place)
    }

    pub fn stat(&self) -> io::Result<Stat> {
        Ok(fs::statat(&self.folder, &self.name, AtFlags::SYMLINK_NOFOLLOW)?)
    }

    /// Reads a file, or gives `None` if it has more than `most` bytes or is no longer a plain file.
    pub fn read(&self, most: u64) -> io::Result<Option<Vec<u8>>> {
        let file = self.open(OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY)?;
        let metadata = file.metadata()?;
        if !metadata.is_file() || metadata.len() > most {
            return Ok(None);
        }
        let mut bytes = Vec::with_capacity(metadata.len() as usize);
        file.take(most.saturating_add(1)).read_to_end(&mut bytes)?;
        Ok((bytes.len() as u64 <= most).then_some(bytes))
    }

    pub fn link_text(&self) -> io::Result<PathBuf> {
        Ok(OsString::from_vec(fs::readlinkat(&self.folder, &self.name, Vec::new())?.into_bytes()).into())
    }

    /// Lists the folder that is here.
    pub fn names(&self) -> io::Result<Vec<OsString>> {
        let mut names = Vec::new();
        for entry in fs::Dir::new(self.open_folder()?)? {
            match entry?.file_name().to_bytes() {
                b"." | b".." => {}
                name => names.push(OsStr::from_bytes(name).to_owned()),
            }
        }
        Ok(names)
    }

    /// Fails unless this user can empty the folder that is here, if need be by changing its mode.
    pub fn check_control(&self) -> io::Result<()> {
        if self.stat()?.st_uid != rustix::process::geteuid().as_raw() {
            fs::accessat(&self.folder, &self.name, Access::WRITE_OK | Access::EXEC_OK, AtFlags::empty())?;
        }
        Ok(())
    }

    /// Makes a file, which nobody else can read until it has its mode. It gets the owner and group of the file
    /// that it is to replace, as far as this user may give them.
    pub fn make_file(&self, bytes: &[u8], mode: u32, replaced: Option<&Stat>) -> io::Result<()> {
        let mut file = self.open(OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL)?;
        file.write_all(bytes)?;
        if let Some(Stat { st_uid, st_gid, .. }) = replaced {
            let _ = std::os::unix::fs::fchown(&file, None, Some(*st_gid));
            // A program that runs as its owner must not be handed to another.
            if mode & 0o4000 == 0 {
                let _ = std::os::unix::fs::fchown(&file, Some(*st_uid), None);
            }
        }
        file.set_permissions(Permissions::from_mode(mode))
    }

    pub fn make_link(&self, text: &OsStr) -> io::Result<()> {
        Ok(fs::symlinkat(text, &self.folder, &self.name)?)
    }

    /// Makes a folder for this user alone.
    pub fn make_folder(&self) -> io::Result<()> {
        Ok(fs::mkdirat(&self.folder, &self.name, Mode::RWXU)?)
    }

    pub fn set_folder_mode(&self, mode: u32) -> io::Result<()> {
        self.open_folder()?.set_permissions(Permissions::from_mode(mode))
    }

    /// Makes the file that is here durable, or the names in the folder.
    pub fn sync(&self) -> io::Result<()> {
        match fs::fsync(self.open(OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY)?) {
            // Some network disks have no such call.
            Err(Errno::INVAL | Errno::NOTSUP) => Ok(()),
            other => Ok(other?),
        }
    }

    /// Gives this another name in its folder, unless that name is taken.
    pub fn rename(&self, name: &OsStr) -> io::Result<()> {
        let folder = &self.folder;
        match fs::renameat_with(folder, &self.name, folder, name, RenameFlags::NOREPLACE) {
            // Some disks cannot check and rename in one step.
            Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => {
                match fs::statat(folder, name, AtFlags::SYMLINK_NOFOLLOW) {
                    Err(Errno::NOENT) => Ok(fs::renameat(folder, &self.name, folder, name)?),
                    Err(error) => Err(error.into()),
                    Ok(_) => Err(Errno::EXIST.into()),
                }
            }
            other => Ok(other?),
        }
    }

    /// Deletes a file or a link.
    pub fn delete(&self) -> io::Result<()> {
        Ok(fs::unlinkat(&self.folder, &self.name, AtFlags::empty())?)
    }

    pub fn delete_empty_folder(&self) -> io::Result<()> {
        Ok(fs::unlinkat(&self.folder, &self.name, AtFlags::REMOVEDIR)?)
    }

    fn open_folder(&self) -> io::Result<File> {
        self.open(OFlags::RDONLY | OFlags::DIRECTORY)
    }

    fn open(&self, flags: OFlags) -> io::Result<File> {
        Ok(fs::openat(&self.folder, &self.name, flags | NO_LINK, Mode::RUSR | Mode::WUSR)?.into())
    }
}
