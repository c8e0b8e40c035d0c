//! Whether a request by curl or wget only fetches.

use sayso_protocol::Class;

use super::super::Reading;
use crate::command::Walk;

const BODIES: &str = "--data --data-raw --data-binary --data-ascii --data-urlencode --json -F --form --form-string -T \
    --upload-file --post-data --post-file --body-data --body-file";

pub fn request(walk: &mut Walk, reading: &Reading) {
    let arguments = &reading.arguments;
    let methods: Vec<String> =
        arguments.values("--request --method").map(|word| word.text.to_ascii_uppercase()).collect();
    let is_body = |flag: &sayso_shell::programs::Flag| BODIES.split_ascii_whitespace().any(|name| flag.spells(name));
    // With `-G`, literal data only becomes the query.
    let is_query = arguments.has("-G --get") && arguments.values(BODIES).all(|value| !value.text.contains('@'));
    let has_body = arguments.flags.iter().chain(&arguments.possible_flags).any(is_body) && !is_query;
    let sends = has_body || methods.iter().any(|method| method != "GET" && method != "HEAD");
    // An address that is put together from a command's output can carry that output away.
    for address in reading.rest().iter().chain(arguments.values("--url")) {
        walk.survey.address(address, sends || address.text.contains(sayso_shell::SUBSTITUTED));
    }
    if methods.iter().any(|method| method == "DELETE") {
        walk.survey.deed(Class::Irreversible, "Asks a server to delete something");
    }
}

/// Notes the host of each operand such as `host:path`.
pub fn remote_paths(walk: &mut Walk, reading: &Reading) {
    let is_remote = |word: &&sayso_shell::Word| word.text.split_once(':').is_some_and(|(host, _)| !host.contains('/'));
    reading.rest().iter().filter(is_remote).for_each(|word| walk.survey.address(word, true));
}
