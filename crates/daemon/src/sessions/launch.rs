//! Starting a session: checking the request, and handing a holder its spec.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    process::Stdio,
    sync::Arc,
};

use anyhow::{Context, anyhow};
use sayso_agents::{Adapter, Conversation, DEMO_AGENT, Launch, Run};
use sayso_protocol::{
    ChatRole, NewSession, Refusal, RunOptions, Session, SessionId, SessionState,
    holder::{self, Pids, Program, Server, Spec, Started},
    text::{check_message, without_marks},
};
use sayso_system::{clock::unix_ms, random_hex, tree::HOLDER_NAME};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

use super::{
    SESSION_VARIABLE, Sessions, detached_daemon,
    setup::{self, Setup},
    supervisor::{self, TurnDue},
};
use crate::workspace::{self, worktree};

const SESSION_ID_BYTES: usize = 4;
/// Linux passes 128 KiB as one argument, and a flag may stand before the prompt.
const MAX_PROMPT_BYTES: usize = 127 << 10;
const AFRESH: &str = "it has no conversation to resume, so it starts afresh";

impl Sessions {
    pub async fn start(self: Arc<Self>, mut new: NewSession) -> Result<Session, Refusal> {
        let before = new.resume.as_deref().map(|reference| self.roster.find(reference)).transpose()?;
        let adopted = self.adopted(&new)?;
        let mut session = match &before {
            Some(before) => resumed(before, &new)?,
            None => Session {
                id: SessionId(random_hex(SESSION_ID_BYTES).map_err(Refusal::internal)?),
                agent: adopted.as_ref().map(|it| it.agent.clone()).or(new.agent.clone()),
                upstream_id: adopted.as_ref().map(|it| it.id.clone()),
                cwd: new.cwd.clone(),
                options: new.options.clone(),
                args: new.args.clone(),
                task: adopted.map(|it| it.task).or(new.prompt.clone()).as_deref().and_then(super::captions::task_in),
                started_at: unix_ms(),
                ..Session::default()
            },
        };
        let folder = self.site.paths.session_folder(&session.id.0);
        new.prompt = new.prompt.or_else(|| Setup::of(&folder).waiting_prompt()).as_deref().map(without_marks);
        let catalogue = self.site.catalogue_for(session.agent.as_deref());
        let adapter = session.agent.as_deref().map(|agent| catalogue.find(agent)).transpose()?;
        if let Some(adapter) = adapter.filter(|_| before.is_some() && new.args.is_empty()) {
            session.args = adapter.lasting_args(&session.args);
        }
        check(&session, &new)?;
        let mut executable = self.find_executable(&session, &new, adapter)?;
        if new.worktree {
            session.worktree =
                Some(worktree::plan(&session, new.name.as_deref(), &self.site.paths.worktrees(), &new.env).await?);
        }
        session.agent = adapter.map(|adapter| adapter.id().into());
        session.built_in = adapter.is_some_and(Adapter::is_built_in);
        session.label = adapter.map_or_else(|| session.args.join(" "), |adapter| adapter.manifest.label.clone());
        // It is stored first, so that no holder can run unlisted; and hooks queue from the agent's first moment.
        let mut session = match before {
            Some(_) => self.roster.revive(session)?,
            None => self.roster.add(session, new.name.clone())?,
        };
        let id = session.id.clone();
        let turn_due = if new.prompt.is_some() && !session.options.one_shot { TurnDue::OnceReady } else { TurnDue::No };
        let inbox = self.supervisors.open_inbox(&id);
        let new_worktree = session.worktree.clone().filter(|_| new.worktree);
        let env = new.env.clone();
        let started = async {
            let mut troubles = Vec::new();
            if let Some(worktree) = new_worktree.clone() {
                let made = worktree::make(&worktree, &session.cwd, &self.settings.now().worktree.copy, &env).await?;
                (session.cwd, troubles) = (made.cwd, made.troubles);
                self.roster.update(&id, |it| it.cwd = session.cwd.clone());
                // A relative path now means the worktree's file.
                executable = self.find_executable(&session, &new, adapter).map_err(|refusal| {
                    anyhow!("in the new worktree, which has only what is committed, {}", refusal.message)
                })?;
            }
            match before {
                Some(_) => workspace::origin::note_resume(&session, &folder).await,
                None => workspace::origin::note_start(&session, &folder).await,
            }
            self.start_holder(&id, self.spec(&session, new, adapter, executable, troubles)?).await
        };
        match started.await {
            Ok(pids) => {
                self.roster.update(&id, |it| (it.pid, it.holder_pid) = (Some(pids.agent), Some(pids.holder)));
                let started = self.roster.find(&id.0);
                let noted = started.clone();
                tokio::spawn(async move {
                    noted.iter().for_each(|session| self.site.note_session(session));
                    supervisor::run(self, session, inbox, turn_due).await;
                });
                started
            }
            Err(error) => {
                self.supervisors.close_inbox(&id);
                self.site.remove_sockets(&id);
                if let Some(worktree) = new_worktree
                    && let Err(refusal) = worktree::remove(&worktree, true, &env).await
                {
                    tracing::error!("{refusal}");
                }
                match before {
                    Some(before) => {
                        self.roster.update(&id, |session| *session = before.clone());
                        self.outbox.drop_first_prompt(&id, &before.queued);
                    }
                    None => self.forget(&id)?,
                }
                Err(Refusal::bad_request(format!("{error:#}")))
            }
        }
    }

    /// Supervises the sessions that an earlier daemon left running, and returns once each has been looked at.
    pub async fn take_over(self: &Arc<Self>) {
        let running = self.roster.running();
        for session in &running {
            let inbox = self.supervisors.open_inbox(&session.id);
            tokio::spawn(supervisor::run(self.clone(), session.clone(), inbox, TurnDue::No));
        }
        // A supervisor takes its first signal only after it has caught up.
        futures_util::future::join_all(running.iter().map(|session| self.supervisors.terminal(&session.id))).await;
    }

    fn find_executable(
        &self,
        session: &Session,
        new: &NewSession,
        adapter: Option<&Adapter>,
    ) -> Result<PathBuf, Refusal> {
        let (path, cwd) = (new.env.get("PATH").map(String::as_str), Path::new(&session.cwd));
        match adapter {
            Some(adapter) if adapter.id() == DEMO_AGENT => Ok(self.site.sayso.clone()),
            Some(adapter) => adapter.executable(path, cwd),
            None => {
                let name = session.args.first().map_or("", String::as_str);
                let missing = format!("{name} is not on PATH or is no executable file; check its name and mode");
                which::which_in(name, path, cwd).map_err(|_| Refusal::bad_request(missing))
            }
        }
    }

    fn spec(
        &self,
        session: &Session,
        new: NewSession,
        adapter: Option<&Adapter>,
        path: PathBuf,
        mut warnings: Vec<String>,
    ) -> anyhow::Result<Spec> {
        let places = self.site.places(session);
        std::fs::create_dir_all(&places.folder).context("cannot create the session's folder")?;
        let mut run = Run {
            prompt: new.prompt.as_deref(),
            args: &session.args,
            options: &session.options,
            resumes: new.resume.is_some() || new.adopt.is_some(),
            upstream_id: session.upstream_id.as_deref(),
            needs_gate: self.gate.is_needed(session),
            env: &new.env,
            places: &places,
        };
        let is_afresh =
            run.resumes && !session.options.one_shot && adapter.is_some_and(|it| !it.has_conversation(&run));
        if new.resume.is_some() {
            self.gate.carry_usage_over(session)?;
        }
        if let Some(adapter) = adapter.filter(|_| is_afresh) {
            check_nothing_is_left_behind(session, adapter, &places.folder)?;
            (run.resumes, run.upstream_id) = (false, None);
        }
        let launch = match adapter {
            Some(adapter) => adapter.launch(&run)?,
            None => Launch { args: session.args[1..].to_vec(), ..Launch::default() },
        };
        let gate = adapter.map(|adapter| self.gate.coverage(session, adapter, launch.without_hooks.as_deref()));
        let checked = adapter.zip(gate.as_ref()).map(|(adapter, gate)| self.gate.check_start(session, adapter, gate));
        let caution = checked.transpose()?.flatten();
        let silence = launch
            .warning
            .clone()
            .zip(gate.as_ref())
            .and_then(|(said, gate)| self.gate.word_silence(session, gate, said));
        warnings.extend([is_afresh.then(|| AFRESH.into()), silence, caution].into_iter().flatten());
        if let Some(prompt) = &launch.typed_prompt {
            check_message(prompt)?;
            self.outbox.post(&session.id, super::letter(crate::store::LetterKind::FirstPrompt, prompt)?)?;
        }
        self.roster.update(&session.id, |it| {
            it.upstream_id = launch.upstream_id.or(it.upstream_id.take().filter(|_| !is_afresh));
            it.warning = (!warnings.is_empty()).then(|| warnings.join(". "));
            it.gate.clone_from(&gate);
        });
        // A hook with no daemon learns from this where the session runs.
        self.site.note_session(&Session { gate: gate.clone(), ..session.clone() });
        let mut env = session_environment(new.env, &session.id, &session.cwd);
        env.retain(|name, _| session.worktree.is_none() || !workspace::REDIRECTIONS.contains(&name.as_str()));
        env.extend(launch.env);
        let program = |args| Program { path: path.clone(), args, env: env.clone() };
        let (mut agent, setup) = (program([launch.args, launch.last_args].concat()), Setup::of(&places.folder));
        if let Some(worktree) = session.worktree.as_ref().filter(|_| new.worktree || setup.is_due()) {
            let command = self.settings.now().worktree.setup.clone();
            agent = setup.before(agent, command.as_deref(), &worktree.path, new.prompt.as_deref())?;
        }
        Ok(Spec {
            agent,
            server: launch.server.map(|(args, ready)| {
                let mut program = program(args);
                program.env.extend(launch.server_env);
                Server { program, ready }
            }),
            cwd: places.cwd,
            umask: new.umask,
            open_files: self.site.inherited_open_files,
            size: new.size.unwrap_or_default(),
            colours: new.colours,
            folder: places.folder,
            max_recording_bytes: u64::from(self.settings.now().recordings.max_mb.get()) << 20,
            await_desk: new.attaching,
            capture: session.options.one_shot,
            stdin: launch.stdin,
            suspends_desk: adapter.is_some(),
            needs_folder: launch.needs_folder,
            daemon: detached_daemon(&self.site.sayso, &self.site.paths),
        })
    }

    async fn start_holder(&self, id: &SessionId, spec: Spec) -> anyhow::Result<Pids> {
        // The main executable can be a holder too, at about a megabyte more for each session.
        let small = self.site.sayso.with_file_name(HOLDER_NAME);
        let executable = if small.is_file() { &small } else { &self.site.sayso };
        let mut holder = tokio::process::Command::new(executable)
            .arg0(HOLDER_NAME)
            .arg(self.site.paths.holder_socket(&id.0))
            .env_clear()
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .with_context(|| {
                format!("cannot start {} (run \"sayso daemon stop\" and try again)", executable.display())
            })?;
        holder.stdin.take().context("the holder has no input")?.write_all(&holder::line(&spec)).await?;
        let mut line = String::new();
        BufReader::new(holder.stdout.take().context("the holder has no output")?).read_line(&mut line).await?;
        holder.wait().await?;
        serde_json::from_str::<Started>(&line).context("the holder ended as it started")?.map_err(|why| anyhow!(why))
    }
}

/// Gives the session as it starts again. It keeps its flags and arguments, unless new ones are given.
fn resumed(before: &Session, new: &NewSession) -> Result<Session, Refusal> {
    // A plain command that was lost, or whose setup failed, did not get to its end, so it runs again.
    let has_run = before.state == SessionState::Exited && before.note.as_deref() != Some(setup::FAILED);
    if before.agent.is_none() && (has_run || before.options.one_shot) {
        return Err(Refusal::bad_request("a plain command has no conversation to resume; run it again"));
    }
    let kept = RunOptions { one_shot: false, ..before.options.clone() };
    Ok(Session {
        options: if new.options == RunOptions::default() { kept } else { new.options.clone() },
        args: if new.args.is_empty() { before.args.clone() } else { new.args.clone() },
        state: SessionState::Starting,
        pid: None,
        holder_pid: None,
        exit_code: None,
        stopped: false,
        note: None,
        ended_at: None,
        ..before.clone()
    })
}

/// Refuses a fresh start in place of a conversation that still exists where the session's last run kept it.
fn check_nothing_is_left_behind(session: &Session, adapter: &Adapter, folder: &Path) -> anyhow::Result<()> {
    let Some(id) = session.upstream_id.as_ref().filter(|_| session.usage.steps > Some(0)) else { return Ok(()) };
    let mut conversation = Conversation::default();
    conversation.catch_up(adapter, folder, id);
    anyhow::ensure!(
        conversation.entries().iter().all(|entry| entry.role != ChatRole::Agent),
        "{} would not find its conversation from this environment; resume it with the variables that it ran with",
        session.label
    );
    Ok(())
}

fn check(session: &Session, new: &NewSession) -> Result<(), Refusal> {
    let (cwd, has_adapter) = (Path::new(&session.cwd), session.agent.is_some());
    let for_any_command = RunOptions { one_shot: session.options.one_shot, ..RunOptions::default() };
    let problem = if !cwd.is_absolute() || !cwd.is_dir() {
        format!("{} is not a folder; give the path of one that exists", session.cwd)
    } else if new.worktree && new.resume.is_some() {
        "a session resumes in the folder that it ran in; leave the worktree out".into()
    } else if !has_adapter && session.args.is_empty() {
        "name an agent, or give a command after \"--\"".into()
    } else if !has_adapter && new.prompt.is_some() {
        "only an agent takes a prompt; start the command, then use \"sayso send\"".into()
    } else if !has_adapter && session.options != for_any_command {
        "a plain command cannot honour an agent's flags; pass its own after \"--\"".into()
    } else if new.prompt.as_ref().is_some_and(|prompt| prompt.len() > MAX_PROMPT_BYTES) {
        "a first prompt must be under 127 KiB; put the text in a file and name that".into()
    } else {
        return new.size.unwrap_or_default().checked().map(drop).map_err(Refusal::bad_request);
    };
    Err(Refusal::bad_request(problem))
}

fn session_environment(mut env: BTreeMap<String, String>, id: &SessionId, cwd: &str) -> BTreeMap<String, String> {
    env.insert(SESSION_VARIABLE.into(), id.0.clone());
    env.insert("PWD".into(), cwd.into());
    // They describe the caller's terminal, and the session has one of its own.
    env.retain(|name, value| {
        !matches!(
            (name.as_str(), value.as_str()),
            ("COLUMNS" | "LINES" | crate::RELAYED_VARIABLE, _) | ("TERM", "" | "dumb")
        )
    });
    env.entry("TERM".into()).or_insert("xterm-256color".into());
    env
}
