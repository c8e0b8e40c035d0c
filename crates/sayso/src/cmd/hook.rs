//! What an agent's hook runs. With no opinion it prints nothing, which leaves the decision to the agent.
//!
//! Agents go ahead when a hook fails, so with the daemon dead this one applies the rules itself.

use std::{
    io::{Read, Write},
    path::PathBuf,
    process::ExitCode,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use sayso_agents::{Adapter, Catalogue, Phase, Steer, ToolEvent, aside};
use sayso_daemon::{LiveConfig, Offline, OfflineHook};
use sayso_protocol::{
    HookCall, HookReply, NewAsk, Receipt, Refusal,
    json::{Parsed, parse_what_can_be},
};
use sayso_system::Paths;
use serde_json::Value;

use crate::{api::Api, output::note};

const RECONNECT_EVERY: Duration = Duration::from_millis(100);
const RECEIPT_PATIENCE: Duration = Duration::from_secs(1);
const MAX_PAYLOAD_BYTES: usize = 32 << 20;
/// The exit code that refuses a call whose payload is unreadable. Agents take any other failure as no opinion.
const REFUSING_EXIT: u8 = 2;
const UNREADABLE: &str = "it cannot read the arguments; leave out huge numbers and deep or vast structures";

#[derive(clap::Args)]
pub struct Hook {
    #[arg(long)]
    agent: String,
    #[arg(long)]
    socket: PathBuf,
    #[arg(long)]
    config: PathBuf,
    /// The session's folder
    #[arg(long)]
    folder: Option<PathBuf>,
    /// The agent runs in this folder with no session, so the rules decide and nobody is asked
    #[arg(long)]
    sessionless_in: Option<PathBuf>,
    /// Only add the asides to a prompt, and leave the daemon alone
    #[arg(long)]
    asides_only: bool,
    /// Refuse a call that the agent's adapter cannot make out
    #[arg(long)]
    vet: bool,
    /// Outlast restarts of the daemon
    #[arg(long)]
    wait: bool,
    /// The session is only observed
    #[arg(long)]
    observe: bool,
    /// The session has a ceiling
    #[arg(long)]
    metered: bool,
    /// Refuse a held call after this long, before the agent gives up on the hook and runs it
    #[arg(long, value_parser = sayso_system::values::parse_duration)]
    limit: Option<Duration>,
}

impl Hook {
    pub fn run(self) -> ExitCode {
        match self.output() {
            Ok((output, receipt_key)) => {
                let mut stdout = std::io::stdout();
                if stdout.write_all(output.as_bytes()).and_then(|()| stdout.flush()).is_ok() {
                    receipt_key.into_iter().for_each(|key| self.give_receipt(key));
                }
            }
            Err(_) if self.observe || self.asides_only => {}
            Err(error) => {
                note(format!("this call is refused, because it could not be checked: {error:#}"));
                return ExitCode::from(REFUSING_EXIT);
            }
        }
        ExitCode::SUCCESS
    }

    /// Tells the daemon that the agent has the answer to the call's card. If that fails, the answer stands unconfirmed.
    fn give_receipt(&self, key: String) {
        let receipt =
            NewAsk { key: Some(key), title: "receipt".into(), receipt: Some(Receipt::Given), ..NewAsk::default() };
        drop(Api::within(&self.socket, Some(RECEIPT_PATIENCE)).post_for_events(&["asks"], &receipt));
    }

    /// Gives what to print, and the key of the receipt if the daemon wants one.
    fn output(&self) -> Result<(String, Option<String>)> {
        let (started, started_ms) = (Instant::now(), sayso_system::clock::monotonic_ms());
        let payload = match read_payload()? {
            Parsed::Whole(payload) => payload,
            Parsed::Partial(payload) => match self.tool_event(&payload) {
                Some((adapter, event)) if event.phase == Phase::Before && !self.observe => {
                    return Ok((adapter.steer(&payload, &refusal(UNREADABLE), None), None));
                }
                _ => payload,
            },
        };
        if let Some(refused) = self.refuse_unclear(&payload) {
            return Ok((refused, None));
        }
        let asides = self.follow_cue(&payload);
        if self.asides_only {
            return Ok((asides.unwrap_or_default(), None));
        }
        let call = HookCall { key: sayso_system::random_hex(16)?, started_ms, payload, gives_receipt: true };
        if self.sessionless_in.is_some() {
            return Ok((self.without_daemon(&call, true).unwrap_or_default(), None));
        }
        let left = || self.limit.map(|limit| limit.saturating_sub(started.elapsed()));
        loop {
            let refused = match Api::within(&self.socket, left()).post::<HookReply>(&["hooks"], &call) {
                Ok(reply) => return Ok((asides.unwrap_or(reply.output), reply.wants_receipt.then_some(call.key))),
                Err(error) => error.is::<Refusal>(),
            };
            if let Some(output) = self.without_daemon(&call, refused || left() == Some(Duration::ZERO)) {
                return Ok((asides.unwrap_or(output), None));
            }
            std::thread::sleep(RECONNECT_EVERY);
        }
    }

    /// Gives what to print, or `None` to wait for a daemon, which `is_last_try` rules out.
    fn without_daemon(&self, call: &HookCall, is_last_try: bool) -> Option<String> {
        let Some((adapter, event)) = self.tool_event(&call.payload) else {
            return (is_last_try || !self.wait).then(String::new);
        };
        let paths = Paths::holding(&self.config, &self.socket);
        let live = LiveConfig::open(&self.config, &paths.last_good_config());
        let hook = OfflineHook {
            session: self.sessionless_in.is_none().then(|| OfflineHook::own_session(&paths)).flatten(),
            sessionless_in: self.sessionless_in.clone(),
            paths,
            key: call.key.clone(),
            power: adapter.hook_power(),
            is_observed: self.observe,
            is_metered: self.metered,
            is_last_try,
        };
        let steer = match live.map(|live| hook.steer(&live.config, &event)) {
            Ok(Offline::Wait) => return None,
            Ok(Offline::Done(steer)) => steer,
            Err(_) if self.observe || event.phase != Phase::Before => None,
            Err(error) => Some(refusal(&format!("it cannot read its rules: {error:#}"))),
        };
        let folder = hook.session.as_ref().map(|session| hook.paths.session_folder(&session.id.0));
        let folder = folder.or(self.folder.clone().filter(|_| self.sessionless_in.is_some()));
        Some(steer.map(|steer| adapter.steer(&call.payload, &steer, folder.as_deref())).unwrap_or_default())
    }

    /// Gives what refuses a call of which the rules could miss what it does.
    fn refuse_unclear(&self, payload: &Value) -> Option<String> {
        let catalogue = (self.vet && !self.observe).then(Catalogue::built_in)?;
        let adapter = catalogue.get(&self.agent)?;
        Some(adapter.steer(payload, &refusal(&adapter.why_unclear(payload)?), None))
    }

    /// Gives what tells the session's asides, if there are any and this hook is about a prompt.
    fn follow_cue(&self, payload: &Value) -> Option<String> {
        let folder = self.folder.as_deref().filter(|folder| !aside::untold(folder).is_empty())?;
        Catalogue::built_in().get(&self.agent)?.follow_cue(payload, folder)
    }

    fn tool_event(&self, payload: &Value) -> Option<(Adapter, ToolEvent)> {
        let adapter = Catalogue::built_in().get(&self.agent)?.clone();
        adapter.tool_event(payload).map(|event| (adapter, event))
    }
}

fn read_payload() -> Result<Parsed> {
    let mut bytes = Vec::new();
    std::io::stdin().take(MAX_PAYLOAD_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() <= MAX_PAYLOAD_BYTES, "a call may have {} MiB; make smaller ones", MAX_PAYLOAD_BYTES >> 20);
    parse_what_can_be(&String::from_utf8_lossy(&bytes)).context("the agent sent no JSON; run \"sayso doctor\"")
}

fn refusal(why: &str) -> Steer {
    Steer::Refuse(format!("sayso refused this call, because {why}."))
}
