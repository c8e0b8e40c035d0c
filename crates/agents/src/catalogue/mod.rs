//! Finding an agent among the built-in ones and the user's manifests.

pub mod command_line;
pub mod flags;
pub mod launch;
pub mod manifest;
mod sessionless;
mod wrappers;

use std::path::{Path, PathBuf};

use anyhow::Result;
use sayso_protocol::{Agent, Refusal, RunOptions, holder::Screen};
use sayso_system::settings;
use serde_json::Value;

use crate::{
    Abilities, Connection, DEMO_AGENT, HookPower, Launch, Places, Reading, Run, Steer, Terminal, ToolEvent, aside,
    builtin::{DRIVERS, custom},
    catalogue::manifest::Manifest,
    screen::menus,
    seam::driver::Driver,
};

/// An adapter is all that sayso knows of one agent: its manifest and, if it is built in, its driver.
#[derive(Clone)]
pub struct Adapter {
    pub manifest: Manifest,
    driver: Option<&'static dyn Driver>,
}

#[derive(Default)]
pub struct Catalogue {
    pub adapters: Vec<Adapter>,
    /// These manifests could not be used. Each comes with the reason.
    pub broken: Vec<(PathBuf, String)>,
}

/// No manifest can have these ids. It takes the place of any other built-in agent, so that a new one never changes
/// what a user's own id runs.
pub const RESERVED_IDS: [&str; 8] = ["claude", "codex", "hermes", "aider", "gemini", "opencode", "cline", DEMO_AGENT];

impl Catalogue {
    pub fn built_in() -> Self {
        let adapter = |&driver: &&'static dyn Driver| {
            let manifest = settings::parse(driver.manifest(), Path::new("a built-in manifest"));
            Some(Adapter {
                manifest: manifest.inspect_err(|error| tracing::error!("{error}")).ok()?,
                driver: Some(driver),
            })
        };
        Self { adapters: DRIVERS.iter().filter_map(adapter).collect(), broken: Vec::new() }
    }

    /// Loads the built-in agents and the manifests in `folder`, which is in the user's config. A repository's own files
    /// never define an adapter.
    pub fn load(folder: &Path) -> Self {
        let mut catalogue = Self::built_in();
        let mut files: Vec<_> = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path()).collect();
        files.retain(|file| file.extension().is_some_and(|it| it.eq_ignore_ascii_case("toml")));
        files.retain(|file| !file.file_name().unwrap_or_default().as_encoded_bytes().starts_with(b"."));
        files.sort();
        for file in files {
            match catalogue.read(&file) {
                Ok(manifest) => {
                    catalogue.adapters.retain(|built_in| built_in.id() != manifest.id.0);
                    catalogue.adapters.push(Adapter { manifest, driver: None });
                }
                Err(error) => catalogue.broken.push((file, format!("{error:#}"))),
            }
        }
        catalogue
    }

    fn read(&self, file: &Path) -> Result<Manifest> {
        let text = settings::read(file)?;
        let manifest: Manifest = settings::parse(&text, file)?;
        let keeps_its_id = |other: &&Adapter| !other.is_built_in() || RESERVED_IDS.contains(&other.id());
        let Some(other) = self.get(&manifest.id.0).filter(keeps_its_id) else { return Ok(manifest) };
        let sets_id = |line: &str| {
            line.trim_start_matches(|c: char| !c.is_alphabetic() && c != '#').to_lowercase().starts_with("id")
        };
        let line = text.lines().position(sets_id).unwrap_or(0) + 1;
        let (id, label) = (other.id(), &other.manifest.label);
        anyhow::bail!("{}, line {line}: {label} has the id \"{id}\" already; choose another", file.display())
    }

    pub fn listed(&self) -> impl Iterator<Item = &Adapter> {
        self.adapters.iter().filter(|adapter| adapter.id() != DEMO_AGENT)
    }

    pub fn get(&self, id: &str) -> Option<&Adapter> {
        self.adapters.iter().find(|adapter| adapter.id() == id.to_lowercase())
    }

    pub fn find(&self, id: &str) -> Result<&Adapter, Refusal> {
        self.get(id).ok_or_else(|| {
            let is_its = |file: &Path| file.file_stem().is_some_and(|name| name.eq_ignore_ascii_case(id));
            if let Some((_, why)) = self.broken.iter().find(|(file, _)| is_its(file)) {
                return Refusal::bad_request(format!("the manifest of \"{id}\" is broken: {why}"));
            }
            let ids: Vec<_> = self.listed().map(Adapter::id).collect();
            let broken: String = self.broken.iter().map(|(_, why)| format!("\n{why}")).collect();
            Refusal::bad_request(format!(
                "there is no agent \"{id}\"; the agents are {}, and \"sayso run -- COMMAND\" runs any other command{broken}",
                ids.join(", ")
            ))
        })
    }
}

impl Adapter {
    pub fn id(&self) -> &str {
        &self.manifest.id.0
    }

    pub fn is_built_in(&self) -> bool {
        self.driver.is_some()
    }

    pub fn abilities(&self) -> Abilities {
        let screen_reader = !self.manifest.dialogs.is_empty();
        let channel = if screen_reader { "the screen" } else { "none" };
        self.driver.map_or(Abilities { channel, screen_reader, ..Abilities::default() }, Driver::abilities)
    }

    pub fn summary(&self) -> Agent {
        let (manifest, abilities) = (&self.manifest, self.abilities());
        let modes = &manifest.modes;
        let modes = [
            ("interactive", Some(&modes.interactive)),
            ("one-shot", modes.one_shot.as_ref()),
            ("resume", modes.resume.as_ref()),
        ];
        let modes = modes
            .into_iter()
            .filter_map(|(name, mode)| Some((name.into(), mode?.flags.as_ref().unwrap_or(&manifest.flags).names())));
        let fields = serde_json::json!(abilities);
        let fields = fields.as_object().into_iter().flatten();
        Agent {
            id: self.id().into(),
            label: manifest.label.clone(),
            built_in: self.is_built_in(),
            channel: abilities.channel.into(),
            abilities: fields.filter_map(|(name, has)| Some((name.clone(), has.as_bool()?))).collect(),
            modes: modes.collect(),
        }
    }

    /// Finds the agent's executable. Relative entries of PATH count from `cwd`, as they would in a shell there.
    /// A script of the same name that only hands over to sayso is passed over.
    pub fn executable(&self, path: Option<&str>, cwd: &Path) -> Result<PathBuf, Refusal> {
        let name = &self.manifest.executable;
        let in_home = name.strip_prefix("~/").zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
        let mut found = which::which_in_all(in_home.unwrap_or(name.into()), path, cwd).into_iter().flatten();
        found.find(|file| !wrappers::starts_sayso(file, self.id())).ok_or_else(|| {
            let fix = self.manifest.install.as_ref().map(|install| format!("install it with \"{install}\""));
            let fix = fix.unwrap_or("install it, or correct \"executable\" in its manifest".into());
            Refusal::bad_request(format!("{name} is not on PATH; {fix}"))
        })
    }

    /// Says whether there is a conversation that this run could resume.
    pub fn has_conversation(&self, run: &Run) -> bool {
        match self.driver {
            Some(driver) => driver.has_conversation(run),
            None => run.upstream_id.is_some() || !launch::resumes_by_id(&self.manifest),
        }
    }

    /// Gives the user whatever only the session's folder holds, before that is removed.
    pub fn hand_back(&self, places: &Places) -> Result<()> {
        self.driver.map_or(Ok(()), |driver| driver.hand_back(places))
    }

    pub fn launch(&self, run: &Run) -> Result<Launch> {
        let label = &self.manifest.label;
        let readable = self.abilities().screen_reader;
        anyhow::ensure!(readable || !run.options.screen_only, "{label} has no screen reader; leave --channel out");
        let mut launch = launch::from_manifest(&self.manifest, run)?;
        match self.driver {
            Some(driver) => driver.prepare(run, &mut launch)?,
            None => custom::check(&self.manifest, run, &launch)?,
        }
        self.transcripts().map(|transcripts| transcripts.note_home(run)).transpose()?;
        aside::note_run(&run.places.folder, self.abilities().veto && launch.without_hooks.is_none())?;
        if run.options.yolo {
            launch.warning = Some(format!("{label} runs with --yolo, so no approvals will come"));
        }
        Ok(launch)
    }

    pub(crate) fn connect(&self, terminal: Terminal, places: &Places, options: &RunOptions) -> Box<dyn Connection> {
        match self.driver {
            Some(driver) => driver.connect(terminal, places, options),
            None => Box::new(custom::CustomConnection::new(terminal, self.manifest.clone())),
        }
    }

    pub(crate) fn transcripts(&self) -> Option<crate::transcript::Transcripts> {
        self.driver?.transcripts()
    }

    /// Reads a screen that was saved as text.
    pub fn read_saved(&self, text: &str, size: sayso_protocol::Size) -> Reading {
        let mut rows: Vec<_> =
            text.trim_start_matches('\u{feff}').lines().map(|row| row.trim_end().to_string()).collect();
        rows.resize(rows.len().max(size.rows.into()), String::new());
        let screen = Screen { rows, columns: size.columns.into(), ..Screen::default() };
        match self.driver.map_or_else(|| custom::read(&self.manifest, &screen), |driver| driver.read_saved(&screen)) {
            Reading::Clear(why) => menus::trust(&screen.rows).unwrap_or(Reading::Clear(why)),
            reading => reading,
        }
    }

    pub fn tool_event(&self, payload: &Value) -> Option<ToolEvent> {
        self.driver?.tool_event(payload)
    }

    pub fn why_unclear(&self, payload: &Value) -> Option<String> {
        self.driver?.why_unclear(payload)
    }

    /// Acts on what a hook means for the session's asides, and gives what that hook must print to tell them.
    pub fn follow_cue(&self, payload: &Value, session_folder: &Path) -> Option<String> {
        let driver = self.driver?;
        aside::follow(driver.cue(payload)?, session_folder).map(|text| driver.add_to_prompt(payload, &text))
    }

    /// Gives a sentence for the user if an aside would not reach this session's model with every kind of prompt.
    pub fn aside_limit(&self, session_folder: &Path) -> Option<&'static str> {
        match self.driver {
            None => Some("sayso cannot tell this agent of it, so say it yourself"),
            Some(_) if aside::is_hooked(session_folder) => None,
            Some(_) => {
                Some("The agent hears of it with sayso's next message; if you type at the desk, say it yourself")
            }
        }
    }

    pub fn repeats_a_hook(&self, payload: &Value) -> bool {
        self.driver.is_some_and(|driver| driver.repeats_a_hook(payload))
    }

    pub fn hook_power(&self) -> HookPower {
        self.driver.map_or(HookPower::Refuses, Driver::hook_power)
    }

    pub fn steer(&self, payload: &Value, steer: &Steer, session_folder: Option<&Path>) -> String {
        let may_rewrite = |driver: &dyn Driver| session_folder.is_none_or(|it| driver.may_rewrite(payload, it));
        let driver = self.driver.filter(|driver| !matches!(steer, Steer::Allow(_)) || !may_rewrite(*driver));
        driver.map(|driver| driver.steer(payload, steer)).unwrap_or_default()
    }
}

#[test]
fn every_built_in_manifest_is_valid() {
    assert_eq!(Catalogue::built_in().adapters.len(), DRIVERS.len());
}
