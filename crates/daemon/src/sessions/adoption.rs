//! Conversations that began without sayso, which a new session can go on with.

use std::{cmp::Reverse, collections::HashSet, path::Path};

use sayso_protocol::{Adoptable, ErrorCode, NewSession, Refusal};

use super::Sessions;

impl Sessions {
    /// Lists the conversations of `new`'s folder that no session has, newest first. It blocks on the disk.
    pub fn adoptable(&self, new: &NewSession) -> Result<Vec<Adoptable>, Refusal> {
        let cwd = Path::new(&new.cwd).canonicalize().ok().filter(|_| Path::new(&new.cwd).is_absolute());
        let no_folder =
            || Refusal::bad_request(format!("{} is not a folder; give the path of one that exists", new.cwd));
        let cwd = cwd.ok_or_else(no_folder)?;
        let mut found: Vec<_> = self.site.built_in.listed().flat_map(|it| it.conversations(&cwd, &new.env)).collect();
        let taken: HashSet<_> = self.roster.all().into_iter().filter_map(|session| session.upstream_id).collect();
        found.retain(|it| !taken.contains(&it.id));
        found.sort_by_key(|it| Reverse(it.updated_at));
        Ok(found)
    }

    /// Gives the conversation that `new` adopts, if any. Two agents must never write to one conversation.
    pub(super) fn adopted(&self, new: &NewSession) -> Result<Option<Adoptable>, Refusal> {
        let Some(wanted) = new.adopt.as_deref() else { return Ok(None) };
        if new.resume.is_some() || new.worktree {
            return Err(Refusal::bad_request(
                "a conversation goes on in its own folder; leave resume and worktree out",
            ));
        }
        let mut found = tokio::task::block_in_place(|| self.adoptable(new))?;
        let is_meant = |id: &str| !wanted.is_empty() && id.starts_with(wanted);
        found.retain(|it| is_meant(&it.id) && new.agent.as_ref().is_none_or(|agent| *agent == it.agent));
        let owner = self.roster.all().into_iter().find(|it| it.upstream_id.as_deref().is_some_and(is_meant));
        match (found.as_slice(), owner) {
            ([only], _) if only.running => Err(Refusal::new(
                ErrorCode::StillRunning,
                format!("{} still has that conversation open outside sayso; quit it there first", only.agent),
            )),
            ([only], _) => Ok(Some(only.clone())),
            ([], Some(owner)) => {
                let (name, way) = (owner.name, if owner.state.has_ended() { "resume" } else { "attach" });
                Err(Refusal::bad_request(format!("session {name} has that conversation; use \"sayso {way} {name}\"")))
            }
            ([], None) => Err(Refusal::new(
                ErrorCode::NotFound,
                format!("there is no conversation \"{wanted}\" in {}; \"sayso adopt\" lists a folder's", new.cwd),
            )),
            (several, _) => Err(crate::names::ambiguous(wanted, several.iter().map(|it| it.id.clone()))),
        }
    }
}
