use std::process::ExitCode;

use anyhow::Result;
use sayso_protocol::{
    MessageEdit, QueuedMessage, Session,
    text::{shortened, visible_line},
};

use super::{Target, send::read_text};
use crate::{
    api::Api,
    output::{Output, table},
};

const SHOWN_CHARS: usize = 60;

#[derive(clap::Args)]
pub struct Queue {
    #[command(flatten)]
    session: Target,
    /// Give this message a new text, or - for standard input. One that had failed is tried again
    #[arg(long, num_args = 2, value_names = ["MESSAGE", "TEXT"], allow_hyphen_values = true, action = clap::ArgAction::Set)]
    edit: Vec<String>,
    /// Take this message out of the queue
    #[arg(long, value_name = "MESSAGE", conflicts_with = "edit", value_parser = super::reference)]
    withdraw: Option<String>,
}

impl Queue {
    pub fn run(self, out: Output) -> Result<ExitCode> {
        let (api, id) = (Api::connect()?, self.session.id.as_str());
        let session: Session = match (self.edit.as_slice(), self.withdraw) {
            ([message, text], _) => {
                api.put(&["sessions", id, "messages", message], &MessageEdit { text: read_text(text.clone())? })?
            }
            (_, Some(message)) => api.delete(&["sessions", id, "messages", &message])?,
            _ => api.get(&["sessions", id])?,
        };
        out.print(&session.queued, |queued| match queued.as_slice() {
            [] => "No message is queued".into(),
            _ => table([["ID", "STATE", "TEXT", "REASON"].map(String::from)].into_iter().chain(queued.iter().map(row))),
        })
    }
}

fn row(message: &QueuedMessage) -> [String; 4] {
    let text = shortened(&message.text.split_whitespace().collect::<Vec<_>>().join(" "), SHOWN_CHARS);
    let cells = [&message.id, &message.state.to_string(), &text, &message.reason.clone().unwrap_or_default()];
    cells.map(|cell| visible_line(cell))
}
