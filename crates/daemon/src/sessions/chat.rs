//! Conversations, read from the agents' own transcripts when somebody asks.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex},
    time::Duration,
};

use futures_util::{Stream, stream};
use sayso_agents::Conversation;
use sayso_protocol::{Chat, ChatChange, ChatRole, Mention, Refusal, Session, SessionId};

use super::{Roster, Site, search};
use crate::lock;

const KEPT_CONVERSATIONS: usize = 8;
const MAX_PAGE_ENTRIES: usize = 500;
/// A search reads the conversations of this many sessions, the newest first.
const MAX_SEARCHED: usize = 500;
const LOOK_EVERY: Duration = Duration::from_millis(200);
/// Searching for a transcript that is not there yet costs more than looking at one.
const SEARCH_EVERY: Duration = Duration::from_millis(800);

type Shared = Arc<Mutex<Conversation>>;

pub struct Chats {
    site: Arc<Site>,
    roster: Arc<Roster>,
    /// The conversations that were last asked for, newest first.
    kept: Mutex<VecDeque<(SessionId, Shared)>>,
}

#[derive(Clone, Copy)]
pub enum Page {
    /// The entries from this index on.
    From(usize),
    /// The newest entries below this index.
    Before(usize),
}

impl Chats {
    pub fn new(site: Arc<Site>, roster: Arc<Roster>) -> Self {
        Self { site, roster, kept: Mutex::default() }
    }

    fn of(&self, id: &SessionId) -> Shared {
        let mut kept = lock(&self.kept);
        let found = kept.iter().position(|(known, _)| known == id).and_then(|index| kept.remove(index));
        let conversation = found.map(|(_, conversation)| conversation).unwrap_or_default();
        kept.push_front((id.clone(), conversation.clone()));
        kept.truncate(KEPT_CONVERSATIONS);
        conversation
    }

    /// Gives at most `limit` entries, as the transcript has them now.
    pub async fn page(&self, session: &Session, page: Page, limit: usize) -> Result<Chat, Refusal> {
        let limit = limit.min(MAX_PAGE_ENTRIES);
        let cut_page = move |conversation: &Conversation| {
            let all = conversation.entries();
            let entries = match page {
                Page::From(index) => all.iter().skip(index).take(limit).cloned().collect(),
                Page::Before(index) => all[index.min(all.len()).saturating_sub(limit)..index.min(all.len())].to_vec(),
            };
            Chat { entries, total: all.len(), conversation: conversation.id() }
        };
        self.read_conversation(session, self.of(&session.id), cut_page).await
    }

    /// Gives the user's messages whose time the transcript has, oldest first.
    pub async fn prompts(&self, session: &Session) -> Vec<(i64, String)> {
        let pick = |conversation: &Conversation| {
            let said = conversation.entries().iter().filter(|entry| entry.role == ChatRole::User);
            said.filter_map(|entry| Some((entry.at?, entry.text.clone()))).collect()
        };
        self.read_conversation(session, self.of(&session.id), pick).await.unwrap_or_default()
    }

    pub async fn first_prompt(&self, session: &Session) -> Option<String> {
        let pick = |conversation: &Conversation| {
            let is_prompt = |text: &str| !text.split_whitespace().next().is_none_or(is_slash_command);
            let mut entries = conversation.entries().iter();
            entries.find(|it| it.role == ChatRole::User && is_prompt(&it.text)).map(|it| it.text.clone())
        };
        self.read_conversation(session, self.of(&session.id), pick).await.ok()?
    }

    /// Finds the sessions of this machine whose conversation holds these words, the newest first.
    pub async fn search(&self, query: &str) -> Result<Vec<Mention>, Refusal> {
        let mut mentions = Vec::new();
        for session in self.roster.all().into_iter().rev().filter(|it| it.upstream_id.is_some()).take(MAX_SEARCHED) {
            // A search must not push out the conversations that somebody is reading.
            let kept = lock(&self.kept).iter().find(|(id, _)| *id == session.id).map(|(_, it)| it.clone());
            let query = query.to_owned();
            let find = move |conversation: &Conversation| search::excerpt(conversation.entries(), &query);
            let found = self.read_conversation(&session, kept.unwrap_or_default(), find).await?;
            mentions.extend(found.map(|excerpt| Mention { session: session.id, excerpt }));
        }
        Ok(mentions)
    }

    /// Gives one item at once, and one for each change until the session is forgotten. Only this looks on a timer.
    pub fn changes(self: Arc<Self>, id: SessionId) -> impl Stream<Item = ChatChange> {
        let conversation = self.of(&id);
        stream::unfold(None, move |told| {
            let (chats, id, conversation) = (self.clone(), id.clone(), conversation.clone());
            async move {
                loop {
                    if let Some((_, _, total)) = told {
                        tokio::time::sleep(if total == 0 { SEARCH_EVERY } else { LOOK_EVERY }).await;
                    }
                    let session = chats.roster.find(&id.0).ok()?;
                    let state = |it: &Conversation| (it.id(), it.revision(), it.entries().len());
                    let now = chats.read_conversation(&session, conversation.clone(), state).await.ok()?;
                    if told.as_ref() != Some(&now) {
                        return Some((ChatChange { conversation: now.0.clone(), total: now.2 }, Some(now)));
                    }
                }
            }
        })
    }

    async fn read_conversation<T: Send + 'static>(
        &self,
        session: &Session,
        conversation: Shared,
        read: impl FnOnce(&Conversation) -> T + Send + 'static,
    ) -> Result<T, Refusal> {
        let adapter = self.site.built_in_adapter(session).cloned();
        let (folder, id) = (self.site.paths.session_folder(&session.id.0), session.upstream_id.clone());
        let work = move || {
            let mut conversation = lock(&conversation);
            if let Some((adapter, id)) = adapter.zip(id) {
                conversation.catch_up(&adapter, &folder, &id);
            }
            read(&conversation)
        };
        tokio::task::spawn_blocking(work).await.map_err(Refusal::internal)
    }
}

fn is_slash_command(word: &str) -> bool {
    word.strip_prefix('/').is_some_and(|name| !name.contains('/'))
}
