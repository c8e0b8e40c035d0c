//! Requests to GitHub's API.

use sayso_protocol::Class;
use sayso_shell::{Word, listed};

use super::{
    super::{Reading, fits},
    graphql,
};
use crate::{Sparing, Target, command::Walk};

const FIELDS: &str = "-f --raw-field -F --field";
/// A POST to one of these adds a comment.
const COMMENT_ROUTES: &str = "repos/*/pulls/*/comments|repos/*/issues/*/comments|repos/*/pulls/*/comments/*/replies";
const COMMENT_MUTATIONS: &str = "addComment addPullRequestReviewComment addPullRequestReviewThreadReply \
    addPullRequestReviewThread resolveReviewThread unresolveReviewThread addReaction";

pub fn api(walk: &mut Walk, reading: &Reading) {
    let arguments = &reading.arguments;
    let Some(endpoint) = reading.rest().first() else { return };
    let route = endpoint.text.trim_start_matches("https://api.github.com").trim_start_matches('/');
    let has_body = arguments.has(FIELDS) || arguments.has("--input");
    let method = arguments
        .values("--method")
        .last()
        .map_or(if has_body { "POST" } else { "GET" }.into(), |it| it.text.to_ascii_uppercase());
    let overrides_method =
        arguments.values("-H --header").any(|header| header.text.to_ascii_lowercase().contains("method"));
    if route.contains("://") {
        walk.survey.address(endpoint, method != "GET");
    } else if arguments.steers_flags || overrides_method || (endpoint.expands && endpoint.known_start().is_empty()) {
        walk.survey.doubt("an argument could make gh send another request");
    }
    let path = route.split('?').next().unwrap_or(route);
    match method.as_str() {
        _ if path == "graphql" => query(walk, reading),
        "GET" | "HEAD" => {}
        "POST" if fits(COMMENT_ROUTES, path) && !route.contains(['#', '%']) && !path.contains("..") => {
            add_comment(walk, false)
        }
        _ => {
            walk.survey.deed(Class::Outside, format!("Changes something on GitHub: {method} {path}"));
            if method == "DELETE"
                || fits("*/merge|*/merges|*/transfer", path)
                || (path.contains("/git/refs") && method == "PATCH")
            {
                walk.survey.deed(Class::Irreversible, format!("Cannot be undone: {method} {path}"));
            }
        }
    }
}

fn query(walk: &mut Walk, reading: &Reading) {
    let fields = || reading.arguments.values(FIELDS);
    let documents: Vec<_> =
        fields().filter(|field| field.text.starts_with("query=")).map(|field| document(walk, field)).collect();
    let is_chosen_later =
        reading.arguments.has("--input") || fields().any(|field| field.expands && !field.known_start().contains('='));
    let mutations = match &documents[..] {
        [Some(document)] if !is_chosen_later => graphql::mutations(document),
        _ => None,
    };
    let Some(mutations) = mutations else {
        return walk.survey.deed(Class::Outside, "Sends GitHub a request that sayso cannot read");
    };
    for name in mutations {
        if listed(COMMENT_MUTATIONS, &name) || name == "addDiscussionComment" {
            add_comment(walk, name.contains("Discussion"));
            continue;
        }
        walk.survey.deed(Class::Outside, format!("Changes something on GitHub: {name}"));
        if fits("delete*|merge*|transfer*|updateRef*", &name) {
            walk.survey.deed(Class::Irreversible, format!("Cannot be undone: {name}"));
        }
    }
}

/// Gives the text of a `query=` field. A file could be rewritten before the request is sent, so only its name is known.
fn document(walk: &mut Walk, field: &Word) -> Option<String> {
    let text = field.text.strip_prefix("query=")?;
    // A value inside a query cannot start another operation, unless a field then chooses that one.
    let may_choose = field.expands && walk.current().mentions("operationName");
    let is_unknown = text.starts_with('@') || may_choose || (field.expands && text.contains("mutation"));
    (!is_unknown).then(|| text.to_owned())
}

pub fn comment(walk: &mut Walk, reading: &Reading) {
    add_comment(walk, reading.arguments.operand(0) == "discussion");
}

fn add_comment(walk: &mut Walk, is_on_discussion: bool) {
    let command = if is_on_discussion { "gh discussion comment" } else { "gh pr comment" };
    walk.survey.add(Class::Outside, Target::Comment(command));
}

/// gh can be pointed at another server, which would get the request.
pub fn host(walk: &mut Walk, reading: &Reading) {
    let repositories = reading.arguments.values("--repo").filter(|word| word.text.matches('/').count() > 1);
    let links = reading
        .arguments
        .operands
        .iter()
        .skip(2)
        .filter(|word| word.text.starts_with("http") && word.text.contains("://"));
    for word in reading.arguments.values("--hostname").chain(repositories).chain(links) {
        if crate::host_of(&word.text).is_none_or(|host| host != "github.com") {
            let name = crate::host_of(&word.text);
            walk.survey.add_spared(Class::Outside, Target::Host { name, sends: false }, Sparing::ByTarget);
        }
    }
}
