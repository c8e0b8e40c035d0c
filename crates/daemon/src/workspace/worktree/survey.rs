//! Walking through what git ignores in a checkout, to find the data and the repositories there.

use std::{
    collections::{HashMap, HashSet},
    fs::{self, File},
    io::Read,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

use super::{
    copies::Copies,
    rebuildable::{self, Contents},
};
use crate::workspace::git::Tracked;

/// Files that are committed only to keep a folder, which stays a folder for output all the same.
const PLACEHOLDERS: [&str; 3] = [".gitkeep", ".keep", ".gitignore"];

#[derive(Default)]
pub struct Found {
    /// Files that exist nowhere else, and that no tool makes again.
    pub data: Vec<PathBuf>,
    /// Repositories, each with the kind of folder that it lies in.
    pub repositories: Vec<(PathBuf, Contents)>,
}

/// Looks through the `ignored` paths of the checkout at `top`, which lies `within` a folder of that kind.
pub fn survey(
    top: &Path,
    within: Contents,
    ignored: &[PathBuf],
    tracked: &[Tracked],
    copies: &Copies,
) -> Result<Found> {
    let sources = tracked.iter().filter(|file| !PLACEHOLDERS.iter().any(|name| file.path.ends_with(name)));
    let source_folders: HashSet<_> = sources.flat_map(|file| file.path.ancestors().skip(1)).collect();
    let mut walk = Walk { copies, listings: HashMap::new(), found: Found::default() };
    for path in ignored {
        // A folder of sources may be called "build" too.
        let mut within = within;
        for folder in path.ancestors().skip(1).filter(|it| !source_folders.contains(it) && it.file_name().is_some()) {
            within = within.max(walk.contents(&top.join(folder))?);
        }
        walk.visit(top.join(path), within)?;
    }
    Ok(walk.found)
}

struct Walk<'a> {
    copies: &'a Copies,
    listings: HashMap<PathBuf, Vec<String>>,
    found: Found,
}

impl Walk<'_> {
    fn visit(&mut self, start: PathBuf, within: Contents) -> Result<()> {
        let mut unvisited = vec![(start.symlink_metadata()?.file_type(), start, within)];
        // Links, sockets and pipes hold nothing.
        while let Some((kind, path, within)) = unvisited.pop() {
            if kind.is_file() && within != Contents::Installed && self.is_data(&path, within)? {
                self.found.data.push(path);
            } else if kind.is_dir() && is_repository(&path) {
                self.found.repositories.push((path, within));
            } else if kind.is_dir() {
                let within = if within == Contents::Installed { within } else { within.max(self.contents(&path)?) };
                for entry in fs::read_dir(&path).with_context(|| format!("cannot read {}", path.display()))? {
                    let entry = entry?;
                    unvisited.push((entry.file_type()?, entry.path(), within));
                }
            }
        }
        Ok(())
    }

    fn is_data(&mut self, file: &Path, within: Contents) -> Result<bool> {
        let start = || {
            let mut bytes = [0; _];
            File::open(file).and_then(|mut it| it.read_exact(&mut bytes)).ok().map(|()| bytes)
        };
        let beside = self.names_in(file.parent().unwrap_or(file))?;
        Ok(!rebuildable::file(&name(file), within, beside, start) && !self.copies.is_spare(file))
    }

    fn contents(&mut self, folder: &Path) -> Result<Contents> {
        let parent = folder.parent().unwrap_or(folder);
        self.names_in(parent)?;
        self.names_in(folder)?;
        Ok(rebuildable::folder(&name(folder), &self.listings[parent], &self.listings[folder]))
    }

    fn names_in(&mut self, folder: &Path) -> Result<&[String]> {
        if !self.listings.contains_key(folder) {
            let entries = fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?;
            self.listings.insert(folder.into(), entries.flatten().map(|entry| name(&entry.path())).collect());
        }
        Ok(&self.listings[folder])
    }
}

/// Some caches hold an empty `.git`, only to hide from the repository around them.
pub fn is_repository(folder: &Path) -> bool {
    let git = folder.join(".git");
    git.join("HEAD").exists() || git.metadata().is_ok_and(|it| it.is_file() && it.len() > 0)
}

fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}
