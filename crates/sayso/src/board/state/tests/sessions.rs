use sayso_protocol::{Agent, Mention, Merged, SessionState::*};

use super::*;
use crate::board::{
    finishing,
    state::{Action, Row},
};

fn names(rig: &Rig) -> Vec<&str> {
    let names = rig.board.list.rows.iter().map(|row| match row {
        Row::Session(id) => id.0.as_str(),
        Row::Ask(id) => id.0.as_str(),
        Row::Fold => "fold",
    });
    names.collect()
}

fn actions(rig: &Rig) -> Vec<&Action> {
    rig.sent.iter().filter_map(|(_, it)| if let Request::Act(_, action) = it { Some(action) } else { None }).collect()
}

#[test]
fn those_who_need_the_user_come_first_and_old_ended_ones_are_folded() {
    let mut sessions = vec![session("busy", Working, 9), session("done", Idle, 9), session("stuck", Blocked, 9)];
    sessions.extend((1..=5).map(|number| session(&format!("e{number}"), Exited, number)));
    let mut rig = Rig::new(sessions, vec![approval("script", None)]);
    assert_eq!(names(&rig), ["script", "stuck", "done", "busy", "e5", "e4", "e3", "fold"]);
    rig.type_in("z");
    assert_eq!(names(&rig)[7..], ["fold", "e2", "e1"]);
}

#[test]
fn the_selection_follows_its_session_and_never_falls_onto_a_card() {
    let mut rig = Rig::new(vec![session("a", Idle, 2), session("b", Idle, 1)], Vec::new());
    rig.hear(Event::Session { session: session("b", Asking, 3).into() });
    rig.hear(Event::Ask { ask: approval("1", Some("b")).into() });
    assert_eq!((names(&rig), rig.board.list.position()), (vec!["b", "a"], Some(1)));
    rig.hear(Event::SessionRemoved { id: SessionId("a".into()) });
    rig.read_and_type("y");
    assert_eq!((rig.board.list.position(), rig.sent.len()), (None, 0));
}

#[test]
fn the_filter_is_fuzzy_and_a_search_adds_the_conversations_that_hold_its_words() {
    let with_task = |name, task: &str| Session { task: Some(task.into()), ..session(name, Idle, 0) };
    let tasks =
        [("tax", "Fix the rounding"), ("docs", "Rewrite our guide on routing and sending"), ("api", "Add paging")];
    let mut rig = Rig::new(tasks.map(|(name, task)| with_task(name, task)).into(), Vec::new());
    rig.type_in("/roundng");
    assert_eq!(names(&rig), ["tax"]);
    rig.type_in("\r");
    let mention = Mention { session: SessionId("api".into()), excerpt: "a typo: roundng".into() };
    rig.reply(Reply::Mentions("roundng".into(), vec![mention]));
    assert_eq!(names(&rig), ["tax", "api"]);
    rig.shows("a typo: roundng");
}

#[test]
fn stopping_takes_a_second_press_which_typing_ahead_does_not_give() {
    let mut rig = Rig::new(vec![session("a", Working, 0)], Vec::new());
    rig.type_in("x\r");
    rig.read_and_type("x");
    assert_eq!(actions(&rig).len(), 0);
    rig.type_in("x");
    rig.read_and_type("\r");
    assert_eq!(actions(&rig), [&Action::Stop]);
}

#[test]
fn a_lost_command_runs_again_only_after_it_is_shown_and_one_that_was_stopped_never() {
    let command = |name: &str| Session { label: format!("make {name}"), ..session(name, Lost, 0) };
    let mut rig = Rig::new(vec![command("watch"), Session { stopped: true, ..command("ship") }], Vec::new());
    rig.shows("1 session lost");
    rig.type_in("R\r");
    rig.shows("$ make watch");
    assert_eq!(rig.sent.len(), 0);
    rig.read_and_type("\r");
    assert!(matches!(&rig.sent[..], [(_, Request::ResumeAll(lost))] if lost.len() == 1));
}

#[test]
fn after_a_conflict_one_key_asks_the_agent_to_resolve_it() {
    let shop = session("a", Idle, 0);
    let mut rig = Rig::new(vec![shop.clone()], Vec::new());
    rig.type_in("M");
    let (conflicts, resolve_prompt) = (vec!["tax.js".into()], Some("Resolve it".into()));
    let merged = Merged {
        branch: "sayso/a".into(),
        into: "main".into(),
        commit: None,
        conflicts,
        resolve_prompt,
        left_out: Vec::new(),
    };
    rig.reply(finishing::merged(&shop, merged));
    rig.read_and_type("a");
    assert_eq!(actions(&rig)[1], &Action::Message { text: "Resolve it".into(), command: false });
}

#[test]
fn quitting_waits_for_a_message_and_stays_to_show_its_failure() {
    let mut rig = Rig::new(vec![session("a", Idle, 0)], Vec::new());
    rig.type_in("mgo on\rq");
    rig.reply(Reply::Failed("it is blocked".into()));
    rig.shows("it is blocked");
    rig.type_in("m");
    rig.shows("Message to a: go on");
    assert!(!rig.has_left);
}

#[test]
fn a_new_session_asks_for_approvals_and_keeps_its_form_after_a_failure() {
    let mut rig = Rig::new(Vec::new(), Vec::new());
    rig.type_in("c");
    let modes = serde_json::json!({ "interactive": ["ask"] });
    let agent = serde_json::json!({ "id": "x", "label": "X", "built_in": true, "channel": "", "abilities": {}, "modes": modes });
    rig.reply(Reply::Agents(vec![serde_json::from_value::<Agent>(agent).expect("an agent")]));
    rig.type_in("Fix it\r");
    let Request::Start(new) = &rig.sent[1].1 else { panic!("nothing was started") };
    assert_eq!((new.options.ask, new.prompt.as_deref(), new.cwd.as_str()), (true, Some("Fix it"), "/shop"));
    rig.reply(Reply::Failed("x is not on PATH".into()));
    ["Fix it", "x is not on PATH"].into_iter().for_each(|text| rig.shows(text));
}

#[test]
fn every_view_is_drawn_at_any_size() {
    for keys in ["", "e", "j", "jm日本語", "?", "/x", "x"] {
        let sessions = vec![session("a", Asking, 0), session("日本語\x1b[2J", Idle, 0), session("c", Lost, 0)];
        let mut rig = Rig::new(sessions, vec![approval("1", Some("a"))]);
        rig.read_and_type(keys);
        for size in [1, 2, 3, 7, 21, 140].into_iter().flat_map(|columns| [1, 2, 4, 6, 9].map(|rows| (columns, rows))) {
            rig.terminal.backend_mut().resize(size.0, size.1);
            rig.draw();
            assert!(!rig.rows().concat().contains('\x1b'));
        }
    }
}
