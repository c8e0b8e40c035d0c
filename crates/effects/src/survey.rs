//! Collects the effects of one call.

use std::{
    borrow::Cow,
    collections::HashMap,
    path::{Path, PathBuf},
};

use sayso_protocol::{Action, Class, ToolCall};
use sayso_shell::{Script, Word};
use sayso_system::normalized;

use crate::{
    Access, Effect, Effects, Files, Protection, Sparing, Surroundings, Target, Touch, command, host_of, is_loopback,
    limits::{MAX_EFFECTS, MAX_PATH_BYTES},
    places, protection, wildcards,
};

/// A folder that a command may be in. It is `None` where that cannot be told.
pub type Folder = Option<PathBuf>;

/// A simple command, or the target of a redirection that overwrites, with one choice of values filled in.
pub struct Said {
    pub part: usize,
    pub words: Vec<Word>,
    pub folders: Vec<Folder>,
    pub is_redirection: bool,
}

pub struct Survey<'a> {
    pub files: Files<'a>,
    pub effects: Effects,
    /// The simple command whose effects are being added.
    pub part: Option<usize>,
    /// The rules that may spare those effects at most.
    pub sparing: Sparing,
    /// The folders that the simple command may be in.
    pub folders: Vec<Folder>,
    /// What the script says, in order. It is kept only for a caller that asks for it.
    pub said: Option<Vec<Said>>,
    classes: HashMap<(Access, PathBuf), (Class, Touch)>,
}

impl Effects {
    /// Works out what a call does. `script` is the parsed text of a shell command.
    pub fn of(call: &ToolCall, script: Option<&Script>, around: Surroundings) -> Self {
        Survey::of(call, script, around, None).effects
    }
}

impl<'a> Survey<'a> {
    pub fn of(call: &ToolCall, script: Option<&Script>, around: Surroundings<'a>, said: Option<Vec<Said>>) -> Self {
        let mut files = Files::new(around.disk);
        let project = places::project(&mut files, around.session_folder, call.folder.as_deref());
        let effects = Effects { project, home: around.disk.landmarks().home.clone(), ..Effects::default() };
        let folders = vec![call.folder.clone()];
        let mut survey =
            Survey { files, effects, part: None, sparing: Sparing::ByTarget, folders, said, classes: HashMap::new() };
        survey.note_folder(&call.folder);
        match script {
            Some(script) => command::walk(&mut survey, script),
            None => survey.tool(call),
        }
        if survey.is_full() {
            survey.files.note(format!("it has more than {MAX_EFFECTS} effects"));
        }
        if let Some(trouble) = survey.files.trouble.take() {
            (survey.part, survey.sparing) = (None, Sparing::ByTarget);
            survey.effects.list.truncate(MAX_EFFECTS - 2);
            survey.doubt(trouble);
        }
        survey
    }

    /// With no `folders`, the words count from those of the command at hand.
    pub fn note_said(&mut self, words: &[Word], folders: Option<Vec<Folder>>, is_redirection: bool) {
        if let (Some(said), Some(part)) = (&mut self.said, self.part) {
            let folders = folders.unwrap_or_else(|| self.folders.clone());
            said.push(Said { part, words: words.to_vec(), folders, is_redirection });
        }
    }

    fn tool(&mut self, call: &ToolCall) {
        let word = |path: &PathBuf| Word::literal(&path.to_string_lossy());
        match &call.action {
            Action::Read { paths } if paths.is_empty() => self.path(&Word::literal("."), Access::Search),
            Action::Read { paths } => {
                for path in paths {
                    // A tool that searches may be given a pattern in place of a path.
                    let glob = path.to_string_lossy().contains('*');
                    self.path(&Word { glob, ..word(path) }, Access::Search);
                }
            }
            Action::Edit { paths, .. } if paths.is_empty() => self.unknown_path("", Access::Write, Sparing::ByTarget),
            Action::Edit { paths, .. } => paths.iter().for_each(|path| self.path(&word(path), Access::Write)),
            Action::Fetch { urls } if urls.is_empty() => self.address(&Word::unknown(), false),
            Action::Fetch { urls } => urls.iter().for_each(|url| self.address(&Word::literal(url), false)),
            Action::Mcp { server, tool, .. } => {
                self.add(Class::Run, Target::Mcp { server: server.clone(), tool: tool.clone() });
            }
            Action::Converse { .. } => self.deed(Class::Read, "Only converses"),
            Action::Other { .. } | Action::Shell(_) => {
                self.deed(Class::Run, format!("Uses a tool that sayso does not know: {}", call.tool));
            }
        }
    }

    pub fn add(&mut self, class: Class, target: Target) {
        let sparing = if class == Class::Secret { Sparing::ByTarget } else { self.sparing };
        self.add_spared(class, target, sparing);
    }

    pub fn add_spared(&mut self, class: Class, target: Target, sparing: Sparing) {
        if !self.is_full() {
            self.effects.list.push(Effect { class, target, part: self.part, sparing, is_guess: false });
        }
    }

    pub fn is_full(&self) -> bool {
        self.effects.list.len() >= MAX_EFFECTS
    }

    pub fn deed(&mut self, class: Class, words: impl Into<Cow<'static, str>>) {
        self.add(class, Target::Deed(words.into()));
    }

    /// Notes that something could hide in the call, which may then write as well as run.
    pub fn doubt(&mut self, why: impl Into<Cow<'static, str>>) {
        let why = why.into();
        self.add(Class::Run, Target::Doubt(why.clone()));
        self.add(Class::Write, Target::Doubt(why));
    }

    pub fn note_folder(&mut self, folder: &Folder) {
        let Some(folder) = folder else { return self.effects.has_unknown_folder = true };
        // The shell resolves `..` against the path that it was given, and a program against the real one.
        for real in [self.files.real(folder), self.files.real(&normalized(folder))] {
            if !self.effects.folders.contains(&real) {
                self.effects.folders.push(real);
            }
        }
    }

    /// Gives each absolute path that a word may stand for. `None` stands for one that cannot be told.
    pub fn resolve(&mut self, word: &Word) -> Vec<Option<PathBuf>> {
        let (starts, rest) = match word.text.strip_prefix('~') {
            _ if word.expands => return vec![None],
            _ if word.text.len() > MAX_PATH_BYTES => {
                self.files.note(format!("a path is longer than {MAX_PATH_BYTES} bytes"));
                return Vec::new();
            }
            Some(rest) if rest.is_empty() || rest.starts_with('/') => (vec![self.effects.home.clone()], rest),
            Some(_) => return vec![None],
            None if word.text.starts_with('/') => (vec![Some("/".into())], word.text.as_str()),
            None => (self.folders.clone(), word.text.as_str()),
        };
        let rest = Path::new(rest.trim_start_matches('/'));
        let mut paths = Vec::new();
        for start in starts {
            match start {
                Some(start) if word.glob => {
                    paths.extend(wildcards::matches(&mut self.files, &start, rest).into_iter().map(Some))
                }
                start => paths.push(start.map(|start| start.join(rest))),
            }
        }
        paths
    }

    /// Adds the effect of using the path that a word names.
    pub fn path(&mut self, word: &Word, access: Access) {
        if word.is_literal() && (word.text.is_empty() || places::is_stream(&word.text)) {
            return;
        }
        // In zsh, `**` reaches any depth.
        if let Some((folder, _)) = word.text.split_once("**").filter(|_| word.glob && access != Access::List) {
            let folder =
                folder.rsplit_once('/').map_or(".", |(folder, _)| if folder.is_empty() { "/" } else { folder });
            self.path(&word.with_text(folder), if access.changes() { Access::Fill } else { Access::Search });
        }
        for path in self.resolve(word) {
            match path {
                Some(path) => self.known_path(path, access),
                None => self.partly_known_path(word, access),
            }
        }
    }

    pub fn known_path(&mut self, path: PathBuf, access: Access) {
        let (class, touch) = self.judged(path, access);
        // A rule for a command speaks neither for a secret nor for a write beyond the project.
        let is_beyond = class > Class::Write;
        if class == Class::Irreversible {
            self.add_spared(Class::Outside, Target::Deed("".into()), Sparing::ByTarget);
        }
        self.add_spared(class, Target::Path(touch), if is_beyond { Sparing::ByTarget } else { self.sparing });
    }

    pub fn judged(&mut self, path: PathBuf, access: Access) -> (Class, Touch) {
        let (files, project) = (&mut self.files, self.effects.project.as_deref());
        let judge = |(access, path): &(Access, PathBuf)| {
            let mut trail = files.trail(path);
            // Some tools resolve `..` by the text before they follow links.
            let by_text = files.real(&normalized(path));
            let touch = Touch { access: *access, trail: trail.clone() };
            let class = places::class_of(&touch, project, files.disk.landmarks());
            if by_text == touch.real() {
                return (class, touch);
            }
            trail.push(by_text);
            let other = Touch { access: *access, trail };
            std::cmp::max_by_key(
                (places::class_of(&other, project, files.disk.landmarks()), other),
                (class, touch),
                |it| it.0,
            )
        };
        self.classes.entry((access, path)).or_insert_with_key(judge).clone()
    }

    /// Judges a path by what is known of it: the names in it, and the folder that it starts with.
    fn partly_known_path(&mut self, word: &Word, access: Access) {
        if let Some((folder, _)) = word.known_start().rsplit_once('/').filter(|_| word.expands) {
            let within = if access == Access::Read { Access::Search } else { access };
            self.guard(&Word::literal(&format!("{folder}/")), within);
        }
        let by_name = protection(&normalized(&word.text), self.files.disk.landmarks());
        if access != Access::List && by_name >= if access.changes() { Protection::Control } else { Protection::Secret }
        {
            return self.add(Class::Secret, Target::UnknownPath { access, text: word.text.clone() });
        }
        // Where the agent does not say its folder, a rule for the command must still do for a plain path.
        let stays_put = self.effects.folders.is_empty()
            && word.is_literal()
            && !word.text.contains("..")
            && !word.text.starts_with('~');
        let sparing = if access.changes() && !stays_put { Sparing::ByTarget } else { self.sparing };
        self.unknown_path(&word.text, access, sparing);
    }

    pub fn unknown_path(&mut self, text: &str, access: Access, sparing: Sparing) {
        let class = if access.changes() { Class::Outside } else { Class::Read };
        self.add_spared(class, Target::UnknownPath { access, text: text.into() }, sparing);
    }

    /// Adds the effect of using a path only if that is protected, because the word may be no path at all.
    pub fn guard(&mut self, word: &Word, access: Access) {
        for path in self.resolve(word).into_iter().flatten() {
            let (class, touch) = self.judged(path, access);
            if class == Class::Secret {
                self.add(class, Target::Path(touch));
            }
        }
    }

    /// Adds the effect of building or running something in the command's folder, if that lies beyond the project.
    pub fn works_here(&mut self) {
        for folder in self.folders.clone() {
            match folder {
                Some(folder) if self.judged(folder.clone(), Access::WorkIn).0 == Class::Write => {}
                Some(folder) => self.known_path(folder, Access::WorkIn),
                None => self.partly_known_path(&Word::literal("."), Access::WorkIn),
            }
        }
    }

    /// Adds the effect of reaching an address.
    pub fn address(&mut self, word: &Word, sends: bool) {
        if let Some(path) =
            word.text.get(..5).filter(|scheme| scheme.eq_ignore_ascii_case("file:")).map(|_| &word.text[5..])
        {
            let decoded = url::Url::parse(&word.text).ok().and_then(|url| url.to_file_path().ok());
            let text =
                decoded.filter(|_| !word.expands).map_or(path.into(), |path| path.to_string_lossy().into_owned());
            return self.path(
                &Word { glob: true, ..word.with_text(&text) },
                if sends { Access::Write } else { Access::Search },
            );
        }
        let name = host_of(&word.text);
        let class = match (name.as_deref().is_some_and(is_loopback), sends) {
            (true, false) => Class::Read,
            (true, true) => Class::Run,
            (false, _) => Class::Outside,
        };
        self.add(class, Target::Host { name, sends });
    }
}
