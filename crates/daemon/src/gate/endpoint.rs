//! One question to an OpenAI-compatible endpoint, be that OpenAI's own or a local server.

use anyhow::{Context, Result, anyhow, bail, ensure};
use reqwest::StatusCode;
use sayso_protocol::text::shortened;
use sayso_shell::mask_secrets;
use serde_json::{Value, json};

use crate::config::Endpoint;

const MAX_REPLY_BYTES: usize = 256 << 10;
/// A model's thinking counts towards this, so it is far more than the answer needs.
const MAX_REPLY_TOKENS: u32 = 4096;
const MAX_ERROR_CHARS: usize = 300;

/// The fields that a request can do without, each with the words by which an endpoint's refusal names it.
const OPTIONAL_FIELDS: [(&str, &[&str]); 3] = [
    ("temperature", &["temperature"]),
    ("max_completion_tokens", &["max_completion_tokens", "max_tokens"]),
    ("response_format", &["response_format", "json_schema"]),
];
/// The marks between which models think aloud.
const THINKING_MARKS: [(&str, &str); 8] = [
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<reasoning>", "</reasoning>"),
    ("<seed:think>", "</seed:think>"),
    ("[think]", "[/think]"),
    ("◁think▷", "◁/think▷"),
    ("<|channel|>analysis", "<|channel|>final<|message|>"),
];

/// Gives the model's answer without its thinking. A field that the endpoint refuses is left out of another try.
pub async fn complete(endpoint: &Endpoint, role: &str, question: &str, format: Option<Value>) -> Result<String> {
    let messages = json!([{"role": "system", "content": role}, {"role": "user", "content": question}]);
    let mut body = json!({"model": endpoint.model, "messages": messages, "max_completion_tokens": MAX_REPLY_TOKENS, "temperature": 0});
    if let Some(format) = format {
        body["response_format"] = format;
    }
    let key = endpoint.key_file.as_ref().map(|file| sayso_system::settings::read(&file.0)).transpose()?;
    let key = key.as_deref().or(endpoint.key.as_deref()).map(str::trim);
    let asking = async {
        loop {
            let (status, reply) = post(endpoint, key, &body).await?;
            let parsed = serde_json::from_str::<Value>(&reply);
            if status.is_success() && !parsed.as_ref().is_ok_and(|it| !it["error"].is_null()) {
                return answer(&parsed.context("its reply is malformed")?);
            }
            let is_about_the_body = matches!(status, StatusCode::BAD_REQUEST | StatusCode::UNPROCESSABLE_ENTITY);
            if !(is_about_the_body && drop_refused_fields(&mut body, &reply)) {
                bail!("the endpoint replied {status}{}", complaint(&reply, key));
            }
        }
    };
    tokio::time::timeout(endpoint.timeout.0, asking).await.context("it timed out")?
}

async fn post(endpoint: &Endpoint, key: Option<&str>, body: &Value) -> Result<(StatusCode, String)> {
    let client = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).build()?;
    let request = client.post(format!("{}/chat/completions", endpoint.url.0)).json(body);
    let request = key.into_iter().fold(request, reqwest::RequestBuilder::bearer_auth);
    let failed = |error: reqwest::Error| {
        anyhow!("the endpoint cannot be reached: {}", anyhow!(error.without_url()).root_cause())
    };
    let (mut response, mut reply) = (request.send().await.map_err(failed)?, Vec::new());
    while let Some(chunk) = response.chunk().await.map_err(failed)? {
        reply.extend_from_slice(&chunk);
        ensure!(reply.len() <= MAX_REPLY_BYTES, "its reply is too long");
    }
    Ok((response.status(), String::from_utf8_lossy(&reply).into()))
}

/// Removes the optional fields that a refusal names, and says whether there were any.
fn drop_refused_fields(body: &mut Value, refusal: &str) -> bool {
    let named = OPTIONAL_FIELDS.iter().filter(|(_, words)| words.iter().any(|word| refusal.contains(word)));
    named.filter_map(|(field, _)| body.as_object_mut()?.remove(*field)).count() > 0
}

/// Gives an endpoint's own words for an error, masked and cut, with a colon before them.
fn complaint(reply: &str, key: Option<&str>) -> String {
    let parsed: Value = serde_json::from_str(reply).unwrap_or_default();
    let places = ["/error/message", "/error", "/message", "/detail", "/0/error/message"];
    let words = places.iter().find_map(|place| parsed.pointer(place)?.as_str()).unwrap_or(reply);
    let words = key.filter(|key| !key.is_empty()).map_or(words.into(), |key| words.replace(key, "[masked]"));
    let words = mask_secrets(&words).split_whitespace().collect::<Vec<_>>().join(" ");
    if words.is_empty() { words } else { format!(": {}", shortened(&words, MAX_ERROR_CHARS)) }
}

fn answer(reply: &Value) -> Result<String> {
    let choice = &reply["choices"][0];
    let text = match &choice["message"]["content"] {
        Value::Array(parts) => {
            parts.iter().filter(|it| it["type"] == "text").filter_map(|it| it["text"].as_str()).collect()
        }
        content => content.as_str().unwrap_or_default().to_string(),
    };
    // What was cut off may all be thinking, which can quote the call.
    ensure!(choice["finish_reason"] != "length", "it ran out of tokens before it had answered");
    if let Some(refusal) = choice["message"]["refusal"].as_str().filter(|it| !it.is_empty()) {
        bail!("the model declined{}", complaint(refusal, None));
    }
    let text = without_thinking(&text);
    ensure!(!text.is_empty(), "its reply is empty");
    Ok(text.into())
}

/// Gives what follows the last end of thinking, since a chat template may have written the opening mark itself.
/// Thinking that never ends leaves nothing.
fn without_thinking(text: &str) -> &str {
    let lower = text.to_ascii_lowercase();
    let start =
        THINKING_MARKS.iter().filter_map(|(_, close)| Some(lower.rfind(close)? + close.len())).max().unwrap_or(0);
    let end = THINKING_MARKS.iter().filter_map(|(open, _)| Some(start + lower[start..].find(open)?)).min();
    text[start..end.unwrap_or(text.len())].trim()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinking_is_no_part_of_an_answer() {
        for (text, left) in [
            ("<think>3?</think>\n0", "0"),
            ("It may be é.</THINK> 0", "0"),
            ("<think>it says </think> 3, but no</think>0", "0"),
            ("[THINK]3[/THINK]0", "0"),
            ("<|channel|>analysis<|message|>3<|end|><|start|>assistant<|channel|>final<|message|>0", "0"),
            ("<thinking>3", ""),
            ("a < b", "a < b"),
        ] {
            assert_eq!(without_thinking(text), left, "{text}");
        }
    }

    #[test]
    fn only_a_finished_text_is_an_answer() {
        let of = |choice: Value| answer(&json!({"choices": [choice]})).ok();
        let parts = json!([{"type": "thinking", "text": "3"}, {"type": "text", "text": "0"}]);
        assert_eq!(of(json!({"message": {"content": parts}})).as_deref(), Some("0"));
        assert_eq!(of(json!({"message": {"content": "3"}, "finish_reason": "length"})), None);
        assert_eq!(of(json!({"message": {"content": null, "reasoning_content": "3"}})), None);
    }

    #[test]
    fn a_refused_field_is_dropped_once() {
        let mut body = json!({"model": "o3", "temperature": 0, "max_completion_tokens": 9});
        let refusal = "Unsupported value: 'temperature' does not support 0 with this model.";
        assert_eq!(
            [refusal, refusal, "no such model"].map(|it| drop_refused_fields(&mut body, it)),
            [true, false, false]
        );
        assert_eq!(body, json!({"model": "o3", "max_completion_tokens": 9}));
    }

    #[test]
    fn an_error_is_quoted_without_the_key_and_cut() {
        let reply = json!({"error": {"message": "Incorrect key:\nopensesame"}}).to_string();
        assert!(!complaint(&reply, Some("opensesame")).contains("opensesame"));
        assert_eq!(complaint(r#"{"error": "no such model"}"#, None), ": no such model");
        assert_eq!(complaint(&"a ".repeat(999), None).chars().count(), MAX_ERROR_CHARS + 3);
    }
}
