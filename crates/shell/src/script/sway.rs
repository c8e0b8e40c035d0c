//! Works out which later calls are sure to see what a call does to its shell.

use super::{Call, Span};

/// One command of a list, as it stands between the operators.
pub struct Member<'a> {
    pub calls: Span,
    pub after: &'a str,
    pub kind: MemberKind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum MemberKind {
    Simple,
    Compound,
    /// An `elif` or an `else`, which runs in place of the members before it.
    Alternative,
}

pub fn mark_list(calls: &mut [Call], members: &[Member]) {
    let is_pipe = |operator: &str| matches!(operator, "|" | "|&");
    let Some(mut block_end) = members.last().map(|last| last.calls.end) else { return };
    let (mut success_end, mut in_background) = (block_end, false);
    for (at, member) in members.iter().enumerate().rev() {
        let before = at.checked_sub(1).map_or("", |earlier| members[earlier].after);
        if member.after != "&&" && !is_pipe(member.after) {
            success_end = member.calls.end;
            in_background = member.after == "&" || (member.after == "||" && in_background);
        }
        if member.kind == MemberKind::Alternative {
            block_end = member.calls.start;
        }
        let is_alone = member.kind == MemberKind::Simple && !is_pipe(before) && !is_pipe(member.after);
        if let Some(call) = calls.get_mut(member.calls.start).filter(|_| is_alone && before != "||") {
            call.sway.succeeded_until = success_end;
            call.sway.ran_until = if before == "&&" || in_background { success_end } else { block_end };
        }
    }
}

/// Notes that these calls run in a subshell, unless one further in has claimed them.
pub fn mark_subshell(calls: &mut [Call], span: Span) {
    for call in &mut calls[span.clone()] {
        call.sway.subshell.get_or_insert_with(|| span.clone());
    }
}
