//! Recorded screens, and ways to damage them.

use std::{fs, path::PathBuf};

use proptest::prelude::*;
use sayso_protocol::holder::Screen;

use crate::screen::reading::{Dialog, Reading, Stroke};

fn folder(agent: &str) -> PathBuf {
    super::built_in().join(agent).join("screens")
}

/// The name ends with the size, as in `idle-120x40`.
pub fn recorded(agent: &str, name: &str) -> Screen {
    let text = fs::read_to_string(folder(agent).join(format!("{name}.txt"))).expect("a recorded screen");
    let columns = name.rsplit(['-', 'x']).nth(1).and_then(|columns| columns.parse().ok()).expect("a size in its name");
    Screen { rows: text.lines().map(Into::into).collect(), columns, ..Screen::default() }
}

/// Names the agents that have recorded screens.
pub fn recorded_agents() -> Vec<&'static str> {
    let names = fs::read_dir(super::built_in()).unwrap().flatten().map(|it| it.file_name().into_string().unwrap());
    let mut agents: Vec<_> = names.filter(|name| folder(name).exists()).map(|name| &*name.leak()).collect();
    agents.sort();
    agents
}

pub fn all_recorded(agent: &str) -> Vec<Screen> {
    let files = fs::read_dir(folder(agent)).expect("the recorded screens").flatten();
    let mut names: Vec<_> = files.map(|file| file.file_name().to_string_lossy().replace(".txt", "")).collect();
    names.sort();
    names.iter().map(|name| recorded(agent, name)).collect()
}

/// One of these agents' screens, harmed in some of the rows from its last text up, with the cursor near there.
pub fn mangled(agents: &[&str]) -> impl Strategy<Value = Screen> + use<> {
    let screens = prop::sample::select(agents.iter().flat_map(|agent| all_recorded(agent)).collect::<Vec<_>>());
    let column = || prop_oneof![0..6usize, 0..60usize];
    let harm = (0..7usize, prop_oneof![0..6usize, 0..24usize], column(), "[ │║┃╹╭╰─❯›●▸⚠?.>:1y商\u{fe0f}]{0,3}");
    (screens, prop::collection::vec(harm, 0..3), 0..8usize, column()).prop_map(|(mut screen, harms, up, column)| {
        let rows = &mut screen.rows;
        let last = |rows: &[String]| rows.iter().rposition(|row| !row.is_empty()).unwrap_or(0);
        for (kind, up, column, text) in harms {
            let at = last(rows).saturating_sub(up);
            let Some(row) = rows.get(at).cloned() else { break };
            let with = |skipped| row.chars().take(column).chain(text.chars()).chain(row.chars().skip(skipped));
            match kind {
                0 => drop(rows.remove(at)),
                1 => rows.insert(at, row),
                2 => drop(rows.drain(..at)),
                3 => rows.truncate(at),
                _ => {
                    let skipped = [column, column + text.chars().count(), usize::MAX][kind - 4];
                    rows[at] = with(skipped).collect::<String>().trim_end().into();
                }
            }
        }
        let cursor_row = (last(rows) + 1).saturating_sub(up);
        Screen { cursor_row, cursor_column: column, cursor_visible: up != 7, ..screen }
    })
}

pub fn shows(rows: &[String], stroke: &Stroke) -> bool {
    let shown = rows.iter().skip(stroke.top);
    shown.len() >= stroke.rows.len() && stroke.rows.iter().zip(shown).all(|(row, shown)| row.matches(shown))
}

#[track_caller]
pub fn dialog(reading: Reading) -> Dialog {
    match reading {
        Reading::Dialog(dialog) => *dialog,
        other => panic!("{other:?}"),
    }
}

#[track_caller]
pub fn is_refused(reading: Reading, because: &str) {
    assert!(matches!(&reading, Reading::Refused(why) if why.contains(because)), "{reading:?}");
}

/// What holds for every reader: each option has a route, which starts on the screen that was read.
#[track_caller]
pub fn has_sound_routes(rows: &[String], reading: &Reading) {
    let Reading::Dialog(dialog) = reading else { return };
    assert_eq!(dialog.routes.len(), dialog.card.options.len());
    assert!(dialog.routes.iter().all(|route| !route[0].rows.is_empty() && shows(rows, &route[0])), "{dialog:?}");
}
