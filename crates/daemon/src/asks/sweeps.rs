//! Options that also settle other waiting requests. Nothing here does I/O.

use sayso_agents::{Request, Sweep};
use sayso_protocol::{
    AlsoSettled, Answer, Ask, AskOption, Card, Outcome,
    text::{shortened, visible_line},
};

use super::Settlement;

/// An option quotes this much of another request, whose own card shows all of it.
const MAX_QUOTED_CHARS: usize = 200;

/// Gives what each option of a request would also settle, among the requests that wait.
pub fn of_request(request: &Request, waiting: &[Request], sweeps: &[Sweep]) -> Vec<AlsoSettled> {
    let settled = |sweep: &Sweep| {
        let other = waiting.iter().find(|other| other.key == sweep.other)?;
        let checked = request.card.check(&Answer { option: sweep.option.clone(), ..Answer::default() }).ok()?;
        let subject = visible_line(&shortened(other.card.subject(), MAX_QUOTED_CHARS));
        Some(AlsoSettled {
            option: sweep.option.clone(),
            request: other.key.clone(),
            allows: !checked.denies(),
            subject,
        })
    };
    sweeps.iter().filter(|sweep| sweep.key == request.key).filter_map(settled).collect()
}

/// Finds a request that an option would now run, and that the card does not name.
pub fn unnamed<'a>(named: &[AlsoSettled], now: &'a [AlsoSettled]) -> Option<&'a AlsoSettled> {
    now.iter().find(|it| it.allows && !named.contains(it))
}

/// Writes into each option's detail what else it settles. `plain` is the card as the agent's adapter made it.
pub fn explain(options: &mut [AskOption], plain: &Card, also: &[AlsoSettled]) {
    for option in options {
        let Some(plain) = plain.options.iter().find(|it| it.id == option.id) else { continue };
        let others: Vec<_> = also.iter().filter(|it| it.option == option.id).collect();
        let Some(first) = others.first() else {
            option.detail.clone_from(&plain.detail);
            continue;
        };
        let verb = if first.allows { "runs" } else { "refuses" };
        let count = if others.len() == 1 { "1 request".into() } else { format!("{} requests", others.len()) };
        let quoted: Vec<_> = others.iter().map(|it| format!("\"{}\"", it.subject)).collect();
        let lead = plain.detail.as_ref().map(|detail| format!("{}. ", detail.trim_end_matches('.')));
        let lead = lead.unwrap_or_default();
        option.detail = Some(format!("{lead}It also {verb} {count} now waiting: {}", quoted.join(", ")));
    }
}

/// Settles a request that another's answer closed. `answered` holds the session's asks that have an answer, settled or
/// still on its way, the latest first.
pub fn settlement(key: &str, accepted: bool, answered: &[Ask]) -> Settlement {
    let names_it = |ask: &&Ask| {
        let was_chosen = |option: &str| match &ask.answer {
            Some(answer) => answer.option.eq_ignore_ascii_case(option),
            None => ask.outcome == Some(Outcome::AnsweredElsewhere) && ask.accepted != Some(!accepted),
        };
        ask.settled_with.is_none()
            && ask.also_settles.iter().any(|it| it.request == key && it.allows == accepted && was_chosen(&it.option))
    };
    // A request can arrive while a denial is on its way, and then no card has named it.
    let in_flight = || answered.iter().find(|ask| ask.outcome.is_none());
    let cause = answered.iter().find(names_it).or_else(in_flight);
    let settlement = match cause.filter(|cause| cause.answer.is_some()) {
        Some(cause) => {
            let outcome = if accepted { Outcome::AllowedOnce } else { Outcome::Rejected };
            Settlement::unanswered(outcome, &format!("ask {}", cause.id))
        }
        None => Settlement::at_desk(Some(accepted)),
    };
    Settlement { settled_with: cause.map(|cause| cause.id.clone()), ..settlement }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn request(command: &str) -> Request {
        let mut card = Card { command: Some(command.into()), ..Card::approval("Run a command") };
        card.offer(AskOption::session("Every rm"));
        Request { key: format!("key of {command}"), card: card.into(), subject: None, memo: json!(null) }
    }

    /// Gives what the first request's options settle while these wait.
    fn also(commands: &[&str]) -> Vec<AlsoSettled> {
        let waiting: Vec<_> = commands.iter().map(|command| request(command)).collect();
        let both = |other: &Request| {
            ["session", "deny"].map(|it| Sweep {
                key: waiting[0].key.clone(),
                option: it.into(),
                other: other.key.clone(),
            })
        };
        of_request(&waiting[0], &waiting, &waiting[1..].iter().flat_map(both).collect::<Vec<_>>())
    }

    #[test]
    fn an_option_names_what_else_it_settles_for_as_long_as_that_waits() {
        let plain = request("rm a.log").card;
        let mut options = plain.options.clone();
        explain(&mut options, &plain, &also(&["rm a.log", "rm -rf precious"]));
        let details: Vec<_> = options.iter().filter_map(|it| it.detail.as_deref()).collect();
        let expected = [
            "Only this request",
            "Every rm. It also runs 1 request now waiting: \"rm -rf precious\"",
            "Refuses this request. It also refuses 1 request now waiting: \"rm -rf precious\"",
        ];
        assert_eq!(details, expected);
        explain(&mut options, &plain, &[]);
        assert_eq!(options, plain.options);
    }

    #[test]
    fn only_a_grant_that_would_run_more_makes_a_card_untrue() {
        let (one, two) = (also(&["rm a", "rm b"]), also(&["rm a", "rm b", "rm c"]));
        assert_eq!(unnamed(&one, &two).map(|it| it.subject.as_str()), Some("rm c"));
        assert_eq!(unnamed(&two, &one), None);
        let refusals: Vec<_> = two.into_iter().filter(|it| !it.allows).collect();
        assert_eq!(unnamed(&[], &refusals), None);
    }

    #[test]
    fn a_swept_request_is_put_down_to_the_answer_that_swept_it() {
        let ask = |id: &str, outcome: &str, option: Option<&str>| {
            let mut ask = json!(Card::default());
            let rest = json!({"id": id, "channel": "native", "asked_at": 0, "hints": [], "outcome": outcome,
                "answer": option.map(|option| json!({"option": option})), "also_settles": also(&["rm a", "rm b"])});
            ask.as_object_mut().unwrap().extend(rest.as_object().unwrap().clone());
            serde_json::from_value::<Ask>(ask).unwrap()
        };
        let of = |accepted, answered: &[Ask]| {
            let it = settlement("key of rm b", accepted, answered);
            (it.outcome, it.by, it.settled_with.map(|id| id.0))
        };
        let (once, grant) = (ask("01", "allowed-once", Some("once")), ask("02", "allowed-session", Some("session")));
        assert_eq!(of(true, &[once.clone(), grant]), (Outcome::AllowedOnce, "ask 02".into(), Some("02".into())));
        assert_eq!(of(false, &[ask("03", "rejected", Some("deny"))]).0, Outcome::Rejected);
        let at_desk = (Outcome::AnsweredElsewhere, "desk".into(), Some("04".into()));
        assert_eq!(of(true, &[once, ask("04", "answered-elsewhere", None)]), at_desk);
    }
}
