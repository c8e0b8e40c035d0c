use std::{
    process::ExitCode,
    time::{Duration, UNIX_EPOCH},
};

use anyhow::Result;
use sayso_protocol::{Ask, ErrorCode, Refusal, Session, text::shortened};

use crate::{
    api::Api,
    history,
    output::{self, Output, table},
};

const MAX_WHAT_CHARS: usize = 80;

#[derive(clap::Args)]
pub struct Log {
    /// Only this session's, even if it has been removed
    #[arg(value_parser = super::reference)]
    id: Option<String>,
    /// Look only at this many of the latest decisions [default: 1000, or all with --json]
    #[arg(long, short = 'n')]
    limit: Option<u32>,
}

impl Log {
    pub fn run(self, out: Output) -> Result<ExitCode> {
        let api = Api::connect()?;
        let (only, removed) = match self.id.map(|id| (api.get::<Session>(&["sessions", &id]), id)) {
            None => (None, None),
            Some((Ok(session), _)) => (Some(session.id), None),
            Some((Err(error), id)) if is_not_found(&error) => (None, Some((id, error))),
            Some((Err(error), _)) => return Err(error),
        };
        let sessions: Vec<Session> = api.get(&["sessions"])?;
        let (mut rows, mut found) = (Vec::new(), false);
        let mut take = |ask: Ask| -> Result<()> {
            let is_its = |(wanted, _): &(String, _)| {
                output::asker(&ask, &[]).as_ref() == Some(wanted)
                    || ask.session.as_ref().is_some_and(|id| id.0 == *wanted)
            };
            if ask.outcome.is_some() && !ask.is_carried() && removed.as_ref().is_none_or(is_its) {
                found = true;
                match out.json {
                    true => drop(out.print(&ask, |_| String::new())?),
                    false => rows.push(row(&ask, &sessions)),
                }
            }
            Ok(())
        };
        if out.json && self.limit.is_none() {
            history::read(&api, only, None, out, take)?;
        } else {
            let mut decided = history::decisions(&api, only, self.limit)?;
            if out.json {
                decided.sort_by_key(|ask| ask.asked_at);
            }
            decided.into_iter().try_for_each(&mut take)?;
        }
        if let Some((_, missing)) = removed.filter(|_| !found) {
            return Err(missing);
        }
        let heading = ["WHEN", "SESSION", "OUTCOME", "BY", "CHANNEL", "WAITED", "WHAT"].map(String::from);
        let rows = [heading].into_iter().chain(rows);
        if out.json { Ok(ExitCode::SUCCESS) } else { out.print(&(), |()| table(rows)) }
    }
}

fn is_not_found(error: &anyhow::Error) -> bool {
    error.downcast_ref::<Refusal>().is_some_and(|refusal| refusal.code == ErrorCode::NotFound)
}

fn row(ask: &Ask, sessions: &[Session]) -> [String; 7] {
    let millis = |ms: Option<i64>| Duration::from_millis(ms.and_then(|ms| ms.try_into().ok()).unwrap_or(0));
    [
        humantime::format_rfc3339_seconds(UNIX_EPOCH + millis(ask.settled_at)).to_string(),
        output::asker(ask, sessions).unwrap_or("-".into()),
        ask.outcome_in_words().unwrap_or_default(),
        output::decider(ask),
        ask.channel.to_string(),
        format!("{:.1}s", millis(ask.waited_ms).as_secs_f64()),
        shortened(ask.card.subject(), MAX_WHAT_CHARS),
    ]
}
