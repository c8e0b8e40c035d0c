//! The part of Starlark that rule files use: calls with texts and lists, and names for such values.
//!
//! Nothing is run. A statement with anything else in it is handed over unread, with all of its block.

use std::collections::HashMap;

use super::tokens::{self, Token};

/// How deep lists may lie in each other.
const MAX_DEPTH: usize = 4;
/// The most texts and lists that one statement may hold, once its names are replaced.
const MAX_VALUES: usize = 2_000;

#[derive(Clone, Debug)]
pub enum Value {
    Text(String),
    List(Vec<Value>),
}

pub struct Statement<'a> {
    pub text: &'a str,
    /// It is `None` for a statement that is no plain call.
    pub call: Option<Call>,
}

pub struct Call {
    pub name: String,
    /// Each with its keyword, if it has one.
    arguments: Vec<(Option<String>, Value)>,
}

struct Parser<'a> {
    rest: &'a [Token],
    names: &'a HashMap<String, Value>,
    values: usize,
}

pub fn statements(text: &str) -> Vec<Statement<'_>> {
    let (mut statements, mut names) = (Vec::new(), HashMap::new());
    for run in tokens::runs(text) {
        let parser = |rest| Parser { rest, names: &names, values: 0 };
        let call = match run.tokens.as_slice() {
            // A text by itself serves as a comment.
            [Token::Text(_)] => continue,
            [Token::Name(name), Token::Mark('='), rest @ ..] if let Some(value) = parser(rest).whole_value() => {
                names.insert(name.clone(), value);
                continue;
            }
            [Token::Name(name), Token::Mark('('), rest @ ..] => parser(rest).call(name),
            _ => None,
        };
        if call.is_none() {
            // It may have changed any of them.
            names.clear();
        }
        statements.push(Statement { text: &text[run.span], call });
    }
    statements
}

impl Parser<'_> {
    fn whole_value(mut self) -> Option<Value> {
        self.value(0).filter(|_| self.rest.is_empty())
    }

    fn call(mut self, name: &str) -> Option<Call> {
        let arguments = self.items(')', |parser| {
            let mut keyword = None;
            if let [Token::Name(name), Token::Mark('='), rest @ ..] = parser.rest {
                (keyword, parser.rest) = (Some(name.clone()), rest);
            }
            Some((keyword, parser.value(0)?))
        })?;
        self.takes(';');
        self.rest.is_empty().then(|| Call { name: name.into(), arguments })
    }

    fn value(&mut self, depth: usize) -> Option<Value> {
        let value = match self.rest.split_off_first()? {
            Token::Text(text) => Value::Text(text.clone()),
            Token::Name(name) => self.names.get(name)?.clone(),
            Token::Mark('[') if depth < MAX_DEPTH => return self.items(']', |it| it.value(depth + 1)).map(Value::List),
            Token::Mark(_) | Token::Unreadable => return None,
        };
        self.values += value.size(MAX_DEPTH - depth)?;
        (self.values <= MAX_VALUES).then_some(value)
    }

    /// Reads items with commas between them, up to the closing mark.
    fn items<T>(&mut self, close: char, item: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while !self.takes(close) {
            items.push(item(self)?);
            if !self.takes(',') {
                return self.takes(close).then_some(items);
            }
        }
        Some(items)
    }

    fn takes(&mut self, mark: char) -> bool {
        self.rest.first() == Some(&Token::Mark(mark)) && self.rest.split_off_first().is_some()
    }
}

impl Call {
    /// Gives the argument for each parameter. A misspelled keyword is an error, or its default would count unseen.
    pub fn bind<const N: usize>(&self, parameters: [&str; N]) -> Result<[Option<&Value>; N], String> {
        let mut bound = [None; N];
        for (position, (keyword, value)) in self.arguments.iter().enumerate() {
            let at = keyword.as_ref().map_or(Some(position), |keyword| parameters.iter().position(|it| it == keyword));
            match at.and_then(|at| bound.get_mut(at)) {
                Some(slot @ None) => *slot = Some(value),
                _ => return Err(format!("{} takes only {}, each once", self.name, parameters.join(", "))),
            }
        }
        Ok(bound)
    }
}

impl Value {
    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn list(&self) -> Option<&[Self]> {
        if let Self::List(items) = self { Some(items) } else { None }
    }

    /// Counts its texts and lists. It gives nothing if the lists lie deeper than `room`.
    fn size(&self, room: usize) -> Option<usize> {
        self.list().unwrap_or_default().iter().try_fold(1, |sum, item| Some(sum + item.size(room.checked_sub(1)?)?))
    }
}
