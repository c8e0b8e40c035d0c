//! All that a restore is going to do, written down so that another process can finish or reverse it.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Record, folders::FolderMode, swap::Swap, sync::sync};
use crate::{Change, Entry, Plan, Step};

#[derive(Serialize, Deserialize)]
pub struct Journal {
    pub record: Record,
    /// Those that only remove come first, so that a disk that ignores case has the name free for another spelling.
    pub swaps: Vec<Swap>,
    /// A folder comes before those in it.
    pub folders: Vec<FolderMode>,
}

impl Journal {
    pub fn new(plan: &Plan, record: Record) -> Result<Self> {
        let token = sayso_system::random_hex(6)?;
        let mut steps: Vec<&Step> = plan.steps.iter().filter(|step| step.now != step.wanted).collect();
        steps.sort_by_key(|step| &step.path);
        let mut swaps: Vec<Swap> = Vec::new();
        let mut folders = BTreeMap::new();
        for step in steps {
            if let (Some(Entry::Folder { mode: before }), Some(Entry::Folder { mode: after })) =
                (&step.now, &step.wanted)
            {
                folders.insert(step.path.clone(), FolderMode::new(&step.path, *before, *after));
            } else if let Some(swap) = swaps.last_mut().filter(|swap| step.path.starts_with(swap.path())) {
                swap.include(step)?;
            } else {
                swaps.push(Swap::new(step, format!(".sayso-{token}-{}", swaps.len()))?);
            }
        }
        for parent in parents(&swaps) {
            if !folders.contains_key(parent) {
                folders.extend(FolderMode::if_read_only(parent)?.map(|folder| (parent.to_owned(), folder)));
            }
        }
        swaps.sort_by_key(|swap| !swap.only_removes());
        Ok(Self { record, swaps, folders: folders.into_values().collect() })
    }

    /// Gives the changes to modes and those of some swaps, by path.
    pub fn changes(&self, counts: impl Fn(&Swap) -> bool) -> Vec<Change> {
        let mut sides = BTreeMap::<PathBuf, (Option<Entry>, Option<Entry>)>::new();
        for swap in self.swaps.iter().filter(|swap| counts(swap)) {
            swap.old.entries(swap.path()).for_each(|(path, entry)| sides.entry(path).or_default().0 = Some(entry));
            swap.new.entries(swap.path()).for_each(|(path, entry)| sides.entry(path).or_default().1 = Some(entry));
        }
        for folder in self.folders.iter().filter(|folder| folder.before != folder.after) {
            let side = |mode| Some(Entry::Folder { mode });
            sides.insert(folder.path().to_owned(), (side(folder.before), side(folder.after)));
        }
        sides.into_iter().map(|(path, (before, after))| Change { path, before, after, is_contested: false }).collect()
    }

    pub fn sync_staged(&self) -> Result<()> {
        sync(&self.swaps.iter().flat_map(Swap::staged_paths).collect::<Vec<_>>())?;
        self.sync()
    }

    /// Makes the renames and modes so far durable.
    pub fn sync(&self) -> Result<()> {
        let mut folders = parents(&self.swaps);
        folders.extend(self.folders.iter().map(FolderMode::path));
        sync(&folders.into_iter().map(Path::to_owned).collect::<Vec<_>>())
    }
}

fn parents(swaps: &[Swap]) -> BTreeSet<&Path> {
    swaps.iter().filter_map(|swap| swap.path().parent()).collect()
}
