//! git's own options, and the commands that change the branch.

use sayso_protocol::Class;
use sayso_shell::{Call, Word, listed};

use super::super::{Reading, fits};
use crate::{
    Access,
    command::{Key, Walk},
};

/// The settings that `-c` may give without making git run or reach anything else.
const HARMLESS_SETTINGS: &str = "color.*=*|advice.*=*|user.name=*|user.email=*|core.pager=cat|core.pager=|pager.*=false|\
    core.editor=true|core.editor=:|sequence.editor=true|sequence.editor=:|commit.gpgsign=*|tag.gpgsign=*|core.quotepath=*|\
    core.fsmonitor=false|core.autocrlf=*|init.defaultbranch=*|log.*=*|diff.renames=*|merge.conflictstyle=*|rebase.autostash=*";

pub fn options(walk: &mut Walk, reading: &Reading) {
    for flag in &reading.arguments.globals {
        let value = flag.value.clone().unwrap_or_default();
        match flag.name.as_str() {
            "-c" if value.is_literal() && fits(HARMLESS_SETTINGS, &value.text.to_ascii_lowercase()) => {}
            "--git-dir" | "--work-tree" => {
                walk.survey.doubt(format!("`{}` points git at another repository", flag.name));
                let root = value.text.strip_suffix(".git").filter(|root| root.is_empty() || root.ends_with('/'));
                walk.run_in(
                    &value.with_text(root.map_or(&value.text, |root| if root.is_empty() { "." } else { root })),
                );
            }
            "-c" | "--config-env" | "--exec-path" => {
                walk.survey.doubt(format!("`{}` can make git run other programs", flag.name));
                walk.secrets_named_in(&value.text);
            }
            _ => {}
        }
    }
}

/// `git checkout` switches to a branch, or throws away the changes to a path.
pub fn checkout(walk: &mut Walk, reading: &Reading) {
    let (operands, makes_branch) = (reading.rest(), reading.arguments.has("-b -B --orphan"));
    let has_separator = walk.current().words.iter().any(|word| word.text == "--");
    let names_path = match operands {
        _ if has_separator || reading.arguments.has("--patch --ours --theirs --pathspec-from-file") => true,
        [] => false,
        [_] if makes_branch => false,
        [only] if only.expands => return unknown_target(walk),
        [only] => is_path(walk, only),
        _ => true,
    };
    if !names_path {
        return switch(walk, reading);
    }
    walk.survey.deed(Class::Irreversible, "Throws away uncommitted changes: git checkout");
    operands.iter().for_each(|word| walk.guess(word, Access::Write));
}

fn unknown_target(walk: &mut Walk) {
    walk.survey.doubt("git checkout could be given a path, whose changes it would throw away");
    moves_to(walk, None);
}

/// git takes a word for a branch if there is one of that name, and otherwise for a path.
fn is_path(walk: &mut Walk, word: &Word) -> bool {
    if word.text.starts_with([':', '.']) || word.text.contains(['*', '?', '[']) {
        return true;
    }
    let (repositories, paths) = (walk.repositories(), walk.survey.resolve(word));
    let files = &mut walk.survey.files;
    let branch = format!("refs/heads/{}", word.text);
    let is_branch = repositories.iter().all(|it| it.as_ref().is_some_and(|it| it.has_ref(files, &branch)));
    let has_extension = word
        .text
        .rsplit_once('.')
        .is_some_and(|(_, end)| end.len() < 5 && end.chars().all(char::is_alphabetic) && end != "x");
    !is_branch && (has_extension || paths.iter().any(|path| path.as_ref().is_none_or(|path| files.exists(path))))
}

pub fn switch(walk: &mut Walk, reading: &Reading) {
    let arguments = &reading.arguments;
    let created = arguments.values("-b -B -c -C --create --force-create --orphan").last();
    let is_plain =
        !arguments.has("--detach -d -t --track") && reading.rest().first().is_some_and(|word| word.text != "-");
    let target = created.or(reading.rest().first().filter(|_| is_plain));
    moves_to(walk, target.filter(|word| word.is_literal() && !word.text.contains('@')).cloned());
}

pub fn leave_branch(walk: &mut Walk, _: &Reading) {
    moves_to(walk, None);
}

fn moves_to(walk: &mut Walk, branch: Option<Word>) {
    let sure_until = if walk.script.negates { 0 } else { walk.current().sway.succeeded_until };
    walk.changes.add(
        Key::Branch,
        vec![branch.map(|word| Word::literal(&word.text))],
        walk.at + 1..sure_until,
        usize::MAX,
    );
}

pub fn may_switch_branch(call: &Call) -> bool {
    call.is("git gh") && call.words.iter().any(|word| listed("checkout switch rebase branch bisect", &word.text))
}
