use sayso_protocol::{AlsoSettled, AskId, Choice, Question};

use super::*;

fn with_card(ask: Ask) -> Rig {
    Rig::new(Vec::new(), vec![ask])
}

fn question(choices: usize, multiple: bool) -> Question {
    let choices = (1..=choices).map(|number| Choice { label: format!("choice {number}"), detail: None }).collect();
    Question { header: None, text: "Which?".into(), choices, multiple, free_text: true }
}

#[test]
fn typing_that_never_pauses_never_answers_and_one_key_after_a_pause_does_once() {
    let mut rig = with_card(approval("1", None));
    for _ in 0..20 {
        rig.wait(STEADY_AFTER_MS - 1);
        rig.type_in("y");
    }
    rig.shows("too soon");
    assert_eq!(rig.answers().len(), 0);
    rig.read_and_type("y");
    rig.read_and_type("n");
    assert_eq!(rig.answers().iter().map(|(id, it)| (*id, &*it.option)).collect::<Vec<_>>(), [("1", "once")]);
}

#[test]
fn a_key_that_is_read_late_does_not_count_as_late() {
    let mut rig = with_card(approval("1", None));
    rig.now += 10 * STEADY_AFTER_MS;
    rig.type_in("y");
    assert_eq!(rig.answers().len(), 0);
}

#[test]
fn what_cannot_be_undone_takes_another_key_after_a_pause_and_soon() {
    let mut rig = with_card(irreversible(approval("1", None)));
    for key in ["y", "y", "y\r"] {
        rig.read_and_type(key);
    }
    rig.shows("This cannot be undone.");
    rig.wait(6_000);
    rig.read_and_type("\r");
    rig.shows("That came too late");
    assert_eq!((rig.answers().len(), rig.has_left), (0, false));
    rig.read_and_type("1");
    rig.read_and_type("\r");
    assert_eq!(rig.answers().len(), 1);
}

#[test]
fn a_message_outlives_a_failure_and_its_rest_goes_nowhere_once_the_ask_has_ended() {
    let mut rig = Rig::new(vec![session("a", SessionState::Asking, 0)], vec![approval("1", Some("a"))]);
    rig.read_and_type("enot now\r");
    assert_eq!(rig.answers()[0].1.message.as_deref(), Some("not now"));
    rig.reply(Reply::Failed("The agent is busy".into()));
    rig.shows("Deny: not now");
    rig.hear(settled(approval("1", Some("a"))));
    rig.hear(Event::Ask { ask: approval("2", Some("a")).into() });
    rig.read_and_type(", quit it\r");
    rig.read_and_type("y");
    rig.read_and_type("\r");
    assert_eq!((rig.sent.len(), rig.has_left), (1, false));
}

#[test]
fn a_form_sends_a_choice_several_choices_and_own_words() {
    let mut rig = with_card(ask_with("1", None, Card::asking(vec![question(2, false), question(3, true)])));
    rig.read_and_type("12134mine\r");
    rig.shows("choice 1, choice 3, mine");
    rig.type_in("\r");
    assert_eq!(rig.answers()[0].1.answers, [vec!["choice 2"], vec!["choice 1", "choice 3", "mine"]]);
}

#[test]
fn an_option_past_the_ninth_and_one_that_needs_words_can_be_chosen() {
    let mut rig = with_card(ask_with("1", None, Card::asking(vec![question(10, false)])));
    rig.read_and_type("e\r");
    rig.reply(Reply::Failed("Again".into()));
    rig.wait(STEADY_AFTER_MS);
    rig.press(Key::Down);
    rig.type_in("\r");
    rig.shows("needs a message");
    rig.read_and_type("mine\r");
    let chosen: Vec<_> = rig.answers().iter().map(|(_, it)| (&*it.option, it.message.as_deref())).collect();
    assert_eq!(chosen, [("10", None), ("text", Some("mine"))]);
}

#[test]
fn a_long_card_says_so_scrolls_to_its_end_and_names_what_else_it_settles() {
    let mut ask = approval("1", None);
    ask.card.diff = Some((0..30).map(|line| format!("+line {line}\x1b[2J\n")).collect());
    let (option, subject) = ("once".into(), "rm b".into());
    ask.also_settles = vec![AlsoSettled { option, request: "2".into(), allows: true, subject }];
    let mut rig = with_card(ask);
    ["more rows below", "\"Allow once\" also allows: rm b", "Deny"].into_iter().for_each(|text| rig.shows(text));
    rig.type_in("  ");
    rig.shows("+line 29<U+001B>[2J");
}

#[test]
fn a_card_takes_no_key_while_the_daemon_or_its_host_is_away() {
    let mut near = with_card(approval("1", None));
    near.wait(STEADY_AFTER_MS);
    near.give(Input::DaemonAway(None));
    for mut rig in [near, with_card(Ask { stale: true, ..approval("1", None) })] {
        rig.read_and_type("y");
        rig.shows("cannot be reached");
        assert_eq!(rig.answers().len(), 0);
    }
}

#[test]
fn in_place_it_closes_after_its_answer_but_waits_if_the_ask_ends_by_itself() {
    let open = || {
        let asks = vec![approval("1", Some("a")), approval("2", Some("a"))];
        Rig::of(Board::in_place(AskId("2".into()), None), vec![session("a", SessionState::Asking, 0)], asks)
    };
    let mut rig = open();
    rig.read_and_type("2");
    assert!(matches!(&rig.sent[0].1, Request::Answer { ask, is_at_desk: true, .. } if ask.0 == "2") && !rig.has_left);
    rig.reply(Reply::Answered(String::new()));
    assert!(rig.has_left);

    let mut rig = open();
    rig.hear(settled(approval("2", Some("a"))));
    rig.read_and_type("1");
    rig.shows("no longer open");
    assert_eq!((rig.sent.len(), rig.has_left), (0, false));
}

#[test]
fn typing_ahead_neither_interrupts_an_asker_nor_reaches_its_own_dialog() {
    let mut rig = Rig::new(vec![session("a", SessionState::Asking, 0)], vec![approval("1", Some("a"))]);
    rig.type_in("iviv\r1");
    rig.wait(10 * STEADY_AFTER_MS);
    assert_eq!((rig.sent.len(), rig.has_left), (0, false));
    rig.type_in("k\r");
    rig.wait(STEADY_AFTER_MS);
    assert!(rig.has_left);
}

#[test]
fn an_enter_that_is_held_down_does_not_reach_a_dialog() {
    for (state, asks) in [(SessionState::Asking, vec![approval("1", Some("a"))]), (SessionState::Blocked, Vec::new())] {
        let mut rig = Rig::new(vec![session("a", state, 0)], asks);
        rig.read_and_type("\r");
        rig.wait(STEADY_AFTER_MS - 1);
        rig.type_in("\r");
        assert!(!rig.has_left);
        rig.wait(STEADY_AFTER_MS);
        assert!(rig.has_left);
    }
}

#[test]
fn a_long_edit_leaves_the_list_in_sight_and_names_its_file_once() {
    let diff = Some(format!("--- /shop/tax.js\n+++ /shop/tax.js\n@@ -0,0 +1,30 @@\n{}", "+line\n".repeat(30)));
    let card = Card { cwd: Some("/shop".into()), diff, ..Card::approval("Edit /shop/tax.js") };
    let outside = Card { title: "Edit /shopping/tax.js".into(), ..card.clone() };
    assert_eq!(crate::output::short_title(&outside), outside.title);
    let sessions = vec![session("a", SessionState::Asking, 0), session("other", SessionState::Idle, 0)];
    let rig = Rig::new(sessions, vec![ask_with("1", Some("a"), card)]);
    ["other", "Edit tax.js", "more rows below", "Deny"].into_iter().for_each(|text| rig.shows(text));
    assert_eq!(rig.rows().concat().matches("tax.js").count(), 1);
}
