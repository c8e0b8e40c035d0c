//! Requests, one at a time: redirects, ETags, pages and the quota.

use std::{
    collections::HashMap,
    io::Read,
    time::{Duration, Instant},
};

use reqwest::{
    StatusCode, Url,
    blocking::{Client, RequestBuilder, Response},
    header::{ACCEPT, ETAG, HeaderValue, IF_NONE_MATCH, LINK, LOCATION},
    redirect::Policy,
};
use sayso_system::clock::unix_ms;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::trouble::{Trouble, until_reset};
use crate::{Repository, Token, Watch, http};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_REDIRECTS: usize = 5;
const PAGE_SIZE: &str = "100";
const MAX_PAGES: usize = 100;
const MAX_BODY_BYTES: u64 = 32 << 20;
const LOG_END_BYTES: u64 = 256 << 10;

pub struct GitHub {
    client: Client,
    repository: Url,
    token: Option<Token>,
    pages: HashMap<Url, Page>,
    /// No request outlasts this.
    cutoff: Instant,
    quota_returns: Option<Instant>,
}

#[derive(Clone)]
struct Page {
    etag: Option<HeaderValue>,
    body: Value,
    next: Option<Url>,
}

impl GitHub {
    pub fn new(watch: &Watch, token: Option<&Token>) -> Result<Self, Trouble> {
        Self::at(&watch.api_base, &watch.repository, token)
    }

    pub fn at(api_base: &str, repository: &Repository, token: Option<&Token>) -> Result<Self, Trouble> {
        let base = Url::parse(api_base).map_err(|error| Trouble::of_error(&error))?;
        // Redirects are followed here, so that each hop decides anew whether it gets the token.
        let mut builder =
            http::client_builder().user_agent(concat!("sayso/", env!("CARGO_PKG_VERSION"))).redirect(Policy::none());
        if base.scheme() == "http" {
            builder = builder.no_proxy().tls_certs_only([]);
        }
        Ok(Self {
            client: builder.build().map_err(|error| Trouble::of_error(&error))?,
            repository: below(&base, &["repos", &repository.owner, &repository.name]),
            token: token.cloned(),
            pages: HashMap::new(),
            cutoff: Instant::now(),
            quota_returns: None,
        })
    }

    /// Gives the requests that follow this long, in all.
    pub fn allow(&mut self, time: Duration) {
        self.cutoff = Instant::now() + time;
    }

    pub(super) fn get<T: DeserializeOwned>(&mut self, path: &[&str]) -> Result<T, Trouble> {
        parse(self.page(below(&self.repository, path))?.body)
    }

    /// Sends it once. Only a redirect within the API is followed, as for a repository that was renamed.
    pub(super) fn post<T: DeserializeOwned>(&mut self, path: &[&str], body: &Value) -> Result<T, Trouble> {
        let mut url = below(&self.repository, path);
        for _ in 0..=MAX_REDIRECTS {
            let request = self.introduce(self.client.post(url.clone())).json(body);
            let sent = request.timeout(self.time_left()?.min(REQUEST_TIMEOUT)).send();
            let mut response = sent.map_err(|error| Trouble::of_error(&error.without_url()))?;
            let (status, body) = (response.status(), self.read(&mut response, MAX_BODY_BYTES)?);
            let location = response.headers().get(LOCATION).and_then(|to| url.join(to.to_str().ok()?).ok());
            match location.filter(|to| status.is_redirection() && to.origin() == self.repository.origin()) {
                Some(location) => url = location,
                None if status.is_success() => return parse(serde_json::from_slice(&body).unwrap_or_default()),
                None => return Err(Trouble::of_response(status, response.headers(), &body, unix_ms())),
            }
        }
        Err(Trouble::Outage("too many redirects".into()))
    }

    /// Adds the token, so it is only for requests to the API's own origin.
    fn introduce(&self, request: RequestBuilder) -> RequestBuilder {
        let request = request.header(ACCEPT, "application/vnd.github+json");
        match &self.token {
            Some(token) => request.bearer_auth(token.secret()),
            None => request,
        }
    }

    /// Every page of a list, which is the whole body or its `field`.
    pub(super) fn list<T: DeserializeOwned>(
        &mut self,
        path: &[&str],
        query: &[(&str, &str)],
        field: Option<&str>,
    ) -> Result<Vec<T>, Trouble> {
        let mut url = below(&self.repository, path);
        url.query_pairs_mut().extend_pairs(query).append_pair("per_page", PAGE_SIZE);
        let mut items: Vec<Value> = Vec::new();
        for number in 0..MAX_PAGES {
            let page = self.page(url).map_err(|trouble| match trouble {
                // A list that is refused half-way must not pass for one that is not offered.
                Trouble::Refused { status, .. } if number > 0 => Trouble::Outage(format!("a page gave {status}")),
                trouble => trouble,
            })?;
            let total = page.body["total_count"].as_u64();
            match field.map_or(Some(&page.body), |field| page.body.get(field)) {
                Some(Value::Array(more)) => items.extend_from_slice(more),
                Some(Value::Null) => {}
                None if total == Some(0) => {}
                _ => return Err(Trouble::Outage("an answer held no list".into())),
            }
            match page.next {
                Some(next) => url = next,
                None if total > Some(items.len() as u64) => break,
                None => return items.into_iter().filter(|item| !item.is_null()).map(parse).collect(),
            }
        }
        Err(Trouble::Outage("a list was incomplete".into()))
    }

    /// The last bytes of a download of any size.
    pub(super) fn end_of(&mut self, path: &[&str]) -> Result<Vec<u8>, Trouble> {
        let mut response = self.send(below(&self.repository, path), None)?;
        let mut end = Vec::new();
        loop {
            let more = self.read(&mut response, LOG_END_BYTES)?;
            if more.is_empty() {
                return Ok(end);
            }
            end.extend(more);
            end.drain(..end.len().saturating_sub(LOG_END_BYTES as usize));
        }
    }

    fn page(&mut self, url: Url) -> Result<Page, Trouble> {
        let known = self.pages.get(&url).cloned();
        let mut response = self.send(url.clone(), known.as_ref().and_then(|page| page.etag.as_ref()))?;
        let links = response.headers().get_all(LINK).iter().filter_map(|links| links.to_str().ok());
        let next = links.filter_map(next_link).find_map(|next| response.url().join(next).ok());
        if let (StatusCode::NOT_MODIFIED, Some(known)) = (response.status(), known) {
            return Ok(Page { next: next.or(known.next), ..known });
        }
        let body = serde_json::from_slice(&self.read(&mut response, MAX_BODY_BYTES)?);
        let body = body.map_err(|_| Trouble::Outage("an answer was not JSON".into()))?;
        let page = Page { etag: response.headers().get(ETAG).cloned(), body, next };
        self.pages.insert(url, page.clone());
        Ok(page)
    }

    fn send(&mut self, mut url: Url, etag: Option<&HeaderValue>) -> Result<Response, Trouble> {
        if let Some(wait) = self.quota_returns.and_then(|then| then.checked_duration_since(Instant::now())) {
            return Err(Trouble::Limited(Some(wait)));
        }
        for _ in 0..=MAX_REDIRECTS {
            let mut request = self.client.get(url.clone()).timeout(self.time_left()?.min(REQUEST_TIMEOUT));
            if url.origin() == self.repository.origin() {
                request = self.introduce(request);
            }
            if let Some(etag) = etag {
                request = request.header(IF_NONE_MATCH, etag);
            }
            let mut response = request.send().map_err(|error| Trouble::of_error(&error.without_url()))?;
            let status = response.status();
            if status.is_success() || status == StatusCode::NOT_MODIFIED {
                let wait = until_reset(response.headers(), unix_ms());
                self.quota_returns = wait.and_then(|wait| Instant::now().checked_add(wait));
                return Ok(response);
            }
            let location = response.headers().get(LOCATION).and_then(|to| url.join(to.to_str().ok()?).ok());
            match location.filter(|to| status.is_redirection() && (to.scheme() == "https" || http::is_loopback(to))) {
                Some(location) => url = location,
                None => {
                    let body = self.read(&mut response, MAX_BODY_BYTES).unwrap_or_default();
                    return Err(Trouble::of_response(status, response.headers(), &body, unix_ms()));
                }
            }
        }
        Err(Trouble::Outage("too many redirects".into()))
    }

    fn read(&self, response: &mut Response, bytes: u64) -> Result<Vec<u8>, Trouble> {
        self.time_left()?;
        let mut body = Vec::new();
        response.take(bytes).read_to_end(&mut body).map_err(|_| Trouble::Outage("an answer broke off".into()))?;
        Ok(body)
    }

    fn time_left(&self) -> Result<Duration, Trouble> {
        self.cutoff.checked_duration_since(Instant::now()).ok_or_else(|| Trouble::Outage("the time ran out".into()))
    }
}

fn below(base: &Url, path: &[&str]) -> Url {
    let mut url = base.clone();
    if let Ok(mut segments) = url.path_segments_mut() {
        segments.pop_if_empty().extend(path);
    }
    url
}

fn next_link(links: &str) -> Option<&str> {
    let mut links = links.split('<').filter_map(|link| link.split_once('>'));
    links.find(|(_, parameters)| parameters.replace('"', "").contains("rel=next")).map(|(url, _)| url)
}

fn parse<T: DeserializeOwned>(value: Value) -> Result<T, Trouble> {
    serde_json::from_value(value).map_err(|error| Trouble::of_error(&error))
}
