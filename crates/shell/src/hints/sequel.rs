//! What a script goes on to do once a pipeline has succeeded.

use super::purpose::{self, Purpose};
use crate::list::listed;
use crate::script::{Call, Pipeline, Script, StatusUse};

/// In lower case.
const CLAIMS: &str = "ok okay success successful successfully succeeded pass passed passes passing clean green good \
    done built compiled compiles installed pushed deployed valid verified works ready up healthy identical same";
const CHECK_MARKS: [char; 3] = ['✓', '✔', '✅'];

/// What runs from some call on.
#[derive(Clone, Copy)]
pub struct Sequel {
    /// The first command prints that all went well.
    pub claims_success: bool,
    /// The first command prints one answer, and a `||` after it gives the other.
    pub answers: bool,
    /// The gravest purpose up to the end of the `&&` chain.
    pub chained: Purpose,
    /// The gravest purpose up to the end of the script.
    pub later: Purpose,
}

const END: Sequel = Sequel { claims_success: false, answers: false, chained: Purpose::Look, later: Purpose::Look };

/// The sequel from each call on, and one more for the end of the script.
pub fn all(script: &Script) -> Vec<Sequel> {
    let mut starting: Vec<Option<&Pipeline>> = vec![None; script.calls.len()];
    // A substitution is part of the command that holds it. Inner pipelines come first, so they win over their group.
    for pipeline in &script.pipelines {
        let start = pipeline.stages[0].start;
        if !script.calls[start].place.captured {
            starting[start].get_or_insert(pipeline);
        }
    }
    let mut sequels = vec![END; script.calls.len() + 1];
    for (start, pipeline) in starting.into_iter().enumerate().rev() {
        sequels[start] = pipeline.map_or(sequels[start + 1], |pipeline| before(script, pipeline, &sequels));
    }
    sequels
}

fn before(script: &Script, pipeline: &Pipeline, sequels: &[Sequel]) -> Sequel {
    let first = &pipeline.stages[0];
    let end = pipeline.stages.last().unwrap_or(first).end;
    let (call, rest) = (script.last_call(first), sequels[end]);
    let own = purpose::of_all(&script.calls[first.start..end]);
    let prints = call.is("echo printf");
    let has_fallback = pipeline.status == StatusUse::Or && script.calls.get(end).is_some_and(|next| !is_idle(next));
    let (goes_on, is_assignment) = (pipeline.status == StatusUse::And, call.words.is_empty());
    Sequel {
        claims_success: (prints && is_claim(call)) || (is_assignment && goes_on && rest.claims_success),
        answers: prints && has_fallback,
        chained: if goes_on { own.max(rest.chained) } else { own },
        later: own.max(rest.later),
    }
}

/// Whether it does nothing, as in `|| true` and `|| echo ""`.
pub fn is_idle(call: &Call) -> bool {
    call.is("true :") || (call.is("echo") && call.words[1..].iter().all(|word| word.text.is_empty()))
}

/// A text that ends in a colon is a heading for what comes next.
fn is_claim(echo: &Call) -> bool {
    let claims = |text: &str| {
        let mut words = text.split(|letter: char| !letter.is_ascii_alphabetic());
        text.contains(CHECK_MARKS) || words.any(|word| listed(CLAIMS, &word.to_ascii_lowercase()))
    };
    echo.words.iter().any(|word| claims(&word.text)) && !echo.words.last().is_some_and(|last| last.text.ends_with(':'))
}
