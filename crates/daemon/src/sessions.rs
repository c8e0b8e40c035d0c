//! What the API does to a session, each by way of its supervisor.

use std::{sync::Arc, time::Duration};

use rustix::process::Signal as ProcessSignal;
use sayso_agents::{Hook, Places, Terminal};
use sayso_protocol::{
    ErrorCode, Explanation, HookCall, NewMessage, Refusal, Session, SessionId, holder, text::check_message,
};
use tokio::{
    sync::oneshot,
    time::{Instant, timeout},
};

use crate::{
    Daemon,
    supervisor::{self, Command, Handle, Inbox, Reply, Signal},
};

const DEFAULT_SEND_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_SEND_TIMEOUT: Duration = Duration::from_secs(24 * 3600);
const USAGE_LAG: Duration = Duration::from_millis(1500);
const KILL_TIMEOUT: Duration = Duration::from_secs(15);
const HOLDER_TIMEOUT: Duration = Duration::from_secs(8);

impl Daemon {
    pub(crate) async fn send(self: &Arc<Self>, session: &Session, message: NewMessage) -> Result<(), Refusal> {
        if session.options.one_shot && !session.state.has_ended() {
            return Err(Refusal::agent_blocked("a one-shot run takes no messages; resume it when it has ended"));
        }
        let id = &session.id;
        if self.is_at_ceiling(session) && !session.state.has_ended() {
            let (daemon, id, key) = (self.clone(), id.clone(), sayso_system::random_hex(8).map_err(Refusal::internal)?);
            tokio::spawn(async move { daemon.keep_to_budget(&id, &key, &serde_json::Value::Null).await });
            return Err(Refusal::agent_blocked(
                "its budget is used up; raise the ceiling on its card, then send again",
            ));
        }
        check_message(&message.text)?;
        let patience = message.timeout_ms.map_or(DEFAULT_SEND_TIMEOUT, Duration::from_millis).min(MAX_SEND_TIMEOUT);
        let deadline = Instant::now() + patience;
        let sent = self.command(id, |reply| Command::Send { text: message.text, deadline, reply });
        timeout(patience + HOLDER_TIMEOUT, sent).await.unwrap_or_else(|_| Err(holder_is_silent()))
    }

    pub(crate) async fn hook(self: &Arc<Self>, id: &SessionId, call: HookCall, pid: u32) -> String {
        let Ok(session) = self.ledger().find_session(&id.0) else { return String::new() };
        let adapter = session.agent.as_deref().and_then(|agent| self.built_in.get(agent));
        let (reply, output) = oneshot::channel();
        self.signal(id, Signal::Hook(Hook { call: call.clone(), pid, from_agent: session.pid == Some(pid), reply }));
        let output = output.await.unwrap_or_default();
        match adapter.and_then(|adapter| Some((adapter, adapter.tool_event(&call.payload)?))) {
            Some((adapter, event)) if output.is_empty() => self.gate_tool_call(&session, adapter, &call, event).await,
            _ => output,
        }
    }

    /// Returns once the session's usage has the step that made this call. Agents write that down a moment late.
    pub(crate) async fn await_usage(&self, id: &SessionId, call: &serde_json::Value) {
        let deadline = Instant::now() + USAGE_LAG;
        while self.command(id, |reply| Command::UsageIncludes(call.clone(), reply)).await == Ok(false)
            && Instant::now() < deadline
        {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    }

    pub(crate) async fn explain(&self, id: &SessionId) -> Result<Explanation, Refusal> {
        self.command(id, Command::Explain).await
    }

    pub(crate) async fn interrupt(&self, id: &SessionId) -> Result<(), Refusal> {
        self.command(id, Command::Interrupt).await
    }

    pub(crate) async fn screen(&self, id: &SessionId) -> Result<Vec<String>, Refusal> {
        match async { self.terminal(id).await?.screen().await }.await {
            Err(refusal) if refusal.code == ErrorCode::NotRunning => {
                self.replay(id, sayso_holder::read_last_screen).await
            }
            screen => Ok(screen?.rows),
        }
    }

    pub(crate) async fn replay<T: Send + 'static>(
        &self,
        id: &SessionId,
        read: fn(&std::path::Path) -> std::io::Result<T>,
    ) -> Result<T, Refusal> {
        let folder = self.paths.session_folder(&id.0);
        tokio::task::spawn_blocking(move || read(&folder)).await.map_err(Refusal::internal)?.map_err(Refusal::internal)
    }

    /// Returns once the whole tree has ended.
    pub(crate) async fn kill(&self, session: &Session) -> Result<Session, Refusal> {
        if let Some(handle) = self.handle(&session.id) {
            if let Ok(terminal) = self.terminal(&session.id).await {
                session.holder_pid.into_iter().for_each(|pid| sayso_system::process::signal(pid, ProcessSignal::CONT));
                terminal.instruct(holder::Instruction::Kill);
            }
            timeout(KILL_TIMEOUT, handle.commands.closed()).await.map_err(|_| holder_is_silent())?;
        }
        self.ledger().find_session(&session.id.0)
    }

    pub(crate) fn forget_session(&self, id: &SessionId) -> Result<(), Refusal> {
        self.ledger().remove_session(id)?;
        let _ = std::fs::remove_file(self.paths.holder_socket(&id.0));
        let _ = std::fs::remove_dir_all(self.paths.session_folder(&id.0));
        Ok(())
    }

    pub(crate) fn places(&self, session: &Session) -> Places {
        let (id, options) = (&session.id, &session.options);
        let flags =
            [("--observe", options.observe), ("--metered", options.max_steps.is_some() || options.max_usd.is_some())];
        Places {
            hook_flags: flags.iter().filter(|(_, set)| *set).map(|(flag, _)| flag.to_string()).collect(),
            cwd: session.cwd.clone().into(),
            config_file: self.paths.config_file(),
            folder: self.paths.session_folder(&id.0),
            server_socket: self.paths.server_socket(&id.0),
            daemon_socket: self.paths.daemon_socket(),
            sayso: self.sayso.clone(),
        }
    }

    pub(crate) fn open_inbox(&self, id: &SessionId) -> Inbox {
        let (handle, inbox) = supervisor::inbox();
        crate::lock(&self.supervisors).insert(id.clone(), handle);
        inbox
    }

    pub(crate) fn close_inbox(&self, id: &SessionId) {
        crate::lock(&self.supervisors).remove(id);
        crate::lock(&self.memories).remove(id);
    }

    pub(crate) fn nudge(&self, id: Option<&SessionId>) {
        id.into_iter().for_each(|id| self.signal(id, Signal::Nudge));
    }

    pub(crate) async fn terminal(&self, id: &SessionId) -> Result<Terminal, Refusal> {
        let (reply, terminal) = oneshot::channel();
        self.signal(id, Signal::Terminal(reply));
        timeout(HOLDER_TIMEOUT, terminal).await.map_err(|_| holder_is_silent())?.map_err(|_| Refusal::not_running())
    }

    fn handle(&self, id: &SessionId) -> Option<Handle> {
        crate::lock(&self.supervisors).get(id).cloned()
    }

    fn signal(&self, id: &SessionId, signal: Signal) {
        if let Some(handle) = self.handle(id) {
            let _ = handle.signals.send(signal);
        }
    }

    pub(crate) async fn command<T>(
        &self,
        id: &SessionId,
        command: impl FnOnce(Reply<T>) -> Command,
    ) -> Result<T, Refusal> {
        let (reply, result) = oneshot::channel();
        let _ = self.handle(id).ok_or_else(Refusal::not_running)?.commands.send(command(reply));
        result.await.unwrap_or_else(|_| Err(Refusal::not_running()))
    }
}

fn holder_is_silent() -> Refusal {
    Refusal::new(ErrorCode::Timeout, "the session's holder does not answer; \"sayso show\" gives its pid")
}
