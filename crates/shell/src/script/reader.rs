//! Turns pieces into calls, following wrappers and inner scripts.

use std::collections::HashSet;
use std::sync::Arc;

use tree_sitter::Parser;

use super::{Call, Place, Role, Script, Span, StatusUse};
use crate::limits::{Limit, MAX_COMMAND_BYTES, MAX_NESTING, MAX_UNFOLDED_BYTES};
use crate::programs::Arguments;
use crate::programs::kinds::{is_installed, is_shell, program_name};
use crate::programs::launch::{Launched, Trust, launch};
use crate::syntax::{self, Direction, Piece, PieceKind, Word};

/// Builtins that give a value to the variables they name.
pub const SETTERS: &str = "read mapfile readarray getopts export declare typeset local readonly";

#[derive(Default)]
pub struct Reader {
    pub script: Script,
    pub parser: Option<Parser>,
    passed: Option<Limit>,
    unfolded_bytes: usize,
    /// The text printed by the calls before this one was already read as a script.
    fed_until: usize,
}

pub fn read(command: &str) -> Result<Script, Limit> {
    if command.len() > MAX_COMMAND_BYTES {
        return Err(Limit::Length);
    }
    let mut reader = Reader::default();
    reader.text(command, Place::default());
    if let Some(limit) = reader.passed {
        return Err(limit);
    }
    let steered = steered_variables(&reader.script.calls);
    for call in &mut reader.script.calls {
        for word in call.words.iter_mut().chain(call.redirects.iter_mut().map(|redirect| &mut redirect.target)) {
            word.steered |= word.variables.iter().any(|name| steered.contains(name));
        }
        call.arguments = Arguments::parse(&call.program, call.words.get(1..).unwrap_or_default());
    }
    Ok(reader.script)
}

/// The variables to which the script may give a value that holds a flag or names a device.
fn steered_variables(calls: &[Call]) -> HashSet<String> {
    let mut names = HashSet::new();
    for call in calls {
        for word in &call.assignments {
            let Some((name, value)) = word.assignment() else { continue };
            if word.expands || word.steered || value.starts_with(['-', '/']) || value.contains(char::is_whitespace) {
                names.insert(name.to_owned());
            }
        }
        if call.is(SETTERS) {
            names.extend(call.words.iter().map(|word| word.assignment().map_or(&*word.text, |pair| pair.0).to_owned()));
        }
    }
    names
}

impl Reader {
    pub fn doubt(&mut self, why: &str) {
        self.script.doubt.get_or_insert_with(|| why.to_owned());
    }

    pub fn next_index(&self) -> usize {
        self.script.calls.len()
    }

    /// Notes that the calls from this one on have run in a subshell.
    pub fn mark_subshell(&mut self, start: usize) {
        let span = start..self.next_index();
        super::sway::mark_subshell(&mut self.script.calls, span);
    }

    /// The place one level further in, unless that passes the limit.
    pub fn deeper(&mut self, place: Place) -> Option<Place> {
        if place.depth >= MAX_NESTING {
            self.passed.get_or_insert(Limit::Nesting);
        }
        self.passed.is_none().then_some(Place { depth: place.depth + 1, ..place })
    }

    /// Counts text that is about to be read, and says whether reading goes on.
    fn may_unfold(&mut self, bytes: usize) -> bool {
        self.unfolded_bytes += bytes;
        if self.unfolded_bytes > MAX_UNFOLDED_BYTES {
            self.passed.get_or_insert(Limit::Unfolding);
        }
        self.passed.is_none()
    }

    fn text(&mut self, text: &str, place: Place) {
        if !self.may_unfold(text.len()) {
            return;
        }
        let scan = syntax::scan(text, place.depth);
        if scan.too_deep {
            return self.passed = Some(Limit::Nesting);
        }
        if let Some(why) = scan.doubt {
            self.doubt(why);
        }
        self.outline(scan.outline, place);
    }

    /// Returns the piece's own calls, without its substitutions.
    pub fn piece(&mut self, mut piece: Piece, mut place: Place) -> Span {
        let first_substitution = self.next_index();
        // A bare assignment has the status of its substitution.
        let bare = piece.kind == PieceKind::Command && piece.words.is_empty();
        let status = if bare { place.status } else { StatusUse::Nothing };
        for outline in std::mem::take(&mut piece.substitutions) {
            if let Some(place) = self.deeper(Place { status, captured: true, vouched_for: false, ..place }) {
                let start = self.next_index();
                self.outline(outline, place);
                self.mark_subshell(start);
            }
        }
        let start = self.next_index();
        place.fed |= piece.is_fed();
        let Piece { source, assignments, words, redirects, .. } = piece;
        let call = Call { source: source.into(), assignments, words, redirects, place, ..Call::default() };
        if piece.kind == PieceKind::Command {
            self.call(call, first_substitution..start + 1);
        } else {
            self.may_unfold(size(&call.assignments) + size(&call.words));
            let program = if piece.kind == PieceKind::Test { "[[" } else { "" }.to_owned();
            self.script.calls.push(Call { role: Role::Syntax, program, ..call });
        }
        start..self.next_index()
    }

    /// `own` holds the simple command that the call stands in, and its substitutions.
    fn call(&mut self, mut call: Call, own: Span) {
        if !self.may_unfold(size(&call.words)) {
            return self.script.calls.push(Call::default());
        }
        let name = call.words.first().map_or("", |name| name.text.as_str());
        call.program = program_name(name);
        if call.words.is_empty() || name == "[" {
            call.role = Role::Syntax;
        }
        let Some(launch) = launch(&call.program, call.words.get(1..).unwrap_or_default()) else {
            return self.script.calls.push(call);
        };
        if launch.trust == Trust::Inner && is_installed(name) {
            call.role = Role::Transparent;
        }
        let mut place = call.place;
        place.vouched_for = launch.trust == Trust::Outer || (place.vouched_for && call.role == Role::Transparent);
        place.bounded |= call.is("timeout gtimeout");
        place.repeated |= call.is("watch");
        place.unbuffered |= call.is("stdbuf unbuffer");
        place.background |= call.is("setsid") && call.words[1].text.contains("-f");
        let source = Arc::clone(&call.source);
        let (index, is_shell) = (self.next_index(), is_shell(&call.program));
        if is_shell {
            place.shell_start = index;
        }
        self.script.calls.push(Call {
            launches: true,
            launch_doubt: launch.doubt,
            launched_words: launch.words,
            ..call
        });

        let Some(place) = self.deeper(place) else { return };
        for launched in launch.launched {
            match launched {
                Launched::Command { assignments, words } => {
                    let source = Arc::clone(&source);
                    self.call(Call { source, assignments, words, place, ..Call::default() }, own.clone());
                }
                Launched::Script(script) => {
                    if !script.is_literal() {
                        self.doubt("the script given to a shell is not literal");
                        self.printed_scripts(own.start..own.end - 1, place);
                    }
                    self.text(&script.text, place);
                }
                Launched::Input => {
                    self.printed_scripts(place.upstream.0..place.upstream.1, place);
                    self.printed_scripts(own.clone(), place);
                }
            }
        }
        self.script.calls[index].launched_until = self.next_index();
        if is_shell {
            self.mark_subshell(index + 1);
        }
    }

    /// Reads what these calls print or are fed as scripts, so that deny rules reach into `echo ... | sh`.
    fn printed_scripts(&mut self, span: Span, place: Place) {
        let unread = self.script.calls.get(span.start.max(self.fed_until)..span.end).unwrap_or_default();
        let texts: Vec<String> = unread.iter().flat_map(printed_texts).collect();
        self.fed_until = self.fed_until.max(span.end);
        for text in texts {
            self.text(&text, Place { upstream: (0, 0), ..place });
        }
    }
}

fn size(words: &[Word]) -> usize {
    words.iter().map(|word| word.text.len() + " ".len()).sum()
}

fn printed_texts(call: &Call) -> Vec<String> {
    let mut texts: Vec<String> = call.targets(Direction::Text).map(|word| word.text.clone()).collect();
    if call.is("echo printf") {
        let is_format = |word: &&Word| word.text.starts_with('-') || word.text.starts_with("%s");
        let words: Vec<&str> = call.words[1..].iter().skip_while(is_format).map(|word| word.text.as_str()).collect();
        texts.push(words.join(if call.is("echo") { " " } else { "\n" }).replace("\\n", "\n"));
    }
    texts
}
