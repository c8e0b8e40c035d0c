//! The files that a patch changes.

use sayso_shell::{Direction, Word};

use super::super::Reading;
use crate::{Access, Target, command::Walk};

/// The openings of the lines that name a file, in git's patches and in those of `apply_patch`.
const HEADERS: [&str; 10] = [
    "+++ ",
    "--- ",
    "diff --git ",
    "rename to ",
    "copy to ",
    "Index: ",
    "*** Add File: ",
    "*** Update File: ",
    "*** Delete File: ",
    "*** Move to: ",
];

pub fn apply(walk: &mut Walk, reading: &Reading) {
    let call = walk.current();
    let is_written = |walk: &Walk| {
        walk.survey.effects.list.iter().any(|effect| {
            effect.part < Some(walk.at) && matches!(&effect.target, Target::Path(it) if it.access.changes())
        })
    };
    let mut texts: Vec<Option<String>> = Vec::new();
    let given = reading.rest().iter().filter(|word| word.text.contains('\n'));
    texts.extend(
        call.targets(Direction::Text).chain(given).map(|word| Some(word.text.clone()).filter(|_| !word.expands)),
    );
    let operands = reading.rest().iter().filter(|word| call.program == "git" && word.text != "-");
    for file in operands.chain(reading.arguments.values("-i --input")).chain(call.targets(Direction::Read)) {
        for path in walk.survey.resolve(file) {
            // A file that the script itself writes is not yet what it will be.
            let text = path.filter(|_| !is_written(walk)).and_then(|path| walk.survey.files.text(&path));
            texts.push(text.map(|text| text.to_string()));
        }
    }
    let Some(texts) = texts.into_iter().collect::<Option<Vec<_>>>().filter(|texts| !texts.is_empty()) else {
        return walk.survey.path(&Word::literal("."), Access::Fill);
    };
    for line in texts.iter().flat_map(|text| text.lines()).map(str::trim_start) {
        let Some(names) = HEADERS.iter().find_map(|header| line.strip_prefix(header)) else { continue };
        if names.contains(['"', '\\']) {
            walk.survey.doubt("a patch quotes the name of a file");
        }
        let names = names.split('\t').next().unwrap_or(names).trim();
        for name in names.split(" b/") {
            // How many leading folders are dropped depends on a flag, so the path is tried with and without one.
            let shorter = name.split_once('/').filter(|_| !name.starts_with('/')).map(|(_, rest)| rest);
            walk.survey.path(
                &Word::literal(name.strip_prefix("a/").or(name.strip_prefix("b/")).unwrap_or(name)),
                Access::Write,
            );
            shorter.into_iter().for_each(|rest| walk.survey.guard(&Word::literal(rest), Access::Write));
        }
    }
}
