//! What follows a `$` or a backtick.

use super::scanner::{Scanner, is_name_character};
use super::{SUBSTITUTED, Word};

const SPECIAL_PARAMETERS: &str = "?$!#@*-";
/// The operators of `${name...}` that neither assign nor evaluate.
const INERT_OPERATORS: [&str; 11] = [":-", ":+", ":?", "-", "+", "?", "#", "%", "/", "^", ","];

impl Scanner<'_> {
    pub fn dollar(&mut self, word: &mut Word, quoted: bool) {
        let (start, known) = (self.at, word.variables.len());
        let length = word.text.len();
        self.after_dollar(word, quoted);
        if word.variables.len() == known && word.text[length..] == *SUBSTITUTED {
            word.substituted.push(format!("${}", &self.text[start..self.at]).into());
        }
    }

    fn after_dollar(&mut self, word: &mut Word, quoted: bool) {
        if self.arithmetic().is_some() {
            word.expands = true;
            return word.text.push_str(SUBSTITUTED);
        }
        if self.eat("(") {
            self.substitution();
            return add_output(word, quoted);
        }
        if self.eat("{") {
            return self.nested(|scanner| scanner.braced_parameter(word, quoted));
        }
        // Old arithmetic in bash, and expansion flags in zsh.
        if matches!(self.peek(), Some('[' | '=' | '~' | '^')) {
            self.doubt("it uses an expansion that can run code");
        }
        let name = self.parameter_name();
        // Braces are expanded first, so `{$,}{x@P}` and `$a{b,c}` become expansions that the text does not show.
        let ends_alternative = !word.braces.is_empty() && matches!(self.peek(), Some(',' | '}'));
        if (!quoted && ends_alternative && name.is_empty()) || (name == "$" && matches!(self.peek(), Some('{' | '('))) {
            self.doubt("bash may join a $ to what follows it");
        }
        word.steered |= !quoted && (ends_alternative || self.peek() == Some('{'));
        word.text.push('$');
        word.text.push_str(&name);
        if !name.is_empty() {
            add_variable(word, name, quoted);
        }
    }

    fn parameter_name(&mut self) -> String {
        match self.peek() {
            Some(next) if SPECIAL_PARAMETERS.contains(next) => self.take().into_iter().collect(),
            _ => self.take_while(is_name_character),
        }
    }

    fn braced_parameter(&mut self, word: &mut Word, quoted: bool) {
        let start = self.at;
        if !self.rest().starts_with("#}") {
            self.eat("#");
        }
        let name = self.parameter_name();
        let every_element = self.eat("[@]") || self.eat("[*]");
        if self.rest().starts_with('[') && self.rest().get(2..3) == Some("]") {
            self.at += if self.rest().as_bytes()[1].is_ascii_digit() { 3 } else { 0 };
        }
        if !name.is_empty() && self.eat("}") {
            word.text.push_str(&format!("${{{}", &self.text[start..self.at]));
            return add_variable(word, name, quoted && !every_element);
        }
        if name.is_empty() || !INERT_OPERATORS.iter().any(|operator| self.eat(operator)) {
            self.doubt("it uses an expansion that can run code");
        }
        add_output(word, quoted && !every_element && name != "@");
        let operand = &mut Word::default();
        loop {
            match self.take() {
                None => return self.doubt("a ${ is never closed"),
                Some('}') => return,
                Some('\\') => drop(self.take_raw()),
                Some('\'') if quoted => self.doubt("shells differ on a single quote inside \"${...}\""),
                Some('$') if self.peek() == Some('\'') => self.doubt("shells differ on $'...' inside ${...}"),
                Some('\'') => self.single_quoted(operand),
                Some('"') => {
                    self.nested_quotes += usize::from(quoted);
                    self.double_quoted(operand);
                }
                Some('$') => self.dollar(operand, quoted),
                Some('`') => self.backticks(operand, quoted),
                Some('<' | '>') if self.eat("(") => {
                    if quoted {
                        self.doubt("whether <( runs a command inside \"${...}\" depends on the operator");
                    }
                    self.substitution();
                }
                Some(_) => {}
            }
        }
    }

    /// Reads `((...))`, unless it turns out to be one subshell inside another.
    pub fn arithmetic(&mut self) -> Option<String> {
        let start = self.at;
        if !self.eat("((") {
            return None;
        }
        let rest = self.rest();
        let mut open = 1;
        let close = rest.bytes().position(|byte| {
            open += i32::from(byte == b'(') - i32::from(byte == b')');
            open == 0
        });
        let expression = &rest[..close.unwrap_or(rest.len())];
        self.at += expression.len();
        if close.is_none() {
            self.doubt("a parenthesis is never closed");
        } else if !self.eat("))") {
            self.at = start;
            if expression.contains(['\'', '"', '\\', '`', '#']) {
                self.doubt("it is unclear whether (( starts arithmetic");
            }
            return None;
        }
        // A variable's value is evaluated in turn, and a subscript in it can run a command.
        if !expression.chars().all(|next| next.is_ascii_digit() || " \t\n+-*/%()<>=!&|^~?:;,".contains(next)) {
            self.doubt("arithmetic on anything but numbers can run code");
        }
        self.within(expression, |inner| inner.interpolated(&mut Word::default(), None));
        Some(expression.to_owned())
    }

    /// Reads a script up to its closing parenthesis.
    pub fn substitution(&mut self) {
        self.nested(|scanner| scanner.inner_script(true));
    }

    pub fn backticks(&mut self, word: &mut Word, quoted: bool) {
        let mut script = String::new();
        loop {
            match self.take() {
                None => break self.doubt("a backtick is never closed"),
                Some('`') => break,
                Some('\\') if self.rest().starts_with(['$', '`', '\\']) => script.extend(self.take_raw()),
                Some('\\') if quoted && self.rest().starts_with('"') => {
                    self.doubt("the meaning of \\\" between backticks depends on where they stand");
                    script.extend(self.take_raw());
                }
                Some(next) => script.push(next),
            }
        }
        self.nested_quotes += usize::from(quoted && script.contains('"'));
        self.within(&script, |inner| inner.inner_script(false));
        word.substituted.push(format!("$({script})").into());
        add_output(word, quoted);
    }

    fn inner_script(&mut self, in_parentheses: bool) {
        let earlier = std::mem::take(&mut self.substitutions);
        let outline = self.outline(in_parentheses);
        self.substitutions = earlier;
        self.substitutions.push(outline);
    }
}

fn add_output(word: &mut Word, quoted: bool) {
    word.text.push_str(SUBSTITUTED);
    word.expands = true;
    word.steered = true;
    word.splits |= !quoted;
}

fn add_variable(word: &mut Word, name: String, quoted: bool) {
    word.expands = true;
    if !matches!(name.as_str(), "?" | "$" | "!" | "#") {
        word.splits |= !quoted || name == "@";
        // The shell fills these from the command's own text.
        word.steered |= !name.starts_with(|first: char| first.is_ascii_alphabetic())
            || ["BASH", "ZSH", "REPLY", "OPTARG", "MAPFILE"].iter().any(|prefix| name.starts_with(prefix));
    }
    word.variables.push(name);
}
