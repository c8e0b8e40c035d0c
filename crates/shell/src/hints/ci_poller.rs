//! A home-made wait for CI.

use super::{Run, waiting};
use crate::list::listed;
use crate::script::Call;
use crate::syntax::Word;

const TEXT: &str = "Home-made CI pollers end early or never: a running check has an empty conclusion, new checks \
    appear late, and gh prints its banners only on a terminal. Run `sayso ci watch`, or `sayso ci watch --detach` to \
    be woken with the verdict.";

/// In lower case.
const BANNERS: [&str; 6] =
    ["checks were", "checks are still", "some checks", "all checks", "checks have passed", "successful,"];
const CI_FIELDS: [&str; 6] = ["status", "jobs", "conclusion", "mergeStateStatus", "check", "Check"];
const CI_ROUTES: [&str; 6] =
    ["check-runs", "check-suites", "actions/runs", "actions/jobs", "actions/workflows", "/status"];
const GREPS: &str = "grep egrep rg";
/// Each query costs a pass over the script.
const MAX_QUERIES: usize = 16;

pub fn detect(run: &Run) -> Option<String> {
    let calls = &run.script.calls;
    let in_loop = waiting::marks(run.script);
    let first_sleep = calls.iter().position(|call| call.is("sleep")).unwrap_or(calls.len());
    let first_watch = calls.iter().position(is_watch).unwrap_or(calls.len());
    // Outside a loop, a query waits only if it sleeps first or watches. One after a watch just fetches the result.
    let waits = |&index: &usize| {
        let in_background = run.start.background || calls[index].place.background;
        in_loop[index] || (in_background && (index == first_watch || (first_sleep..first_watch).contains(&index)))
    };
    let is_query = |&index: &usize| calls[index].is("gh") || calls[index].mentions("api.github.com");
    let queries: Vec<usize> = (0..calls.len()).filter(waits).filter(is_query).take(MAX_QUERIES).collect();
    if queries.iter().any(|&index| asks_for_one_run(&calls[index])) && knows_the_end(calls, &in_loop) {
        return None;
    }
    let found = queries.into_iter().any(|index| {
        // Output that was saved can be picked over anywhere later, and other output only down its own pipeline.
        let query = &calls[index];
        let saved = query.place.captured || query.written_files().next().is_some();
        let is_downstream = |call: &Call| (call.place.upstream.0..call.place.upstream.1).contains(&index);
        let readers: Vec<&Call> = calls[index + 1..].iter().filter(|call| saved || is_downstream(call)).collect();
        let is_hasty =
            query.arguments.operand(1) == "checks" && readers.first().is_some_and(|it| takes_first_result(it));
        polls(query, &readers) || (is_hasty && !calls.iter().any(looks_for_pending))
    });
    found.then(|| TEXT.to_owned())
}

fn is_watch(call: &Call) -> bool {
    call.is("gh") && (call.arguments.operand(1) == "watch" || call.arguments.has("--watch"))
}

/// Whether it asks for the state of one known run, or of one named job in it. No later check can be added to those.
fn asks_for_one_run(query: &Call) -> bool {
    let arguments = &query.arguments;
    let mut fields = arguments.values("--json").flat_map(|fields| fields.text.split(','));
    let has_state = fields.any(|field| listed("status conclusion", field));
    let is_run_route = |word: &Word| word.text.split_once("actions/runs/").is_some_and(|(_, id)| !id.contains('/'));
    match (arguments.operand(0), arguments.operand(1)) {
        ("run", "view") => has_state || query.mentions("select(.name"),
        ("run", "list") => {
            let names_run = arguments.has("-c --commit") && arguments.has("-w --workflow");
            has_state && (names_run || query.mentions("select(.databaseId"))
        }
        _ => arguments.operands.iter().any(is_run_route),
    }
}

/// Whether the loops can tell a finished run from one that is queued or running, whatever its conclusion.
fn knows_the_end(calls: &[Call], in_loop: &[bool]) -> bool {
    let repeated = || calls.iter().zip(in_loop).filter_map(|(call, &waits)| waits.then_some(call));
    let tests =
        |text| repeated().any(|call| !call.is("echo printf") && call.words.iter().any(|word| names(word, text)));
    let tests_emptiness = repeated().any(|call| call.is("[ [[ test") && call.arguments.has("-n -z"));
    tests("completed")
        || (tests("in_progress") && tests("queued"))
        || (tests("conclusion") && (tests_emptiness || (tests("success") && tests("failure"))))
}

/// `completedAt` does not name `completed`.
fn names(word: &Word, name: &str) -> bool {
    word.text.split(|letter: char| !letter.is_ascii_alphabetic() && letter != '_').any(|part| part == name)
}

fn polls(query: &Call, readers: &[&Call]) -> bool {
    let arguments = &query.arguments;
    let is_read_by = |programs| readers.iter().any(|call| call.is(programs));
    let parsed = arguments.has("--jq")
        || is_read_by("jq gojq jaq")
        || (is_read_by("python python3 node") && (arguments.has("--json") || arguments.operand(0) == "api"));
    let picked = parsed || is_read_by(GREPS);
    let banner = || readers.iter().any(|call| has_banner(call));
    // A query for something else, such as a run's id or a title, does not wait for CI.
    let about_ci = arguments.values("--json").all(|fields| CI_FIELDS.iter().any(|field| fields.text.contains(field)))
        && !arguments
            .values("--jq")
            .any(|filter| filter.text.ends_with("].databaseId") && !filter.text.contains("select"));
    let reads_route = || picked && CI_ROUTES.iter().any(|route| query.mentions(route)) && !query.mentions("/logs");
    match (arguments.operand(0), arguments.operand(1)) {
        _ if !query.is("gh") => query.is("curl") && reads_route(),
        ("pr", "view" | "list" | "status") | ("api", _) if query.mentions("statusCheckRollup") => true,
        ("pr", "checks") => parsed || banner(),
        ("pr", "view" | "status") => (parsed && about_ci) || banner(),
        ("run", "watch") => readers.iter().any(|call| call.is(GREPS) && call.arguments.has("--quiet --max-count")),
        ("run", "view" | "list") => {
            (picked || is_read_by("awk cut")) && about_ci && !arguments.has("--log --log-failed")
        }
        ("api", _) => reads_route(),
        _ => false,
    }
}

/// Whether a loop's condition holds as soon as any one check has passed, as with `grep -q pass` or `grep -qv pending`.
fn takes_first_result(grep: &Call) -> bool {
    let pattern = grep.arguments.operand(0);
    let states = || pattern.split(|letter: char| !letter.is_ascii_alphabetic()).filter(|state| !state.is_empty());
    let matches_one = if grep.arguments.has("--invert-match") {
        pattern == "pending"
    } else {
        states().any(|state| state == "pass") && states().all(|state| listed("pass fail", state))
    };
    grep.is(GREPS) && grep.arguments.has("--quiet") && matches_one
}

fn looks_for_pending(call: &Call) -> bool {
    !call.is("echo printf") && call.mentions("pending") && !call.arguments.has("--invert-match")
}

fn has_banner(call: &Call) -> bool {
    let mut texts = call.words.iter().map(|word| word.text.to_ascii_lowercase());
    (call.is("grep egrep rg awk [ [[ test") || call.program.is_empty())
        && texts.any(|text| BANNERS.iter().any(|banner| text.contains(banner)))
}
