//! Dividing a session's calls into turns. Nothing here does I/O.

use crate::store::TurnMark;

#[derive(Clone, Debug, PartialEq)]
pub struct Turn {
    pub at: i64,
    pub prompt: Option<String>,
}

/// Gives the turns, oldest first. Each message begins one, and so does a call that follows a turn's end with no message.
///
/// `marks` and `calls`, which are the times of the calls, must each be in order.
pub fn divide(marks: &[(i64, TurnMark)], calls: &[i64]) -> Vec<Turn> {
    let (mut turns, mut marks) = (Vec::<Turn>::new(), marks.iter().peekable());
    let (mut is_open, mut has_calls) = (false, false);
    for call in calls.iter().copied().map(Some).chain([None]) {
        while let Some((at, mark)) = marks.next_if(|(at, _)| call.is_none_or(|call| *at <= call)) {
            let TurnMark::Prompt(text) = mark else {
                is_open = false;
                continue;
            };
            // Both sayso and the agent's transcript may have noted the same message.
            let is_repeat = is_open && !has_calls && turns.last().is_some_and(|it| it.prompt.as_ref() == Some(text));
            if !is_repeat {
                turns.push(Turn { at: *at, prompt: Some(text.clone()) });
            }
            (is_open, has_calls) = (true, false);
        }
        // A turn is seen to end a moment after the next message, if the agent takes that from its own queue.
        let is_unused = !has_calls && turns.last().is_some_and(|it| it.prompt.is_some());
        if let Some(at) = call.filter(|_| !is_open && !is_unused) {
            turns.push(Turn { at, prompt: None });
        }
        (is_open, has_calls) = (true, true);
    }
    turns
}

/// Gives the number of the turn that a moment falls in, or after. The first is 1.
pub fn number_at(turns: &[Turn], at: i64) -> u32 {
    u32::try_from(turns.partition_point(|turn| turn.at <= at)).unwrap_or(u32::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Reads a history in which `c` is a call, `.` a turn's end and a capital letter a message.
    fn turns_of(history: &str) -> String {
        let (mut marks, mut calls) = (Vec::new(), Vec::new());
        for (at, event) in (0..).zip(history.chars()) {
            match event {
                'c' => calls.push(at),
                '.' => marks.push((at, TurnMark::End)),
                message => marks.push((at, TurnMark::Prompt(message.into()))),
            }
        }
        let turns = divide(&marks, &calls);
        let prompts: String = turns.iter().map(|turn| turn.prompt.as_deref().unwrap_or("?")).collect();
        prompts + &calls.iter().map(|at| number_at(&turns, *at).to_string()).collect::<String>()
    }

    #[test]
    fn messages_and_ends_divide_calls_into_turns() {
        let cases = [
            ("", ""),
            (".Acc.Bc.", "AB112"),
            ("AcBcc", "AB122"),
            ("A.Bc.C.", "ABC2"),
            ("cc.c", "??112"),
            ("Ac.c.", "A?12"),
            ("AAc.Ac", "AA12"),
            ("AcB.c", "AB12"),
        ];
        for (history, expected) in cases {
            assert_eq!(turns_of(history), expected, "{history}");
        }
    }
}
