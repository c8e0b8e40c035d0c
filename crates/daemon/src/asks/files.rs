//! The files that an edit's card was drawn from, so that a change to them is noticed.

use std::{collections::BTreeMap, path::PathBuf};

use sayso_agents::Before;
use sayso_protocol::{Action, ToolCall};
use serde::{Deserialize, Serialize};

/// Each file with its stamp, which is `None` if the file does not exist.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Files(BTreeMap<String, Option<String>>);

impl Files {
    /// Reads the files that a call would edit. A path whose folder is unknown is left out.
    pub fn of(call: &ToolCall) -> Self {
        let Action::Edit { paths, .. } = &call.action else { return Self::default() };
        let folder = call.folder.clone().unwrap_or_default();
        let files = paths.iter().map(|path| folder.join(path)).filter(|file| file.is_absolute());
        Self::read(files.map(|file| file.components().collect::<PathBuf>().to_string_lossy().into()))
    }

    fn read(files: impl Iterator<Item = String>) -> Self {
        Self(files.map(|file| (file.clone(), Before::stamp(file.as_ref()))).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Reads the same files again.
    pub fn now(&self) -> Self {
        Self::read(self.0.keys().cloned())
    }

    /// Says in a sentence how the first file that differs in `later` has changed.
    pub fn change(&self, later: &Self) -> Option<String> {
        self.0.iter().find_map(|(file, stamp)| {
            let how = match (stamp, later.0.get(file).filter(|later| *later != stamp)?) {
                (None, _) => "has come to exist",
                (_, None) => "has been deleted",
                _ => "has changed",
            };
            Some(format!("{file} {how} since the agent asked."))
        })
    }
}
