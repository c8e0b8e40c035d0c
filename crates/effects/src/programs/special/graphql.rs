//! Tells a GraphQL query from a mutation.

/// Gives the fields that a document's mutations call, which is none for a query. It gives nothing if it cannot tell.
pub fn mutations(document: &str) -> Option<Vec<String>> {
    let tokens = tokens(document)?;
    let (mut names, mut braces, mut parentheses) = (Vec::new(), 0usize, 0usize);
    let (mut in_mutation, mut starts_definition) = (false, true);
    for (at, token) in tokens.iter().enumerate() {
        if std::mem::take(&mut starts_definition) {
            in_mutation = match *token {
                "mutation" => true,
                "query" | "fragment" | "{" => false,
                _ => return None,
            };
        }
        match *token {
            "(" => parentheses += 1,
            ")" => parentheses = parentheses.checked_sub(1)?,
            _ if parentheses > 0 => {}
            "{" => braces += 1,
            "}" => {
                braces = braces.checked_sub(1)?;
                starts_definition = braces == 0;
            }
            _ if !in_mutation || braces != 1 || *token == ":" || tokens.get(at + 1) == Some(&":") => {}
            name if name.starts_with(is_in_name) => names.push(name.to_owned()),
            // A fragment or a directive could stand for any field.
            _ => return None,
        }
    }
    (braces == 0 && !tokens.is_empty()).then_some(names)
}

fn is_in_name(next: char) -> bool {
    next.is_ascii_alphanumeric() || next == '_'
}

/// Gives the names and the punctuation, without strings, comments and commas.
fn tokens(mut rest: &str) -> Option<Vec<&str>> {
    let mut tokens = Vec::new();
    while let Some(next) = rest.chars().next() {
        let length = match next {
            '#' => rest.find(['\n', '\r']).unwrap_or(rest.len()),
            '"' => string_length(rest)?,
            _ if is_in_name(next) => rest.find(|later| !is_in_name(later)).unwrap_or(rest.len()),
            _ => next.len_utf8(),
        };
        if !next.is_whitespace() && !"#\",".contains(next) {
            tokens.push(&rest[..length]);
        }
        rest = &rest[length..];
    }
    Some(tokens)
}

fn string_length(text: &str) -> Option<usize> {
    const BLOCK: &str = "\"\"\"";
    if let Some(block) = text.strip_prefix(BLOCK) {
        return block
            .match_indices(BLOCK)
            .find(|(at, _)| !block[..*at].ends_with('\\'))
            .map(|(at, _)| at + 2 * BLOCK.len());
    }
    let mut is_escaped = false;
    let ends = |(_, next): &(usize, char)| {
        let ends = *next == '"' && !is_escaped;
        is_escaped = *next == '\\' && !is_escaped;
        ends
    };
    text.char_indices().skip(1).find(ends).map(|(at, _)| at + 1)
}
