//! Finds an approval's dialog on the screen, and says whether it is that of a request.

use serde_json::Value;

use crate::{
    parse_json,
    screen::{
        cursor_list::{CursorList, inside},
        reading::squeezed,
    },
    seam::describe::list,
};

pub struct Shown {
    /// The row of its upper edge, unless that is above the screen.
    pub top: Option<usize>,
    pub list: CursorList,
    /// All that stands above the list, without white space.
    pub text: String,
    /// What stands in the inner box, without white space.
    boxed: String,
}

pub fn find(rows: &[String]) -> Option<Shown> {
    let bottom = rows.iter().rposition(|row| !row.is_empty()).filter(|&at| rows[at].starts_with('╰'))?;
    let start = rows[..bottom].iter().rposition(|row| !row.starts_with('│')).map_or(0, |above| above + 1);
    let top = start.checked_sub(1).filter(|&at| rows[at].starts_with('╭'));
    let aligned = |(at, row): (usize, &String)| if at < start { String::new() } else { aligned(row) };
    let list = CursorList::find(&rows.iter().enumerate().map(aligned).collect::<Vec<_>>())?;
    let (first, last) = (list.entries.first()?, list.entries.last()?);
    (first.label == "Yes" && last.label.starts_with("No") && last.label.contains("(Esc")).then_some(())?;
    let above: Vec<_> = rows.get(start..first.row)?.iter().map(|row| inside(row)).collect();
    let boxed = squeezed(above.iter().filter(|row| row.starts_with("  │")).map(|row| inside(row)));
    let text = squeezed(&above);
    (!text.ends_with("Doyoutrustthefilesinthisfolder?")).then_some(Shown { top, list, text, boxed })
}

/// Gives a row of a list as other lists draw it. Here a wrapped entry goes on below its number, and may stand one
/// column further left.
fn aligned(row: &str) -> String {
    let Some((mark, rest)) =
        [' ', '❯'].into_iter().find_map(|it| Some((it, row.strip_prefix("│ ")?.strip_prefix(it)?)))
    else {
        return row.into();
    };
    let rest = rest.trim_start();
    let has_number = rest.split_once(". ").is_some_and(|(number, _)| number.parse::<u8>().is_ok());
    format!("│ {mark} {}{rest}", if has_number { "" } else { " " })
}

impl Shown {
    /// Says whether it shows this `promptRequest`. Of one that is taller than the screen, it shows the end.
    pub fn fits(&self, prompt: &Value) -> bool {
        let field = |name: &str| squeezed(prompt[name].as_str());
        let asks = |question: &str| self.text.ends_with(&squeezed([question]));
        let is_cut = self.top.is_none() && !self.boxed.is_empty();
        let holds = |text: String| text == self.boxed || is_cut && text.ends_with(&self.boxed);
        let holds_json = |start: &str, value: &Value| {
            let shown = self.boxed.strip_prefix(start).and_then(|json| parse_json(json.as_bytes()).ok());
            is_cut
                || shown.is_some_and(|shown| {
                    parse_json(squeezed([value.to_string()]).as_bytes()).is_ok_and(|it| it == shown)
                })
        };
        match prompt["kind"].as_str().unwrap_or_default() {
            "commands" => holds(field("fullCommandText")) && asks("run this command?"),
            "write" => self.boxed.is_empty() && asks(&format!("{}?", field("fileName"))),
            "path" => holds(squeezed(list(&prompt["paths"]).iter().flat_map(Value::as_str))) && asks("allow this?"),
            "url" => holds(field("url")) && asks("allow this access?"),
            "mcp" => holds_json("", &prompt["args"]) && asks("use this tool?"),
            "hook" => {
                holds_json(&format!("Tool:{}Args:", field("toolName")), &prompt["toolArgs"]) && asks("tool call?")
            }
            _ => false,
        }
    }
}
