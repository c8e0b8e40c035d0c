//! Conversations, from the agents' own transcripts. Each agent's `chat.rs` knows its format.

mod entries;
pub mod followed;
pub mod growing_file;
pub mod interrupts;
pub mod kept;
pub mod sources;
pub mod steps;

use std::{
    ffi::OsString,
    os::unix::ffi::{OsStrExt, OsStringExt},
    path::{Path, PathBuf},
    time::SystemTime,
};

use anyhow::{Context, Result};
pub use entries::{Entries, is_saysos_refusal, time, tool};
use sayso_protocol::ChatEntry;

use crate::{Adapter, Run};

/// This file in the session's folder holds the path of the agent's transcripts. That path comes from the session's
/// environment, which no later daemon has.
const HOME_NOTE: &str = "transcripts-path";

/// A reader adds to the entries whatever is new since its last call.
pub type Reader = Box<dyn FnMut(&mut Entries) + Send>;

#[derive(Clone, Copy)]
pub struct Transcripts {
    /// Gives the place where this run will keep its transcripts.
    pub home: fn(&Run) -> PathBuf,
    /// Opens the transcript with this id in that place, once it exists.
    pub open: fn(&Path, &str) -> Option<Reader>,
}

impl Transcripts {
    pub fn note_home(self, run: &Run) -> Result<()> {
        let note = run.places.folder.join(HOME_NOTE);
        std::fs::write(&note, (self.home)(run).as_os_str().as_bytes())
            .with_context(|| format!("cannot write {}", note.display()))
    }
}

/// Gives the place where the session's latest launch keeps its transcripts.
pub fn noted_home(session_folder: &Path) -> Option<PathBuf> {
    std::fs::read(session_folder.join(HOME_NOTE)).ok().map(|path| OsString::from_vec(path).into())
}

/// What has been read of a session's current conversation.
#[derive(Default)]
pub struct Conversation {
    id: Option<String>,
    /// The time of the launch that the reader belongs to, since a resumed session may write somewhere else.
    launched: Option<SystemTime>,
    reader: Option<Reader>,
    entries: Entries,
}

impl Conversation {
    /// Reads what is new in the conversation that the agent knows by this id. It blocks on the disk.
    pub fn catch_up(&mut self, adapter: &Adapter, session_folder: &Path, id: &str) {
        let note = session_folder.join(HOME_NOTE);
        let launched = note.metadata().and_then(|note| note.modified()).ok();
        if (self.id.as_deref(), self.launched) != (Some(id), launched) {
            (self.id, self.launched, self.reader) = (Some(id.into()), launched, None);
            self.entries.clear();
        }
        let home = || noted_home(session_folder);
        self.reader = self.reader.take().or_else(|| (adapter.transcripts()?.open)(&home()?, id));
        if let Some(read) = &mut self.reader {
            read(&mut self.entries);
            interrupts::noted(session_folder).into_iter().for_each(|at| self.entries.interrupt_unanswered(at));
        }
    }

    pub fn id(&self) -> Option<String> {
        self.id.clone()
    }

    pub fn entries(&self) -> &[ChatEntry] {
        self.entries.all()
    }

    /// Gives a number that grows with each change.
    pub fn revision(&self) -> u64 {
        self.entries.revision()
    }
}
