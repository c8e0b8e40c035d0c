//! A daemon, a session and a folder of its own, all of which end with it.

pub mod agent;
mod brief_writer;
mod narration;

use std::{
    io::{Read, Write},
    os::unix::{net::UnixStream, process::CommandExt},
    path::PathBuf,
    process::{Command, ExitCode},
    sync::mpsc,
    thread,
};

use anyhow::{Context, Result};
use rustix::process::Signal;
use sayso_protocol::{
    Ask, NewSession, RunOptions, Session, SignInLink,
    holder::{self, Instruction},
    text::visible,
};
use sayso_system::Paths;
use signal_hook::{
    consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM},
    iterator::Signals,
};

use crate::{api::Api, desk};

const CONFIG: &str = r#"
web.listen = "127.0.0.1:0"
rules.allow = ["ls"]
briefs = { url = "{url}", model = "the demo's script" }
prices.scripted = { input = 3, output = 15 }
"#;

#[derive(clap::Args)]
pub struct Demo {
    /// Open the page in a browser. Without a terminal, that is the default
    #[arg(long)]
    open: bool,
    /// Print the page's link and open no browser
    #[arg(long, conflicts_with = "open")]
    print: bool,
}

enum Turn {
    Told(String),
    Entered,
    BoardClosed,
    Signalled,
}

struct Stage {
    home: PathBuf,
    folder: PathBuf,
    session: Session,
}

impl Demo {
    pub fn run(self) -> Result<ExitCode> {
        let mut signals = Signals::new([SIGINT, SIGTERM, SIGHUP, SIGQUIT])?;
        let home = tempfile::Builder::new().prefix("sayso-demo-").tempdir().context("cannot make a scratch folder")?;
        let (paths, folder) = (Paths::under(home.path())?, home.path().join("shop"));
        std::fs::write(paths.config_file(), CONFIG.replace("{url}", &brief_writer::start()?))?;
        agent::furnish(&folder)?;
        let daemon = sayso_daemon::listen(paths.clone())?.context("the demo's daemon did not start")?;
        thread::spawn(|| daemon.serve());
        let api = Api::of(&paths);
        let link: SignInLink = api.post(&["sign-ins"], &())?;
        let events = api.events()?;
        let agent = Some(sayso_agents::DEMO_AGENT.into());
        let env = crate::start::environment();
        let options = RunOptions { max_steps: Some(10), max_usd: Some(0.25), ..RunOptions::default() };
        let new = NewSession { agent, cwd: folder.to_string_lossy().into(), env, options, ..NewSession::default() };
        let stage = Stage { session: api.post(&["sessions"], &new)?, home: home.path().into(), folder };
        say(&stage.introduction(&link.url));
        if self.open || !self.print && !desk::is_present() {
            let _ = open::that_detached(&link.url);
        }

        let (tell, turns) = mpsc::channel();
        let (narrator, signaller) = (tell.clone(), tell.clone());
        let (folder, scratch) = (stage.folder.clone(), stage.home.clone());
        let lines = events.filter_map(move |event| narration::of(&event, &folder, &scratch));
        thread::spawn(move || lines.map(Turn::Told).try_for_each(|turn| narrator.send(turn)));
        thread::spawn(move || signals.forever().next().map(|_| signaller.send(Turn::Signalled)));
        if desk::is_present() {
            await_enter(tell.clone());
        }
        if let Err(error) = stage.play(&api, &turns, &tell) {
            crate::output::complain(error);
        }
        end_sessions(&paths);
        // The daemon's threads may still be writing there. They end with this process, which becomes the removal.
        let error = Command::new("/bin/rm").arg("-rf").arg(home.path()).exec();
        Err(error).with_context(|| format!("cannot remove {}", home.path().display()))
    }
}

impl Stage {
    fn introduction(&self, link: &str) -> String {
        let here = match desk::is_present() {
            true => "Answer here:             press Enter for the board\n".into(),
            false => format!("Answer in a terminal:    SAYSO_HOME={} sayso\n", self.home.display()),
        };
        format!(
            "This is a scripted agent, with no model behind it. What you allow really happens, in {}.\n\
             Allow everything: it makes a mistake, and you can take that back.\n\n\
             {here}\
             Or on the page:          {link}\n\n\
             Ctrl+C ends the demo and removes all of it.\n",
            self.folder.display(),
        )
    }

    /// Narrates until the user opens the board, and returns when the demo is over.
    fn play(&self, api: &Api, turns: &mpsc::Receiver<Turn>, tell: &mpsc::Sender<Turn>) -> Result<()> {
        let (mut told, mut board, mut is_signalled) = (String::new(), None, false);
        for turn in turns {
            match (turn, board) {
                (Turn::Told(line), None) if line != told => {
                    say(&line);
                    told = line;
                }
                (Turn::Told(_), _) => {}
                (Turn::Entered, _) => {
                    let (mut child, tell) = (self.sayso()?.spawn()?, tell.clone());
                    board = Some(child.id());
                    thread::spawn(move || (child.wait(), tell.send(Turn::BoardClosed)));
                }
                // The board gives the terminal back before the demo ends.
                (Turn::Signalled, Some(pid)) => {
                    is_signalled = true;
                    sayso_system::process::signal(pid, Signal::TERM);
                }
                (Turn::BoardClosed, _) if !is_signalled => {
                    if api.get::<Vec<Ask>>(&["asks"])?.is_empty() {
                        return self.conclude();
                    }
                    say("\nThe agent still waits for you. Press Enter for the board, or Ctrl+C to end the demo.");
                    board = None;
                    await_enter(tell.clone());
                }
                (Turn::Signalled | Turn::BoardClosed, _) => break,
            }
        }
        Ok(())
    }

    fn conclude(&self) -> Result<()> {
        say("\nThe conversation, as \"sayso chat\" and the page show it:\n");
        self.sayso()?.args(["chat", &self.session.id.0]).status()?;
        let contents = narration::contents(&self.folder);
        say(&format!("\nThe folder ended with: {contents}.\nNext, \"sayso setup\" gets your own agents ready."));
        Ok(())
    }

    fn sayso(&self) -> Result<Command> {
        let mut command = Command::new(std::env::current_exe()?);
        command.env("SAYSO_HOME", &self.home).current_dir(&self.folder);
        Ok(command)
    }
}

fn await_enter(tell: mpsc::Sender<Turn>) {
    let has_entered = || std::io::stdin().read_line(&mut String::new()).is_ok_and(|length| length > 0);
    thread::spawn(move || tell.send(if has_entered() { Turn::Entered } else { Turn::Signalled }));
}

/// Goes straight to the holders, since a signal has also stopped the daemon. The user may have started more sessions.
fn end_sessions(paths: &Paths) {
    for mut holder in paths.holder_sockets().iter().flat_map(UnixStream::connect) {
        let _ = holder.write_all(&holder::line(&Instruction::Kill)).and_then(|()| holder.read_to_end(&mut Vec::new()));
    }
}

/// A closed output must not keep the demo from cleaning up.
fn say(text: &str) {
    let _ = writeln!(std::io::stdout(), "{}", visible(text));
}
