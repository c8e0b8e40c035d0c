//! A rule about paths, spelled as in Claude Code's settings: `Read(.env)`, `Edit(docs/**)` or `Read(~/taxes/**)`.

use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};
use sayso_effects::{Access, Files, Protection, Touch, protection};
use sayso_shell::{Fit, listed};

/// A rule that starts with one slash counts from the project. With one of these it is surely meant to count from `/`.
const ROOT_FOLDERS: &str = "home Users root etc usr var opt tmp private srv mnt media Volumes Library nix";

#[derive(Clone, Debug, PartialEq)]
pub struct PathRule {
    is_for_edits: bool,
    start: Start,
    /// The names before the first wildcard.
    fixed: PathBuf,
    /// The names from the first wildcard on. `None` is `**`.
    wild: Vec<Option<Pattern>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Start {
    /// The rule has no path, and holds for all.
    Everywhere,
    Root,
    Home,
    /// `./a`.
    Project,
    /// `/a`.
    ProjectOrRoot,
    /// `a/b`, which restricts at any depth and allows from the project.
    Relative,
    /// `a`, which holds at any depth.
    Name,
}

/// The folders from which a rule's relative path may count.
pub struct Roots<'a> {
    pub project: Option<&'a Path>,
    /// The session's folder and the rule's own project, which count only for a rule that restricts.
    pub others: Vec<&'a Path>,
}

/// A rule with each real path that its names before the first wildcard may stand for.
pub struct Placed<'a> {
    rule: &'a PathRule,
    roots: Roots<'a>,
    bases: Vec<PathBuf>,
}

/// How far a path gets through a pattern.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Overlap {
    None,
    /// Something inside the path could match.
    Holds,
    /// The path matches, or a folder that it is in.
    Within,
}

impl PathRule {
    pub(super) fn reading(path: Option<&str>) -> Result<Self, String> {
        Self::new(false, path)
    }

    pub(super) fn editing(path: Option<&str>) -> Result<Self, String> {
        Self::new(true, path)
    }

    fn new(is_for_edits: bool, path: Option<&str>) -> Result<Self, String> {
        let text = path.unwrap_or("*").trim_matches(['"', '\'']).replacen("${HOME}", "~", 1).replacen("$HOME", "~", 1);
        if text.is_empty() || text.contains(['$', '{', '\\', '\n', '“', '”']) || text.starts_with('!') {
            return Err(
                "its path must be plain, with only *, ** and ? as wildcards; write one rule for each path".into()
            );
        }
        if let Some(folder) = text.strip_suffix(":*") {
            return Err(format!("only a command's rule ends in :*; for all in a folder, write \"{folder}/**\""));
        } else if text.contains(", ") {
            return Err("it lists several paths; write one rule for each".into());
        }
        let (start, rest) = match text.split_once('/') {
            _ if text == "*" => (Start::Everywhere, ""),
            None if text == "~" => (Start::Home, ""),
            Some(("~", rest)) => (Start::Home, rest),
            _ if text.starts_with('~') => {
                return Err("sayso knows only your own home folder; write the whole path after \"//\"".into());
            }
            Some(("", rest)) if rest.starts_with('/') => (Start::Root, rest),
            Some(("", rest)) => (Start::ProjectOrRoot, rest),
            Some(("." | "..", _)) => (Start::Project, text.as_str()),
            None if text == "." => (Start::Project, ""),
            Some((_, rest)) if !rest.is_empty() => (Start::Relative, text.as_str()),
            _ => (Start::Name, text.as_str()),
        };
        let names: Vec<&str> = rest.split('/').filter(|name| !name.is_empty() && *name != ".").collect();
        let (fixed, wild) =
            names.split_at(names.iter().position(|name| name.contains(['*', '?', '['])).unwrap_or(names.len()));
        let pattern = |name: &&str| (*name != "**").then(|| Pattern::new(&name.replace("**", "*"))).transpose();
        let wild = wild
            .iter()
            .map(pattern)
            .collect::<Result<_, _>>()
            .map_err(|_| "a [ in its path is never closed; write [[] for the bracket itself")?;
        Ok(Self { is_for_edits, start, fixed: fixed.iter().collect(), wild })
    }

    /// Finds where on the disk the rule may start, in order to stop a call.
    pub fn placed<'a>(&'a self, roots: Roots<'a>, files: &mut Files) -> Placed<'a> {
        let project_roots = || roots.all().map(Path::to_path_buf).collect::<Vec<_>>();
        let starts = match self.start {
            Start::Everywhere => Vec::new(),
            Start::Root => vec!["/".into()],
            Start::Home => files.disk.landmarks().home.iter().cloned().collect(),
            Start::ProjectOrRoot => [project_roots(), vec!["/".into()]].concat(),
            Start::Project | Start::Relative | Start::Name => project_roots(),
        };
        let bases = starts.iter().flat_map(|start| files.trail(&start.join(&self.fixed))).collect();
        Placed { rule: self, roots, bases }
    }

    /// Says whether the rule only keeps a secret such as `.env` from being read.
    pub fn hides_a_secret(&self, files: &Files) -> bool {
        !self.is_for_edits && self.protection(files) == Protection::Secret
    }

    /// Reads the rule generously for a path of which only this text is known.
    pub fn fit_unknown(&self, text: &str, access: Access) -> Fit {
        if self.is_for_edits && (!access.changes() || access == Access::WorkIn) {
            Fit::No
        } else if self.start == Start::Everywhere || self.names_part_of(Path::new(text)) {
            Fit::Yes
        } else if access.changes() && access != Access::WorkIn {
            Fit::Maybe
        } else {
            let last_fixed = self.fixed.file_name().filter(|_| self.start != Start::Name);
            if last_fixed.is_some_and(|name| Path::new(text).iter().any(|part| part == name)) {
                Fit::Maybe
            } else {
                Fit::No
            }
        }
    }

    /// Reads the rule strictly, in order to allow a call: only the real path counts. What may be edited may be read.
    pub fn covers(&self, touch: &Touch, project: Option<&Path>, files: &mut Files) -> bool {
        let (real, landmarks) = (touch.real(), files.disk.landmarks());
        let first = self.fixed.iter().next().unwrap_or_default().to_string_lossy();
        let in_project = project.map(|project| sayso_system::normalized(project.join(&self.fixed)));
        let bases = match self.start {
            _ if touch.access.changes() && !self.is_for_edits => return false,
            Start::Everywhere => return true,
            Start::Name => {
                return project
                    .and_then(|project| real.strip_prefix(project).ok())
                    .is_some_and(|inside| self.names_part_of(inside));
            }
            Start::Root => vec![files.real(&Path::new("/").join(&self.fixed))],
            Start::Home => landmarks.home.iter().map(|home| files.real(&home.join(&self.fixed))).collect(),
            Start::ProjectOrRoot if listed(ROOT_FOLDERS, &first) => {
                in_project.into_iter().chain([files.real(&Path::new("/").join(&self.fixed))]).collect()
            }
            Start::ProjectOrRoot | Start::Project | Start::Relative => in_project.into_iter().collect(),
        };
        bases.iter().any(|base| self.overlap(base, real, true) == Overlap::Within)
    }

    /// Gives how the path that the rule itself spells out is protected. No rule spares what is protected more than that.
    pub fn protection(&self, files: &Files) -> Protection {
        let landmarks = files.disk.landmarks();
        let start = match self.start {
            Start::Home => landmarks.home.clone().unwrap_or_default(),
            Start::Root | Start::ProjectOrRoot => "/".into(),
            _ => PathBuf::new(),
        };
        let with = |stand_in: &str| {
            let names = self.wild.iter().flatten().map(|name| name.as_str().replace('*', stand_in));
            protection(&names.fold(start.join(&self.fixed), |path, name| path.join(name)), landmarks)
        };
        with("").max(with("x"))
    }

    /// Says whether a rule that holds at any depth matches somewhere along a path.
    fn names_part_of(&self, path: &Path) -> bool {
        let mut parts = path.iter();
        let mut tails = std::iter::from_fn(|| Some(parts.as_path()).filter(|_| parts.next().is_some()));
        matches!(self.start, Start::Name | Start::Relative)
            && tails.any(|tail| self.overlap(&self.fixed, tail, false) == Overlap::Within)
    }

    fn overlap(&self, base: &Path, path: &Path, case_sensitive: bool) -> Overlap {
        let mut names = path.iter().map(|name| name.to_string_lossy());
        for wanted in base.iter().map(|name| name.to_string_lossy()) {
            match names.next() {
                None => return Overlap::Holds,
                Some(name) if name == wanted || (!case_sensitive && name.to_lowercase() == wanted.to_lowercase()) => {}
                Some(_) => return Overlap::None,
            }
        }
        // Each entry says whether the names so far can take the pattern up to that point.
        let options = MatchOptions { case_sensitive, ..MatchOptions::new() };
        let mut reached = vec![false; self.wild.len() + 1];
        reached[0] = true;
        loop {
            (0..self.wild.len()).for_each(|at| reached[at + 1] |= reached[at] && self.wild[at].is_none());
            if reached[self.wild.len()] {
                return Overlap::Within;
            }
            let Some(name) = names.next() else {
                return if reached.contains(&true) { Overlap::Holds } else { Overlap::None };
            };
            for at in (0..self.wild.len()).rev() {
                let Some(pattern) = &self.wild[at] else { continue };
                reached[at + 1] |= reached[at] && pattern.matches_with(&name, options);
                reached[at] = false;
            }
        }
    }
}

impl Roots<'_> {
    fn all(&self) -> impl Iterator<Item = &Path> {
        self.project.iter().chain(&self.others).copied()
    }
}

impl Placed<'_> {
    /// Reads the rule generously. A file that may not be read may not be written either.
    pub fn fit(&self, touch: &Touch, files: &mut Files) -> Fit {
        let Self { rule, roots, bases } = self;
        if rule.is_for_edits && (!touch.access.changes() || touch.access == Access::WorkIn) {
            return Fit::No;
        } else if rule.start == Start::Everywhere {
            return Fit::Yes;
        }
        // A search of the whole project may pass over a file that is not to be read.
        let is_whole_project = || touch.access == Access::Search && roots.all().any(|root| root == touch.real());
        let goes_inside = || touch.access.is_deep() && rule.start != Start::Name && !is_whole_project();
        let mut fit = Fit::No;
        for path in &touch.trail {
            let inside = roots.project.and_then(|project| path.strip_prefix(project).ok());
            if rule.names_part_of(inside.unwrap_or(path)) {
                return Fit::Yes;
            }
            for base in bases {
                match rule.overlap(base, path, false) {
                    Overlap::Within => return Fit::Yes,
                    Overlap::Holds if goes_inside() && files.exists(base) => fit = Fit::Maybe,
                    Overlap::Holds | Overlap::None => {}
                }
            }
        }
        fit
    }
}
