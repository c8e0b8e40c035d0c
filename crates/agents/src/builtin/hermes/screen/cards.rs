//! Turns what a dialog says into a card, in either interface.

use sayso_protocol::{AskOption, Card, Choice, MessageUse, Question, option};

use super::{Why, menu::Menu, squeezed, unwrapped};

pub const OTHER: &str = "Other (type your answer)";
const SHOW_FULL: &str = "Show full command";

/// What Hermes draws in place of the rest of a command, without spaces.
const CUT_MARKS: [&str; 3] = ["…(chooseShowfullcommand)", "…(commandtruncated", "(fulltextabove)"];

/// The card, and for each of its options the menu's entry.
pub fn approval(title: &str, command: &[String], warning: &[String], menu: &Menu) -> Result<(Card, Vec<usize>), Why> {
    let drawn = squeezed(command);
    if drawn.is_empty() {
        return Err("the dialog shows no command".into());
    }
    if CUT_MARKS.iter().any(|mark| drawn.contains(mark)) {
        return Err("the command is cut, so part of what would run is not shown".into());
    }
    if drawn.ends_with("(pluginapprovalrule)") {
        return Err("a plugin asked for this approval, and the dialog shows a placeholder, not the command".into());
    }
    let reason = unwrapped(warning);
    if reason.is_empty() {
        return Err("the warning is missing; Hermes drops it without a mark in a short pane".into());
    }
    if squeezed(warning).contains("…(descriptiontruncated)") {
        return Err("the warning is cut".into());
    }
    let (mut options, mut entries) = (Vec::<AskOption>::new(), Vec::new());
    for (entry, label) in menu.labels().into_iter().enumerate().filter(|(_, label)| *label != SHOW_FULL) {
        let offered = approval_option(label, &reason)?;
        if options.iter().any(|earlier| earlier.id == offered.id) {
            return Err(format!("the menu offers {label:?} twice"));
        }
        options.push(offered);
        entries.push(entry);
    }
    if [option::ONCE, option::DENY].iter().any(|id| options.iter().all(|offered| offered.id != *id)) {
        return Err("the menu lacks \"Allow once\" or \"Deny\", which every one of Hermes's has".into());
    }
    let (title, reason, command) = (title.into(), Some(reason), Some(command.join("\n")));
    Ok((Card { title, reason, command, options, exact: false, desk_dialog: true, ..Card::default() }, entries))
}

fn approval_option(label: &str, warning: &str) -> Result<AskOption, Why> {
    let pattern = format!("Every command that Hermes flags as \"{warning}\", not only this one,");
    let offered = match label {
        "Allow once" => AskOption::once(),
        "Allow for this session" | "Allow this session" => {
            AskOption::session(format!("{pattern} until the session ends"))
        }
        "Add to permanent allowlist" | "Always allow" => {
            AskOption::always(format!("{pattern} from now on; rewrites Hermes's config.yaml"))
        }
        "Deny" => AskOption::deny(),
        _ => return Err(format!("the label {label:?} is not one of Hermes's English ones")),
    };
    Ok(AskOption { label: label.into(), message: MessageUse::None, ..offered })
}

/// The labels of a question's menu, less the last, which opens a text field.
pub fn choices(menu: &Menu) -> Result<Vec<&str>, Why> {
    let mut labels = menu.labels();
    match labels.pop() {
        Some(OTHER) if labels.contains(&"") => Err("one of the question's choices is blank".into()),
        Some(OTHER) => Ok(labels),
        _ => Err(format!("the last label is not Hermes's English {OTHER:?}")),
    }
}

pub fn question(lines: &[String], choices: &[&str], free_text: bool) -> Result<Card, Why> {
    let text = unwrapped(lines);
    if text.is_empty() {
        return Err("the question is missing; Hermes drops it without a mark in a short pane".into());
    }
    if squeezed(lines).contains("…(questiontruncated)") {
        return Err("the question is cut".into());
    }
    let choices: Vec<_> = choices.iter().map(|&label| Choice { label: label.into(), detail: None }).collect();
    let own_words = if choices.is_empty() { "Type your answer" } else { OTHER };
    let mut card = Card::asking(vec![Question { header: None, text, choices, multiple: false, free_text }]);
    card.options.retain(|offered| offered.id != option::DENY);
    card.options.iter_mut().filter(|offered| offered.id == option::TEXT).for_each(|text| text.label = own_words.into());
    Ok(Card { exact: false, desk_dialog: true, ..card })
}
