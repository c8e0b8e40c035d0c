//! What the board asks of the daemon. Each request runs in a thread of its own.

use std::{collections::BTreeMap, path::Path};

use anyhow::{Result, bail};
use sayso_protocol::{
    Agent, Answer, Ask, Changes, Colours, Delivery, ErrorCode, Mention, NewCommit, NewMerge, NewMessage,
    NewPullRequest, NewSession, NewUndo, PullRequest, Refusal, Removal, Session, SessionState, TimelineItem, Undo,
};

use super::{
    feeds::Sender,
    finishing, sheets,
    state::{Action, Input, Reply, Request, Ticket},
};
use crate::{api::Api, autostart, desk::Desk, output, start};

/// The timeline shows this many of the newest calls.
const TIMELINE_CALLS: usize = 300;

#[derive(Clone)]
pub struct Requester {
    api: Api,
    env: BTreeMap<String, String>,
    umask: u32,
    colours: Option<Colours>,
}

impl Requester {
    /// Reading the environment may print, so this comes before the terminal is taken.
    pub fn new(api: Api) -> Self {
        Self { api, env: start::environment(), umask: start::umask(), colours: None }
    }

    pub fn send(&mut self, ticket: Ticket, request: Request, inbox: Sender) {
        // An agent chooses a light or a dark theme by the terminal's colours. Only this thread may ask for them.
        if request.starts_an_agent() && self.colours.is_none() {
            self.colours = Desk::open().and_then(|desk| desk.ask_colours()).ok().and_then(|(colours, _)| colours);
        }
        let requester = self.clone();
        std::thread::spawn(move || {
            let reply = requester.perform(request).unwrap_or_else(|error| Reply::Failed(in_words(&error)));
            inbox.post(Input::Reply(ticket, reply.into()));
        });
    }

    fn perform(&self, request: Request) -> Result<Reply> {
        Ok(match request {
            Request::Answer { ask, answer, is_at_desk } => self.answer(&ask.0, &answer, is_at_desk)?,
            Request::Act(session, action) => self.act(&session, action)?,
            Request::ListAgents => Reply::Agents(self.api.get::<Vec<Agent>>(&["agents"])?),
            Request::Start(new) => Reply::Started(self.start(*new)?.into()),
            Request::ResumeAll(sessions) => self.resume_all(&sessions)?,
            Request::Search(words) => {
                let mentions: Vec<Mention> = self.api.get_with(&["search"], &[("q", words.clone())])?;
                Reply::Mentions(words, mentions)
            }
            Request::StartDaemon => {
                autostart::ensure_daemon(&autostart::paths()?)?;
                Reply::Done("The daemon runs again".into())
            }
        })
    }

    fn answer(&self, id: &str, answer: &Answer, is_at_desk: bool) -> Result<Reply> {
        let ask: Ask = self.api.post_with(&["asks", id, "answer"], &[("desk", is_at_desk.to_string())], answer)?;
        let chosen = ask.card.options.iter().find(|option| option.id == answer.option);
        let told = format!("{}: {}", chosen.map_or(&answer.option, |option| &option.label), ask.card.subject());
        Ok(match ask.delivery {
            Some(Delivery::Unconfirmed) => Reply::Failed(format!("Sent, but its effect was not seen. {told}")),
            Some(Delivery::Confirmed) | None => Reply::Answered(told),
        })
    }

    fn start(&self, new: NewSession) -> Result<Session> {
        let cwd = Path::new(&new.cwd).canonicalize().ok().and_then(|path| path.to_str().map(Into::into));
        let new = NewSession {
            cwd: cwd.unwrap_or(new.cwd),
            env: self.env.clone(),
            umask: Some(self.umask),
            colours: self.colours.clone(),
            ..new
        };
        self.api.post(&["sessions"], &new)
    }

    fn resume(&self, session: &Session) -> Result<Session> {
        if let Some(host) = &session.host {
            bail!("a host's session cannot be resumed from here; run \"sayso resume {}\" on {host}", session.name);
        }
        self.start(NewSession { resume: Some(session.id.0.clone()), ..NewSession::default() })
    }

    fn resume_all(&self, sessions: &[Session]) -> Result<Reply> {
        let failure = |session: &Session| Some(format!("{}: {}", session.name, in_words(&self.resume(session).err()?)));
        let failures: Vec<_> = sessions.iter().filter_map(failure).collect();
        let told = format!("Brought back {}", output::counted(sessions.len() - failures.len(), "session"));
        if failures.is_empty() { Ok(Reply::Done(told)) } else { bail!("{told}, but not\n{}", failures.join("\n")) }
    }

    fn act(&self, session: &Session, action: Action) -> Result<Reply> {
        let (api, name) = (&self.api, session.full_name());
        let path = |last| ["sessions", session.id.0.as_str(), last];
        // The environment holds secrets, and stays on this machine.
        let env = if session.host.is_some() { BTreeMap::new() } else { self.env.clone() };
        Ok(match action {
            Action::Message { text, command } => {
                let queue = session.state != SessionState::Idle;
                let message = NewMessage { text, command, queue, ..NewMessage::default() };
                api.post::<Session>(&path("messages"), &message)?;
                Reply::Done(format!("{} {name}", if queue { "Queued for" } else { "Sent to" }))
            }
            Action::Interrupt => {
                api.post::<Session>(&path("interrupt"), &())?;
                Reply::Done(format!("Interrupted {name}"))
            }
            Action::Stop => {
                api.post::<Session>(&path("kill"), &())?;
                Reply::Done(format!("Stopped {name}"))
            }
            Action::Resume => Reply::Started(self.resume(session)?.into()),
            Action::Remove { force } => {
                match api.delete_with::<Session>(&["sessions", &session.id.0], &Removal { force, env }) {
                    Ok(_) => Reply::Done(format!("Removed {name}")),
                    Err(error) => match error.downcast_ref::<Refusal>() {
                        Some(refusal) if refusal.code == ErrorCode::UnsavedWork => {
                            sheets::unsaved_work(session, &refusal.message).into()
                        }
                        _ => return Err(error),
                    },
                }
            }
            Action::ShowDiff => {
                let changes: Changes = api.get(&path("changes"))?;
                // Outside a repository, only the checkpoints know what has changed.
                let changes = if changes.repository.is_some() { changes } else { api.get(&path("diff"))? };
                sheets::diff(session, &changes).into()
            }
            Action::ShowTimeline => {
                let items: Vec<TimelineItem> =
                    api.get_with(&path("timeline"), &[("limit", TIMELINE_CALLS.to_string())])?;
                sheets::timeline(session, &items).into()
            }
            Action::Undo { preview } => {
                let new = NewUndo { dry_run: preview.is_none(), preview, ..NewUndo::default() };
                let undo: Undo = api.post_despite(ErrorCode::Conflict, &path("undo"), &[], &new)?;
                sheets::undo(session, &undo, new.dry_run)
            }
            Action::Plan { goal, accepted_hooks } => {
                finishing::plan(session, goal, api.get(&path("progress"))?, accepted_hooks)
            }
            Action::Commit { message, accepted_hooks } => {
                let new = NewCommit { message: Some(message), env, ..NewCommit::default() };
                finishing::committed(session, &api.post_with(&path("commit"), &accepting(accepted_hooks), &new)?)
            }
            Action::Merge { squash, accepted_hooks } => {
                let (new, query) = (NewMerge { squash, env, ..NewMerge::default() }, accepting(accepted_hooks));
                finishing::merged(session, api.post_despite(ErrorCode::Conflict, &path("merge"), &query, &new)?)
            }
            Action::OpenPullRequest { accepted_hooks } => {
                let new = NewPullRequest { env, ..NewPullRequest::default() };
                let opened: PullRequest = api.post_with(&path("pr"), &accepting(accepted_hooks), &new)?;
                Reply::Done(format!("Pull request #{}: {}", opened.number, opened.url))
            }
        })
    }
}

/// Gives an error without its code, which is for scripts.
pub fn in_words(error: &anyhow::Error) -> String {
    error.downcast_ref::<Refusal>().map_or_else(|| format!("{error:#}"), |refusal| refusal.message.clone())
}

fn accepting(hooks_digest: Option<String>) -> Vec<(&'static str, String)> {
    hooks_digest.into_iter().map(|digest| ("accepted_hooks", digest)).collect()
}
