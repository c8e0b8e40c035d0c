//! What a hook does about a tool call while no daemon answers.

use std::{path::PathBuf, sync::mpsc};

use sayso_agents::{HookPower, Phase, Steer, ToolEvent};
use sayso_checkpoint::{Sight, Span};
use sayso_policy::{Decision, Stance, Surroundings, Unattended};
use sayso_protocol::{CallState, Class, Session};
use sayso_system::{Paths, clock::unix_ms, tree};

use super::{
    LocalDisk,
    calls::{Aftermath, News, Record, spool},
    hints,
    moves::{self, AGENT, NOBODY},
};
use crate::{
    checkpoints::{Checkpoints, PATIENCE, TOO_SLOW},
    config::Config,
    foresight::Scope,
    sessions::{SESSION_VARIABLE, Site},
};

/// Nobody reads a dialog, edits a file and answers within this time.
const TOO_SHORT_FOR_EDITS_MS: i64 = 5_000;
const OUT_OF_TIME: &str = "sayso refused this call, because it needs the user's approval and got none in time.";
const NO_SESSION: &str =
    "sayso refused this call, because it needs the user's approval, and this run has no session in which to ask.";

/// One run of a hook that finds no daemon.
pub struct OfflineHook {
    pub paths: Paths,
    pub key: String,
    pub power: HookPower,
    /// The session that it runs in, if that can be found.
    pub session: Option<Session>,
    /// The folder of a run that has no session, and for which no daemon will ever ask.
    pub sessionless_in: Option<PathBuf>,
    /// The session is only observed.
    pub is_observed: bool,
    /// The session has a ceiling, which only a daemon can check.
    pub is_metered: bool,
    /// The hook can wait no longer for a daemon.
    pub is_last_try: bool,
}

#[derive(Debug, PartialEq)]
pub enum Offline {
    /// The hook ends, and says this to the agent.
    Done(Option<Steer>),
    /// Only a daemon can ask.
    Wait,
}

impl OfflineHook {
    /// Finds the session that this process runs in. The variable serves where a sandbox hides the ancestors.
    pub fn own_session(paths: &Paths) -> Option<Session> {
        let id = tree::session_of(std::process::id(), &paths.sockets()).ok().flatten();
        Site::noted_session(&paths.session_folder(&id.or_else(|| std::env::var(SESSION_VARIABLE).ok())?))
    }

    /// Decides the call as a daemon would, and leaves its record for the next one.
    pub fn steer(&self, config: &Config, ToolEvent { phase, call }: &ToolEvent) -> Offline {
        let folder = self.session.as_ref().map(|it| PathBuf::from(&it.cwd));
        let folder = folder.or(self.sessionless_in.clone()).or_else(|| std::env::current_dir().ok());
        let around = Surroundings { session_folder: folder.as_deref(), disk: &LocalDisk::new(self.paths.clone()) };
        let decision = config.policy().decide(call, around);
        let (state, by, steer) = match *phase {
            Phase::After { failed } => {
                let may_hint = !self.is_observed && self.sessionless_in.is_none();
                let hint = hints::as_text(&hints::for_call(config, call)).filter(|_| may_hint);
                (if failed { CallState::Failed } else { CallState::Ran }, AGENT.into(), hint.map(Steer::Hint))
            }
            Phase::Before => {
                match self.before_call(config, &decision, |by| moves::allowing(self.power, by, &decision)) {
                    None => return Offline::Wait,
                    Some((by, refusal @ Some(Steer::Refuse(_)))) => (CallState::Refused, by, refusal),
                    Some((by, steer)) => (CallState::Released, by, steer),
                }
            }
        };
        if let Some(session) = &self.session {
            let mut record = Record::new(&session.id, &self.key, call, decision.class, unix_ms());
            (record.has_hook, record.is_spared) = (*phase == Phase::Before, matches!(steer, Some(Steer::Allow(_))));
            record.settle(state, &by);
            if decision.class != Class::Read && state != CallState::Refused {
                let may_have_waited = !session.options.yolo && decision.stance != Stance::Allow;
                record.aftermath =
                    take_checkpoint(&self.paths, config, &record, Scope::of(call, around), may_have_waited);
            }
            spool::leave(&self.paths.session_folder(&session.id.0), &News::new(record, call));
        }
        Offline::Done(steer)
    }

    /// Gives the decider and what the hook says, or `None` to wait for a daemon.
    fn before_call(
        &self,
        config: &Config,
        decision: &Decision,
        allowing: impl Fn(&str) -> Option<Steer>,
    ) -> Option<(String, Option<Steer>)> {
        let refused = |by: &str, message: &str| Some((by.into(), Some(Steer::Refuse(message.into()))));
        match decision.stance {
            _ if self.is_observed => Some((AGENT.into(), None)),
            Stance::Deny => refused(&decision.decider(), &decision.refusal()),
            Stance::Agent if !self.is_metered => Some((AGENT.into(), None)),
            Stance::Allow if !self.is_metered => Some((decision.decider(), allowing(&decision.decider()))),
            _ if self.sessionless_in.is_some() => refused("unattended", NO_SESSION),
            _ if config.gate.unattended == Unattended::Refuse => refused("unattended", NOBODY),
            _ if self.is_last_try => refused("timeout", OUT_OF_TIME),
            _ => None,
        }
    }
}

/// Begins the span of a call that is let go, or ends that of one which has run.
///
/// A call that `may_have_waited` at its agent's own dialog may have a person's edits in its span, if that is long.
fn take_checkpoint(paths: &Paths, config: &Config, record: &Record, scope: Scope, may_have_waited: bool) -> Aftermath {
    let mut aftermath = Aftermath::of(&scope, None);
    if !scope.may_write {
        return aftermath;
    }
    let (checkpoints, settings, record) = (Checkpoints::new(paths), config.undo.clone(), record.clone());
    let (done, outcome) = mpsc::channel();
    // A checkpoint that takes too long ends with this process.
    std::thread::spawn(move || {
        let (session, label) = (&record.session, record.label());
        let trouble = if record.has_hook {
            checkpoints.open_span(session, &label).iter().for_each(|earlier| checkpoints.discard(earlier.id));
            checkpoints.begin(&settings, session, &label, &scope).trouble
        } else {
            let open = checkpoints.open_spans(session);
            let doubt = if scope.is_plain { Sight::TargetsOnly } else { Sight::Missed };
            let is_long = |span: &Span| unix_ms() - span.began_at > TOO_SHORT_FOR_EDITS_MS;
            let sight = |span| if may_have_waited && is_long(span) { doubt } else { Sight::Seen };
            label.find_among(&open).and_then(|span| checkpoints.end(&settings, span.id, sight(span)).err())
        };
        done.send(trouble)
    });
    aftermath.trouble = outcome.recv_timeout(PATIENCE).unwrap_or(Some(TOO_SLOW.into()));
    aftermath
}
