//! What a call does by setting or using variables.

use sayso_protocol::Class;
use sayso_shell::{Call, Role, SETTERS, Word, listed, programs::kinds::is_installed, wildcard_matches};

use super::{Key, Walk, assigned_names, shell_end};
use crate::{Access, Sparing, programs::TOOL_FOLDERS};

/// The variables that change only how a program reports or builds, whatever their value.
const HARMLESS: &str = "CI NO_COLOR FORCE_COLOR CLICOLOR CLICOLOR_FORCE COLORTERM TERM COLUMNS LINES LANG LANGUAGE LC_* TZ \
    DEBUG VERBOSE LOG_LEVEL NODE_ENV NODE_NO_WARNINGS PORT HEADLESS TURBO_UI DO_NOT_TRACK *_TELEMETRY_DISABLED \
    RUST_BACKTRACE RUST_LOG RUST_TEST_THREADS RUST_MIN_STACK CARGO_TERM_* CARGO_INCREMENTAL CARGO_BUILD_JOBS \
    CARGO_NET_OFFLINE CARGO_PROFILE_* INSTA_UPDATE UPDATE_EXPECT PROPTEST_CASES SQLX_OFFLINE \
    RUST_LIB_BACKTRACE RUST_LOG_STYLE TRYBUILD SNAPSHOTS MIRIFLAGS NEXTEST_PROFILE NEXTEST_RETRIES NEXTEST_TEST_THREADS \
    GOARM GOAMD64 GOGC GOMEMLIMIT GOTRACEBACK PYTHONDEVMODE PYTHONTRACEMALLOC HYPOTHESIS_PROFILE CUDA_VISIBLE_DEVICES \
    UV_LOCKED UV_NO_CACHE UV_NO_PROGRESS PIP_NO_CACHE_DIR PIP_DISABLE_PIP_VERSION_CHECK POETRY_VIRTUALENVS_IN_PROJECT \
    CGO_ENABLED GOOS GOARCH GOMAXPROCS GOWORK GO111MODULE GODEBUG GOEXPERIMENT GOTOOLCHAIN GOPRIVATE \
    PYTHONUNBUFFERED PYTHONDONTWRITEBYTECODE PYTHONHASHSEED PYTHONIOENCODING PYTHONUTF8 PYTHONWARNINGS PYTHONFAULTHANDLER \
    UV_NO_SYNC UV_OFFLINE UV_FROZEN UV_LINK_MODE QT_QPA_PLATFORM MPLBACKEND OMP_NUM_THREADS \
    GIT_TERMINAL_PROMPT GIT_OPTIONAL_LOCKS GIT_MERGE_AUTOEDIT GIT_AUTHOR_* GIT_COMMITTER_* GH_PROMPT_DISABLED \
    GH_FORCE_TTY GH_NO_UPDATE_NOTIFIER DEBIAN_FRONTEND HOMEBREW_NO_* COPYFILE_DISABLE SOURCE_DATE_EPOCH IFS";
/// The variables that name a program, and the programs that do nothing there.
const NAME_A_PROGRAM: &str = "PAGER GIT_PAGER GH_PAGER MANPAGER AWS_PAGER EDITOR VISUAL GIT_EDITOR GIT_SEQUENCE_EDITOR";
const IDLE_PROGRAMS: [&str; 4] = ["", "cat", "true", ":"];
/// The variables that name where a build keeps or finds its files.
const NAME_A_FOLDER: &str = "CARGO_TARGET_DIR GOCACHE GOMODCACHE GOTMPDIR GOLANGCI_LINT_CACHE TMPDIR PYTHONPATH \
    PYTHONPYCACHEPREFIX UV_CACHE_DIR UV_PROJECT_ENVIRONMENT PIP_CACHE_DIR RUFF_CACHE_DIR MYPY_CACHE_DIR COVERAGE_FILE \
    npm_config_cache GOPATH CARGO_HOME STATICCHECK_CACHE PRE_COMMIT_HOME POETRY_CACHE_DIR XDG_CACHE_HOME MPLCONFIGDIR";
/// These are harmless as long as they choose a version by its name, and not by a path.
const NAME_A_VERSION: &str = "RUSTUP_TOOLCHAIN UV_PYTHON PYENV_VERSION";
/// These are harmless as long as they choose no deployed system.
const NAME_A_STAGE: &str = "RAILS_ENV RACK_ENV MIX_ENV APP_ENV FLASK_ENV";
/// The variables that the shell acts on, or that are often exported already, so that a bare assignment reaches programs.
const ALWAYS_SEEN: &str = "PATH *PATH path cdpath fpath manpath module_path commands functions aliases options histchars \
    HOME *_HOME IFS ENV SHELL *OPTS *OPTIONS *FLAGS *EDITOR VISUAL *PAGER *PROXY *_proxy npm_* PS? PROMPT* GLOBIGNORE \
    PWD OLDPWD TMPDIR BASH* ZDOTDIR LD_* DYLD_* GIT_* GH_* XDG_* SSH_* AWS_* DOCKER_* KUBECONFIG SAYSO_* CARGO_* RUST* \
    NODE_* PYTHON* PIP_* UV_* GO* PG* DATABASE_URL CC CXX LESS* RIPGREP_* POSIXLY_CORRECT NULLCMD READNULLCMD";
const CREDENTIALS: &str = "*TOKEN *TOKEN_* *SECRET *SECRET_* *PASSWORD* *PASSWD* *_PASS *_PAT *_KEY *APIKEY* *CREDENTIALS \
    *_DSN DATABASE_UR? DB_UR? POSTGRES*_UR? MYSQL_UR? REDIS_UR? MONGO*_UR? AMQP_UR? *WEBHOOK*";
const NODE_OPTIONS: &str =
    "--max-old-space-size=* --experimental-vm-modules --no-warnings --no-deprecation --enable-source-maps";
const RUST_FLAGS: &str = "--cfg -D -A -W -C -Dwarnings -Awarnings warnings target-cpu=* -Ctarget-cpu=* opt-level=* \
    debuginfo=* instrument-coverage";

pub fn is_credential(name: &str) -> bool {
    is_among(CREDENTIALS, name)
}

fn is_among(patterns: &str, name: &str) -> bool {
    patterns.split_ascii_whitespace().any(|pattern| wildcard_matches(&pattern.replace('?', "*"), name))
}

fn are_plain_rust_flags(text: &str) -> bool {
    let before = std::iter::once("").chain(text.split(' '));
    let is_name = |word: &str| word.chars().all(|next| next.is_ascii_alphanumeric() || next == '_');
    before.zip(text.split(' ')).all(|(before, word)| is_among(RUST_FLAGS, word) || (before == "--cfg" && is_name(word)))
}

impl Walk<'_, '_> {
    pub(super) fn environment(&mut self, call: &Call) {
        self.credentials(call);
        let is_bare = call.words.is_empty();
        for assignment in &call.assignments {
            let name = assignment.text.split(['=', '+']).next().unwrap_or_default();
            let values = self.assigned_values(assignment, call);
            if !is_bare || is_among(ALWAYS_SEEN, name) {
                // Only `read` is given an IFS of its own. For the shell, that would split words in another way.
                values.iter().for_each(|value| self.passed_on(name, value, name == "IFS" && !call.is("read")));
            }
            if is_bare {
                let sure = self.at..call.sway.ran_until.max(self.at + 1);
                self.changes.add(
                    Key::Variable(name.into()),
                    values.into_iter().map(Some).collect(),
                    sure,
                    shell_end(call),
                );
            }
        }
        if call.is(SETTERS) || call.is("unset") {
            self.set_by_builtin(call);
        }
    }

    fn assigned_values(&mut self, assignment: &Word, call: &Call) -> Vec<Word> {
        let Some((name, value)) = assignment.text.split_once('=') else { return vec![Word::unknown()] };
        // The values of a loop are split and matched against files, and those of an assignment are not.
        let is_loop = self
            .script
            .loops
            .iter()
            .any(|found| found.head.end == self.at + 1 && found.kind == sayso_shell::LoopKind::For);
        let value = Word { text: value.into(), splits: assignment.splits && is_loop, ..assignment.clone() };
        let is_array = call.words.is_empty() && value.text.is_empty() && value.steered;
        if name.ends_with('+') || is_array { vec![Word::unknown()] } else { self.with_values(&[value]).concat() }
    }

    fn set_by_builtin(&mut self, call: &Call) {
        let names = call.words.iter().skip(1).zip(assigned_names(call)).filter(|(word, _)| !word.text.starts_with('-'));
        let is_plain = call.is("export") && !call.words.iter().any(|word| word.text.starts_with('-'));
        for (word, name) in names {
            let values = if is_plain && word.assignment().is_some() {
                self.assigned_values(word, call)
            } else {
                vec![Word::unknown()]
            };
            let is_name =
                word.assignment().is_some() || name.chars().all(|next| next.is_ascii_alphanumeric() || next == '_');
            if call.is("export") || is_among(ALWAYS_SEEN, name) || !is_name {
                values.iter().for_each(|value| self.passed_on(name, value, name == "IFS"));
            }
            let sure = self.at + 1..if is_plain { call.sway.ran_until } else { 0 };
            self.changes.add(Key::Variable(name.into()), values.into_iter().map(Some).collect(), sure, shell_end(call));
        }
    }

    /// Adds the effect of a variable that programs get.
    fn passed_on(&mut self, name: &str, value: &Word, changes_splitting: bool) {
        let text = value.text.as_str();
        let is_harmless = (is_among(HARMLESS, name) && !changes_splitting)
            || (listed(NAME_A_PROGRAM, name) && IDLE_PROGRAMS.contains(&text))
            || (listed(NAME_A_VERSION, name) && value.is_literal() && !text.contains('/'))
            || (name == "RUSTC_WRAPPER" && matches!(text, "" | "sccache"))
            || (name == "GOPROXY" && listed("direct off", text))
            || (name == "GOFLAGS"
                && text.split(' ').all(|flag| is_among("-mod=* -count=* -buildvcs=* -tags=* -race -v", flag)))
            || (listed(NAME_A_STAGE, name) && listed("test dev development", text))
            || (name == "NODE_OPTIONS"
                && value.is_literal()
                && text.split(' ').all(|flag| is_among(NODE_OPTIONS, flag)))
            || (listed("RUSTFLAGS RUSTDOCFLAGS", name) && value.is_literal() && are_plain_rust_flags(text))
            || (name == "DJANGO_SETTINGS_MODULE" && is_among("*test *tests *testing *dev *local *.settings", text))
            || (name == "PATH" && text.contains("PATH") && text.split(':').all(|folder| self.is_usual_on_path(folder)));
        if is_harmless {
            return;
        }
        if listed(NAME_A_FOLDER, name) {
            self.survey.sparing = Sparing::Needless;
            for folder in text.split(':').filter(|folder| folder.trim_matches(['$', '{', '}']) != name) {
                self.survey.path(&Word { expands: folder.contains('$'), ..value.with_text(folder) }, Access::WorkIn);
            }
            return self.survey.sparing = Sparing::ByTarget;
        }
        match name {
            "GIT_DIR" | "GIT_WORK_TREE" => {
                self.folders_named(value);
                self.survey.path(value, Access::WorkIn);
            }
            "CDPATH" | "cdpath" => self.changes.add(Key::Folder, vec![None], self.at + 1..usize::MAX, usize::MAX),
            _ if name.ends_with("PATH") => {}
            _ => self.guess(value, Access::Search),
        }
        self.survey.effects.has_unknown_folder |= name.eq_ignore_ascii_case("cdpath");
        // A switch for the project's own tests can do no more than those tests.
        let is_switch = listed("0 1 true false", text)
            && !is_among(ALWAYS_SEEN, name)
            && !is_among("*PROD* *LIVE* *FORCE* HUSKY SKIP*", name);
        let class = if is_switch { Class::Write } else { Class::Run };
        self.survey.deed(class, format!("Sets a variable that can change what programs do: {name}"));
    }

    /// Says whether a folder is where installed tools lie anyway, or stands for what `PATH` held before.
    fn is_usual_on_path(&self, folder: &str) -> bool {
        let home = self.survey.effects.home.as_ref().and_then(|home| home.to_str());
        let folder = home.and_then(|home| folder.strip_prefix(home)).map_or(folder.into(), |rest| format!("~{rest}"));
        listed("$PATH ${PATH}", &folder)
            || listed(TOOL_FOLDERS, &folder)
            || (folder.starts_with('/') && is_installed(&format!("{folder}/a")))
    }

    /// Adds the effect of handing a credential from the environment to a program.
    fn credentials(&mut self, call: &Call) {
        let is_test =
            call.is("[ [[ test") && call.words.iter().any(|word| listed("-n -z", &word.text)) && call.words.len() <= 4;
        if is_test || (call.role == Role::Transparent && call.launched_words == 0) {
            return;
        }
        for word in call.words.iter().chain(&call.assignments).chain(call.redirects.iter().map(|it| &it.target)) {
            let in_braces = word.substituted.iter().filter_map(|source| {
                let inner = source.strip_prefix("${")?;
                let (name, rest) =
                    inner.split_at(inner.find(|next: char| !next.is_ascii_alphanumeric() && next != '_')?);
                (!rest.trim_start_matches(':').starts_with('+')).then_some(name)
            });
            for name in word.variables.iter().map(String::as_str).chain(in_braces) {
                let is_own = self
                    .changes
                    .values(&Key::Variable(name.into()), self.at, 0, || vec![None])
                    .iter()
                    .all(Option::is_some);
                if is_credential(name) && !is_own {
                    self.survey.deed(Class::Secret, format!("Uses a secret from the environment: {name}"));
                }
            }
        }
    }
}
