mod progress;

use std::{ops::ControlFlow, process::ExitCode, time::Duration};

use anyhow::Result;
use sayso_ci::{Arguments, Options, Report};
use sayso_protocol::{
    Session,
    ci::{NewCiWatch, Verdict},
    text::visible,
};

use self::progress::Display;
use crate::{
    api::Api,
    output::{self, Output},
    start,
};

/// Not 1, which means red.
const BAD_USAGE: u8 = 2;

#[derive(clap::Subcommand)]
pub enum Ci {
    /// Wait for a pull request's checks on GitHub, and give one verdict
    #[command(after_help = "Exits 0 for green, 1 red, 3 blocked, no-checks or superseded, 4 unreadable, 8 pending.")]
    Watch(Watch),
}

#[derive(clap::Args)]
pub struct Watch {
    /// A number, a URL or a branch [default: the current branch]
    #[arg(value_name = "PR")]
    pull_request: Option<String>,
    /// The repository [default: GH_REPO, or the git remote]
    #[arg(long, short = 'R', value_name = "[HOST/]OWNER/NAME")]
    repo: Option<String>,
    /// Wait until this commit is the head. With no pull request, watch it alone
    #[arg(long)]
    sha: Option<String>,
    /// Ignore the checks that are not required
    #[arg(long)]
    required: bool,
    /// End at the first failure, even while other checks run
    #[arg(long)]
    fail_fast: bool,
    /// Give up after this long
    #[arg(long, default_value_t = Options::default().timeout.into(), value_parser = duration)]
    timeout: humantime::Duration,
    /// The pause between polls
    #[arg(long, default_value_t = Options::default().interval.into(), value_parser = duration)]
    interval: humantime::Duration,
    /// How long to wait for checks that have not reported
    #[arg(long, default_value_t = Options::default().grace.into(), value_parser = duration)]
    grace: humantime::Duration,
    /// Inside a session: return at once, and wake its agent with the verdict
    #[arg(long)]
    detach: bool,
}

/// In a type that can show its default.
pub fn duration(text: &str) -> Result<humantime::Duration, &'static str> {
    sayso_system::values::parse_duration(text).map(Into::into)
}

impl Ci {
    pub fn run(self, out: Output) -> Result<ExitCode> {
        let Self::Watch(watch) = self;
        if watch.detach {
            return watch.hand_over(out);
        }
        let env = start::environment();
        let watch = match sayso_ci::locate(".".as_ref(), &env, &watch.arguments()) {
            Ok(watch) => watch,
            Err(refusal) => {
                output::note(visible(&refusal.to_string()));
                return Ok(ExitCode::from(BAD_USAGE));
            }
        };
        let token = sayso_ci::find_token(&watch.repository.host, &env);
        if token.is_none() {
            output::note("no GitHub token was found, so only a public repository can be read, and not for long");
        }
        let mut display = Display::new(watch.repository.to_string(), out);
        let report = sayso_ci::run(&watch, token.as_ref(), |progress| match display.show(progress) {
            Ok(()) => ControlFlow::Continue(()),
            Err(_) => ControlFlow::Break(()),
        });
        display.finish(&report);
        if report.verdict == Verdict::Unreadable {
            output::note(report.headline());
        }
        // The exit code is the verdict, even when nobody reads the output any more.
        let _ = out.print(&report, describe);
        Ok(ExitCode::from(report.verdict.exit_code()))
    }
}

impl Watch {
    fn hand_over(self, out: Output) -> Result<ExitCode> {
        let [timeout_ms, interval_ms, grace_ms] =
            [self.timeout, self.interval, self.grace].map(|it| it.as_millis().try_into().ok());
        let new = NewCiWatch {
            cwd: std::env::current_dir()?.to_string_lossy().into(),
            env: start::environment(),
            pull_request: self.pull_request,
            repository: self.repo,
            sha: self.sha,
            required: self.required,
            fail_fast: self.fail_fast,
            timeout_ms,
            interval_ms,
            grace_ms,
        };
        let session: Session = Api::connect()?.post(&["ci-watches"], &new)?;
        out.print(&session.ci, |_| {
            "sayso is watching. The verdict will come as a message once this turn has ended.".into()
        })
    }

    fn arguments(self) -> Arguments {
        let [timeout, interval, grace] = [self.timeout, self.interval, self.grace].map(Duration::from);
        let options = Options { required: self.required, fail_fast: self.fail_fast, timeout, interval, grace };
        Arguments { pull_request: self.pull_request, repository: self.repo, sha: self.sha, options }
    }
}

/// The verdict comes last, where `tail` finds it. Each line from a job is marked, so none can pose as it.
fn describe(report: &Report) -> String {
    let mut lines = Vec::new();
    for check in report.obstacles() {
        lines.extend([String::new(), check.to_string()]);
        lines.extend(check.url.iter().map(|url| format!("  at {url}")));
        let quoted = check.description.iter().chain(&check.log).flat_map(|text| text.lines());
        lines.extend(quoted.map(|line| format!("  | {line}")));
    }
    lines.push(report.headline());
    lines.join("\n")
}
