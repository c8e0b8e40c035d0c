//! The readers that belong to no one agent, on damaged screens and manifests.

use std::path::Path;

use proptest::{prelude::*, sample::Index};
use sayso_protocol::holder::{Report, ReportKind};
use sayso_system::settings;

use super::{
    screens::{dialog, has_sound_routes, mangled, recorded, recorded_agents},
    seeded,
};
use crate::{
    builtin::{DRIVERS, custom},
    catalogue::manifest::Manifest,
    screen::{
        composer::{self, Composer},
        cursor_list::CursorList,
        menus,
    },
    terminal::status::Status,
};

const MANIFEST: &str = r#"
id = "parrot"
label = "Parrot"
executable = "parrot"
state.idle = '^you> $'
[[dialogs]]
pattern = '(?<command>.*)\n(?<reason>Run shell)?.*\[Yes\]:'
keys = { once = "y\r", deny = "n\r" }
"#;

fn manifest(text: &str) -> anyhow::Result<Manifest> {
    settings::parse(text, Path::new("parrot.toml"))
}

#[test]
fn each_agents_question_of_trust_is_known() {
    for (agent, name) in [("claude", "folder-trust"), ("codex", "folder-trust"), ("gemini", "trust")] {
        let reading = menus::trust(&recorded(agent, &format!("{name}-120x40")).rows);
        assert_eq!(dialog(reading.expect(agent)).card.title, "Trust this folder?");
    }
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn a_list_is_confirmed_only_with_the_cursor_on_the_chosen_row(screen in mangled(&["claude", "codex", "gemini"])) {
        let rows = &screen.rows;
        menus::trust(rows).into_iter().chain([menus::generic(rows)]).for_each(|it| has_sound_routes(rows, &it));
        let Some(list) = CursorList::find(rows) else { return Ok(()) };
        for target in 0..list.entries.len() {
            let route = list.route(rows, 0, target);
            let confirms = |at| super::screens::shows(&list.region(rows, 0, Some(at)), route.last().unwrap());
            prop_assert!((0..list.entries.len()).all(|at| confirms(at) == (at == target)));
        }
    }

    #[test]
    fn no_reader_is_upset_by_another_agents_screen(screen in mangled(&recorded_agents())) {
        DRIVERS.iter().for_each(|driver| has_sound_routes(&screen.rows, &driver.read_saved(&screen)));
        if composer::read(&screen, '❯') == Composer::Empty {
            prop_assert!((1..screen.rows.len() - 1).contains(&screen.cursor_row));
        }
    }

    #[test]
    fn a_damaged_manifest_names_its_line_or_reads_any_screen(
        screen in mangled(&["aider"]),
        (at, length, text) in (any::<Index>(), 0..4usize, r#"[\[\]{}()'"=.*?\\\n\ré0-9]{0,2}"#),
    ) {
        let at = at.index(MANIFEST.len() - length);
        match manifest(&[&MANIFEST[..at], &text, &MANIFEST[at + length..]].concat()) {
            Ok(manifest) => has_sound_routes(&screen.rows, &custom::read(&manifest, &screen)),
            Err(error) => prop_assert!(error.to_string().starts_with("parrot.toml, line ")),
        }
    }

    #[test]
    fn a_status_is_blocked_only_if_it_says_so(text in "((state|msg|id|é)=?(blocked|idle|YQ|/w==|é)?:?){0,4}") {
        let report = Report { kind: ReportKind::Status, text, number: 0, at_ms: 0, last_key_ms: None };
        let is_blocked = Status::parse(&report).is_some_and(|status| status.dialog().is_some());
        prop_assert!(!is_blocked || report.text.contains("state=blocked"));
    }
}

#[test]
fn a_manifest_that_is_huge_or_deep_is_refused() {
    let deep = |open: &str, close: &str| open.repeat(100_000) + &close.repeat(100_000);
    for idle in [format!("'{}'", deep("(", ")")), deep("[", "]"), "'((a{999}){999}){999}'".into()] {
        assert!(manifest(&MANIFEST.replace("'^you> $'", &idle)).is_err());
    }
}
