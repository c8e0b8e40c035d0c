//! What never ends by itself: servers, watchers, follows and loops with no way out.

use crate::list::listed;
use crate::programs::kinds::without_version;
use crate::rules::RuleTable;
use crate::script::{Call, Loop, LoopKind, Script, Span};

static ENDLESS: RuleTable = RuleTable::new(&[
    "tail -f, journalctl -f, dmesg -w, dmesg --follow, docker logs -f, podman logs -f, kubectl logs -f, stern, watch",
    "kubectl logs --follow, kubectl get -w, kubectl get --watch, kubectl port-forward, kubectl proxy, docker events",
    "docker compose logs -f, docker compose logs --follow, docker-compose logs -f, docker-compose logs --follow",
    "docker compose up, docker-compose up, docker compose watch, inotifywait -m, heroku logs --tail, adb logcat",
    "uvicorn, gunicorn, hypercorn, daphne, flask run, fastapi dev, fastapi run, streamlit run, mkdocs serve",
    "jupyter lab, jupyter notebook, django-admin runserver, manage.py runserver, celery worker, tensorboard",
    "vite dev, vite serve, vite preview, next dev, next start, nuxt dev, nuxi dev, astro dev, ng serve, remix dev",
    "gatsby develop, webpack serve, webpack-dev-server, storybook dev, wrangler dev, expo start, react-scripts start",
    "nodemon, http-server, live-server, serve, json-server, tsx watch, vitest watch, tsc -w, webpack -w, rollup -w",
    "rails server, rails s, puma, jekyll serve, hugo server, hugo serve, php -S, php artisan serve, mix phx.server",
    "cargo watch, trunk serve, mdbook serve, watchexec, dotnet watch, mvn spring-boot:run, gradlew bootRun",
    "gradle bootRun, redis-server, mongod, ollama serve, caddy run, ngrok http",
    "tauri dev, cargo tauri dev, cargo leptos watch, dx serve, zola serve, air, ptw, pytest-watch, sphinx-autobuild",
    "nest start, turbo dev, turbo run dev, vitepress dev, playwright show-report, mise watch",
]);
const WATCHERS: &str = "tsc webpack rollup esbuild vite vitest jest mocha sass tailwindcss node deno bun npm pnpm yarn";
const SERVING_SCRIPTS: &str = "dev start serve watch preview storybook develop server";
const SERVING_MODULES: &str = "http.server SimpleHTTPServer uvicorn gunicorn hypercorn";
/// With one of these a server detaches, stops in time or does not start.
const ENDING_FLAGS: &str = "--help --version --detach --daemon --daemonize --wait --no-start \
    --abort-on-container-exit --exit-code-from --pid --check-config --dry-run --fork";

pub fn is_endless(call: &Call) -> bool {
    let arguments = &call.arguments;
    let asks_for_help = call.words.last().is_some_and(|last| last.text == "-h");
    let dumps = call.is("adb") && arguments.has("-d -c");
    let detaches = (call.is("gunicorn") && arguments.has("-D")) || (call.is("rails") && arguments.has("-d"));
    // Beside the live reloader `air`, there is a formatter of that name, which has subcommands.
    let is_namesake = call.is("air") && (arguments.has("-v") || listed("init format", arguments.operand(0)));
    let ends = arguments.has(ENDING_FLAGS) || asks_for_help || dumps || detaches || is_namesake;
    never_returns(call) && !call.place.bounded && !ends
}

fn never_returns(call: &Call) -> bool {
    let arguments = &call.arguments;
    let first = arguments.operand(0);
    let watches = call.is(WATCHERS) && call.words.iter().any(|word| listed("--watch --watchAll", &word.text));
    let known = match without_version(&call.program) {
        "pnpm" | "yarn" if listed("vite next astro nuxt tauri nest", first) => {
            listed("dev start preview", arguments.operand(1)) || (first == "vite" && call.words.len() == 2)
        }
        "npm" | "pnpm" | "yarn" | "bun" => is_serving_script(if first == "run" { arguments.operand(1) } else { first }),
        "node" => runs_server_file(call) && !arguments.has("-c --check --test"),
        "go" | "cargo" => first == "run" && runs_server(call),
        "docker" | "podman" => first == "run" && publishes_port(call) && !arguments.has("-d"),
        // `make dev` as often installs the tools for development.
        "make" => listed("serve watch", first),
        "just" | "task" => listed("dev serve watch", first),
        "mise" => first == "run" && is_serving_script(arguments.operand(1)),
        "vite" => {
            (first.is_empty() || arguments.possible_values.len() == arguments.operands.len())
                && !call.mentions("build")
                && !arguments.has("-v")
        }
        "python" => arguments.values("-m").next().map_or_else(
            || arguments.operand(1) == "runserver" || runs_server_file(call),
            |module| {
                listed(SERVING_MODULES, &module.text)
                    || (listed("flask streamlit", &module.text) && call.mentions("run"))
            },
        ),
        "flask" => arguments.operands.iter().any(|word| word.text == "run"),
        "ping" => !arguments.has("-c -w"),
        "sleep" => first == "infinity",
        _ => false,
    };
    known || watches || ENDLESS.matches(call)
}

/// A server that is fed its requests ends with them.
fn runs_server_file(call: &Call) -> bool {
    let name = call.arguments.operand(0).rsplit('/').next().unwrap_or_default();
    name.rsplit_once('.').is_some_and(|(stem, _)| stem == "server") && !call.place.fed
}

/// `go run ./cmd/server`, `cargo run --bin api-server` and `cargo run -- serve`, with no subcommand after them.
fn runs_server(call: &Call) -> bool {
    let arguments = &call.arguments;
    let named = arguments.operands[1..].last().or_else(|| arguments.values("--package").next());
    let path = named.map_or("", |word| word.text.trim_end_matches("main.go").trim_end_matches('/'));
    let name = path.trim_end_matches(".go").rsplit(['/', '-', '_']).next().unwrap_or_default();
    listed("server serve", name) && !call.place.fed
}

/// The `-p` in `docker run IMAGE cargo test -p core` is not Docker's.
fn publishes_port(call: &Call) -> bool {
    let is_port = |text: &str| text.starts_with(|first: char| first.is_ascii_digit() || first == '$');
    call.words.windows(2).any(|pair| listed("-p --publish", &pair[0].text) && is_port(&pair[1].text))
        || call.arguments.values("--publish").next().is_some()
}

/// `dev`, `dev:api` and `test:watch`, but not `dev:build` or `devtools`.
fn is_serving_script(name: &str) -> bool {
    let has_part = |list| name.split(':').any(|part| listed(list, part));
    let serves = listed(SERVING_SCRIPTS, name.split(':').next().unwrap_or(name)) || name == "docs:dev";
    serves && !has_part("build setup stop test lint migrate seed reset check") || name.ends_with(":watch")
}

fn is_endless_loop(script: &Script, found: &Loop) -> bool {
    let always = match (found.kind, script.calls_in(&found.head)) {
        (LoopKind::While, [test]) => test.is("true : sleep") || listed("[1] ((1))", &test.source.replace(' ', "")),
        (LoopKind::Until, [test]) => test.is("false"),
        (LoopKind::For, [header]) => header.source.replace(' ', "").contains(";;"),
        _ => false,
    };
    always
        && !script.calls_in(&found.calls).iter().any(|call| call.is("break exit return"))
        && !script.calls_in(&found.head).iter().any(|call| call.place.bounded)
}

/// A script's endless calls and loops.
pub struct Endless {
    /// For each call, the end of the shortest endless thing that starts there.
    ends: Vec<Option<usize>>,
}

impl Endless {
    pub fn find(script: &Script) -> Self {
        let calls = script.calls.iter().enumerate();
        let mut ends: Vec<_> = calls.map(|(index, call)| is_endless(call).then_some(index + 1)).collect();
        for found in script.loops.iter().filter(|found| is_endless_loop(script, found)) {
            ends[found.calls.start].get_or_insert(found.calls.end);
        }
        Self { ends }
    }

    pub fn starts_at(&self, index: usize) -> bool {
        self.ends[index].is_some()
    }

    /// A pipeline inside an endless loop still ends each round, so the span must hold the whole loop.
    pub fn lies_within(&self, span: &Span) -> bool {
        self.ends[span.clone()].iter().flatten().any(|&end| end <= span.end)
    }
}

/// Whether a stage stops reading once it has seen enough, which ends the stages before it.
pub fn stops_early(script: &Script, stage: &Span) -> bool {
    script.calls_in(stage).iter().any(|call| {
        let quits = call.is("awk") && call.mentions("exit")
            || call.is("sed")
                && call.words.iter().any(|word| word.text.trim_end_matches([';', '}', ' ']).ends_with('q'));
        quits
            || call.is("head break exit")
            || call.is("grep egrep rg") && call.arguments.has("-q --quiet -m --max-count")
    })
}

/// For each call, whether a later stage of its pipeline cuts it short.
pub fn cut_short(script: &Script) -> Vec<bool> {
    let mut marks = vec![false; script.calls.len()];
    for pipeline in &script.pipelines {
        if let Some(stopper) = pipeline.stages[1..].iter().rfind(|stage| stops_early(script, stage)) {
            marks[pipeline.stages[0].start..stopper.start].fill(true);
        }
    }
    marks
}
