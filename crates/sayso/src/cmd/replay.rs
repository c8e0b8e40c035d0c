use std::{
    fs::File,
    io::{BufWriter, IsTerminal, Write},
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
    process::ExitCode,
    time::Duration,
};

use anyhow::{Result, ensure};
use sayso_protocol::{Refusal, limits::SPEEDS};

use super::Target;
use crate::{api::Api, output::Output, player};

#[derive(clap::Args)]
pub struct Replay {
    #[command(flatten)]
    session: Target,
    /// How many times faster than it happened
    #[arg(long, default_value = "1", value_parser = speed)]
    speed: f64,
    /// Cut longer pauses to this, such as 2s
    #[arg(long, value_name = "DURATION", value_parser = sayso_system::values::parse_duration)]
    idle_limit: Option<Duration>,
    /// Write an asciicast file, and play nothing. "-" is standard output
    #[arg(long, value_name = "FILE")]
    cast: Option<PathBuf>,
}

impl Replay {
    pub fn run(self, out: Output) -> Result<ExitCode> {
        let no_json = "a replay is no JSON value; add --cast FILE, or use \"sayso logs --json\"";
        ensure!(!out.json || self.cast.as_ref().is_some_and(|file| file != "-"), Refusal::bad_request(no_json));
        let mut query = vec![("speed", self.speed.to_string())];
        query.extend(self.idle_limit.map(|limit| ("idle_limit_ms", limit.as_millis().to_string())));
        let lines = Api::connect()?.lines(&["sessions", &self.session.id, "cast"], &query)?;
        match self.cast {
            None => player::play(lines, std::io::stdout().is_terminal()),
            Some(file) if file == *"-" => copy(lines, std::io::stdout()).map(|()| ExitCode::SUCCESS),
            Some(file) => {
                copy(lines, create(&file)?)?;
                out.print(&serde_json::json!({"cast": file.to_string_lossy()}), |_| String::new())
            }
        }
    }
}

/// As private as the recording.
fn create(file: &Path) -> Result<File, Refusal> {
    let created = File::options().write(true).create(true).truncate(true).mode(0o600).open(file);
    created.map_err(|error| Refusal::bad_request(format!("cannot write {}: {error}", file.display())))
}

fn copy(lines: impl Iterator<Item = Result<String>>, to: impl Write) -> Result<()> {
    let mut to = BufWriter::new(to);
    for line in lines {
        writeln!(to, "{}", line?)?;
    }
    Ok(to.flush()?)
}

fn speed(text: &str) -> Result<f64, String> {
    let speed = text.trim_end_matches(['x', 'X']).parse().ok().filter(|speed| SPEEDS.contains(speed));
    speed.ok_or(format!("give a number from {} to {}, such as 2 or 0.5", SPEEDS.start(), SPEEDS.end()))
}
