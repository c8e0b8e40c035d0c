//! An agent's screen, fitted into the pane without resizing the agent.

use ratatui::{
    style::{Color, Modifier, Style},
    text::{Line, Span},
};
use sayso_holder::{Ink, Look, Stretch};
use sayso_protocol::text::is_hidden;

/// Gives at most this many rows. Runs of blank rows go first, and then the top, since an agent works at the bottom.
pub fn lines(screen: &[Vec<Stretch>], room: usize) -> Vec<Line<'static>> {
    let is_blank = |row: &[Stretch]| row.iter().all(|stretch| stretch.text.trim().is_empty());
    let used = screen.iter().rposition(|row| !is_blank(row)).map_or(0, |last| last + 1);
    let mut rows: Vec<_> = screen[..used].iter().collect();
    if rows.len() > room {
        rows.dedup_by(|a, b| is_blank(a) && is_blank(b));
    }
    rows[rows.len().saturating_sub(room)..].iter().map(|row| row.iter().map(span).collect()).collect()
}

fn span(stretch: &Stretch) -> Span<'static> {
    let Look { foreground, background, bold, dim, italic, underlined, inverse } = stretch.look;
    let modifiers = [
        (bold, Modifier::BOLD),
        (dim, Modifier::DIM),
        (italic, Modifier::ITALIC),
        (underlined, Modifier::UNDERLINED),
        (inverse, Modifier::REVERSED),
    ];
    let modifiers = modifiers.into_iter().filter_map(|(is_on, modifier)| is_on.then_some(modifier)).collect();
    let style = Style::new().fg(colour(foreground)).bg(colour(background)).add_modifier(modifiers);
    Span::styled(stretch.text.replace(is_hidden, ""), style)
}

fn colour(ink: Ink) -> Color {
    match ink {
        Ink::Default => Color::Reset,
        Ink::Palette(index) => Color::Indexed(index),
        Ink::Rgb(red, green, blue) => Color::Rgb(red, green, blue),
    }
}

#[test]
fn a_tall_screen_loses_its_blank_rows_before_its_top() {
    let screen = ["old", "title", "", "", "", "> prompt", ""];
    let screen = screen.map(|text| vec![Stretch { text: text.into(), look: Look::default() }]);
    assert_eq!(lines(&screen, 3).iter().map(ToString::to_string).collect::<Vec<_>>(), ["title", "", "> prompt"]);
    assert_eq!(lines(&screen, 9).len(), 6);
}
