//! A place in which git can build and merge trees, with an index and objects that the repository never sees.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    os::unix::{ffi::OsStrExt, fs::PermissionsExt},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::{Git, path_of, separated};

pub const PLAIN_MODE: &str = "100644";
pub const LINK_MODE: &str = "120000";
pub const SUBMODULE_MODE: &str = "160000";
const SETTINGS: [&str; 4] =
    ["core.splitIndex=false", "core.sparseCheckout=false", "core.ignoreStat=false", "core.safecrlf=false"];

/// What git has at a path.
#[derive(Clone, Debug, PartialEq)]
pub struct Blob {
    pub mode: String,
    pub id: String,
}

pub type Listing = BTreeMap<PathBuf, Blob>;

/// What the disk has at a path.
#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    File { bytes: Vec<u8>, mode: u32 },
    Link(PathBuf),
}

/// Two sides changed the same lines.
pub struct Clash;

impl Content {
    /// Gives `None` for anything but a link or a readable file of at most this size.
    pub fn read(path: &Path, max_bytes: u64) -> Option<Self> {
        match path.symlink_metadata().ok()? {
            found if found.is_symlink() => path.read_link().ok().map(Self::Link),
            found if found.is_file() && found.len() <= max_bytes => {
                Some(Self::File { bytes: fs::read(path).ok()?, mode: found.permissions().mode() & 0o777 })
            }
            _ => None,
        }
    }

    pub fn write(&self, path: &Path) -> std::io::Result<()> {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        match self {
            Self::Link(target) => std::os::unix::fs::symlink(target, path),
            Self::File { bytes, mode } => {
                std::io::Write::write_all(&mut fs::File::create_new(path)?, bytes)?;
                fs::set_permissions(path, fs::Permissions::from_mode(mode | 0o400))
            }
        }
    }
}

pub struct Bench {
    pub git: Git,
    folder: TempDir,
}

impl Bench {
    pub async fn new(git: &Git) -> Result<Self> {
        let folder = tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o700)).tempdir()?;
        let objects = folder.path().join("objects");
        fs::create_dir_all(objects.join("info"))?;
        fs::write(objects.join("info/alternates"), git.shared_folder().await?.join("objects").as_os_str().as_bytes())?;
        let git = SETTINGS.into_iter().fold(git.clone(), Git::with_setting);
        let git = git.with_variable("GIT_OBJECT_DIRECTORY", objects);
        Ok(Self { git: git.with_variable("GIT_INDEX_FILE", folder.path().join("index")), folder })
    }

    /// Turns files into blobs, with the line endings that the attributes in `base` ask for.
    pub async fn store(&self, base: &str, files: &BTreeMap<PathBuf, Content>) -> Result<Listing> {
        if files.is_empty() {
            return Ok(Listing::new());
        }
        let tree = tempfile::tempdir_in(&self.folder)?;
        for (path, content) in files {
            let is_under_another = path.ancestors().skip(1).any(|folder| files.contains_key(folder));
            anyhow::ensure!(!is_under_another, "{} lies under what was a file", path.display());
            content.write(&tree.path().join(path))?;
        }
        let git = self.git.within(&tree).with_variable("GIT_DIR", self.git.own_folder().await?);
        let git = git.with_variable("GIT_WORK_TREE", tree.path());
        git.text(&["read-tree", base]).await?;
        git.feed(&["update-index", "--add", "--replace", "-z", "--stdin"], &separated(files.keys())).await?;
        let mut stored = staged(&git).await?;
        stored.retain(|path, _| files.contains_key(path));
        Ok(stored)
    }

    /// Makes the index hold these and nothing else.
    pub async fn stage(&self, listing: &Listing) -> Result<()> {
        self.git.text(&["read-tree", "--empty"]).await?;
        self.git.feed(&["update-index", "-z", "--index-info"], &index_info(listing)).await.map(drop)
    }

    /// Makes a tree of `before`, and an index of the `paths` that are on the disk. `git diff-index` then compares
    /// just those files with that tree.
    pub async fn set_against(&self, before: &Listing, paths: &BTreeSet<PathBuf>) -> Result<String> {
        self.stage(before).await?;
        let tree = self.git.text(&["write-tree", "--missing-ok"]).await?;
        let empty = self.blob(PLAIN_MODE, &[]).await?;
        let present = paths.iter().filter_map(|path| {
            let is_folder = self.git.folder.join(path).symlink_metadata().ok()?.is_dir();
            let blob = before.get(path).unwrap_or(&empty);
            (!is_folder || blob.mode == SUBMODULE_MODE).then(|| (path.clone(), blob.clone()))
        });
        self.stage(&present.collect()).await.map(|()| tree)
    }

    /// Gives `ours` with the changes from `base` to `theirs`. `None` stands for no file.
    pub async fn merge(&self, [base, ours, theirs]: [Option<&Blob>; 3]) -> Result<Result<Option<Blob>, Clash>> {
        if theirs == base || theirs == ours {
            return Ok(Ok(ours.cloned()));
        } else if ours == base {
            return Ok(Ok(theirs.cloned()));
        }
        let is_file = |blob: &&Blob| ![LINK_MODE, SUBMODULE_MODE].contains(&blob.mode.as_str());
        let [Some(base), Some(ours), Some(theirs)] = [base, ours, theirs].map(|blob| blob.filter(is_file)) else {
            return Ok(Err(Clash));
        };
        let texts = tokio::try_join!(self.bytes(base), self.bytes(ours), self.bytes(theirs))?;
        let Ok(merged) = self.merge_texts([&texts.0, &texts.1, &texts.2], &[]).await? else { return Ok(Err(Clash)) };
        let mode = if ours.mode == base.mode { &theirs.mode } else { &ours.mode };
        Ok(Ok(Some(self.blob(mode, &merged).await?)))
    }

    /// Gives `ours` with the changes from `base` to `theirs`. The options are those of `git merge-file`.
    pub async fn merge_texts(
        &self,
        [base, ours, theirs]: [&[u8]; 3],
        options: &[&str],
    ) -> Result<Result<Vec<u8>, Clash>> {
        let mut args: Vec<_> = ["merge-file", "--stdout"].iter().chain(options).map(PathBuf::from).collect();
        for (name, text) in [("ours", ours), ("base", base), ("theirs", theirs)] {
            let file = self.folder.path().join(name);
            fs::write(&file, text)?;
            args.push(file);
        }
        Ok(self.git.bytes(&args).await.or(Err(Clash)))
    }

    /// Copies a blob to where this other git keeps its objects.
    pub async fn hand_over(&self, blob: &Blob, to: &Git) -> Result<()> {
        to.feed(&["hash-object", "-w", "--stdin"], &self.bytes(blob).await?).await.map(drop)
    }

    async fn bytes(&self, blob: &Blob) -> Result<Vec<u8>> {
        self.git.bytes(&["cat-file", "blob", &blob.id]).await
    }

    async fn blob(&self, mode: &str, bytes: &[u8]) -> Result<Blob> {
        let id = self.git.feed(&["hash-object", "-w", "--stdin"], bytes).await?;
        Ok(Blob { mode: mode.into(), id: String::from_utf8(id)?.trim().into() })
    }
}

/// Lists the files of a commit or a tree.
pub async fn listing(git: &Git, tree: &str) -> Result<Listing> {
    read_listing(git.entries(&["ls-tree", "-r", "-z", tree]).await?, 2)
}

/// Lists the index.
pub async fn staged(git: &Git) -> Result<Listing> {
    read_listing(git.entries(&["ls-files", "-z", "--stage"]).await?, 1)
}

/// An entry is some fields, a tab and the path. The first field is the mode.
fn read_listing(entries: Vec<Vec<u8>>, place_of_id: usize) -> Result<Listing> {
    let read = |entry: &Vec<u8>| {
        let (fields, path) = entry.split_at(entry.iter().position(|&byte| byte == b'\t')?);
        let fields: Vec<_> = str::from_utf8(fields).ok()?.split(' ').collect();
        Some((path_of(&path[1..]), Blob { mode: fields[0].into(), id: fields.get(place_of_id)?.to_string() }))
    };
    entries.iter().map(read).collect::<Option<_>>().context("git listed its files in an unknown form")
}

/// Writes a listing as `git update-index -z --index-info` reads it.
pub fn index_info(listing: &Listing) -> Vec<u8> {
    let entry = |(path, Blob { mode, id }): (&PathBuf, &Blob)| {
        [format!("{mode} {id}\t").as_bytes(), path.as_os_str().as_bytes(), b"\0"].concat()
    };
    listing.iter().flat_map(entry).collect()
}
