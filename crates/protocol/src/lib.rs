//! The values that sayso's processes and clients exchange. Nothing here does I/O.

mod answer;
mod ask;
mod call;
mod changes;
mod chat;
pub mod ci;
mod device;
mod error;
mod event;
pub mod holder;
mod host;
mod id;
pub mod json;
pub mod keys;
pub mod limits;
mod policy;
mod requests;
mod session;
pub mod text;

pub use answer::{Answer, CheckedAnswer};
pub use ask::{Ask, AskKind, AskOption, Card, Channel, Choice, Delivery, MessageUse, Outcome, Question, option};
pub use call::{Action, Form, Reach, Shell, ToolCall};
pub use changes::{ChangedFile, Changes, FileStatus};
pub use chat::{Chat, ChatChange, ChatEntry, ChatRole, ChatTool, Upload};
pub use device::*;
pub use error::{ErrorBody, ErrorCode, Refusal};
pub use event::Event;
pub use host::{Host, HostSettings, HostState, split_host};
pub use id::{AskId, SessionId};
pub use policy::*;
pub use requests::*;
pub use session::{RunOptions, Session, SessionState, Size, Usage, Worktree};
