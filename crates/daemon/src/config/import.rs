//! Bringing the rules of the agents' own settings into the config.

use std::path::{Path, PathBuf};

use sayso_import::{find_sources, translate};
use sayso_policy::{Disk, Files};
use sayso_protocol::{Import, NewImport, Refusal};

use super::{Saving, Settings, edit};
use crate::{gate::LocalDisk, workspace::tracking};

impl Settings {
    pub async fn import(&self, new: &NewImport, disk: &LocalDisk) -> Result<Import, Refusal> {
        let given = [&new.cwd, &new.claude_config_dir, &new.codex_home];
        if let Some(path) = given.into_iter().flatten().find(|path| Path::new(path).is_relative()) {
            return Err(Refusal::bad_request(format!("{path:?} is relative; give the whole path, from /")));
        }
        let home =
            disk.landmarks().home.as_ref().ok_or(Refusal::bad_request("the home folder is unknown; set HOME"))?;
        let folders = new.cwd.as_deref().map(|cwd| folders_with_settings(cwd.as_ref(), disk)).unwrap_or_default();
        let mut sources = find_sources(new, home, &folders);
        if let Some(project) = folders.first() {
            // A repository can also bring the file that is meant to be the user's own.
            for source in sources.iter_mut().filter(|source| source.file.starts_with(project) && !source.is_shared) {
                source.is_shared = tracking::comes_with(project, &source.file).await;
            }
        }
        let (found, saving) = (translate(&sources), if new.accept { Saving::Yes } else { Saving::No });
        let rules = self.edit(saving, |document| edit::add(document, &found.rules)).await?;
        Ok(Import { rules, saved: new.accept, ..found })
    }
}

/// Gives the project's root, and then the folder itself if it lies below. The home folder is no project.
fn folders_with_settings(folder: &Path, disk: &LocalDisk) -> Vec<PathBuf> {
    let mut files = Files::new(disk);
    let folder = files.real(folder);
    let project = disk.project_of(&folder);
    let below = (folder != project && folder.starts_with(&project)).then_some(folder);
    if files.is_too_broad(&project) { Vec::new() } else { [project].into_iter().chain(below).collect() }
}
