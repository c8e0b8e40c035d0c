//! From the texts of the agents' files to the rules that can be saved.

use sayso_protocol::{Import, RuleEntry, SkippedRule, text::shortened};

use crate::{
    Source,
    claude::{self, Place},
    codex,
    reading::Reading,
    sources::Format,
};

/// The most rules that one file may have.
const MAX_RULES_IN_FILE: usize = 5_000;
const MAX_QUOTED_CHARS: usize = 200;
const SHARED: &str = "this file comes with the repository, which may restrict but not allow";

pub fn translate(sources: &[Source]) -> Import {
    let files: Vec<_> = sources.iter().map(|source| (source, read(source))).collect();
    let readings = files.iter().flat_map(|(_, readings)| readings.iter().flatten());
    let lost: Vec<&Reading> = readings.filter(|reading| !reading.allows() && reading.rule.is_err()).collect();
    let mut import = Import::default();
    for (source, readings) in &files {
        let file = source.file.to_string_lossy().into_owned();
        let project = source.folder.as_ref().map(|folder| folder.to_string_lossy().into_owned());
        let mut skip = |rule, why| import.skipped.push(SkippedRule { file: file.clone(), rule, why });
        readings.as_ref().err().into_iter().for_each(|why| skip(None, why.clone()));
        for reading in readings.iter().flatten() {
            match rule_of(reading, source, &lost) {
                Ok(rule) => import.rules.push(RuleEntry { list: reading.list, rule, project: project.clone() }),
                Err(why) => skip(Some(shortened(&reading.written, MAX_QUOTED_CHARS)), why),
            }
        }
        import.files.push(file);
    }
    import
}

fn read(source: &Source) -> Result<Vec<Reading>, String> {
    let text = source.text.as_ref().map_err(Clone::clone)?.trim_start_matches('\u{feff}');
    let place = match &source.folder {
        None => Place::User(source.file.parent().unwrap_or(&source.file)),
        Some(folder) if source.is_below_root => Place::Below(folder),
        Some(_) => Place::ProjectRoot,
    };
    let readings: Vec<Reading> = match source.format {
        Format::Claude => claude::read(text, place)?,
        Format::Codex => codex::read(text).take(MAX_RULES_IN_FILE + 1).collect(),
    };
    if readings.len() > MAX_RULES_IN_FILE {
        return Err(format!("it has more than {MAX_RULES_IN_FILE} rules"));
    }
    Ok(readings)
}

/// `lost` are the deny and ask rules that sayso cannot express. An allow rule must not come over without them.
fn rule_of(reading: &Reading, source: &Source, lost: &[&Reading]) -> Result<String, String> {
    let rule = reading.rule.clone()?;
    if !reading.allows() {
        Ok(rule)
    } else if source.is_shared {
        Err(SHARED.into())
    } else if let Some(limit) = lost.iter().find(|limit| limit.overlaps(reading)) {
        let limit = shortened(&limit.written, MAX_QUOTED_CHARS);
        Err(format!("it could allow what {limit} holds back, which sayso cannot express"))
    } else {
        Ok(rule)
    }
}
