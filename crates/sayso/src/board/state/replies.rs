//! What the board does with the reply to one of its requests.

use sayso_protocol::Session;

use super::{Action, Board, Creation, Field, Mode, Order, Reply, Request, Row, Sheet, Ticket};
use crate::board::passage::{Passage, tone};

/// A failure that is longer, such as the output of a git hook, gets a sheet.
const MAX_NOTICE_CHARS: usize = 220;

impl Board {
    /// Only a reply that the user still waits for takes the screen. Any other becomes a notice.
    pub(super) fn take_reply(&mut self, ticket: Ticket, reply: Reply) {
        let Some(request) = self.pending.remove(&ticket) else { return };
        let is_awaited = matches!(self.mode, Mode::Waiting(awaited) if awaited == ticket);
        if is_awaited {
            self.mode = Mode::List;
        }
        match reply {
            Reply::Done(text) => self.tell(text),
            Reply::Answered(_) if self.is_in_place => self.leaving = Some(Order::Leave(None)),
            Reply::Answered(text) => self.tell(text),
            Reply::Failed(why) => self.take_failure(request, why, is_awaited),
            Reply::Started(session) => self.take_started(&session, &request, is_awaited),
            Reply::Mentions(words, mentions) if words == self.list.filter.text() => {
                self.tell(format!("Found in {}", crate::output::counted(mentions.len(), "conversation")));
                self.list.mentions = mentions.into_iter().map(|mention| (mention.session, mention.excerpt)).collect();
                self.list.arrange(&self.overview);
            }
            Reply::Sheet(sheet) if is_awaited => self.open(sheet),
            Reply::Sheet(sheet) if !request.only_looks() => {
                self.leaving = None;
                self.complain(sheet.title);
            }
            Reply::Agents(agents) if is_awaited => {
                let local = self.overview.sessions.iter().rev().filter(|session| session.host.is_none());
                let usual = self.selected_session().into_iter().chain(local).find_map(|it| it.agent.as_deref());
                self.mode = Mode::Creating(Creation::new(agents, usual, self.shortened(&self.folder)));
            }
            Reply::CommitDraft(mut draft) if is_awaited => {
                draft.message = self.commit_messages.remove(&draft.session.id).map_or(draft.message, Field::new);
                self.mode = Mode::Committing(draft);
            }
            Reply::Mentions(..) | Reply::Sheet(_) | Reply::Agents(_) | Reply::CommitDraft(_) => {}
        }
    }

    /// Keeps what the user had typed, so that they can try again.
    fn take_failure(&mut self, request: Request, why: String, is_awaited: bool) {
        self.leaving = None;
        if let Request::Act(session, Action::Commit { message, .. }) = &request {
            self.commit_messages.insert(session.id.clone(), message.clone());
        }
        match request {
            Request::Answer { ask, .. } => {
                self.card.iter_mut().filter(|card| card.ask.id == ask).for_each(|card| card.take_back());
            }
            Request::Act(session, Action::Message { text, .. }) => {
                self.drafts.insert(session.id.clone(), Field::new(text));
                return self.complain(format!("The message to {} failed, and m has its text: {why}", session.name));
            }
            Request::Start(_) if is_awaited => self.mode = self.creation.take().map_or(Mode::List, Mode::Creating),
            _ if is_awaited && (why.contains('\n') || why.len() > MAX_NOTICE_CHARS) => {
                return self.open(Sheet::new("That failed", vec![Passage::new(why, tone::BAD)]));
            }
            _ => {}
        }
        self.complain(why);
    }

    fn take_started(&mut self, session: &Session, request: &Request, is_awaited: bool) {
        let warning = session.warning.as_ref().map(|warning| format!(": {warning}")).unwrap_or_default();
        self.tell(format!("{} runs{warning}", session.name));
        if let Request::Start(_) = request {
            self.creation = None;
        }
        if is_awaited {
            // The reply may overtake the event that tells of the session.
            if self.overview.session(&session.id).is_none() {
                self.overview.sessions.push(session.clone());
            }
            self.list.selected = Some(Row::Session(session.id.clone()));
            self.set_filter(Field::default());
        }
    }

    /// Writes the home folder in a path as `~`.
    pub fn shortened(&self, path: &str) -> String {
        let rest = self.home.as_deref().and_then(|home| path.strip_prefix(home));
        rest.filter(|rest| rest.is_empty() || rest.starts_with('/')).map_or(path.into(), |rest| format!("~{rest}"))
    }
}
