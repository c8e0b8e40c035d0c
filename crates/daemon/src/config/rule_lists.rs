//! Changing a list in the config so that it keeps its comments and its layout.

use toml_edit::Array;

/// A list that grows longer than this on one line is written with one rule a line.
const MAX_LINE_BYTES: usize = 100;

fn prefix(value: &toml_edit::Value) -> String {
    value.decor().prefix().and_then(|prefix| prefix.as_str()).unwrap_or_default().into()
}

/// In a list of one rule a line, the comment after the last one is part of what trails the list.
pub fn push_in_style(list: &mut Array, rule: &str) {
    let before_last = list.iter().last().map(prefix).unwrap_or_default();
    let Some((_, indent)) = before_last.rsplit_once('\n') else { return push_on_one_line(list, rule) };
    let after_last = list.iter_mut().last().map(|last| {
        let suffix = last.decor().suffix().and_then(|it| it.as_str()).unwrap_or_default().to_string();
        last.decor_mut().set_suffix("");
        suffix
    });
    let comment = after_last.unwrap_or_default() + list.trailing().as_str().unwrap_or_default();
    list.push_formatted(toml_edit::Value::from(rule).decorated(format!("{}\n{indent}", comment.trim_end()), ""));
    list.set_trailing("\n");
    list.set_trailing_comma(true);
}

/// What stands before a rule includes the comment of the line above.
pub fn remove_keeping_comments(list: &mut Array, at: usize) {
    let before = prefix(&list.remove(at));
    let kept = |after: &str| {
        if before.contains('#') {
            format!("{}\n{}", before.trim_end(), after.trim_start_matches('\n'))
        } else {
            after.into()
        }
    };
    match list.get_mut(at) {
        Some(next) if before.contains('#') || prefix(next).contains('#') => {
            let joined = kept(&prefix(next));
            next.decor_mut().set_prefix(joined);
        }
        Some(next) => next.decor_mut().set_prefix(before),
        None => list.set_trailing(kept(list.trailing().as_str().unwrap_or_default())),
    }
}

fn push_on_one_line(list: &mut Array, rule: &str) {
    list.push(rule);
    let written = list.iter().map(ToString::to_string).collect::<String>();
    let is_plain = !written.contains('\n') && !list.trailing().as_str().is_some_and(|it| it.contains('#'));
    if is_plain && written.len() > MAX_LINE_BYTES {
        list.iter_mut().for_each(|value| *value.decor_mut() = toml_edit::Decor::new("\n  ", ""));
        list.set_trailing("\n");
        list.set_trailing_comma(true);
    }
}
