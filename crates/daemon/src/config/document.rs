//! The config's text while it is edited. It keeps its comments, its order, its line ends and its byte order mark.
//!
//! Keys ignore letter case, so `[rules]` and `[Rules]` are parts of one table, and a setting may stand in either.

use std::path::Path;

use anyhow::Result;
use sayso_system::settings;
use toml_edit::{DocumentMut, Item, Table, TableLike};

use super::Config;

const BYTE_ORDER_MARK: char = '\u{feff}';

pub struct Document {
    /// What the text said before any change.
    pub config: Config,
    before: String,
    toml: DocumentMut,
}

impl Document {
    /// Fails if the text is no good config. `file` is only named in the error.
    pub fn parse(text: String, file: &Path) -> Result<Self> {
        Ok(Self { config: settings::parse(&text, file)?, toml: text.parse()?, before: text })
    }

    /// Gives the new text, unless it says the same as the old. It fails if that is no good config.
    pub fn changed_text(&self, file: &Path) -> Result<Option<String>> {
        let mut text = self.toml.to_string().replace("\r\n", "\n");
        if self.before.contains("\r\n") {
            text = text.replace('\n', "\r\n");
        }
        if self.before.starts_with(BYTE_ORDER_MARK) && !text.starts_with(BYTE_ORDER_MARK) {
            text.insert(0, BYTE_ORDER_MARK);
        }
        Ok((settings::parse::<Config>(&text, file)? != self.config).then_some(text))
    }

    /// Gives each part of a table.
    pub fn tables(&mut self, name: &str) -> Vec<&mut dyn TableLike> {
        entries_named(self.toml.as_table_mut(), name).into_iter().filter_map(Item::as_table_like_mut).collect()
    }

    /// Gives a table's setting. One that is missing is made from `empty`, and so is its table.
    pub fn setting(&mut self, table: &str, name: &str, empty: Item) -> Option<&mut Item> {
        if self.tables(table).is_empty() {
            let mut new = Table::new();
            new.set_implicit(true);
            // Comments at the end of the file stay with what they follow.
            let comments = self.toml.trailing().as_str().unwrap_or_default().trim_end().to_owned();
            if !comments.is_empty() && !empty.is_array_of_tables() {
                new.decor_mut().set_prefix(comments + "\n\n");
                self.toml.set_trailing("");
            }
            self.toml.insert(table, Item::Table(new));
        }
        // A table in braces can hold only values.
        let first = self.toml.iter().find(|(key, _)| key.eq_ignore_ascii_case(table))?.1;
        let empty = if first.is_inline_table() { Item::Value(empty.into_value().ok()?) } else { empty };
        field(self.tables(table), name, empty)
    }

    /// Sets a table's setting to a string, and keeps the comments around it.
    pub fn set_text(&mut self, table: &str, name: &str, text: &str) -> Option<()> {
        let setting = self.setting(table, name, toml_edit::value(text))?.as_value_mut()?;
        if setting.as_str() != Some(text) {
            let comments = setting.decor().clone();
            *setting = text.into();
            *setting.decor_mut() = comments;
        }
        Some(())
    }
}

pub fn entries_named<'a>(table: &'a mut dyn TableLike, name: &str) -> Vec<&'a mut Item> {
    table.iter_mut().filter(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, item)| item).collect()
}

pub fn text_of<'a>(table: &'a dyn TableLike, name: &str) -> Option<&'a str> {
    table.iter().find(|(key, _)| key.eq_ignore_ascii_case(name))?.1.as_str()
}

/// Gives a setting from whichever of the tables has it. Otherwise it is made from `empty` in the first.
pub fn field<'a>(tables: Vec<&'a mut dyn TableLike>, name: &str, empty: Item) -> Option<&'a mut Item> {
    let spelling =
        |table: &dyn TableLike| table.iter().map(|(key, _)| key.to_owned()).find(|key| key.eq_ignore_ascii_case(name));
    let found = tables.iter().enumerate().find_map(|(at, table)| Some((at, spelling(&**table)?)));
    let (at, key) = found.unwrap_or((0, name.into()));
    Some(tables.into_iter().nth(at)?.entry(&key).or_insert(empty))
}
