//! What a card says of a loss.

use std::path::PathBuf;

use sayso_checkpoint::Unsaved;
use sayso_protocol::{Loss, text::shortened};

use super::{
    Doomed,
    rehearsal::{Fate, Precision},
};

/// How many of the doomed paths a card lists.
const MAX_PATHS: usize = 10;
/// How many names one sentence has.
const MAX_NAMES: usize = 3;
const MAX_NAME_CHARS: usize = 200;

const VERBS: [(Fate, &str); 3] =
    [(Fate::Deleted, "deletes"), (Fate::Overwritten, "overwrites"), (Fate::Discarded, "discards changes to")];
const REASONS: [(Unsaved, &str); 5] = [
    (Unsaved::TooLarge, "too large to save"),
    (Unsaved::TooMany, "in a folder that holds too much to save"),
    (Unsaved::Unreadable, "unreadable"),
    (Unsaved::NotCovered, "not in the checkpoint"),
    (Unsaved::Special, "a socket, a pipe or a device"),
];

impl Doomed {
    /// `unsaved` has those of the paths that the checkpoint does not hold, or says why there is no checkpoint.
    pub fn loss(&self, unsaved: Result<&[(PathBuf, Unsaved)], &str>) -> Loss {
        let mut not_saved = match unsaved {
            Ok(unsaved) => REASONS.iter().filter_map(|(why, words)| self.left_out(unsaved, *why, words)).collect(),
            Err(why) => vec![format!("All of it: {why}")],
        };
        not_saved.extend(self.beyond_saving.iter().cloned());
        let files = |is_in_git| self.paths.iter().zip(&self.files).filter(move |(_, it)| it.is_in_git == is_in_git);
        let first: Vec<&PathBuf> = match self.files.is_empty() {
            true => self.paths.iter().take(MAX_PATHS).collect(),
            false => files(false).chain(files(true)).map(|(path, _)| path).take(MAX_PATHS).collect(),
        };
        let not_in_git = files(false).count() as u64;
        Loss {
            files: self.files.len() as u64,
            bytes: self.files.iter().map(|file| file.bytes).sum(),
            not_in_git,
            paths: first.into_iter().map(|path| shortened(&self.effects.short(path), MAX_NAME_CHARS)).collect(),
            saved: not_saved.is_empty(),
            summary: self.summary(not_in_git),
            not_saved,
        }
    }

    fn left_out(&self, unsaved: &[(PathBuf, Unsaved)], why: Unsaved, words: &str) -> Option<String> {
        let names = unsaved.iter().filter(|(_, other)| *other == why).map(|(path, _)| self.effects.short(path));
        Some(format!("{}: {words}", listed(names.collect())?))
    }

    fn summary(&self, not_in_git: u64) -> String {
        let hedge = match self.precision {
            Precision::Exact => "",
            Precision::UpTo => "up to ",
            Precision::About => "about ",
            Precision::AtLeast => "at least ",
        };
        let clause = |(fate, verb): &(Fate, &str)| {
            let files = self.files.iter().filter(|file| file.fate == *fate);
            let (count, bytes) = files.fold((0, 0), |(count, bytes), file| (count + 1, bytes + file.bytes));
            (count > 0).then(|| format!("{verb} {hedge}{} ({})", counted(count, "file"), size(bytes)))
        };
        let mut summary = VERBS.iter().filter_map(clause).collect::<Vec<_>>().join(" and ");
        summary += &match (self.files.len(), not_in_git) {
            (0, _) if !self.paths.is_empty() && self.precision != Precision::AtLeast && !self.has_unknown_part => {
                format!("deletes {hedge}{}", counted(self.paths.len() as u64, "empty folder"))
            }
            (0, _) if self.has_unknown_part || self.precision == Precision::AtLeast => {
                return "May delete or overwrite files that sayso cannot name".into();
            }
            (0, _) => return "Discards staged changes".into(),
            _ if self.is_git_silent => "; git did not say which it has".into(),
            (1, 0) => "; it is in git".into(),
            (_, 0) if self.precision == Precision::AtLeast => String::new(),
            (_, 0) => "; all are in git".into(),
            (_, 1) => "; 1 is not in git".into(),
            (_, count) => format!("; {} are not in git", grouped(count)),
        };
        if self.has_unknown_part {
            summary += "; it may destroy more";
        }
        summary[..1].to_uppercase() + &summary[1..]
    }
}

pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

/// Names the first few, and counts the others.
pub fn listed(names: Vec<String>) -> Option<String> {
    let first: Vec<String> = names.iter().take(MAX_NAMES).map(|name| shortened(name, MAX_NAME_CHARS)).collect();
    match (first.join(", "), (names.len() - first.len()) as u64) {
        _ if names.is_empty() => None,
        (first, 0) => Some(first),
        (first, more) => Some(format!("{first} and {} more", grouped(more))),
    }
}

fn grouped(number: u64) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", grouped(number / 1000), number % 1000) }
}

pub(super) fn size(bytes: u64) -> String {
    if bytes < 1000 {
        return counted(bytes, "byte");
    }
    let (mut amount, mut unit) = (bytes as f64 / 1000.0, "KB");
    for larger in ["MB", "GB", "TB"] {
        if amount >= 999.5 {
            (amount, unit) = (amount / 1000.0, larger);
        }
    }
    format!("{amount:.*} {unit}", usize::from(amount < 9.95))
}
