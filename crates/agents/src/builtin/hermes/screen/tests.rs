use proptest::prelude::*;
use sayso_protocol::{AskKind, MessageUse};

use super::*;
use crate::{
    screen::reading::Stroke,
    testing::{screens, seeded},
};

const PANEL: &str = "approval-120x40";
const BOX: &str = "tui-approval-120x40";

#[derive(Clone, Debug)]
struct Screen {
    rows: Vec<String>,
    columns: usize,
}

impl From<sayso_protocol::holder::Screen> for Screen {
    fn from(screen: sayso_protocol::holder::Screen) -> Self {
        Self { rows: screen.rows, columns: screen.columns }
    }
}

fn screen(name: &str) -> Screen {
    screens::recorded("hermes", name).into()
}

fn every_screen() -> Vec<Screen> {
    screens::all_recorded("hermes").into_iter().map(Screen::from).collect()
}

impl Screen {
    fn last_row_with(&self, text: &str) -> usize {
        self.rows.iter().rposition(|row| row.contains(text)).expect(text)
    }

    fn replace(mut self, old: &str, new: &str) -> Self {
        let at = self.last_row_with(old);
        self.rows[at] = self.rows[at].replacen(old, new, 1);
        self
    }

    /// Replaces text and keeps the box's side in place.
    fn overwrite(self, old: &str, new: &str) -> Self {
        let width = old.chars().count().max(new.chars().count());
        self.replace(&format!("{old:width$}"), &format!("{new:width$}"))
    }

    fn without(mut self, text: &str) -> Self {
        self.rows.remove(self.last_row_with(text));
        self
    }

    fn adding(mut self, row: &str, after: &str) -> Self {
        self.rows.insert(self.last_row_with(after) + 1, row.into());
        self
    }

    #[track_caller]
    fn dialog(&self) -> Dialog {
        screens::dialog(read(&self.rows, self.columns))
    }

    #[track_caller]
    fn is_refused(&self, because: &str) {
        screens::is_refused(read(&self.rows, self.columns), because);
    }

    fn shows(&self, stroke: &Stroke) -> bool {
        screens::shows(&self.rows, stroke)
    }

    fn with_cursor_on(&self, number: usize) -> Self {
        let cursor = if self.rows.iter().any(|row| row.contains("quick pick")) { '▸' } else { '❯' };
        let now = self.dialog().selected;
        let bare = self.clone().replace(&format!("{cursor} {now}. "), &format!("  {now}. "));
        bare.replace(&format!("  {number}. "), &format!("{cursor} {number}. "))
    }
}

fn ids(dialog: &Dialog) -> Vec<&str> {
    dialog.card.options.iter().map(|option| option.id.as_str()).collect()
}

fn labels(dialog: &Dialog) -> Vec<&str> {
    dialog.card.options.iter().map(|option| option.label.as_str()).collect()
}

#[test]
fn the_panel_is_the_same_card_at_every_size() {
    let dialog = screen(PANEL).dialog();
    assert_eq!(dialog.card.title, "Dangerous Command");
    assert_eq!(dialog.card.reason.as_deref(), Some("recursive delete"));
    assert_eq!(dialog.card.command.as_deref(), Some("rm -rf ./build"));
    assert_eq!(ids(&dialog), ["once", "session", "always", "deny"]);
    assert_eq!(labels(&dialog), ["Allow once", "Allow for this session", "Add to permanent allowlist", "Deny"]);
    assert!(!dialog.card.exact && dialog.card.desk_dialog);
    assert!(dialog.card.options.iter().all(|option| option.message == MessageUse::None));
    for size in ["120x15", "41x30", "38x30", "30x30"] {
        assert_eq!(screen(&format!("approval-{size}")).dialog().card, dialog.card, "{size}");
    }
}

#[test]
fn the_tui_box_is_the_same_card_at_every_size() {
    let dialog = screen(BOX).dialog();
    assert_eq!(dialog.card.reason.as_deref(), Some("recursive delete"));
    assert_eq!(dialog.card.command.as_deref(), Some("rm -rf ./build"));
    assert_eq!(labels(&dialog), ["Allow once", "Allow this session", "Always allow", "Deny"]);
    for size in ["120x15", "120x10", "41x30", "38x30"] {
        assert_eq!(screen(&format!("tui-approval-{size}")).dialog().card, dialog.card, "{size}");
    }
}

#[test]
fn wider_grants_say_that_they_cover_the_pattern() {
    let options = screen(PANEL).dialog().card.options;
    let detail = |at: usize| options[at].detail.clone().unwrap_or_default();
    assert!(detail(1).contains("\"recursive delete\", not only this one"));
    assert!(detail(2).contains("\"recursive delete\", not only this one") && detail(2).contains("config"));
}

#[test]
fn the_card_outlasts_the_countdown_and_the_cursor_but_not_the_command_or_the_warning() {
    let (first, later) = (screen(PANEL).dialog(), screen("approval-on-deny-120x40").dialog());
    assert_eq!((first.selected, first.seconds_left, later.selected, later.seconds_left), (1, Some(59), 4, Some(57)));
    assert_eq!(first.card, later.card);
    assert_ne!(screen(PANEL).overwrite("│ rm -rf ./build", "│ rm -rf ./src").dialog().card, first.card);
    assert_ne!(screen(PANEL).overwrite("recursive delete", "delete in root").dialog().card, first.card);
}

#[test]
fn a_countdown_that_the_pane_cuts_is_unknown() {
    assert_eq!(screen("approval-38x30").dialog().seconds_left, None);
    assert_eq!(screen("approval-38x30").replace("(59", "(9s").dialog().seconds_left, Some(9));
}

#[test]
fn shorter_menus_keep_their_own_rows() {
    assert_eq!(ids(&screen("short-menu-120x40").dialog()), ["once", "deny"]);
    let three = screen(PANEL).without("3. Add").replace("4. Deny", "3. Deny");
    assert_eq!(ids(&three.dialog()), ["once", "session", "deny"]);
}

#[test]
fn a_command_stays_line_by_line_and_show_full_command_is_a_row_but_no_option() {
    let long = screen("long-whole-120x40");
    let drawn = "rm -rf ./build/stylesheets ./build/scripts ./build/pictures\n./build/fonts ./build/pages";
    assert_eq!(long.dialog().card.command.as_deref(), Some(drawn));
    assert_eq!(ids(&long.dialog()), ["once", "session", "always", "deny"]);
    assert_eq!(long.with_cursor_on(5).dialog().selected, 5);
    assert!(screen("long-expanded-120x40").dialog().card.command.is_some_and(|text| text.contains("cache-\nnumber")));
    let lines = "cd build\n\n  rm -rf ./商品-🛒";
    assert!(screen("tui-multiline-120x40").dialog().card.command.is_some_and(|text| text.starts_with(lines)));
}

#[test]
fn wide_characters_read_whole() {
    assert_eq!(screen("wide-120x40").dialog().card.command.as_deref(), Some("rm -rf ./build/商品-🛒"));
}

#[test]
fn a_panel_reads_after_the_suspend_message_and_under_another_skin() {
    let message = "Hermes Agent has been suspended. Run `fg` to bring Hermes Agent back.╭";
    let card = screen(PANEL).dialog().card;
    assert_eq!(screen(PANEL).replace("╭", message).dialog().card, card);
    assert_eq!(screen(PANEL).replace("⚠ ❯", "⚠ work ⚔").dialog().card, card);
    assert_eq!(screen(PANEL).replace("\u{fe0f}", "").dialog().card, card);
    assert_eq!(screen(PANEL).without(" ⚕ scripted").dialog().card, card);
}

#[test]
fn a_question_has_numbered_options_and_no_deny() {
    let dialog = screen("clarify-120x40").dialog();
    assert_eq!(dialog.card.kind, AskKind::Question);
    assert!(dialog.card.title.ends_with("page use for customers outside the country?"));
    assert_eq!(ids(&dialog), ["1", "2", "3", "text"]);
    assert!(labels(&dialog)[1].ends_with("within two working days of the order"));
    assert_eq!(ids(&screen("clarify-120x15").dialog()), ["1", "2", "3", "text"]);
    assert_eq!(ids(&screen("clarify-open-120x40").dialog()), ["text"]);
    for name in ["clarify-41x30", "tui-clarify-38x30"] {
        assert_eq!(labels(&screen(name).dialog())[..2], ["Small", "Large enough for a family of five and a dog"]);
    }
    assert_eq!(ids(&screen("tui-clarify-120x40").dialog()), ["1", "2"]);
}

#[test]
fn own_words_are_pasted_only_once_the_input_is_open() {
    let (menu, typing) = (screen("clarify-120x40"), screen("clarify-typing-120x40"));
    let last = menu.dialog().routes.pop().and_then(|mut route| route.pop()).expect("a route");
    assert_eq!(last.keys, "{message}\r");
    assert!(typing.shows(&last) && !menu.with_cursor_on(4).shows(&last));
    assert!(arrives_whole("two\nlines") && !arrives_whole(&"line\n".repeat(5)) && !arrives_whole(&"x".repeat(2000)));
}

#[test]
fn a_cut_command_is_refused() {
    screen("long-cut-120x40").is_refused("command is cut");
    screen("tui-cut-120x40").is_refused("command is cut");
    screen("approval-38x30").overwrite("│ rm -rf ./build", "│ … (command truncated — use").is_refused("command is cut");
    Screen { columns: 27, ..screen(BOX) }.is_refused("may have cut");
    screen(PANEL).overwrite("│ rm -rf ./build", "│ <terminal> (plugin approval rule)").is_refused("placeholder");
    screen(PANEL).without("│ rm -rf").is_refused("no command");
}

#[test]
fn a_cut_or_dropped_warning_or_question_is_refused() {
    screen(PANEL).overwrite("recursive delete", "… (description truncated)").is_refused("warning is cut");
    screen("approval-120x14").is_refused("warning is missing");
    screen("clarify-120x15").overwrite("│ Which size?", "│ … (question truncated)").is_refused("question is cut");
    screen("clarify-120x15").without("│ Which size?").is_refused("question is missing");
    screen("tui-clarify-38x30").without(" ask Which").is_refused("clipped");
}

#[test]
fn a_warning_that_cannot_be_told_from_the_command_is_refused() {
    screen("tui-approval-38x30").replace("Running rm", "Running ls").is_refused("cannot be told");
}

#[test]
fn a_clipped_box_is_refused() {
    screen("approval-120x10").is_refused("bottom border");
    screen("approval-120x15").without("╭").is_refused("top border");
    screen(BOX).without("╚").is_refused("bottom border");
    screen("tui-approval-120x10").without("╔").is_refused("out of line");
}

#[test]
fn rows_out_of_line_are_refused() {
    screen("multiline-120x40").is_refused("out of line");
    screen(PANEL).replace("4. Deny", "4. Deny ").is_refused("out of line");
    screen(BOX).replace("4. Deny    ", "4. Deny").is_refused("out of line");
}

#[test]
fn words_that_are_not_the_english_ones_are_refused() {
    for name in [PANEL, BOX] {
        screen(name).overwrite("Allow once", "Permitir").is_refused("English");
        screen(name).overwrite("4. Deny", "4. Allow once").is_refused("twice");
    }
    screen(PANEL).overwrite("Dangerous Command", "Comando peligroso").is_refused("English");
    screen(PANEL).replace("to select", "para elegir").is_refused("English");
    screen("clarify-120x40").overwrite("Other (type your answer)", "Otro").is_refused("English");
}

#[test]
fn a_gap_in_the_menu_is_refused() {
    screen(PANEL).without("2. Allow").is_refused("gap");
    screen(BOX).without("2. Allow").is_refused("gap");
    screen(PANEL).without("4. Deny").is_refused("lacks");
    screen(BOX).without("4. Deny").is_refused("not the hint");
    screen(PANEL).overwrite("│ rm -rf ./build", "│   1. Deny").is_refused("gap");
}

#[test]
fn anything_but_one_cursor_is_refused() {
    screen(PANEL).replace("❯ 1.", "  1.").is_refused("0 cursors");
    screen(PANEL).replace("  4.", "❯ 4.").is_refused("2 cursors");
    screen("tui-cursor-lost-120x40").is_refused("0 cursors");
}

#[test]
fn a_draft_is_refused() {
    screen("approval-draft-120x40").is_refused("draft");
    screen(PANEL).adding("second line", "⚠ ❯").is_refused("draft");
    screen("approval-38x30").replace("⚠", "⚠ ❯").is_refused("draft");
    screen("clarify-open-120x40").replace("type your answer here and press Enter", "type").is_refused("draft");
    screen("clarify-typing-120x40").is_refused("at the desk");
}

#[test]
fn anything_unknown_under_the_dialog_is_refused() {
    for (name, after) in [(PANEL, "╰"), (PANEL, "💻 rm"), (PANEL, "───"), (BOX, "╚"), (BOX, " ─ ")] {
        for row in ["$", "  Continue? [y/N]"] {
            screen(name).adding(row, after).is_refused("unknown is under");
        }
    }
    screen(PANEL).without("⚠ ❯").is_refused("input line is not under it");
}

#[test]
fn passwords_and_confirmations_are_never_cards() {
    screen("sudo-120x40").is_refused("password");
    screen("tui-sudo-120x40").is_refused("password");
    for name in ["clear-120x40", "clear-41x30", "tui-clear-120x40"] {
        screen(name).is_refused("confirm");
    }
}

#[test]
fn the_warning_mark_alone_means_a_modal() {
    for rows in [&["⚠ ❯"][..], &["┃ ¿Continuar?", "────────────", "⚠"]] {
        let rows: Vec<_> = rows.iter().map(ToString::to_string).collect();
        assert_eq!(input(&rows), Input::Modal);
        assert!(matches!(read(&rows, 12), Reading::Refused(_)));
    }
}

#[test]
fn a_running_status_that_outlasts_its_turn_is_not_work() {
    for name in ["tui-idle-later-120x40", "tui-idle-120x40"] {
        let rows: Vec<_> = screen(name).rows.iter().map(|row| row.replace("─ ready", "─ running…")).collect();
        assert_eq!(input(&rows), Input::Empty { row: 39 }, "{name}");
    }
}

#[test]
fn the_input_line_says_whether_a_message_can_be_typed() {
    for (name, state) in [
        ("idle-120x40", Input::Empty { row: 36 }),
        ("idle-41x30", Input::Empty { row: 29 }),
        ("tui-idle-120x40", Input::Empty { row: 39 }),
        ("tui-idle-later-120x40", Input::Empty { row: 39 }),
        ("draft-120x40", Input::Draft),
        ("tui-draft-120x40", Input::Draft),
        ("working-120x40", Input::Working),
        ("working-41x30", Input::Working),
        ("tui-working-120x40", Input::Working),
        ("model-picker-120x40", Input::Modal),
    ] {
        let Screen { rows, columns } = screen(name);
        assert_eq!(input(&rows), state, "{name}");
        assert!(matches!(read(&rows, columns), Reading::Clear(_)), "{name}");
    }
    assert_eq!(input(&screen("idle-120x40").adding("$", "───").rows), Input::Missing);
    assert_eq!(input(&[]), Input::Missing);
    for Screen { rows, columns } in every_screen() {
        assert!(matches!(read(&rows, columns), Reading::Clear(_)) || input(&rows) == Input::Modal, "{rows:#?}");
    }
}

/// Plays a route on a menu of `count` rows, and gives the row that Enter confirms.
fn play(screen: &Screen, route: &[Stroke], mut cursor: usize, count: usize) -> usize {
    let (last, moves) = route.split_last().expect("a stroke");
    let mut before = cursor;
    for stroke in moves {
        assert!(screen.with_cursor_on(cursor).shows(stroke));
        before = cursor;
        for key in stroke.keys.split_inclusive(['A', 'B']) {
            cursor = match key {
                "\x1b[A" => (cursor - 1).max(1),
                "\x1b[B" => (cursor + 1).min(count),
                other => panic!("{other:?} is no arrow"),
            };
        }
    }
    assert_eq!(last.keys, "\r");
    assert_ne!(before, cursor, "a stale frame would pass");
    assert!((1..=count).all(|row| screen.with_cursor_on(row).shows(last) == (row == cursor)));
    cursor
}

#[test]
fn a_classic_route_reaches_its_row_from_anywhere() {
    for (name, count) in [(PANEL, 4), ("approval-30x30", 4), ("short-menu-120x40", 2), ("long-whole-120x40", 5)] {
        let screen = screen(name);
        for (route, row) in screen.dialog().routes.iter().zip(1..) {
            assert!((1..=count).all(|start| play(&screen, route, start, count) == row), "{name}");
        }
    }
}

#[test]
fn a_tui_route_sends_one_arrow_at_a_time_from_where_the_cursor_was_seen() {
    for (name, count) in [(BOX, 4), ("tui-clarify-38x30", 3)] {
        for start in 1..=count {
            let screen = screen(name).with_cursor_on(start);
            for (route, row) in screen.dialog().routes.iter().zip(1..) {
                assert_eq!(play(&screen, route, start, count), row);
                assert!(route.iter().all(|stroke| stroke.keys.len() <= 3));
            }
        }
    }
}

#[test]
fn a_stroke_lets_the_clocks_tick_and_nothing_else_change() {
    let stroke = &screen(PANEL).dialog().routes[0][0];
    assert!(screen("approval-on-deny-120x40").shows(stroke));
    assert!(!screen("approval-draft-120x40").shows(stroke));
    assert!(!screen(PANEL).overwrite("│ rm -rf ./build", "│ rm -rf ./src").shows(stroke));
    assert!(!screen(PANEL).overwrite("recursive delete", "other").shows(stroke));
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn a_mangled_screen_gives_no_panic_and_only_routes_that_start_on_it(screen in screens::mangled(&["hermes"])) {
        let (state, reading) = (input(&screen.rows), read(&screen.rows, screen.columns));
        screens::has_sound_routes(&screen.rows, &reading);
        if let Reading::Dialog(dialog) = reading {
            prop_assert_eq!(state, Input::Modal);
            let mut strokes = dialog.routes.iter().flatten();
            prop_assert!(strokes.all(|stroke| !stroke.keys.contains(|c: char| c.is_ascii_digit())));
        }
    }
}
