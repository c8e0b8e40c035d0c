//! Goes through a script's commands, each with its values and its folder, and collects their harms.

use std::{path::Path, sync::Arc};

use sayso_protocol::ToolCall;
use sayso_shell::{
    Call, SUBSTITUTED, Script, Word, listed,
    programs::{Arguments, kinds::is_installed},
};

use super::{Act, Folders, Harm, Name, Search, files, find::Wanted, git};
use crate::{
    Effects, Files, Surroundings,
    command::SOME_NUMBER,
    survey::{Folder, Said, Survey},
};

/// The programs that pass on some of their lines, and change none.
const SIEVES: &str = "grep egrep fgrep sort head tail";

/// Gives the effects of a shell command, its harms in order, and the index of its first command that may change what
/// git finds.
pub fn harms(call: &ToolCall, script: &Script, around: Surroundings) -> (Effects, Vec<Harm>, Option<usize>) {
    let Survey { effects, said, mut files, .. } = Survey::of(call, Some(script), around, Some(Vec::new()));
    let mut said = said.unwrap_or_default();
    said.iter_mut().for_each(|it| it.folders = distinct(&it.folders, &mut files));
    let reader = Reader { script, said: &said, home: around.disk.landmarks().home.as_deref() };
    let (mut harms, mut first_git_change) = (Vec::new(), None);
    for said in &said {
        let destroys = effects.list.iter().any(|effect| effect.part == Some(said.part) && effect.destroys_files());
        for folder in &said.folders {
            let Some(command) = Command::new(&reader, said, folder) else { continue };
            if git::changes_repository(&command) {
                first_git_change.get_or_insert(said.part);
            }
            let has_number = |word: &Word| word.text.contains(SOME_NUMBER) || word.text.contains("$$");
            let is_vague = said.folders.len() > 1 || said.words.iter().any(has_number);
            let may_do_less = is_vague || files::may_do_less(&command);
            let sure_until =
                if may_do_less || reader.only_reading(said.part).is_none() { 0 } else { command.call.sway.ran_until };
            let harm = |act| Harm { part: said.part, folder: folder.clone(), act, may_do_less, sure_until };
            harms.extend(command.acts(destroys).into_iter().map(harm));
        }
    }
    (effects, harms, first_git_change)
}

fn distinct(folders: &[Folder], files: &mut Files) -> Vec<Folder> {
    let mut real: Vec<Folder> = folders.iter().map(|folder| Some(files.real(folder.as_ref()?))).collect();
    real.sort();
    real.dedup();
    real
}

struct Reader<'a> {
    script: &'a Script,
    said: &'a [Said],
    home: Option<&'a Path>,
}

impl Reader<'_> {
    /// Gives the commands that launch this one, the nearest first.
    fn launchers(&self, part: usize) -> impl Iterator<Item = (usize, &Call)> {
        self.script.calls[..part]
            .iter()
            .enumerate()
            .rev()
            .filter(move |(_, it)| it.launches && part < it.launched_until)
    }

    /// Gives the search whose paths `find` or `xargs` hands to a command.
    fn feeding(&self, part: usize) -> Option<Search> {
        let calls = &self.script.calls;
        let (at, launcher) = self.launchers(part).find(|(_, it)| it.is("find xargs"))?;
        if launcher.is("find") {
            let starts = std::iter::successors(Some(at + 1), |&it| Some(calls.get(it)?.launched_until.max(it + 1)));
            return self.search(at, Wanted::Launched(starts.take_while(|start| *start <= part).count() - 1));
        }
        let (start, end) = launcher.place.upstream;
        let (first, between) = calls.get(start..end)?.split_first()?;
        let is_sieve = |call: &Call| {
            let is_plain = |flag: &sayso_shell::programs::Flag| listed("--invert-match -i -E -F -z -n", &flag.name);
            let patterns = usize::from(call.program.ends_with("grep"));
            call.is(SIEVES) && call.arguments.flags.iter().all(is_plain) && call.arguments.operands.len() == patterns
        };
        let own = &launcher.words[1..launcher.words.len() - launcher.launched_words];
        let own = Arguments::parse_knowing("xargs", own, &|flag| listed("-n -P -I -J -L -d -a", flag));
        if !first.is("find") || first.launches || !between.iter().all(is_sieve) || own.has("-a --arg-file") {
            return None;
        }
        let search = self.search(start, Wanted::Printed)?;
        let is_split = !own.has("-0 --null -d --delimiter -I -i --replace");
        Some(Search { is_split, may_pick_less: search.may_pick_less || !between.is_empty(), ..search })
    }

    /// Gives a command's words, unless there are several choices of values for them.
    fn only_reading(&self, part: usize) -> Option<&Said> {
        let from_part = &self.said[self.said.partition_point(|it| it.part < part)..];
        let mut readings = from_part.iter().take_while(|it| it.part == part).filter(|it| !it.is_redirection);
        readings.next().filter(|_| readings.next().is_none())
    }

    fn search(&self, part: usize, wanted: Wanted) -> Option<Search> {
        let said = self.only_reading(part)?;
        let [folder] = &said.folders[..] else { return None };
        Search::of(said.words.get(1..)?, wanted, folder.clone(), self.home)
    }
}

/// One simple command with one choice of values, in one folder.
pub struct Command<'a> {
    pub call: &'a Call,
    pub program: String,
    /// The words after the program's name.
    pub words: &'a [Word],
    pub arguments: Arguments,
    reader: &'a Reader<'a>,
    said: &'a Said,
    folder: &'a Folder,
}

impl<'a> Command<'a> {
    fn new(reader: &'a Reader, said: &'a Said, folder: &'a Folder) -> Option<Self> {
        let (name, words) = said.words.split_first()?;
        let is_known = !said.is_redirection && is_installed(&name.text);
        let program = if is_known { sayso_shell::programs::kinds::program_name(&name.text) } else { String::new() };
        let is_valued = |flag: &str| files::VALUED.iter().any(|it| listed(it.0, &program) && listed(it.1, flag));
        let arguments = Arguments::parse_knowing(&program, words, &is_valued);
        Some(Self { call: &reader.script.calls[said.part], program, words, arguments, reader, said, folder })
    }

    fn acts(&self, destroys: bool) -> Vec<Act> {
        if self.said.is_redirection {
            return self.names(&self.said.words).into_iter().map(Act::Redirect).collect();
        }
        let acts = match self.program.as_str() {
            "git" => git::acts(self, destroys),
            "find" if destroys => {
                let search = Search::of(self.words, Wanted::Deleted, self.folder.clone(), self.reader.home);
                let remove = |it| Act::Remove { names: vec![Name::Found(Arc::new(it))], folders: Folders::IfEmpty };
                search.map(remove).into_iter().collect()
            }
            _ => files::acts(self),
        };
        // These give a command more words, or another folder, in ways that are not followed.
        let is_steered = self.reader.launchers(self.said.part).any(|(_, it)| it.is("fd fdfind parallel git chroot"));
        match (destroys, acts.is_empty()) {
            (true, true) if self.program != "truncate" => vec![Act::Unknown(self.call.program.clone())],
            (true, false) if is_steered => vec![Act::Unknown(self.call.program.clone())],
            _ => acts,
        }
    }

    /// Says whether any of the flags in the list is there, even if it is cut short.
    pub fn has(&self, names: &str) -> bool {
        self.arguments.flags.iter().any(|flag| names.split(' ').any(|name| flag.spells(name)))
    }

    pub fn value(&self, names: &str) -> Option<&Word> {
        self.arguments.flags.iter().rfind(|flag| names.split(' ').any(|name| flag.spells(name)))?.value.as_ref()
    }

    pub fn names(&self, words: &[Word]) -> Vec<Name> {
        let names = |word: &Word| match self.search_behind(word) {
            Some(search) => vec![Name::Found(Arc::new(search))],
            None => Name::all_of(word, self.reader.home),
        };
        words.iter().flat_map(names).collect()
    }

    /// Gives the search whose paths a word stands for, as `{}` and `$(find …)` do.
    fn search_behind(&self, word: &Word) -> Option<Search> {
        if !word.expands || self.said.is_redirection {
            return None;
        }
        // Only the word as it was written still says where its value comes from.
        let mut alike = self.call.words.iter().filter(|it| it.text == word.text);
        let (word, None) = (alike.next()?, alike.next()) else { return None };
        match (word.text.as_str(), &word.substituted[..]) {
            _ if !word.variables.is_empty() => None,
            ("./$_" | "$_" | SUBSTITUTED, []) => self.reader.feeding(self.said.part),
            (SUBSTITUTED, [source]) if word.splits => {
                let inner = Script::parse(source.strip_prefix("$(")?.strip_suffix(')')?);
                let [find] = &inner.calls[..] else { return None };
                let words = find.words.get(1..).filter(|_| find.is("find") && inner.is_literal())?;
                let search = Search::of(words, Wanted::Printed, self.folder.clone(), self.reader.home)?;
                Some(Search { is_split: true, ..search })
            }
            _ => None,
        }
    }
}
