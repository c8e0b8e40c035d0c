//! From a snapshot to the checks that count: what a newer run replaced is left out, and what is absent is named.

use std::collections::BTreeMap;

use sayso_protocol::ci::{Check, CheckState};

use crate::{
    excerpt,
    reruns::{is_redone, is_replaced},
    snapshot::{CheckRun, Requirement, Snapshot, Status, WorkflowRun},
};

/// A state, and GitHub's word for it.
type Reading = (CheckState, String);

pub fn current(snapshot: &Snapshot, only_required: bool) -> Vec<Check> {
    let (replaced, runs): (Vec<_>, Vec<_>) = snapshot.runs.iter().partition(|run| is_replaced(run, snapshot));
    let check_runs = current_check_runs(snapshot, &runs);
    let statuses = current_statuses(snapshot);
    let requirements = &snapshot.requirements;
    let is_required = |run: &WorkflowRun| snapshot.required_workflows.iter().any(|file| run.is_from(file));

    let mut checks = Vec::new();
    for &(check_run, run) in &check_runs {
        let required = requirements.iter().any(|requirement| meets(check_run, requirement));
        let required = required || run.is_some_and(is_required);
        checks.push(Check { required, ..of_check_run(check_run, run) });
    }
    for status in &statuses {
        let required = requirements.iter().any(|requirement| is_named(status, requirement));
        checks.push(Check { required, ..of_status(status) });
    }
    for run in runs {
        let jobs = check_runs.iter().filter(|(job, _)| run.has(job));
        let jobs: Vec<_> = jobs.map(|(job, _)| read_job(job, Some(run)).0).collect();
        let whole = Check { required: is_required(run), ..of_run(run) };
        let passed = matches!(whole.state, CheckState::Passed | CheckState::Skipped);
        // Jobs behind `needs` are not listed yet, and a held or broken run has none.
        if jobs.is_empty() || !(passed || jobs.contains(&whole.state)) {
            checks.push(whole);
        }
    }
    // The result of a replaced run does not count, but nothing is finished while it runs.
    checks.extend(replaced.into_iter().map(of_run).filter(|run| run.state == CheckState::Pending));
    checks.extend(announced_suites(snapshot));
    let is_reported = |requirement: &Requirement| {
        check_runs.iter().any(|(check_run, _)| meets(check_run, requirement))
            || statuses.iter().any(|status| is_named(status, requirement))
    };
    let unreported = requirements.iter().filter(|it| !is_reported(it)).map(|it| &it.name);
    let not_run = snapshot.required_workflows.iter().filter(|file| !snapshot.runs.iter().any(|run| run.is_from(file)));
    for name in unreported.chain(not_run) {
        let missing = Check { required: true, ..check(name, (CheckState::Missing, "not reported".into())) };
        if !checks.contains(&missing) {
            checks.push(missing);
        }
    }
    // An ignored check that has not finished may be what a missing one waits for.
    let awaited = checks.iter().any(|check| check.state == CheckState::Missing);
    checks.retain(|check| !only_required || check.required || awaited && check.state == CheckState::Pending);
    checks.sort_by(|a, b| (&a.name, &a.workflow).cmp(&(&b.name, &b.workflow)));
    checks
}

fn current_check_runs<'a>(
    snapshot: &'a Snapshot,
    runs: &[&'a WorkflowRun],
) -> Vec<(&'a CheckRun, Option<&'a WorkflowRun>)> {
    let mut oldest_first: Vec<_> = snapshot.check_runs.iter().enumerate().collect();
    oldest_first.sort_by_key(|(_, check_run)| check_run.id);
    let mut latest = BTreeMap::new();
    for (position, check_run) in oldest_first {
        let run = runs.iter().copied().find(|run| run.has(check_run));
        if run.is_none() && snapshot.runs.iter().any(|replaced| replaced.has(check_run)) {
            continue;
        }
        if run.is_some_and(|run| is_redone(check_run, run, snapshot)) {
            continue;
        }
        // Two workflows may have jobs of one name. What cannot be identified or ordered is never merged.
        let suite = check_run.check_suite.id.filter(|_| run.is_some() || check_run.app.is_actions());
        let known = check_run.id.is_some() && check_run.name.is_some();
        let sourced = suite.is_some() || check_run.app.id.is_some() && !check_run.app.is_actions();
        // Shards of a matrix can share a name, and in a first attempt none is another's re-run.
        let is_shard =
            run.is_some_and(|run| run.run_attempt == Some(1) && run.conclusion.as_deref() != Some("success"));
        let apart = (!known || !sourced || is_shard).then_some(position);
        latest.insert((check_run.app.id, suite, &check_run.name, apart), (check_run, run));
    }
    latest.into_values().collect()
}

fn current_statuses(snapshot: &Snapshot) -> Vec<&Status> {
    let mut latest = BTreeMap::new();
    for statuses in [&snapshot.statuses, &snapshot.merge_statuses] {
        let mut oldest_first: Vec<_> = statuses.iter().enumerate().rev().collect();
        oldest_first.sort_by_key(|(_, status)| status.id);
        for (position, status) in oldest_first {
            latest.insert(status.context.as_deref().map(str::to_lowercase).ok_or(position), status);
        }
    }
    latest.into_values().collect()
}

/// Suites whose runs are not listed yet. Other apps than Actions often get a suite and never add a run.
fn announced_suites(snapshot: &Snapshot) -> impl Iterator<Item = Check> {
    snapshot.suites.iter().filter_map(|suite| {
        let listed = snapshot.runs.iter().any(|run| run.check_suite_id == suite.id)
            || snapshot.check_runs.iter().any(|check_run| check_run.check_suite.id == suite.id);
        let expected = suite.app.is_actions() || suite.latest_check_runs_count > Some(0);
        let reading = read(suite.status.as_deref(), suite.conclusion.as_deref());
        let unfinished = matches!(reading.0, CheckState::Pending | CheckState::Blocked);
        let name = format!("{} check suite", suite.app.slug.as_deref().unwrap_or("unnamed"));
        (suite.id.is_some() && expected && unfinished && !listed).then(|| check(&name, reading))
    })
}

fn meets(check_run: &CheckRun, requirement: &Requirement) -> bool {
    check_run.name.as_ref() == Some(&requirement.name) && requirement.app.is_none_or(|id| check_run.app.has_id(id))
}

/// GitHub does not say which app set a status, so a pinned app cannot be told from another.
fn is_named(status: &Status, requirement: &Requirement) -> bool {
    status.context.as_ref().is_some_and(|context| context.eq_ignore_ascii_case(&requirement.name))
}

fn read(status: Option<&str>, conclusion: Option<&str>) -> Reading {
    let [status, conclusion] = [status, conclusion].map(|word| word.unwrap_or_default().to_lowercase());
    let state = match (status.as_str(), conclusion.as_str()) {
        ("completed", "") | ("", _) => return (CheckState::Pending, "no result yet".into()),
        ("completed", "success") => CheckState::Passed,
        ("completed", "neutral" | "skipped") => CheckState::Skipped,
        ("completed", "action_required") => CheckState::Blocked,
        ("completed", _) => CheckState::Failed,
        ("action_required", _) => return (CheckState::Blocked, status),
        _ => return (CheckState::Pending, status),
    };
    (state, conclusion)
}

/// Until a re-run reaches a job, the failure of the attempt before is still listed.
fn read_job(job: &CheckRun, run: Option<&WorkflowRun>) -> Reading {
    let reading = read(job.status.as_deref(), job.conclusion.as_deref());
    let rerun = run.is_some_and(|run| {
        let earlier = job.started_at < run.run_started_at || run.status.as_deref() != Some("in_progress");
        run.run_attempt > Some(1) && run.status.as_deref() != Some("completed") && earlier
    });
    if rerun && reading.0 == CheckState::Failed { (CheckState::Pending, "being re-run".into()) } else { reading }
}

fn of_check_run(check_run: &CheckRun, run: Option<&WorkflowRun>) -> Check {
    Check {
        workflow: run.map(|run| excerpt::line(&title(run))),
        url: text(&check_run.html_url).or_else(|| text(&check_run.details_url)),
        description: text(&check_run.output.title),
        job: check_run.id.filter(|_| run.is_some() || check_run.app.is_actions()),
        ..check(check_run.name.as_deref().unwrap_or("unnamed check"), read_job(check_run, run))
    }
}

fn of_run(run: &WorkflowRun) -> Check {
    Check { url: text(&run.html_url), ..check(&title(run), read(run.status.as_deref(), run.conclusion.as_deref())) }
}

fn of_status(status: &Status) -> Check {
    let word = status.state.as_deref().filter(|word| !word.is_empty()).unwrap_or("pending").to_lowercase();
    let state = match word.as_str() {
        "success" => CheckState::Passed,
        "pending" | "expected" => CheckState::Pending,
        _ => CheckState::Failed,
    };
    Check {
        url: text(&status.target_url),
        description: text(&status.description),
        ..check(status.context.as_deref().unwrap_or("unnamed status"), (state, word))
    }
}

fn title(run: &WorkflowRun) -> String {
    let name = run.name.as_deref().or(run.path.as_deref()).unwrap_or("unnamed workflow");
    run.event.as_ref().map_or(name.into(), |event| format!("{name} on {event}"))
}

fn text(field: &Option<String>) -> Option<String> {
    field.as_deref().filter(|text| !text.is_empty()).map(excerpt::line)
}

fn check(name: &str, (state, detail): Reading) -> Check {
    Check {
        name: excerpt::line(name),
        workflow: None,
        state,
        detail: excerpt::line(&detail),
        required: false,
        url: None,
        description: None,
        job: None,
        log: None,
    }
}
