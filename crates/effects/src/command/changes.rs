//! The values that a script's earlier calls may have left behind.

use std::{collections::HashMap, ops::Range};

use sayso_shell::Word;

use crate::limits::MAX_VALUES;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Key {
    Folder,
    Variable(String),
    /// The branch that is checked out.
    Branch,
}

/// It is `None` where it cannot be told.
pub type Value = Option<Word>;

struct Change {
    values: Vec<Value>,
    /// The calls that are sure to see it. It starts at the first call that may.
    sure: Range<usize>,
    /// The first call that can no longer see it.
    end: usize,
}

#[derive(Default)]
pub struct Changes(HashMap<Key, Vec<Change>>);

impl Changes {
    pub fn add(&mut self, key: Key, values: Vec<Value>, sure: Range<usize>, end: usize) {
        let changes = self.0.entry(key).or_default();
        match changes.last_mut() {
            // One call makes several changes when its words have several values. Any of them may be the real one.
            Some(last) if last.sure.start == sure.start && last.end == end => {
                last.values.extend(values);
                last.sure.end = last.sure.end.min(sure.end);
            }
            _ => changes.push(Change { values, sure, end }),
        }
    }

    /// Gives each value that a call may see. It is not sure to see a change from before `shell_start`.
    pub fn values(
        &self,
        key: &Key,
        at: usize,
        shell_start: usize,
        at_first: impl FnOnce() -> Vec<Value>,
    ) -> Vec<Value> {
        let mut values = Vec::new();
        let mut add = |more: &[Value]| {
            for value in more {
                if values.len() <= MAX_VALUES && !values.contains(value) {
                    values.push(value.clone());
                }
            }
            values.len() > MAX_VALUES
        };
        let seen = self.0.get(key).into_iter().flatten().rev().filter(|it| it.sure.start <= at && at < it.end);
        let mut is_settled = false;
        for change in seen {
            is_settled = add(&change.values) || (at < change.sure.end && change.sure.start >= shell_start);
            if is_settled {
                break;
            }
        }
        if !is_settled {
            add(&at_first());
        }
        if values.len() > MAX_VALUES { vec![None] } else { values }
    }
}
