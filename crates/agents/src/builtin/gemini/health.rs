//! Tells whether the hooks that this run was given are running.

use std::{
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use super::{
    extension, hooks,
    mirror::Mirror,
    settings::Settings,
    sources::{Sources, modified},
};

/// The first hook may take this long once Gemini CLI has drawn its input box, or once a one-shot run has begun.
const FIRST_HOOK_DUE: Duration = Duration::from_secs(20);

pub struct HookHealth {
    folder: PathBuf,
    state: State,
}

enum State {
    NotGiven,
    /// No hook has run yet, and Gemini CLI has been up since this moment, if it is up.
    Awaited(Option<Instant>),
    Seen,
}

impl HookHealth {
    pub fn new(folder: &Path, sources: Option<&Sources>) -> Self {
        let has_extension = extension::folder(folder).exists() || Mirror::find(folder).is_some();
        let is_given = has_extension && sources.is_none_or(|it| it.without_hooks.is_none());
        Self { folder: folder.into(), state: if is_given { State::Awaited(None) } else { State::NotGiven } }
    }

    /// Notes that Gemini CLI has started far enough to run its first hook.
    pub fn expect_first_hook(&mut self) {
        if let State::Awaited(since) = &mut self.state {
            since.get_or_insert_with(Instant::now);
        }
    }

    /// Says whether time alone will bring a fault.
    pub fn is_waiting(&self) -> bool {
        matches!(self.state, State::Awaited(Some(since)) if since.elapsed() <= FIRST_HOOK_DUE)
    }

    pub fn fault(&mut self, sources: Option<&Sources>, transcript: Option<&Path>) -> Option<String> {
        if matches!(self.state, State::Awaited(_)) && hooks::has_run(&self.folder) {
            self.state = State::Seen;
        }
        match self.state {
            // An earlier release noted no sources, and did not tell the gate that a sandboxed run has no hooks.
            State::NotGiven => {
                sources.is_none().then(|| "Gemini CLI runs in its sandbox, where no hook reaches sayso".into())
            }
            State::Awaited(None) => None,
            State::Awaited(Some(_)) => (!self.is_waiting()).then(|| "Gemini CLI has not run sayso's hooks".into()),
            State::Seen => self.why_turned_off(sources?, transcript?),
        }
    }

    /// `/hooks disable` takes effect at once, and saves a setting. The same setting saved by someone else has no
    /// effect on a running Gemini CLI, so it counts only while the conversation has moved on with no hook.
    fn why_turned_off(&self, sources: &Sources, transcript: &Path) -> Option<String> {
        let (saved_at, last_hook_at) = (sources.saved_at()?, modified(&self.folder.join(hooks::JOURNAL))?);
        (last_hook_at < saved_at && saved_at <= modified(transcript)?).then_some(())?;
        Settings::read(sources, &[]).why_hooks_are_off()
    }
}

#[test]
fn a_run_with_no_hooks_has_a_fault_unless_its_launch_said_so() {
    let folder = tempfile::tempdir().unwrap();
    let said = Sources { without_hooks: Some("it runs in its sandbox".into()), ..Sources::default() };
    let has_fault = |sources| HookHealth::new(folder.path(), sources).fault(sources, None).is_some();
    assert_eq!([has_fault(None), has_fault(Some(&said))], [true, false]);
}
