//! Putting a tool's arguments and edits into words that a card can show.

use std::time::Duration;

use sayso_protocol::{Choice, Question};
use serde_json::Value;
use similar::TextDiff;

/// Past this the diff is still right, only longer than it need be.
const DIFF_TIME_LIMIT: Duration = Duration::from_millis(200);

/// A field that holds text.
pub fn text(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.is_empty()).map(String::from)
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Arguments as lines of `name: value`, nested by indentation.
pub fn arguments(value: &Value) -> Option<String> {
    let mut lines = Vec::new();
    write_fields(value, "", &mut lines);
    (!lines.is_empty()).then(|| lines.join("\n"))
}

fn write_fields(value: &Value, indent: &str, lines: &mut Vec<String>) {
    let fields: Vec<(String, &Value)> = match value {
        Value::Object(fields) => {
            fields.iter().map(|(name, value)| (format!("{}:", name.replace('\n', "\\n")), value)).collect()
        }
        Value::Array(items) => items.iter().map(|item| ("-".into(), item)).collect(),
        _ => return,
    };
    let deeper = format!("{indent}  ");
    for (name, value) in fields {
        match value {
            Value::Null => {}
            Value::Object(_) | Value::Array(_) => {
                lines.push(format!("{indent}{name}"));
                write_fields(value, &deeper, lines);
            }
            Value::String(text) => lines.push(format!("{indent}{name} {}", text.replace('\n', &format!("\n{deeper}")))),
            other => lines.push(format!("{indent}{name} {other}")),
        }
    }
}

/// `None` stands for a file that does not exist.
pub fn diff(path: &str, old: Option<&str>, new: Option<&str>) -> String {
    let name = |side: Option<&str>| if side.is_some() { path } else { "/dev/null" };
    let changes = TextDiff::configure().timeout(DIFF_TIME_LIMIT).diff_lines(old.unwrap_or(""), new.unwrap_or(""));
    format!("--- {}\n+++ {}\n{}", name(old), name(new), changes.unified_diff())
}

/// Questions in the shape that agents share: a header, the question, and options with a label and a description.
pub fn questions(asked: &Value) -> Option<Vec<Question>> {
    let question = |asked: &Value| {
        let choice =
            |option: &Value| Some(Choice { label: text(&option["label"])?, detail: text(&option["description"]) });
        Some(Question {
            header: text(&asked["header"]),
            text: text(&asked["question"])?,
            choices: list(&asked["options"]).iter().map(choice).collect::<Option<_>>()?,
            multiple: asked["multiSelect"] == true,
            free_text: true,
        })
    };
    list(asked).iter().map(question).collect::<Option<Vec<_>>>().filter(|questions| !questions.is_empty())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_value_cannot_pose_as_another_argument() {
        let shown = arguments(&json!({"note": "hi\nforce: false", "to": [{"id": 7}]}));
        assert_eq!(shown.unwrap(), "note: hi\n  force: false\nto:\n  -\n    id: 7");
        assert_eq!(arguments(&json!({"a: 1\nforce": false})).unwrap(), r"a: 1\nforce: false");
    }
}
