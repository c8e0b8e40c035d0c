//! Which workflow runs and jobs no longer count, because a later run did their work again.

use crate::snapshot::{CheckRun, Snapshot, WorkflowRun};

pub fn is_replaced(run: &WorkflowRun, snapshot: &Snapshot) -> bool {
    later_runs(run, snapshot).any(|later| redoes(later, run, &snapshot.check_runs))
}

/// Says whether a later run has done this job again, though the job's own run stands for the sake of another.
pub fn is_redone(job: &CheckRun, run: &WorkflowRun, snapshot: &Snapshot) -> bool {
    let is_again = |again: &CheckRun| again.name == job.name && !is(again, "skipped") && !is(again, "cancelled");
    let does_it = |later: &WorkflowRun| snapshot.check_runs.iter().any(|again| later.has(again) && is_again(again));
    job.name.is_some() && later_runs(run, snapshot).any(does_it)
}

fn later_runs<'a>(run: &'a WorkflowRun, snapshot: &'a Snapshot) -> impl Iterator<Item = &'a WorkflowRun> {
    // One commit can be pushed to two branches, and a workflow may do other things on each.
    let rivals = snapshot.runs.iter().filter(move |other| {
        run.workflow_id.is_some()
            && (other.workflow_id, &other.event, &other.head_branch) == (run.workflow_id, &run.event, &run.head_branch)
    });
    // A re-run keeps its id and gets a new start time. While one of the runs has no start time, the ids decide.
    let timed = rivals.clone().all(|rival| rival.run_started_at.is_some());
    rivals.filter(move |rival| match timed {
        true => (&rival.run_started_at, rival.id) > (&run.run_started_at, run.id),
        false => rival.id > run.id,
    })
}

/// A label or a new title starts a run that often skips the tests, which says nothing about how they would end.
fn redoes(later: &WorkflowRun, earlier: &WorkflowRun, check_runs: &[CheckRun]) -> bool {
    let jobs = || check_runs.iter().filter(|job| later.has(job));
    let is_left_out = |unpassed: &CheckRun| match jobs().find(|job| job.name == unpassed.name) {
        Some(job) => is(job, "skipped"),
        // A skipped matrix or called workflow is listed once, under another name than its jobs had.
        None => later.conclusion.is_some() && jobs().any(|job| is(job, "skipped")),
    };
    let earlier_jobs = || check_runs.iter().filter(|job| earlier.has(job));
    // A cancellation also hits the jobs that waited for others, and these might have been skipped in any case.
    let has_redone_the_work = earlier_jobs().any(|job| is(job, "cancelled") && !never_began(job) && !is_left_out(job));
    let is_owed = |job: &&CheckRun| {
        is_failure(&job.conclusion) || is(job, "cancelled") && !(never_began(job) && has_redone_the_work)
    };
    match later.conclusion.as_deref() {
        Some("skipped") => later.conclusion == earlier.conclusion,
        Some("cancelled") if is_failure(&earlier.conclusion) => false,
        _ => !earlier_jobs().filter(is_owed).any(is_left_out),
    }
}

fn is(job: &CheckRun, conclusion: &str) -> bool {
    job.conclusion.as_deref() == Some(conclusion)
}

fn never_began(job: &CheckRun) -> bool {
    job.completed_at.is_some() && (job.started_at.is_none() || job.completed_at <= job.started_at)
}

fn is_failure(conclusion: &Option<String>) -> bool {
    matches!(conclusion.as_deref(), Some("failure" | "timed_out"))
}
