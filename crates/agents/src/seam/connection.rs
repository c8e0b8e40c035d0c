//! The daemon's connection to one running agent.
//!
//! A connection states what is true now, and the daemon makes its ledger agree. So catching up after a crash is the
//! same code as keeping up.

use async_trait::async_trait;
use sayso_protocol::{Ask, HookCall};
use serde_json::Value;
use tokio::sync::oneshot;

use crate::{Approvals, CallEnd, Messaging, Request, ScreenReader, Spending, Sweep};

#[async_trait]
pub trait Connection: Messaging {
    /// Returns when something other than the terminal may have changed. It is safe to cancel.
    async fn changed(&mut self) {
        std::future::pending().await
    }

    /// Takes in whatever has happened, and says what is true now.
    async fn view(&mut self) -> View;

    /// Hears of a hook that the agent has run.
    fn take_hook(&mut self, _hook: Hook) {}

    /// Says whether the usage in the last view counts the model's step that made this hook's call.
    /// Some agents write a step down late, and a budget waits for it.
    fn usage_includes(&self, _payload: &Value) -> bool {
        true
    }

    /// Works out a request's card and subject again for the next view, under the same key, from the files as they are
    /// now. The daemon watches the files of each edit, so a connection that reads them for every view needs no more.
    fn reread(&mut self, _key: &str) {}

    /// Says whether the answer at the agent's own dialog was yes, for an ask whose [`Fate`](crate::Fate) did not tell.
    /// The daemon asks again until this or a [`CallEnd`] tells, or the hook after the call runs.
    async fn desk_answer(&mut self, _ask: &Ask, _memo: &Value) -> Option<bool> {
        None
    }

    /// Gives the role that answers requests without keys, if the agent allows that.
    fn approvals(&mut self) -> Option<&mut dyn Approvals> {
        None
    }

    /// Gives the role that reads dialogs from the screen, if the agent needs that.
    fn screen_reader(&mut self) -> Option<&mut dyn ScreenReader> {
        None
    }
}

/// What is true of an agent at one moment.
#[derive(Default)]
pub struct View {
    /// What the agent is doing. It is `None` for a moment in which that cannot be told.
    pub activity: Option<Activity>,
    /// The agent's own id for its conversation.
    pub upstream_id: Option<String>,
    /// The agent has left its conversation and begun no other, so there is none to resume.
    pub conversation_closed: bool,
    pub model: Option<String>,
    pub usage: Spending,
    /// What is wrong with the connection, in words for the user.
    pub note: Option<String>,
    /// Why calls do not reach the gate, though this run was given hooks, as in "sayso's plugin did not load".
    pub hook_fault: Option<String>,
    /// A request whose card gets another command or diff under the same key gets a new ask.
    pub requests: Vec<Request>,
    /// The agent may ask several times before it runs a call once, as about a path and then the command. Each such card
    /// must show the whole call, with an id that no other call has. One yes then serves them all.
    pub asks_in_stages: bool,
    /// Which options of these requests would settle others of them.
    pub sweeps: Vec<Sweep>,
    /// The calls that have ended since the last view with no hook to say so.
    pub call_ends: Vec<CallEnd>,
    /// The agent has given up every call whose hook started before this moment on the monotonic clock. Only an agent
    /// that leaves such hooks running needs to say so.
    pub calls_dropped_ms: Option<u64>,
    /// A dialog is open that is known to be no approval, so it may get a generic card.
    pub unknown_dialog: bool,
    /// Time alone will change this view, so the daemon should look again soon.
    pub unsettled: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Activity {
    Starting,
    Working,
    Idle,
    /// Something holds the agent's input. The text tells the user what that is.
    Blocked(String),
}

/// A hook process that waits for what to print. Dropping `reply` releases it with nothing.
pub struct Hook {
    pub call: HookCall,
    pub pid: u32,
    /// The caller is the agent's own process, not one that it started.
    pub from_agent: bool,
    pub reply: oneshot::Sender<String>,
}
