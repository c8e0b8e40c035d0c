//! Moves, copies and links, and what is in their way.

use std::path::{Component, Path, PathBuf};

use sayso_checkpoint::Target;
use sayso_effects::harm::{Entering, Name, Put, Way};

use super::{Fate, Precision, Rehearsal, names::Named};
use crate::foresight::tree::{Kind, Left};

impl Rehearsal {
    pub(super) fn put(&mut self, put: &Put, folder: Option<&Path>, is_sure: bool) {
        let unknown_before = self.unknown.clone();
        let mut sources = self.all(&put.sources, folder);
        let is_unknown = |name: &Name| matches!(name, Name::Unknown(_));
        let has_unknown_source = self.unknown != unknown_before || put.sources.iter().any(is_unknown);
        // A wildcard that matches nothing yet may match what an earlier program makes.
        let has_later_source = put.sources.iter().any(|name| matches!(name, Name::Pattern { .. }))
            && sources.iter().any(|source| self.tree.kind(&source.path).is_none());
        let mut destinations = self.all(std::slice::from_ref(&put.destination), folder);
        if sources.is_empty() && !has_unknown_source && matches!(put.destination, Name::Pattern { .. }) {
            sources = destinations.drain(..destinations.len().saturating_sub(1)).collect();
        }
        if destinations.len() > 1 {
            self.blur(Precision::UpTo);
        }
        if put.way == Way::Move {
            self.changed.extend(sources.iter().map(|source| Target { path: source.path.clone(), is_deep: true }));
        }
        for destination in &destinations {
            let real = self.tree.follow(&destination.path);
            let enters = match put.entering {
                Entering::AnyFolder => self.tree.is_folder(&real),
                Entering::RealFolder if destination.ends_in_slash() => self.tree.is_folder(&real),
                Entering::RealFolder => self.tree.is_folder(&destination.path),
                Entering::Never => false,
            };
            if enters {
                if has_unknown_source || has_later_source {
                    self.changed.push(Target { path: real.clone(), is_deep: true });
                }
                for source in &sources {
                    let to = self.tree.locate(&real.join(name_within(source, put.way)));
                    self.put_one(put, source, &to, is_sure && destinations.len() == 1);
                }
                continue;
            }
            // A folder that is not there yet may be made by a program that sayso cannot see into.
            let is_deep = !matches!(put.way, Way::Link { .. });
            self.changed.push(Target { path: destination.path.clone(), is_deep });
            match &sources[..] {
                [source] if !destination.ends_in_slash() || self.tree.is_folder(&source.path) => {
                    self.put_one(put, source, &destination.path, is_sure && destinations.len() == 1);
                }
                [] if has_unknown_source && put.clobbers => self.write_to(&destination.path),
                _ => {}
            }
        }
    }

    fn put_one(&mut self, put: &Put, source: &Named, to: &Path, is_sure: bool) {
        self.changed.push(Target { path: to.into(), is_deep: !matches!(put.way, Way::Link { .. }) });
        let in_the_way = self.tree.kind(to);
        let has_parent = to.parent().is_some_and(|parent| self.tree.is_folder(parent));
        match put.way {
            _ if source.path == to && put.way != (Way::Link { is_symbolic: true }) => {}
            Way::Copy { is_deep, unlinks, .. } => {
                let follows = !is_deep || source.ends_in_slash();
                let from = if follows { self.tree.follow(&source.path) } else { source.path.clone() };
                if is_deep || !self.tree.is_folder(&from) {
                    self.copy(&from, to, unlinks, put.clobbers);
                }
            }
            _ if !has_parent || (in_the_way.is_some() && !put.clobbers) => {}
            Way::Link { .. } if in_the_way == Some(Kind::Folder) => {}
            Way::Link { is_symbolic } => {
                self.doom(to, Fate::Overwritten);
                self.tree.set(to, Left::New(if is_symbolic { Kind::Link(source.spelled.clone()) } else { Kind::File }));
            }
            Way::Move => {
                match (self.tree.kind(&source.path), in_the_way) {
                    _ if to.starts_with(&source.path) => return,
                    (Some(Kind::Folder), Some(Kind::Folder)) if self.tree.is_empty(to) => {}
                    (Some(Kind::Folder), Some(_)) | (_, Some(Kind::Folder)) | (None, None) => return,
                    // A source that is not there yet may be made before the move.
                    (None, Some(_)) => return self.replace_by_new(to),
                    (Some(_), _) => self.doom(to, Fate::Overwritten),
                }
                self.tree.mirror(&source.path, to);
                if is_sure {
                    self.tree.set(&source.path, Left::Nothing);
                }
            }
        }
    }

    fn replace_by_new(&mut self, path: &Path) {
        self.doom(path, Fate::Overwritten);
        self.tree.set(path, Left::New(Kind::File));
    }

    fn copy(&mut self, from: &Path, to: &Path, unlinks: bool, clobbers: bool) {
        match (self.tree.kind(from), self.tree.kind(to)) {
            (Some(Kind::Folder), Some(Kind::Folder)) if !to.starts_with(from) => {
                for name in self.tree.names(from) {
                    self.copy(&from.join(&name), &to.join(&name), unlinks, clobbers);
                }
            }
            (Some(Kind::Folder), Some(_)) | (_, Some(Kind::Folder)) | (None, None) => {}
            (Some(kind), None) => self.tree.set(to, Left::New(kind)),
            _ if !clobbers || self.tree.follow(to) == from => {}
            (Some(Kind::Link(_)), Some(_)) => self.replace_by_new(to),
            (_, Some(Kind::Link(_))) if unlinks => self.replace_by_new(to),
            (_, Some(_)) => self.write_to(to),
        }
    }
}

/// Gives the name that a source gets inside a folder. It is empty for `folder/.`, whose content goes straight in.
fn name_within(source: &Named, way: Way) -> PathBuf {
    match way {
        Way::Copy { with_parents: true, .. } => {
            source.spelled.components().filter(|part| *part != Component::RootDir).collect()
        }
        _ if source.ends_in_dots() => PathBuf::new(),
        _ => source.spelled.file_name().unwrap_or_default().into(),
    }
}
