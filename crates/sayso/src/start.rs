//! Starting a session as the caller, and then attaching to it, waiting for it or leaving it.

use std::{collections::BTreeMap, io::Write, process::ExitCode};

use anyhow::{Context, Result};
use rustix::fs::Mode;
use sayso_protocol::{ErrorCode, GateState, NewSession, Refusal, Session, SessionState, Text, text::visible};
use signal_hook::{consts::SIGINT, iterator::Signals};

use crate::{
    api::Api,
    desk::{self, Desk},
    output::{Output, note},
    watch,
};

pub fn start(mut new: NewSession, detach: bool, out: Output) -> Result<ExitCode> {
    let api = Api::connect()?;
    let one_shot = new.options.one_shot;
    let desk = (!detach && !one_shot && desk::is_present()).then(Desk::open).transpose()?;
    let (colours, typed_ahead) = desk.as_ref().map(Desk::ask_colours).transpose()?.unwrap_or_default();
    (new.env, new.umask, new.colours) = (environment(), Some(umask()), colours);
    (new.size, new.attaching) = (desk.as_ref().map(Desk::size).or(new.size), desk.is_some());
    let session: Session = api.post(&["sessions"], &new)?;
    session.warning.iter().for_each(note);
    match desk {
        Some(desk) => return desk.attach(&session, typed_ahead),
        None if detach => {}
        None if one_shot => return finish(session, out),
        None => note(format!("there is no terminal to attach, so {} runs detached", session.name)),
    }
    out.print(&session, |session| session.id.to_string())
}

/// Starts a session and prints nothing.
pub fn start_detached(api: &Api, new: NewSession) -> Result<Session> {
    api.post(&["sessions"], &NewSession { env: environment(), umask: Some(umask()), ..new })
}

/// Gives this machine's sessions that a reboot or a crash cut off. Nobody waits for a one-shot run any more.
pub fn lost(sessions: &[Session]) -> Vec<&Session> {
    let is_wanted = |it: &&Session| it.host.is_none() && !it.options.one_shot && !it.stopped;
    sessions.iter().filter(|it| it.state == SessionState::Lost).filter(is_wanted).collect()
}

/// Waits for a one-shot run, prints its output and ends with its code.
fn finish(mut session: Session, out: Output) -> Result<ExitCode> {
    let (mut interrupts, id) = (Signals::new([SIGINT])?, session.id.0.clone());
    std::thread::spawn(move || {
        interrupts
            .forever()
            .for_each(|_| drop(Api::connect().and_then(|api| api.post::<Session>(&["sessions", &id, "kill"], &()))));
    });
    for change in watch::session(session.id.clone()) {
        let before = std::mem::replace(&mut session, change?).state;
        if session.state.has_ended() {
            break;
        }
        if session.state != before && session.state == SessionState::Asking {
            note("the agent waits for an answer; see \"sayso asks\" or \"sayso open\"");
        }
    }
    let api = Api::connect()?;
    let output = api.get::<Text>(&["sessions", &session.id.0, "output"])?.text;
    if out.json {
        let mut value = serde_json::to_value(&session)?;
        value["output"] = output.into();
        out.print(&value, |_| String::new())?;
    } else {
        let to_terminal = std::io::IsTerminal::is_terminal(&std::io::stdout());
        write!(std::io::stdout(), "{}", if to_terminal { visible(&output.replace("\r\n", "\n")) } else { output })?;
    }
    let fault = session.gate.filter(|gate| gate.state == GateState::Broken).and_then(|gate| gate.why);
    fault.iter().for_each(|fault| note(visible(&format!("the gate was broken: {fault}"))));
    session.note.iter().filter(|_| session.exit_code.is_some()).for_each(|why| note(visible(why)));
    let code = session
        .exit_code
        .context(Refusal::new(ErrorCode::NotRunning, "the session was lost, so it has no exit code"))?;
    if session.stopped {
        note(format!("{} was stopped", session.label));
    } else if code != 0 {
        let screen = api.get::<Text>(&["sessions", &session.id.0, "screen"])?.text;
        note(format!("{} exited with {code}. Its last screen:\n{}", session.label, visible(&screen)));
    }
    Ok(ExitCode::from(code as u8))
}

pub fn environment() -> BTreeMap<String, String> {
    let mut env = BTreeMap::new();
    for (name, value) in std::env::vars_os() {
        match name.to_str().zip(value.to_str()) {
            Some((name, value)) => drop(env.insert(name.into(), value.into())),
            None => note(format!("the variable {name:?} is not UTF-8, so it is left out")),
        }
    }
    env
}

/// The only way to read it is to set it.
pub fn umask() -> u32 {
    let mask = rustix::process::umask(Mode::empty());
    rustix::process::umask(mask);
    mask.bits() as _
}
