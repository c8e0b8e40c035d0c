//! The HTTP API, the same on the Unix socket and on the port, and the page.

mod access;
mod agents;
mod asks;
mod changes;
mod chat;
mod credentials;
mod decisions;
mod devices;
mod events;
mod finish;
mod guard;
mod hosts;
mod messages;
mod origin;
mod page;
mod policy;
pub mod port;
mod push;
mod recordings;
mod revocations;
mod rules;
mod sessions;
mod sight;
mod sockets;
mod status;
mod streaming;
mod terminal;
mod timeline;
mod tls;
mod totals;
mod upkeep;
mod uploads;
mod view;
mod wire;

use std::sync::Arc;

use axum::{
    Router,
    extract::{DefaultBodyLimit, connect_info::IntoMakeServiceWithConnectInfo},
    middleware,
    routing::get,
};
use guard::Peer;
use sayso_protocol::{ErrorBody, ErrorCode, Refusal, limits::MAX_BODY_BYTES};
pub use status::daemon_status;
use tower_http::compression::CompressionLayer;
use utoipa::{
    OpenApi,
    openapi::{
        Content, Ref, ResponseBuilder,
        security::{Http, HttpAuthScheme, SecurityScheme},
    },
};
use utoipa_axum::{router::OpenApiRouter, routes};
use wire::Refused;

use crate::Daemon;

const BASE: &str = "/api/v1";

type State = axum::extract::State<Arc<Daemon>>;

#[derive(OpenApi)]
#[openapi(
    info(title = "sayso", description = "Sessions of coding agents, and their asks."),
    servers((url = "/api/v1")),
    security(("token" = [])),
    components(schemas(ErrorBody))
)]
struct Document;

fn routes() -> OpenApiRouter<Arc<Daemon>> {
    OpenApiRouter::with_openapi(Document::openapi())
        .routes(routes!(agents::list_agents))
        .routes(routes!(sessions::list_sessions, sessions::start_session))
        .routes(routes!(sessions::show_session, sessions::remove_session))
        .routes(routes!(sessions::kill_session))
        .routes(routes!(upkeep::list_adoptable))
        .routes(routes!(upkeep::prune_sessions))
        .routes(routes!(messages::send_message))
        .routes(routes!(messages::edit_message, messages::withdraw_message))
        .routes(routes!(sessions::read_screen))
        .routes(routes!(recordings::read_log))
        .routes(routes!(recordings::read_lines))
        .routes(routes!(recordings::read_cast))
        .routes(routes!(sessions::read_output))
        .routes(routes!(sessions::explain_screen))
        .routes(routes!(sessions::interrupt_session))
        .routes(routes!(sessions::call_hook))
        .routes(routes!(chat::read_chat))
        .routes(routes!(chat::follow_chat))
        .routes(routes!(changes::read_changes))
        .routes(routes!(changes::put_back))
        .routes(routes!(finish::read_progress))
        .routes(routes!(finish::commit))
        .routes(routes!(finish::merge))
        .routes(routes!(finish::open_pull_request))
        .routes(routes!(terminal::open_terminal))
        .routes(routes!(view::view_terminal))
        .routes(routes!(uploads::upload_file))
        .routes(routes!(uploads::read_upload))
        .routes(routes!(asks::list_asks, asks::raise_ask))
        .routes(routes!(asks::show_ask))
        .routes(routes!(asks::answer_ask))
        .routes(routes!(decisions::list_decisions))
        .routes(routes!(rules::list_rules, rules::add_rules))
        .routes(routes!(rules::remove_rules))
        .routes(routes!(rules::show_preset, rules::save_preset))
        .routes(routes!(rules::import_rules))
        .routes(routes!(rules::suggest_rules))
        .routes(routes!(policy::check_call))
        .routes(routes!(timeline::read_timeline))
        .routes(routes!(timeline::read_diff))
        .routes(routes!(timeline::undo))
        .routes(routes!(timeline::read_recap))
        .routes(routes!(timeline::note_visit))
        .routes(routes!(totals::read_usage))
        .routes(routes!(totals::search_chats))
        .routes(routes!(policy::read_feed))
        .routes(routes!(policy::watch_ci))
        .routes(routes!(hosts::list_hosts, hosts::add_host))
        .routes(routes!(hosts::show_host, hosts::remove_host))
        .routes(routes!(events::follow_events))
        .routes(routes!(credentials::list_tokens, credentials::create_token))
        .routes(routes!(credentials::revoke_token))
        .routes(routes!(credentials::create_sign_in, credentials::sign_out_browsers))
        .routes(routes!(devices::create_pairing))
        .routes(routes!(devices::list_devices, devices::pair_device))
        .routes(routes!(devices::revoke_device))
        .routes(routes!(push::show_push_key, push::subscribe, push::unsubscribe))
        .routes(routes!(push::claim_subscription))
        .routes(routes!(push::set_attention))
        .routes(routes!(push::send_test))
        .routes(routes!(status::show_caller))
        .routes(routes!(status::show_daemon))
        .routes(routes!(status::show_health))
        .routes(routes!(status::stop_daemon))
        .routes(routes!(status::show_openapi))
}

pub fn openapi_json() -> String {
    let mut document = routes().into_openapi();
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document.components.get_or_insert_default().add_security_scheme("token", bearer);
    let error = Content::new(Some(Ref::from_schema_name("ErrorBody")));
    let refusal = ResponseBuilder::new().description("A refusal").content("application/json", error).build();
    let operations = document
        .paths
        .paths
        .values_mut()
        .flat_map(|path| [&mut path.get, &mut path.post, &mut path.put, &mut path.delete]);
    for operation in operations.flatten() {
        operation.responses.responses.insert("default".into(), refusal.clone().into());
    }
    document.to_pretty_json().unwrap_or_default()
}

pub fn serve_socket(daemon: &Arc<Daemon>, unix: std::os::unix::net::UnixListener) -> std::io::Result<()> {
    unix.set_nonblocking(true)?;
    let unix =
        guard::SocketListener::new(tokio::net::UnixListener::from_std(unix)?, daemon.sessions.site.paths.sockets());
    tokio::spawn(axum::serve(unix, app(daemon)).into_future());
    Ok(())
}

fn app(daemon: &Arc<Daemon>) -> IntoMakeServiceWithConnectInfo<Router, Peer> {
    let no_route = async || Refused(Refusal::new(ErrorCode::NotFound, "no such route; see /api/v1/openapi.json"));
    let api = Router::from(routes()).fallback(no_route).method_not_allowed_fallback(no_route);
    let api = api.layer(middleware::from_fn_with_state(daemon.clone(), hosts::relay));
    let api = api.layer(middleware::from_fn(sockets::carry_events));
    Router::new()
        .nest(BASE, api.layer(middleware::from_fn_with_state(daemon.clone(), guard::authorise)))
        .route("/sign-in", get(credentials::sign_in))
        .fallback(get(page::file).layer(CompressionLayer::new()))
        .layer(middleware::from_fn_with_state(daemon.clone(), guard::check_origin))
        .layer(middleware::map_response(page::add_safety_headers))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .with_state(daemon.clone())
        .into_make_service_with_connect_info()
}
