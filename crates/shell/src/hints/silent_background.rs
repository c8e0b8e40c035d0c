//! A job that ends in the background without anyone being told.

use super::Run;
use super::endless::{self, Endless};
use crate::list::listed;
use crate::rules::RuleTable;
use crate::script::Call;

const TEXT: &str = "This job ends in the background and nothing will tell you, so a failure goes unseen. Run it in \
    the foreground, or start it with your tool's notification on completion; after `&`, collect it with `wait $!`.";

/// `&` is mostly used for servers, so there only these count as finite.
static FINITE: RuleTable = RuleTable::new(&[
    "cargo build, cargo test, cargo check, cargo clippy, cargo bench, cargo install, go build, go test, make, ninja",
    "npm test, npm ci, npm install, npm run build, npm run test, pnpm test, pnpm install, pnpm build, pnpm run build",
    "yarn test, yarn install, yarn build, pytest, python -m pytest, python3 -m pytest, tox, pip install, tsc, jest",
    "docker build, mvn test, mvn package, mvn verify, gradle build, gradlew build, gradlew test, cmake --build",
    "gh run watch, gh pr checks, git clone, rsync, cargo nextest, go vet, golangci-lint run, uv sync, mypy",
]);

pub fn detect(run: &Run) -> Option<String> {
    let calls = &run.script.calls;
    let (endless, cut_short) = (Endless::find(run.script), endless::cut_short(run.script));
    let silent = if run.start.background && !run.start.notify {
        let hands_over = calls.iter().any(|call| call.is("sayso") && call.arguments.has("--detach"));
        let waits_for_children = calls.last().is_some_and(|call| call.place.background || call.is("wait"));
        let lasts = |index: usize| {
            endless.starts_at(index) && !cut_short[index] && (waits_for_children || !calls[index].place.background)
        };
        !calls.is_empty() && !hands_over && !(0..calls.len()).any(lasts)
    } else {
        let after_last_wait = calls.iter().rposition(collects).unwrap_or(0);
        let left_behind = || (after_last_wait..calls.len()).filter(|&index| calls[index].place.background);
        left_behind().any(|index| is_finite(&calls[index])) && !left_behind().any(|index| endless.starts_at(index))
    };
    silent.then(|| TEXT.to_owned())
}

/// Whether it waits for a job, watches it or ends it, so that the script knows what became of it.
fn collects(call: &Call) -> bool {
    call.is("wait kill") || (call.is("tail") && call.arguments.has("--pid"))
}

fn is_finite(call: &Call) -> bool {
    let mut target = call.arguments.operand(0).split(['-', '_']);
    FINITE.matches(call) && !(call.is("make") && target.any(|part| listed("run start dev up serve server", part)))
}
