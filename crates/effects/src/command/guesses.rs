//! Paths in words that may be no path at all.

use sayso_protocol::Class;
use sayso_shell::Word;

use super::Walk;
use crate::{Access, Sparing, Target, host_of, is_loopback, limits::MAX_PATH_BYTES};

/// No file system takes a longer name.
const MAX_NAME_BYTES: usize = 255;

impl Walk<'_, '_> {
    /// Takes a word for a path if it looks like one or names a file, and likewise its parts, as in `name=@file`.
    pub fn guess(&mut self, word: &Word, access: Access) {
        let text = word.text.as_str();
        if text.starts_with("file:/") {
            return self.survey.address(word, access.changes());
        } else if let Some((scheme, _)) = text.split_once("://") {
            // A build or a test that is given an address fetches from there.
            let is_fetched = access == Access::WorkIn && sayso_shell::listed("http https git ssh git+https", scheme);
            let name = host_of(text);
            if is_fetched && !name.as_deref().is_some_and(is_loopback) {
                // A rule for the tool does not speak for that host.
                self.survey.add_spared(Class::Outside, Target::Host { name, sends: false }, Sparing::ByTarget);
            }
            return;
        } else if text.contains('\n')
            || text.len() > MAX_PATH_BYTES
            || text.split('/').any(|name| name.len() > MAX_NAME_BYTES)
        {
            return;
        }
        let parts = text.split(['=', '@', ':', ',']).filter(|part| *part != text && !text.contains(' '));
        for part in std::iter::once(text).chain(parts).filter(|part| !part.is_empty()) {
            let word = Word { expands: word.expands && part.contains('$'), ..word.with_text(part) };
            let has_shape = part.contains('/')
                || part.starts_with(['.', '~'])
                || word.glob
                || (word.expands && part.starts_with('$'));
            // `/api/users` is a route or a pattern, unless there is such a folder at the root.
            let top = part.strip_prefix('/').filter(|_| word.is_literal()).and_then(|rest| rest.split('/').next());
            if top.is_some_and(|top| top != ".." && top != "." && !self.survey.files.exists(format!("/{top}").as_ref()))
            {
                continue;
            }
            if has_shape || self.survey.resolve(&word).iter().flatten().any(|path| self.survey.files.exists(path)) {
                let before = self.survey.effects.list.len();
                self.survey.path(&word, access);
                self.survey.effects.list[before..].iter_mut().for_each(|effect| effect.is_guess = true);
            }
        }
    }

    /// Looks for the paths of secrets in a text that sayso cannot read, such as inline code.
    pub fn secrets_named_in(&mut self, text: &str) {
        let is_part = |next: char| next.is_alphanumeric() || "/.~_-".contains(next);
        let text = text.replace("${HOME}", "~").replace("$HOME", "~").replace(":-", " ");
        let tokens = text.split(|next| !is_part(next)).filter(|token| token.len() > 2 && token.len() < MAX_NAME_BYTES);
        for token in tokens.filter(|token| token.contains('/') || token.starts_with('.') || token.starts_with("id_")) {
            self.survey.guard(&Word::literal(token), Access::Read);
        }
    }

    /// A read of a path that is known only at run time may be of anything that the script lists or names.
    pub(super) fn trace_unknown_reads(&mut self) {
        let is_unknown_read =
            |target: &Target| matches!(target, Target::UnknownPath { access: Access::Read | Access::Search, .. });
        let Some(part) =
            self.survey.effects.list.iter().find(|effect| is_unknown_read(&effect.target)).map(|it| it.part)
        else {
            return;
        };
        (self.survey.part, self.survey.sparing) = (part, Sparing::ByCommand);
        let listed = self.survey.effects.list.iter().filter_map(|effect| match &effect.target {
            Target::Path(touch) if touch.access == Access::List => touch.trail.first().cloned(),
            _ => None,
        });
        for path in listed.chain(self.survey.effects.folders.iter().cloned()).collect::<Vec<_>>() {
            self.survey.known_path(path, Access::Search);
        }
        for (words, folders) in std::mem::take(&mut self.said) {
            self.survey.folders = folders;
            for word in words.iter().skip(1).filter(|word| !word.expands) {
                // A pattern such as that of `find -name '.e*'` may be quoted.
                self.guess(&Word { glob: word.glob || word.text.contains(['*', '?']), ..word.clone() }, Access::Read);
            }
        }
        self.survey.folders = self.survey.effects.folders.iter().cloned().map(Some).collect();
        let script = self.script;
        self.secrets_named_in(&script.text().replace(['\'', '"', '\\'], ""));
        let names_secret = |effect: &crate::Effect| matches!(&effect.target, Target::UnknownPath { access: Access::List, text } if crate::protection(text.as_ref(), self.survey.files.disk.landmarks()) == crate::Protection::Secret);
        if self.survey.effects.list.iter().any(names_secret) {
            self.survey.deed(Class::Secret, "May read a secret that it lists");
        }
    }
}
