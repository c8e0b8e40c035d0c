//! A decision taken on the status of a pipeline's last filter, where a hidden failure would cost something.

use std::cell::LazyCell;

use super::Run;
use super::purpose::{self, Purpose};
use super::sequel::{self, Sequel};
use crate::script::{Call, Pipeline, Script, StatusUse};

/// These succeed whatever they are fed.
const FILTERS: &str = "tail head tee cat sort uniq cut tr wc sed awk column nl less tac gzip xz zstd bzip2";
/// These make a value out of their input, where the others only show it.
const REWRITERS: &str = "sed awk cut tr";
/// In lower case. A grep for one of these succeeds on a run that failed.
const FAILURE_WORDS: [&str; 3] = ["fail", "error", "test result"];

pub fn detect(run: &Run) -> Option<String> {
    let script = run.script;
    let options = shell_options(script);
    let sequels = LazyCell::new(|| sequel::all(script));
    let filter = script.pipelines.iter().find_map(|pipeline| {
        let piped = Piped::of(script, pipeline)?;
        let options = options[pipeline.stages[0].start];
        (!options.pipefail && piped.misleads(options, || sequels[piped.end])).then_some(piped.filter)
    })?;
    let caution = if filter.is("head") { ", and use `sed -n 1,20p` for head, which breaks the pipe" } else { "" };
    Some(format!(
        "A pipeline's status is that of its last command, so this tests {} and a failure before it looks like success. \
         Put `set -o pipefail;` first{caution}.",
        filter.program
    ))
}

#[derive(Clone, Copy, Default)]
struct Options {
    pipefail: bool,
    errexit: bool,
}

/// The options in force at each call.
fn shell_options(script: &Script) -> Vec<Options> {
    let mut options = Options::default();
    let after = |call: &Call| {
        let gives = |text: &str| call.words.iter().any(|word| word.text == text);
        if call.is("set setopt bash zsh") && gives("pipefail") {
            options.pipefail = !gives("+o");
        }
        if call.is("set") && (call.arguments.has("-e") || gives("errexit") || gives("+e")) {
            options.errexit = !gives("+e") && !gives("+o");
        }
        options
    };
    script.calls.iter().map(after).collect()
}

/// A pipeline that ends in a filter.
struct Piped<'a> {
    script: &'a Script,
    /// The calls whose status is lost.
    sources: &'a [Call],
    filter: &'a Call,
    status: StatusUse,
    /// The index of the call after it.
    end: usize,
}

impl<'a> Piped<'a> {
    fn of(script: &'a Script, pipeline: &Pipeline) -> Option<Self> {
        let [first, .., last] = &pipeline.stages[..] else { return None };
        let filter = script.last_call(last);
        // An awk or sed that exits with a status of its own is the test that was meant.
        let decides = filter.is("awk sed") && (filter.mentions("exit") || filter.mentions("q1"));
        let is_loop = script.calls_in(last).iter().any(|call| call.is("read"));
        let sources = &script.calls[first.start..last.start];
        let cannot_fail = script.last_call(first).is("echo printf") && pipeline.stages.len() == 2;
        let is_filter = filter.is(FILTERS) || filter.is("grep egrep rg jq");
        // The assignment in `x=$(a | b)` only passes the status on.
        let is_assigned = filter.place.captured && script.calls.get(last.end).is_some_and(|call| call.words.is_empty());
        let end = last.end + usize::from(is_assigned && !script.calls[last.end].place.captured);
        (is_filter && !decides && !is_loop && !cannot_fail).then_some(Self {
            script,
            sources,
            filter,
            status: pipeline.status,
            end,
        })
    }

    fn misleads(&self, options: Options, sequel: impl Fn() -> Sequel) -> bool {
        let next = self.script.calls.get(self.end);
        if next.is_some_and(|call| call.source.contains("PIPESTATUS") || call.source.contains("pipestatus")) {
            return false;
        }
        let is_read = next.is_some_and(reads_status);
        if !self.filter.is(FILTERS) {
            return self.picker_misleads(is_read, sequel);
        }
        match self.status {
            _ if is_read => true,
            StatusUse::Condition => true,
            StatusUse::Or => next.is_some_and(|fallback| self.misses(fallback)),
            StatusUse::And => self.is_relied_on(sequel()),
            StatusUse::Nothing => {
                let stops_script = options.errexit && !self.filter.place.captured;
                stops_script && self.purpose() >= Purpose::Work && sequel().later >= Purpose::Work
            }
        }
    }

    fn purpose(&self) -> Purpose {
        purpose::of_all(self.sources)
    }

    /// Whether what follows `&&` should not run after a failure. `git log | head && make` only strings steps together.
    fn is_relied_on(&self, sequel: Sequel) -> bool {
        let saves = self.filter.written_files().next().is_some();
        let compares = self.sources.iter().any(|call| call.is("diff cmp"));
        sequel.answers
            || match self.purpose() {
                Purpose::Look => (sequel.claims_success && compares) || (saves && sequel.chained == Purpose::Commit),
                Purpose::Unknown => sequel.claims_success || sequel.chained == Purpose::Commit,
                Purpose::Work | Purpose::Commit => sequel.claims_success || sequel.chained > Purpose::Look,
            }
    }

    /// Whether anything is lost because the command after `||` never runs.
    fn misses(&self, fallback: &Call) -> bool {
        // An empty listing, or a count of 0, says as much as "none found" would.
        let is_value = self.filter.place.captured || self.filter.is(REWRITERS);
        let counts = self.filter.is("wc") || self.sources.iter().any(|call| call.is("wc"));
        let is_evident = fallback.is("echo printf") && self.purpose() == Purpose::Look && (counts || !is_value);
        !sequel::is_idle(fallback) && !is_evident
    }

    /// The status of grep or jq is often the one meant, so they count only where they plainly just trim the output.
    fn picker_misleads(&self, is_read: bool, sequel: impl Fn() -> Sequel) -> bool {
        let (arguments, chains) = (&self.filter.arguments, self.status == StatusUse::And);
        if !(chains || is_read) || arguments.has("-q --quiet -c --count --exit-status") {
            return false;
        }
        if self.filter.is("jq") {
            // jq succeeds on the empty output of a request that failed.
            let probes = self.sources.iter().any(|call| call.is("curl wget")) && !arguments.has("-e");
            return probes && chains && (sequel().answers || sequel().claims_success);
        }
        let shows_failures = self.filter.words.iter().any(|word| {
            let text = word.text.to_ascii_lowercase();
            FAILURE_WORDS.iter().any(|failure| text.contains(failure))
        });
        self.purpose() >= Purpose::Work
            && if arguments.has("-v --invert-match") && !self.sources.iter().any(|call| call.is("grep egrep rg")) {
                is_read || sequel().claims_success || sequel().chained > Purpose::Look
            } else {
                chains && shows_failures && sequel().chained == Purpose::Commit
            }
    }
}

fn reads_status(call: &Call) -> bool {
    call.words.iter().chain(&call.assignments).any(|word| word.variables.iter().any(|name| name == "?"))
}
