//! Everything that sayso knows about particular agents. The rest of the code never names one.

pub mod aside;
mod builtin;
mod catalogue;
mod reconnect;
mod running;
mod screen;
mod seam;
mod terminal;
#[cfg(test)]
mod testing;
mod transcript;

pub use builtin::demo::DEMO_AGENT;
pub use catalogue::{
    Adapter, Catalogue, RESERVED_IDS,
    command_line::Purpose,
    launch::{Launch, Places, Run},
};
pub use running::RunningAgent;
use sayso_protocol::json::parse_json;
use screen::reader::ScreenReader;
pub use screen::reading::Reading;
use seam::{
    approvals::Approvals,
    connection::Connection,
    messaging::{InputBox, Message, Messaging, Receipt, Typing, Way},
};
pub use seam::{
    approvals::{Fate, Record, Replied, Request, Sweep},
    calls::{CallEnd, CallName, Ending, Grounds, HookPower, Phase, Steer, Subject, ToolEvent},
    connection::{Activity, Hook, View},
    driver::Abilities,
    edits::Before,
    messaging::Sending,
    spending::{Spending, Step, Tokens},
};
pub use terminal::{
    Lease, Terminal, TerminalEnd,
    handover::{Attempt, Handover, Hindrance, Progress},
};
pub use transcript::{Conversation, interrupts::note_interrupt};
