//! The form for a new session.

use std::path::Path;

use sayso_protocol::{Agent, NewSession, RunOptions};

use super::Field;
use crate::board::keys::Key;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Agent,
    Prompt,
    Folder,
    Name,
    Worktree,
    Approvals,
}

pub const PARTS: [Part; 6] = [Part::Agent, Part::Prompt, Part::Folder, Part::Name, Part::Worktree, Part::Approvals];

#[derive(Clone)]
pub struct Creation {
    pub agents: Vec<Agent>,
    pub agent: usize,
    pub prompt: Field,
    pub folder: Field,
    pub name: Field,
    pub worktree: bool,
    pub approvals: bool,
    pub part: Part,
}

impl Creation {
    /// `usual` is the agent to begin with, if it is among them.
    pub fn new(agents: Vec<Agent>, usual: Option<&str>, folder: String) -> Self {
        Self {
            agent: agents.iter().position(|agent| Some(agent.id.as_str()) == usual).unwrap_or(0),
            agents,
            prompt: Field::default(),
            folder: Field::new(folder),
            name: Field::default(),
            worktree: false,
            approvals: true,
            part: Part::Prompt,
        }
    }

    /// Says whether the chosen agent can be made to ask.
    pub fn can_ask(&self) -> bool {
        let flags = self.agents.get(self.agent).and_then(|agent| agent.modes.get("interactive"));
        flags.is_some_and(|flags| flags.iter().any(|flag| flag == "ask"))
    }

    pub fn edit(&mut self, key: &Key) {
        let at = PARTS.iter().position(|part| *part == self.part).unwrap_or(0);
        let agents = self.agents.len().max(1);
        match (self.part, key) {
            (_, Key::Tab | Key::Down) => self.part = PARTS[(at + 1) % PARTS.len()],
            (_, Key::BackTab | Key::Up) => self.part = PARTS[(at + PARTS.len() - 1) % PARTS.len()],
            (Part::Agent, Key::Right | Key::Char(' ')) => self.agent = (self.agent + 1) % agents,
            (Part::Agent, Key::Left) => self.agent = (self.agent + agents - 1) % agents,
            (Part::Worktree, Key::Char(' ') | Key::Left | Key::Right) => self.worktree ^= true,
            (Part::Approvals, Key::Char(' ') | Key::Left | Key::Right) => self.approvals ^= true,
            (Part::Prompt, _) => self.prompt.edit(key),
            (Part::Folder, _) => self.folder.edit(key),
            (Part::Name, _) => self.name.edit(key),
            (Part::Agent | Part::Worktree | Part::Approvals, _) => {}
        }
    }

    /// `here` is the folder from which a relative one counts.
    pub fn request(&self, here: &str) -> NewSession {
        let folder = self.folder.text();
        let given = |field: &Field| (!field.is_blank()).then(|| field.text().trim().to_string());
        NewSession {
            agent: self.agents.get(self.agent).map(|agent| agent.id.clone()),
            prompt: given(&self.prompt),
            name: given(&self.name),
            cwd: if folder.starts_with('~') { folder } else { Path::new(here).join(folder).to_string_lossy().into() },
            worktree: self.worktree,
            options: RunOptions { ask: self.approvals && self.can_ask(), ..RunOptions::default() },
            ..NewSession::default()
        }
    }
}
