//! The values that sayso's processes and clients exchange. Nothing here does I/O.

mod answer;
mod ask;
mod call;
mod changes;
mod chat;
mod check;
pub mod ci;
mod device;
mod error;
mod event;
mod finish;
pub mod holder;
mod host;
mod id;
pub mod json;
pub mod keys;
pub mod limits;
mod message;
mod policy;
mod requests;
mod rule_sets;
mod session;
pub mod text;
mod timeline;
mod undo;
mod upkeep;
mod usage;

pub use answer::{Answer, CheckedAnswer};
pub use ask::{
    AlsoSettled, Ask, AskKind, AskOption, Cancellation, Card, Channel, Choice, Delivery, MessageUse, Outcome, Question,
    option,
};
pub use call::{Action, Form, Reach, Shell, ToolCall, mcp_names};
pub use changes::*;
pub use chat::*;
pub use check::{Checked, CheckedDecision, NewCheck};
pub use device::*;
pub use error::{ErrorBody, ErrorCode, Refusal};
pub use event::Event;
pub use finish::*;
pub use host::{Host, HostSettings, HostState, split_host};
pub use id::{AskId, CallId, SessionId};
pub use message::*;
pub use policy::*;
pub use requests::*;
pub use rule_sets::*;
pub use session::{GateState, GateStatus, RunOptions, Session, SessionState, Size, Usage, Worktree};
pub use timeline::*;
pub use undo::*;
pub use upkeep::*;
pub use usage::*;
