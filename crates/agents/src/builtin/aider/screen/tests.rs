use proptest::prelude::*;

use super::*;
use crate::testing::{
    screens::{dialog, has_sound_routes, is_refused, mangled, recorded, shows},
    seeded,
};

const TOKENS: &str = "> Tokens: 2.4k sent, 31 received. Cost: $0.0025 message, $0.0072 session.  \n";
const BLOCK: &str = "rm -rf ./build\n\n> out.log\n\\techo 商品";
const BLOCK_IN_HISTORY: &str = "> rm -rf ./build\n              \n> out.log     \n\\techo 商品  \n";
const LONG: &str = "rm -rf ./build/stylesheets ./build/scripts ./build/a-very-long-name-that-does-not-fit-on-one-row";
const RUN: &str = "Run shell command? (Y)es/(N)o/(D)on't ask again [Yes]:";

fn rows(text: &str) -> Vec<String> {
    text.split('\n').map(|row| row.trim_end().into()).collect()
}

fn screen(name: &str) -> Vec<String> {
    recorded("aider", name).rows
}

fn last_row(rows: &[String]) -> Option<usize> {
    rows.iter().rposition(|row| !row.is_empty())
}

fn saved(name: &str) -> Reading {
    read(&screen(name), None, None)
}

fn live(rows: &[String], subject: Option<&str>) -> Reading {
    read(rows, last_row(rows), subject)
}

#[test]
fn a_saved_screen_gives_the_subject_as_drawn() {
    let card = dialog(saved("run-120x40")).card;
    assert_eq!((card.title.as_str(), card.command.as_deref()), ("Run shell command?", Some("echo built")));
    assert!(!card.exact && card.desk_dialog);
    assert_eq!(dialog(saved("wrapped-38x30")).card.command.map(|text| text.lines().count()), Some(4));
    assert_eq!(dialog(saved("add-file-120x40")).card.command.as_deref(), Some("prices.txt"));
    assert_eq!(dialog(saved("second-120x40")).card.command.as_deref(), Some("echo two"));
}

#[test]
fn the_history_makes_the_command_exact_at_any_width() {
    let [narrow, wider] = ["wrapped-38x30", "wrapped-41x30"].map(|name| dialog(live(&screen(name), Some(LONG))).card);
    assert_eq!((narrow.exact, narrow.command.as_deref()), (true, Some(LONG)));
    assert_eq!(narrow, wider);
}

#[test]
fn a_file_name_is_never_an_exact_command() {
    assert!(!dialog(live(&screen("add-file-120x40"), Some("prices.txt"))).card.exact);
}

#[test]
fn a_question_without_a_subject_takes_none_from_the_output_or_the_history() {
    assert_eq!(dialog(live(&screen("add-output-120x40"), Some("Running echo built"))).card.command, None);
}

#[test]
fn a_history_that_disagrees_with_the_screen_is_refused() {
    for subject in ["echo other", "built", "cd /\necho built", ""] {
        is_refused(live(&screen("run-120x40"), Some(subject)), "disagree");
    }
    is_refused(live(&screen("run-120x40"), None), "history does not end");
    is_refused(live(&rows(&format!("built\n{RUN}")), Some("echo built")), "not on the screen");
}

#[test]
fn a_block_with_a_blank_line_needs_the_history() {
    is_refused(saved("blank-line-120x40"), "only part");
    let rows = screen("blank-line-120x40");
    assert_eq!(dialog(live(&rows, Some(BLOCK))).card.command.as_deref(), Some(BLOCK));
    is_refused(live(&rows, Some("out.log\n\\techo 商品")), "disagree");
}

#[test]
fn the_number_of_commands_must_be_the_one_asked_about() {
    let several = RUN.replace("command", "commands");
    is_refused(live(&rows(&format!("\necho a\n{several}")), Some("echo a")), "several");
    is_refused(live(&rows(&format!("\necho a\necho b\n{RUN}")), Some("echo a\necho b")), "one command");
}

#[test]
fn shell_output_in_place_of_the_subject_is_refused() {
    let resumed = rows(&format!("Tokens: 2k sent\n\necho a\n\n[1]+  Stopped\n$ fg\naider\n{RUN}"));
    is_refused(read(&resumed, None, None), "only part");
    is_refused(live(&resumed, Some("echo a")), "disagree");
}

#[test]
fn a_question_that_is_asked_again_keeps_its_card() {
    let [first, again] = ["blank-line-120x40", "asked-again-120x40"].map(|name| live(&screen(name), Some(BLOCK)));
    assert_eq!(dialog(first).card, dialog(again).card);
}

#[test]
fn every_question_reads_wherever_it_wraps() {
    for &(wording, subject) in wording::QUESTIONS {
        let title = wording.replace('*', "a b");
        let line: Vec<_> = format!("{title} (Y)es/(N)o/(A)ll/(S)kip all [No]:").chars().collect();
        let named = if subject == Subject::Commands { "a\nb" } else { "a" };
        // The last row must leave room for the answer.
        for width in (20..=120).filter(|width| (1..width - 2).contains(&(line.len() % width))) {
            let wrapped: Vec<String> = line.chunks(width).map(|row| row.iter().collect()).collect();
            let rows = rows(&format!("{}\n\n{named}\n{}", "─".repeat(width), wrapped.join("\n")));
            let dialog = dialog(live(&rows, Some(named)));
            assert_eq!((dialog.card.title, dialog.selected), (title.clone(), 2), "{width}");
            assert_eq!(dialog.card.command.is_some(), subject != Subject::None);
        }
    }
    assert!(dialog(saved("create-120x40")).card.title.ends_with("create /var/tmp/shop/stock.txt?"));
}

#[test]
fn unknown_questions_and_choices_are_refused() {
    is_refused(live(&rows("\nx\nFormat the disk? (Y)es/(N)o [Yes]:"), Some("x")), "question is not");
    is_refused(live(&rows("Edit the files? (Y)es/(N)o/(M)aybe [Yes]:"), None), "choices are not");
}

#[test]
fn not_asking_again_is_no_grant() {
    let dialog = dialog(saved("second-120x40"));
    let options = dialog.card.options.iter().zip(&dialog.routes);
    let offered: Vec<_> = options.map(|(option, route)| [&option.id, &option.label, &route[0].keys]).collect();
    let due =
        [["once", "Yes", "y"], ["deny", "No", "n"], ["skip-all", "Skip all", "s"], ["never", "Don't ask again", "d"]];
    assert_eq!(offered.iter().map(|texts| texts.map(String::as_str)).collect::<Vec<_>>(), due);
}

#[test]
fn a_draft_is_refused() {
    for name in ["run-typed-120x40", "edge-typed-54x30", "edge-typed-55x30", "edge-typed-56x30"] {
        is_refused(saved(name), "draft");
        assert_eq!(input(&screen(name), None), Input::Missing);
    }
}

#[test]
fn an_answered_question_is_no_longer_asked() {
    for name in ["answered-120x40", "running-120x40"] {
        assert!(matches!(saved(name), Reading::Clear(_)));
    }
    // After a bare Enter, only the cursor tells.
    let rows = screen("run-120x40");
    assert!(matches!(read(&rows, last_row(&rows).map(|row| row + 1), Some("echo built")), Reading::Clear(_)));
}

#[test]
fn enter_waits_for_exactly_the_letter() {
    let (asked, typed) = (screen("run-120x40"), screen("run-typed-120x40"));
    let routes = dialog(saved("run-120x40")).routes;
    let ([letter, enter], [_, other_enter]) = (&routes[0][..], &routes[1][..]) else { panic!("two strokes each") };
    assert_eq!((letter.keys.as_str(), enter.keys.as_str()), ("y", "\r"));
    assert!(shows(&asked, letter) && !shows(&typed, letter));
    assert!(shows(&typed, enter) && !shows(&asked, enter) && !shows(&typed, other_enter));
}

#[test]
fn a_question_that_fills_its_row_is_answered_on_the_next() {
    let asked = screen("edge-55x30");
    assert_eq!(input(&asked, None), Input::Missing, "its next row looks like the chat's prompt");
    assert!(shows(&screen("edge-typed-55x30"), &dialog(live(&asked, Some("echo edge"))).routes[1][1]));

    let at = |width: usize, answer: &str| rows(&format!("{}\n\nls\n{RUN}\n{answer}", "─".repeat(width)));
    assert!(shows(&at(54, " n"), &dialog(read(&at(54, ""), Some(4), Some("ls"))).routes[1][1]));
    is_refused(read(&at(56, ""), Some(3), Some("ls")), "width");
}

#[test]
fn the_prompt_says_whether_a_message_can_be_typed() {
    assert_eq!(input(&screen("idle-120x40"), None), Input::Empty { row: 8 });
    assert_eq!(input(&screen("draft-120x40"), None), Input::Draft { top: 8 });
    for name in ["working-120x40", "run-120x40", "running-120x40"] {
        assert_eq!(input(&screen(name), None), Input::Missing);
    }
    for (text, cursor, state) in [
        ("────\nprices.txt\n>", 2, Input::Empty { row: 2 }),
        ("Repo-map: disabled\n\nask>", 2, Input::Empty { row: 2 }),
        ("────\ndiff> one\ndiff>", 2, Input::Draft { top: 1 }),
        ("────\ndiff>\ndiff> two", 1, Input::Draft { top: 1 }),
        ("────\ndiff> sent\n", 2, Input::Missing),
        ("────\n> /run node\n\nWelcome\n>", 4, Input::Missing),
        ("────\ndiff multi>", 1, Input::Missing),
    ] {
        assert_eq!(input(&rows(text), Some(cursor)), state, "{text}");
    }
}

#[test]
fn the_history_gives_its_last_entry_whole() {
    let after_tokens = |tail: &str| pending_subject(&format!("```\n\n{TOKENS}{tail}"));
    assert_eq!(after_tokens("> echo built  \n").as_deref(), Some("echo built"));
    assert_eq!(after_tokens(BLOCK_IN_HISTORY).as_deref(), Some(BLOCK));
    assert_eq!(after_tokens("> rm -rf ./build\n> echo hi  \n").as_deref(), Some("rm -rf ./build\n> echo hi"));
    let retried = format!("{BLOCK_IN_HISTORY}> Please answer with one of: yes, no, skip, all, don't  \n");
    assert_eq!(after_tokens(&retried).as_deref(), Some(BLOCK));
    let as_long_as_the_report = "x".repeat(TOKENS.trim_end().len() - 2);
    assert_eq!(after_tokens(&format!("> {as_long_as_the_report}  \n")), Some(as_long_as_the_report));
}

#[test]
fn a_history_that_ends_otherwise_has_no_subject() {
    let answered = format!("> ls  \n> {RUN} y  \n");
    for tail in ["", "> ls", "\n#### hello  \n", "Run this:\n\n", &answered, "> rm x\u{1b}[2K  \n> ls  \n"] {
        assert_eq!(pending_subject(tail), None, "{tail:?}");
    }
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn a_mangled_screen_gives_no_panic_and_only_routes_that_start_on_it(screen in mangled(&["aider"])) {
        let (rows, cursor) = (&screen.rows, screen.cursor_visible.then_some(screen.cursor_row));
        for cursor in [cursor, None] {
            let (state, reading) = (input(rows, cursor), read(rows, cursor, None));
            has_sound_routes(rows, &reading);
            if let Reading::Dialog(dialog) = reading {
                prop_assert_eq!(state, Input::Missing);
                prop_assert!(dialog.routes.iter().all(|route| !shows(rows, &route[1])));
            }
        }
    }

    #[test]
    fn a_block_is_never_taken_for_a_part_of_itself(lines in prop::collection::vec("(> )?[ab]{0,3} {0,3}", 1..5)) {
        let block = lines.join("\n");
        let lines: Vec<_> = block.trim().lines().collect();
        let longest = lines.iter().map(|line| line.len()).max().unwrap_or(0);
        let padded = lines.iter().map(|line| format!("{line:longest$}")).collect::<Vec<_>>().join("\n");
        let subject = pending_subject(&format!("{TOKENS}> {}  \n", padded.trim()));
        for question in [RUN.to_owned(), RUN.replace("command", "commands")] {
            if let Reading::Dialog(dialog) = live(&rows(&format!("\n{padded}\n{question}")), subject.as_deref()) {
                prop_assert_eq!(dialog.card.command, Some(rows(&padded).join("\n")));
            }
        }
    }
}
