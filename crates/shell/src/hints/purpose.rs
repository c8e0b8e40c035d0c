//! What a call is run for, which says how much its failure, or its running after one, would cost.
//!
//! This is a guess from names. It picks hints, and must never decide what is allowed.

use crate::list::listed;
use crate::programs::kinds::without_version;
use crate::rules::RuleTable;
use crate::script::{Call, Role};

/// From the lightest to the gravest.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
pub enum Purpose {
    /// It prints something, and its output says all.
    Look,
    Unknown,
    /// It builds, tests, checks or installs, and its status is the verdict.
    Work,
    /// It records, sends, replaces or deletes something.
    Commit,
}

const LOOKS: &str = "echo printf cat tac nl head tail less sed awk cut tr sort uniq wc column tee grep egrep fgrep rg \
    jq yq ls tree find fd stat file du df diff cmp od xxd strings base64 which type command man ps pgrep lsof ss env \
    printenv date pwd whoami uname basename dirname realpath readlink cd pushd popd sleep test true : set export";
const LOOKING_SUBCOMMANDS: &str = "status log logs diff show list ls ps view get describe inspect info search tree \
    help version doc env metadata why outdated freeze images blame grep branch remote shortlog reflog rev-parse \
    rev-list ls-files ls-tree ls-remote merge-base";
/// Their subcommand may be the second operand, as in `gh pr view`.
const GROUPED: &str = "gh glab docker podman uv";

const WORKERS: &str = "make gmake just task ninja cmake ctest meson bazel gcc g++ cc clang rustc javac mvn mvnw gradle \
    gradlew dotnet swift xcodebuild cargo go gotestsum golangci-lint staticcheck govulncheck npm pnpm yarn bun deno \
    turbo nx tsc vite next jest vitest mocha playwright cypress eslint biome prettier uv pip poetry pdm hatch maturin \
    pytest unittest tox nox mypy pyright ty ruff black flake pylint alembic mkdocs sphinx-build pre-commit shellcheck \
    actionlint rake rspec rubocop bundle composer phpunit mix terraform tofu";
/// A script whose name holds one of these words does such work.
const WORKING_NAMES: &str = "test tests check build lint verify validate ci install migrate deploy release";
static WORKS: RuleTable = RuleTable::new(&[
    "git fetch, git clone, git checkout, git switch, git apply, git am, git stash, gh run watch, gh pr checks --watch",
    "docker build, docker buildx build, docker compose build, docker compose up, podman build, mise run",
    "apt install, apt-get install, brew install",
]);
static COMMITS: RuleTable = RuleTable::new(&[
    "git commit, git push, git pull, git merge, git rebase, git cherry-pick, git revert, git reset, rm, mv, cp, scp",
    "rsync, gh pr create, gh pr merge, gh pr ready, gh release create, docker push, kubectl apply, helm upgrade",
    "cargo publish, npm publish, pnpm publish, uv publish, twine upload, terraform apply, systemctl restart",
]);

/// The gravest purpose among the calls. A wrapper has none of its own.
pub fn of_all(calls: &[Call]) -> Purpose {
    calls.iter().filter(|call| !call.launches).map(of).max().unwrap_or(Purpose::Look)
}

fn of(call: &Call) -> Purpose {
    if call.role == Role::Syntax || call.is(LOOKS) || call.arguments.has("--help --version --list") {
        Purpose::Look
    } else if COMMITS.matches(call) {
        Purpose::Commit
    } else if has_looking_subcommand(call) {
        Purpose::Look
    } else if works(call) {
        Purpose::Work
    } else {
        Purpose::Unknown
    }
}

fn has_looking_subcommand(call: &Call) -> bool {
    let first = call.arguments.operand(0);
    let is_group = call.is(GROUPED) || (call.is("git") && listed("stash worktree", first));
    let asks_version = call.words.last().is_some_and(|last| last.text == "--version");
    // Unlike its namesakes, `go get` changes the project.
    let looks = listed(LOOKING_SUBCOMMANDS, first) && !(call.is("go") && first == "get");
    looks || asks_version || (is_group && listed(LOOKING_SUBCOMMANDS, call.arguments.operand(1)))
}

fn works(call: &Call) -> bool {
    let arguments = &call.arguments;
    let name = match without_version(&call.program) {
        "python" => arguments.values("-m").next().map_or(arguments.operand(0), |module| &module.text),
        "node" | "bash" | "sh" => arguments.operand(0),
        program => program,
    };
    let file = name.rsplit('/').next().unwrap_or(name);
    // `cargo run` and `go run` start a program, which may do anything.
    let starts_program = call.is("cargo go") && arguments.operand(0) == "run";
    (listed(WORKERS, without_version(name)) && !starts_program)
        || file.split(['.', '-', '_']).any(|part| listed(WORKING_NAMES, part))
        || (file == "manage.py" && listed(WORKING_NAMES, arguments.operand(1)))
        || WORKS.matches(call)
}
