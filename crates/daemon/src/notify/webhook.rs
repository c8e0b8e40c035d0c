//! A notice as a plain POST, with the headers that ntfy reads.

use base64::{Engine, prelude::BASE64_STANDARD};
use reqwest::{Client, RequestBuilder, Url, header};

use super::notice::{Notice, Words};

/// `page` is where the page is reached, if it is on.
pub fn request(client: &Client, url: &Url, page: Option<String>, notice: &Notice, words: &Words) -> RequestBuilder {
    let request = (client.post(url.clone()))
        .header(header::CONTENT_TYPE, "text/plain; charset=utf-8")
        .header("Title", header_text(&words.title))
        .header("Tags", serde_json::json!(notice.kind).as_str().unwrap_or_default())
        .body(words.body.clone());
    page.into_iter().fold(request, |request, page| request.header("Click", page + &notice.path))
}

/// Anything but plain ASCII becomes an encoded word (RFC 2047), as does text that could pose as one.
fn header_text(text: &str) -> String {
    let is_plain = text.bytes().all(|byte| (b' '..=b'~').contains(&byte)) && !text.contains("=?");
    if is_plain { text.into() } else { format!("=?UTF-8?B?{}?=", BASE64_STANDARD.encode(text)) }
}
